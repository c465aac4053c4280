//! The hook for `vkQueuePresentKHR`, which notes the time and changes nothing.
#![allow(unsafe_code)]

use std::{ffi::CStr, mem, ptr, sync::atomic::Ordering::Relaxed, time::Instant};

use ash::vk;

use super::{commands::NextFunctions, ffi::untyped};
use crate::{
    clock,
    presents::{PresentReader, PresentSlot, SLOTS},
};

pub const NAME: &CStr = c"vkQueuePresentKHR";

unsafe extern "system" fn present<const SLOT: usize>(
    queue: vk::Queue,
    info: *const vk::PresentInfoKHR,
) -> vk::Result {
    let slot = &SLOTS[SLOT];
    slot.note(clock::micros(Instant::now()), clock::thread());
    // SAFETY: the slot holds this function while its device lives, and the arguments are the program's.
    unsafe {
        mem::transmute::<*mut (), vk::PFN_vkQueuePresentKHR>(slot.next.load(Relaxed))(queue, info)
    }
}

/// The hook for the device that has this slot.
pub fn hook(slot: &PresentSlot) -> vk::PFN_vkVoidFunction {
    let hooks: [vk::PFN_vkQueuePresentKHR; SLOTS.len()] = [
        present::<0>,
        present::<1>,
        present::<2>,
        present::<3>,
        present::<4>,
        present::<5>,
        present::<6>,
        present::<7>,
    ];
    let (_, hook) = SLOTS.iter().zip(hooks).find(|(it, _)| ptr::eq(*it, slot))?;
    untyped!(hook)
}

/// Takes a slot for `device`, if it can present.
///
/// # Safety
/// `next` is that of `device`, which is live.
pub unsafe fn reader(device: vk::Device, next: &NextFunctions) -> Option<PresentReader> {
    // SAFETY: the caller vouches for both.
    let function = unsafe { (next.get_device_proc_addr)(device, NAME.as_ptr()) }?;
    PresentReader::new(function as *mut ())
}
