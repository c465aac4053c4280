//! The loader's structs that chain one layer to the next, from `vk_layer.h`.
#![allow(unsafe_code)]

use std::ffi::c_void;

use ash::vk;

/// `VkLayerInstanceLink` or `VkLayerDeviceLink`, by what comes last.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Link<Last> {
    next: *mut Link<Last>,
    pub get_instance_proc_addr: vk::PFN_vkGetInstanceProcAddr,
    pub last: Last,
}

/// The start of `VkLayerInstanceCreateInfo` or `VkLayerDeviceCreateInfo`.
#[repr(C)]
struct LayerInfo<Last> {
    s_type: vk::StructureType,
    p_next: *const c_void,
    function: i32,
    link: *mut Link<Last>,
}

/// `VK_LAYER_LINK_INFO`. Structs with the same sType carry other things.
const LINK_INFO: i32 = 0;

/// Our place in the chain of layers, during a call that creates an instance or a device.
pub struct Place<Last> {
    info: *mut LayerInfo<Last>,
    pub link: Link<Last>,
}

impl<Last: Copy> Place<Last> {
    /// # Safety
    /// `chain` is the `pNext` that the loader passed, and outlives the result.
    pub unsafe fn find(chain: *const c_void, s_type: vk::StructureType) -> Option<Self> {
        let mut info = chain.cast::<LayerInfo<Last>>().cast_mut();
        // SAFETY: every struct starts with sType and pNext, and the rest is read only from ours.
        unsafe {
            while !info.is_null() && ((*info).s_type != s_type || (*info).function != LINK_INFO) {
                info = (*info).p_next.cast_mut().cast();
            }
            Some(Self { info, link: *info.as_ref()?.link.as_ref()? })
        }
    }

    /// The functions of each layer beneath ours. The last link leads to the loader, and is left out.
    pub fn layers_beneath(&self) -> impl Iterator<Item = Link<Last>> {
        // SAFETY: `find` was promised that the chain lives.
        let following = |link: &Link<Last>| unsafe { link.next.as_ref() }.copied();
        std::iter::successors(Some(self.link), following).filter(|link| !link.next.is_null())
    }

    /// Points the chain at the next layer. Those below move it on, so each attempt needs this.
    pub fn advance(&self) {
        // SAFETY: `find` was promised that the struct lives, and layers are meant to write it.
        unsafe { (*self.info).link = self.link.next };
    }
}

/// What a dispatchable handle shares with its children: the address of the loader's table.
///
/// # Safety
/// `handle` is live.
pub unsafe fn dispatch_key(handle: impl vk::Handle) -> usize {
    // SAFETY: every dispatchable object starts with that pointer.
    unsafe { *(handle.as_raw() as usize as *const usize) }
}

/// A function as the type that its name stands for.
///
/// # Safety
/// `F` is the function's real type.
pub unsafe fn typed<F: Copy>(function: vk::PFN_vkVoidFunction) -> Option<F> {
    const { assert!(size_of::<F>() == size_of::<usize>()) };
    // SAFETY: the caller vouches for the type.
    function.map(|function| unsafe { std::mem::transmute_copy(&function) })
}

/// One of our functions as `vkGet…ProcAddr` gives it.
macro_rules! untyped {
    ($function:expr) => {
        // SAFETY: whoever asked for it by name casts it back before calling it.
        unsafe {
            std::mem::transmute::<*const (), ash::vk::PFN_vkVoidFunction>($function as *const ())
        }
    };
}
pub(super) use untyped;
