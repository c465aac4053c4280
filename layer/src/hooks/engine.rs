//! The private functions for engines, which [`vkwarm_protocol::launch::engine`] declares.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_void};

use ash::vk::{self, Handle};
use vkwarm_platform::os_str;
use vkwarm_protocol::launch::{Settings, engine};
use vkwarm_recipe::Kind;

use super::{
    ffi::{text, untyped},
    registry,
};
use crate::{
    device::Device,
    panics::catch_panic,
    recorder::Request,
    serve::{self, CreateInfos},
};

const UNAVAILABLE: vk::Result = vk::Result::ERROR_INITIALIZATION_FAILED;

/// The private function called `name`, if there is one.
pub fn named(name: &CStr) -> vk::PFN_vkVoidFunction {
    let hand_over = |function: engine::HandOver| untyped!(function);
    let functions = [
        (engine::CONFIGURE, untyped!(configure as engine::Configure)),
        (engine::FLUSH, untyped!(flush as engine::Flush)),
        (engine::HAND_OVER_GRAPHICS, hand_over(record::<{ Kind::Graphics as u8 }>)),
        (engine::HAND_OVER_COMPUTE, hand_over(record::<{ Kind::Compute as u8 }>)),
        (engine::HAND_OVER_RAY_TRACING, hand_over(record::<{ Kind::RayTracing as u8 }>)),
    ];
    functions.into_iter().find(|(known, _)| *known == name)?.1
}

/// Runs `work` on the layer's state for the device `handle`, and returns a raw `VkResult`.
///
/// # Safety
/// `handle` is null or a live device.
unsafe fn with_device(handle: *mut c_void, work: impl FnOnce(&Device) -> vk::Result) -> i32 {
    let handle = vk::Device::from_raw(handle as usize as u64);
    // SAFETY: the caller vouches for the handle.
    let hooked = (!handle.is_null()).then(|| unsafe { registry::device(handle) }).flatten();
    let device = hooked.as_ref().and_then(|hooked| hooked.device());
    let work = |device| catch_panic(|| work(device)).unwrap_or(vk::Result::ERROR_UNKNOWN);
    device.map_or(UNAVAILABLE, work).as_raw()
}

fn flush_device(device: &Device) -> vk::Result {
    match device.queue.ask(Request::Flush) {
        Some(true) => vk::Result::SUCCESS,
        _ => vk::Result::ERROR_UNKNOWN,
    }
}

unsafe extern "system" fn configure(
    handle: *mut c_void,
    cache: *const c_char,
    launch: *const c_char,
    tag: *const c_char,
) -> i32 {
    // SAFETY: the device is live, and each pointer is null or a string.
    unsafe {
        let given = |it: *const c_char| (!it.is_null()).then(|| CStr::from_ptr(it));
        let path = |it| given(it).filter(|it| !it.is_empty()).map(os_str::path_from_c);
        with_device(handle, |device| {
            let tag = text(tag).filter(|tag| !tag.is_empty());
            device.switch(&Settings {
                cache: path(cache),
                launch: path(launch),
                tag,
                ..Settings::default()
            });
            flush_device(device)
        })
    }
}

unsafe extern "system" fn flush(handle: *mut c_void) -> i32 {
    // SAFETY: the device is live.
    unsafe { with_device(handle, flush_device) }
}

unsafe extern "system" fn record<const KIND: u8>(
    handle: *mut c_void,
    count: u32,
    first: *const c_void,
    out: *mut [u8; 16],
) -> i32 {
    let record = |device: &Device| {
        let records = device.records && device.session().cache.is_some();
        let Some(kind) = Kind::from_byte(KIND).filter(|_| records) else { return UNAVAILABLE };
        // SAFETY: the caller passes `count` valid create-infos of this kind.
        let identities =
            unsafe { serve::hand_over(device, CreateInfos { kind, first, count: count as usize }) };
        for (at, identity) in identities.iter().enumerate().filter(|_| !out.is_null()) {
            // SAFETY: the caller gave room for `count` identities.
            unsafe { out.add(at).write(identity.unwrap_or_default().0) };
        }
        if identities.contains(&None) { vk::Result::INCOMPLETE } else { vk::Result::SUCCESS }
    };
    // SAFETY: the device is live.
    unsafe { with_device(handle, record) }
}
