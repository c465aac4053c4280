//! The functions of `ntdll.dll` that have no counterpart in the documented API. Each has been there
//! since Windows Vista.
#![allow(unsafe_code)]

use std::ffi::c_void;

use windows_sys::Win32::Foundation::{HANDLE, NTSTATUS};

/// The class of [`NtQueryInformationProcess`] that gives a `PROCESS_BASIC_INFORMATION`.
pub const PROCESS_BASIC_INFORMATION: u32 = 0;
/// The class of [`NtSetInformationProcess`] that takes an I/O priority, of which 2 is normal.
pub const PROCESS_IO_PRIORITY: u32 = 33;

#[link(name = "ntdll")]
unsafe extern "system" {
    pub fn NtSuspendProcess(process: HANDLE) -> NTSTATUS;
    pub fn NtResumeProcess(process: HANDLE) -> NTSTATUS;
    pub fn NtQueryInformationProcess(
        process: HANDLE,
        class: u32,
        information: *mut c_void,
        size: u32,
        written: *mut u32,
    ) -> NTSTATUS;
    pub fn NtSetInformationProcess(
        process: HANDLE,
        class: u32,
        information: *const c_void,
        size: u32,
    ) -> NTSTATUS;
    pub safe fn RtlDllShutdownInProgress() -> u8;
}
