//! A layer's place in the loader's chain: finding the next layer, and passing calls on to it.

use std::{
    ffi::{CStr, c_char, c_void},
    mem::transmute,
    sync::{
        OnceLock,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use ash::vk::{self, Handle, StructureType};

/// One of this library's layers.
pub trait Layer {
    /// Where the layer keeps the next one's functions.
    fn next() -> &'static Next;
    /// The layer's own function for the command `name`, if it hooks that.
    fn hook(name: &CStr) -> Option<*const ()>;
}

/// The next layer's `vkGetInstanceProcAddr` and `vkGetDeviceProcAddr`.
pub struct Next {
    for_instance: OnceLock<vk::PFN_vkGetInstanceProcAddr>,
    for_device: OnceLock<vk::PFN_vkGetDeviceProcAddr>,
    /// The newest instance, for which the next layer is asked for `vkCreateDevice`.
    instance: AtomicU64,
}

impl Next {
    pub const fn new() -> Self {
        Self {
            for_instance: OnceLock::new(),
            for_device: OnceLock::new(),
            instance: AtomicU64::new(0),
        }
    }

    /// The next layer's function for the command `name`.
    ///
    /// # Safety
    /// `device` is live and has the command, and `F` is its type.
    pub unsafe fn function<F>(&self, device: vk::Device, name: &CStr) -> F {
        let get = self.for_device.get().expect("the device exists");
        // SAFETY: the caller's promise.
        unsafe { std::mem::transmute_copy(&get(device, name.as_ptr()).expect("the command")) }
    }
}

/// The start of `VkLayerInstanceCreateInfo` or `VkLayerDeviceCreateInfo`.
#[repr(C)]
struct LayerInfo {
    s_type: StructureType,
    p_next: *mut LayerInfo,
    /// 0 where it has a link.
    function: i32,
    link: *const Link,
}

/// `VkLayerDeviceLink`. That of an instance has another function last.
#[repr(C)]
#[derive(Clone, Copy)]
struct Link {
    next: *const Link,
    for_instance: vk::PFN_vkGetInstanceProcAddr,
    for_device: Option<vk::PFN_vkGetDeviceProcAddr>,
}

/// # Safety
/// `chain` is one that the loader passed, with a link of this `s_type`.
unsafe fn take_link(chain: *const c_void, s_type: StructureType) -> Link {
    let mut info = chain.cast::<LayerInfo>().cast_mut();
    // SAFETY: the caller's promise. Layers are meant to move the link on.
    unsafe {
        while (*info).s_type != s_type || (*info).function != 0 {
            info = (*info).p_next;
        }
        let link = *(*info).link;
        (*info).link = link.next;
        link
    }
}

unsafe extern "system" fn create_instance<L: Layer>(
    info: &vk::InstanceCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    out: *mut vk::Instance,
) -> vk::Result {
    // SAFETY: the loader's arguments go to the function that they were meant for.
    unsafe {
        let link = take_link(info.p_next, StructureType::LOADER_INSTANCE_CREATE_INFO);
        L::next().for_instance.get_or_init(|| link.for_instance);
        let next = (link.for_instance)(vk::Instance::null(), c"vkCreateInstance".as_ptr());
        let result = transmute::<vk::PFN_vkVoidFunction, vk::PFN_vkCreateInstance>(next)(
            info, allocator, out,
        );
        if result == vk::Result::SUCCESS {
            L::next().instance.store((*out).as_raw(), Relaxed);
        }
        result
    }
}

unsafe extern "system" fn create_device<L: Layer>(
    gpu: vk::PhysicalDevice,
    info: &vk::DeviceCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    out: *mut vk::Device,
) -> vk::Result {
    // SAFETY: as above.
    unsafe {
        let link = take_link(info.p_next, StructureType::LOADER_DEVICE_CREATE_INFO);
        L::next().for_device.get_or_init(|| link.for_device.expect("a device's link has it"));
        let instance = vk::Instance::from_raw(L::next().instance.load(Relaxed));
        let next = (link.for_instance)(instance, c"vkCreateDevice".as_ptr());
        transmute::<vk::PFN_vkVoidFunction, vk::PFN_vkCreateDevice>(next)(gpu, info, allocator, out)
    }
}

/// # Safety
/// `name` is a string.
unsafe fn own<L: Layer>(name: *const c_char) -> vk::PFN_vkVoidFunction {
    // SAFETY: whoever asks for a function by name casts it back before calling it.
    unsafe {
        let name = CStr::from_ptr(name);
        let function = match name.to_bytes() {
            b"vkGetInstanceProcAddr" => instance_function::<L> as *const (),
            b"vkGetDeviceProcAddr" => device_function::<L> as _,
            b"vkCreateInstance" => create_instance::<L> as _,
            b"vkCreateDevice" => create_device::<L> as _,
            _ => L::hook(name)?,
        };
        transmute::<*const (), vk::PFN_vkVoidFunction>(function)
    }
}

/// The layer's `vkGetInstanceProcAddr`.
pub unsafe extern "system" fn instance_function<L: Layer>(
    instance: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: the loader's arguments go to the function that they were meant for.
    unsafe { own::<L>(name).or_else(|| L::next().for_instance.get()?(instance, name)) }
}

/// The layer's `vkGetDeviceProcAddr`.
pub unsafe extern "system" fn device_function<L: Layer>(
    device: vk::Device,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: as above.
    unsafe { own::<L>(name).or_else(|| L::next().for_device.get()?(device, name)) }
}

/// Exports a layer's two entry points under these names, which its manifest gives.
macro_rules! export {
    ($layer:ty, $for_instance:ident, $for_device:ident) => {
        #[unsafe(no_mangle)]
        unsafe extern "system" fn $for_instance(
            instance: vk::Instance,
            name: *const std::ffi::c_char,
        ) -> vk::PFN_vkVoidFunction {
            // SAFETY: these are the loader's arguments.
            unsafe { $crate::chain::instance_function::<$layer>(instance, name) }
        }

        #[unsafe(no_mangle)]
        unsafe extern "system" fn $for_device(
            device: vk::Device,
            name: *const std::ffi::c_char,
        ) -> vk::PFN_vkVoidFunction {
            // SAFETY: these are the loader's arguments.
            unsafe { $crate::chain::device_function::<$layer>(device, name) }
        }
    };
}
pub(crate) use export;
