//! Giving a replacement the debug name of the pipeline that it stands for.
#![allow(unsafe_code)]

use std::ffi::CString;

use ash::vk::{self, Handle};

use super::replacements::Replacement;
use crate::rebuild::OwnedObject;

/// A debug name, with the next layer's function that sets it.
pub struct DebugName {
    pub name: CString,
    pub set: vk::PFN_vkSetDebugUtilsObjectNameEXT,
}

impl Replacement<DebugName> for OwnedObject {
    fn handle(&self) -> u64 {
        self.raw()
    }

    fn set_name(&self, debug_name: &DebugName) {
        let info = vk::DebugUtilsObjectNameInfoEXT::default().object_name(&debug_name.name);
        let info = info.object_handle(vk::Pipeline::from_raw(self.raw()));
        // SAFETY: the program has called this function on this device, and the pipeline is live.
        let _ = unsafe { (debug_name.set)(self.device(), &info) };
    }
}
