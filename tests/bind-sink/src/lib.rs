//! A Vulkan layer for tests, which lets a program bind pipelines on RADV's null device.
//!
//! That device crashes when a command buffer begins or is freed. This layer, the lowest of all,
//! takes those calls and binds, and does nothing; pipelines are still the real driver's.
//!
//! On request it also stands for a layer that [drops the structs](CHAINS) that it does not know.
#![allow(unsafe_code)]

mod manifest;

use std::{
    ffi::{CStr, c_char, c_void},
    mem::transmute,
    sync::OnceLock,
};

use ash::vk::{self, StructureType};
pub use manifest::{NAME, install};

/// A variable that has the layer hook `vkCreateComputePipelines`. At `drop`, the hook leaves out the
/// create-infos' chains.
pub const CHAINS: &str = "BIND_SINK_CHAINS";

static NEXT_FOR_INSTANCE: OnceLock<vk::PFN_vkGetInstanceProcAddr> = OnceLock::new();
static NEXT_FOR_DEVICE: OnceLock<vk::PFN_vkGetDeviceProcAddr> = OnceLock::new();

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

unsafe extern "system" fn create_instance(
    info: &vk::InstanceCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    out: *mut vk::Instance,
) -> vk::Result {
    // SAFETY: the loader's arguments go to the function that they were meant for.
    unsafe {
        let link = take_link(info.p_next, StructureType::LOADER_INSTANCE_CREATE_INFO);
        NEXT_FOR_INSTANCE.get_or_init(|| link.for_instance);
        let next = (link.for_instance)(vk::Instance::null(), c"vkCreateInstance".as_ptr());
        transmute::<vk::PFN_vkVoidFunction, vk::PFN_vkCreateInstance>(next)(info, allocator, out)
    }
}

unsafe extern "system" fn create_device(
    gpu: vk::PhysicalDevice,
    info: &vk::DeviceCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    out: *mut vk::Device,
) -> vk::Result {
    // SAFETY: as above.
    unsafe {
        let link = take_link(info.p_next, StructureType::LOADER_DEVICE_CREATE_INFO);
        NEXT_FOR_DEVICE.get_or_init(|| link.for_device.expect("a device's link has it"));
        let next = (link.for_instance)(vk::Instance::null(), c"vkCreateDevice".as_ptr());
        transmute::<vk::PFN_vkVoidFunction, vk::PFN_vkCreateDevice>(next)(gpu, info, allocator, out)
    }
}

unsafe extern "system" fn create_compute(
    device: vk::Device,
    cache: vk::PipelineCache,
    count: u32,
    infos: *const vk::ComputePipelineCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    out: *mut vk::Pipeline,
) -> vk::Result {
    // SAFETY: the program's arguments go to the function that they were meant for.
    unsafe {
        let mut infos = std::slice::from_raw_parts(infos, count as usize).to_vec();
        if std::env::var(CHAINS).is_ok_and(|it| it == "drop") {
            infos.iter_mut().for_each(|info| info.p_next = std::ptr::null());
        }
        let get = NEXT_FOR_DEVICE.get().expect("the device exists");
        let next = get(device, c"vkCreateComputePipelines".as_ptr());
        let next = transmute::<vk::PFN_vkVoidFunction, vk::PFN_vkCreateComputePipelines>(next);
        next(device, cache, count, infos.as_ptr(), allocator, out)
    }
}

extern "system" fn begin(_: vk::CommandBuffer, _: *const c_void) -> vk::Result {
    vk::Result::SUCCESS
}

extern "system" fn bind(_: vk::CommandBuffer, _: vk::PipelineBindPoint, _: vk::Pipeline) {}

/// The buffers go with their pool.
extern "system" fn free(_: vk::Device, _: vk::CommandPool, _: u32, _: *const c_void) {}

/// # Safety
/// `name` is a string.
unsafe fn own(name: *const c_char) -> vk::PFN_vkVoidFunction {
    // SAFETY: whoever asks for a function by name casts it back before calling it.
    unsafe {
        let function = match CStr::from_ptr(name).to_bytes() {
            b"vkGetInstanceProcAddr" => instance_function as *const (),
            b"vkGetDeviceProcAddr" => device_function as _,
            b"vkCreateInstance" => create_instance as _,
            b"vkCreateDevice" => create_device as _,
            b"vkBeginCommandBuffer" => begin as _,
            b"vkCmdBindPipeline" => bind as _,
            b"vkFreeCommandBuffers" => free as _,
            b"vkCreateComputePipelines" if std::env::var_os(CHAINS).is_some() => {
                create_compute as _
            }
            _ => return None,
        };
        transmute::<*const (), vk::PFN_vkVoidFunction>(function)
    }
}

#[unsafe(no_mangle)]
unsafe extern "system" fn instance_function(
    instance: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: the loader's arguments go to the function that they were meant for.
    unsafe { own(name).or_else(|| NEXT_FOR_INSTANCE.get()?(instance, name)) }
}

#[unsafe(no_mangle)]
unsafe extern "system" fn device_function(
    device: vk::Device,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: as above.
    unsafe { own(name).or_else(|| NEXT_FOR_DEVICE.get()?(device, name)) }
}
