//! Hiding the device commands that exist only because the layer enabled an extension or raised the
//! API version.
#![allow(unsafe_code)]

use std::{
    collections::BTreeSet,
    ffi::{CStr, CString},
};

use ash::vk;
use vkwarm_driver::device::{Enabled, gained_commands};

use super::instance_state::Instance;
use crate::panics::catch_panic;

/// The commands for which `vkGetDeviceProcAddr` gives null, whatever the next layer gives.
#[derive(Default)]
pub struct HiddenCommands(BTreeSet<&'static str>);

impl HiddenCommands {
    /// The hidden commands of a device that the program asked for with `info`. `amended` is what
    /// the layer enabled, if that was more.
    ///
    /// # Safety
    /// `info` is valid, `handle` is the live device, and `get` is the next layer's.
    pub unsafe fn of_device(
        instance: &Instance,
        info: &vk::DeviceCreateInfo,
        amended: Option<&Enabled>,
        handle: vk::Device,
        get: vk::PFN_vkGetDeviceProcAddr,
    ) -> Self {
        if instance.mode.is_off() {
            return Self::default();
        }
        let find = || {
            // SAFETY: the caller vouches for `info`.
            let own = unsafe { Enabled::of_device(info, instance.application.api_version) };
            let actual = Enabled { version: instance.version, ..amended.unwrap_or(&own).clone() };
            // SAFETY: the caller vouches for the device and its function.
            let is_given = |name: CString| unsafe { get(handle, name.as_ptr()) }.is_some();
            gained_commands(&own, &actual, |name| CString::new(name).is_ok_and(is_given))
        };
        Self(catch_panic(find).unwrap_or_default())
    }

    pub fn contains(&self, name: &CStr) -> bool {
        name.to_str().is_ok_and(|name| self.0.contains(name))
    }
}
