//! The layer's private functions on one device.
#![allow(unsafe_code)]

use std::{
    collections::BTreeSet,
    ffi::{CStr, CString, OsStr, c_void},
    mem, ptr,
    sync::{Mutex, PoisonError},
};

use ash::vk::{self, Handle};
use vkwarm_protocol::launch::{Settings, engine};

use crate::{Error, Result};

/// The devices that have a session. Two on one device would undo each other's settings.
static CLAIMED: Mutex<BTreeSet<vk::Device>> = Mutex::new(BTreeSet::new());

/// A live device that has the layer.
#[derive(Debug)]
pub struct Device {
    handle: vk::Device,
    get: vk::PFN_vkGetDeviceProcAddr,
    configure: engine::Configure,
    flush: engine::Flush,
}

impl Device {
    /// Finds the layer's functions on a device, and marks the device as having a session.
    ///
    /// # Safety
    /// `handle` is null or outlives the result, and `get` is its `vkGetDeviceProcAddr`.
    pub unsafe fn claim(handle: vk::Device, get: vk::PFN_vkGetDeviceProcAddr) -> Result<Self> {
        if handle.is_null() {
            return Err(Error::Argument("the device is null"));
        }
        // SAFETY: the caller vouches for the device, and each name gives its function's type.
        let (configure, flush) = unsafe {
            (function(handle, get, engine::CONFIGURE)?, function(handle, get, engine::FLUSH)?)
        };
        if !CLAIMED.lock().unwrap_or_else(PoisonError::into_inner).insert(handle) {
            return Err(Error::DeviceInUse);
        }
        Ok(Self { handle, get, configure, flush })
    }

    fn raw(&self) -> *mut c_void {
        self.handle.as_raw() as usize as *mut c_void
    }

    /// Gives the device another cache, launch folder and tag, none of which may contain a NUL.
    pub fn configure(&self, settings: &Settings) {
        let Settings { cache, launch, tag, .. } = settings;
        let [cache, launch] = [cache, launch].map(|path| path.as_deref().map(OsStr::new));
        let texts = [cache, launch, tag.as_deref().map(OsStr::new)]
            .map(|text| CString::new(text?.as_encoded_bytes()).ok());
        let [cache, launch, tag] =
            texts.each_ref().map(|text| text.as_deref().map_or(ptr::null(), CStr::as_ptr));
        // SAFETY: the device is live, and each pointer is null or a string. The result is ignored:
        // the change takes effect anyway, and a failure only means that recordings were dropped,
        // which the report counts too.
        unsafe { (self.configure)(self.raw(), cache, launch, tag) };
    }

    /// Brings the part file and the report up to date, and lets the device see every result.
    pub fn flush(&self) {
        // SAFETY: the device is live. The result is as for `configure`.
        unsafe { (self.flush)(self.raw()) };
    }

    /// Records pipelines with the function `name`, and returns how many of them it could.
    ///
    /// # Safety
    /// `infos` are valid create-infos of the kind that the function takes.
    pub unsafe fn hand_over<T>(&self, name: &CStr, infos: &[T]) -> Result<usize> {
        const BATCH: usize = 256;
        // SAFETY: the device is live, and the name is that of a `HandOver`.
        let record: engine::HandOver = unsafe { function(self.handle, self.get, name) }?;
        let mut taken = 0;
        for batch in infos.chunks(BATCH) {
            let (count, mut identities) = (batch.len() as u32, [[0; 16]; BATCH]);
            // SAFETY: the caller vouches for the create-infos, and each has room for its identity.
            let result = unsafe {
                record(self.raw(), count, batch.as_ptr().cast(), identities.as_mut_ptr())
            };
            if result == vk::Result::ERROR_INITIALIZATION_FAILED.as_raw() {
                return Err(Error::NotRecording);
            }
            taken += identities.iter().filter(|identity| **identity != [0; 16]).count();
        }
        Ok(taken)
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        CLAIMED.lock().unwrap_or_else(PoisonError::into_inner).remove(&self.handle);
    }
}

/// # Safety
/// The device is live, `get` is its own, and `F` is the type of the function `name`.
unsafe fn function<F>(
    handle: vk::Device,
    get: vk::PFN_vkGetDeviceProcAddr,
    name: &CStr,
) -> Result<F> {
    // SAFETY: the caller vouches for all of it.
    unsafe { Ok(mem::transmute_copy(&get(handle, name.as_ptr()).ok_or(Error::NoLayer)?)) }
}
