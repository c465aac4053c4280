//! Owning the handles that Windows gives, and turning its failures into errors.
#![allow(unsafe_code)]

use std::{
    io,
    os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle},
    ptr,
    time::Duration,
};

use windows_sys::Win32::{
    Foundation::{HANDLE, INVALID_HANDLE_VALUE, WAIT_OBJECT_0},
    System::Threading::{CreateEventW, INFINITE, OpenProcess, SetEvent, WaitForSingleObject},
};

/// The outcome of a call that returns zero on failure.
pub fn check(result: i32) -> io::Result<()> {
    if result == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// Whether `error` is the Windows error `code`.
pub fn has_code(error: &io::Error, code: u32) -> bool {
    error.raw_os_error() == Some(code.cast_signed())
}

/// Owns the handle that a call has just returned, or gives that call's error.
///
/// # Safety
/// `handle` is null, invalid, or open and owned by nothing else.
pub unsafe fn owned(handle: HANDLE) -> io::Result<OwnedHandle> {
    if handle.is_null() || handle == INVALID_HANDLE_VALUE {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the caller's promise.
    Ok(unsafe { OwnedHandle::from_raw_handle(handle) })
}

/// Opens the process `id` with these `rights`.
pub fn open_process(id: u32, rights: u32) -> io::Result<OwnedHandle> {
    // SAFETY: it takes no pointers, and the handle is new.
    unsafe { owned(OpenProcess(rights, 0, id)) }
}

/// A new event that stays set once it is set.
pub fn event() -> io::Result<OwnedHandle> {
    // SAFETY: both pointers may be null, and the handle is new.
    unsafe { owned(CreateEventW(ptr::null(), 1, 0, ptr::null())) }
}

pub fn set_event(event: &OwnedHandle) {
    // SAFETY: the handle is open.
    unsafe { SetEvent(event.as_raw_handle()) };
}

/// A timeout as the waiting functions take it.
pub fn milliseconds(timeout: Option<Duration>) -> u32 {
    timeout.map_or(INFINITE, |it| it.as_millis().min((INFINITE - 1).into()) as u32)
}

/// Whether the event is set, or the process has ended, within `timeout`.
pub fn wait(handle: &impl AsRawHandle, timeout: Option<Duration>) -> bool {
    // SAFETY: the handle is open.
    unsafe { WaitForSingleObject(handle.as_raw_handle(), milliseconds(timeout)) == WAIT_OBJECT_0 }
}
