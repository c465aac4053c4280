//! The loader's structs that chain one layer to the next, from `vk_layer.h`.
#![allow(unsafe_code)]

use std::ffi::c_void;

use ash::vk;

/// `VkLayerInstanceLink` or `VkLayerDeviceLink`, which differ only in the type of the last member.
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

/// This layer's position in the chain of layers, during a call that creates an instance or a
/// device.
pub struct ChainPosition<Last> {
    info: *mut LayerInfo<Last>,
    pub link: Link<Last>,
}

impl<Last: Copy> ChainPosition<Last> {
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

    /// The link to each lower layer. The last link leads to the loader, and is left out.
    pub fn lower_layers(&self) -> impl Iterator<Item = Link<Last>> {
        // SAFETY: `find` was promised that the chain lives.
        let following = |link: &Link<Last>| unsafe { link.next.as_ref() }.copied();
        std::iter::successors(Some(self.link), following).filter(|link| !link.next.is_null())
    }

    /// Points the chain at the next layer. The lower layers move it further, so call this again
    /// before each attempt to create the instance or device.
    pub fn advance(&self) {
        // SAFETY: `find` was promised that the struct lives, and layers are meant to write it.
        unsafe { (*self.info).link = self.link.next };
    }
}
