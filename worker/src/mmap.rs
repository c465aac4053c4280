//! The `mmap` that the executable's allocator calls. `build.rs` has the linker send it here.
#![allow(unsafe_code)]

use std::ffi::c_void;

use vkwarm_platform::this_process;

/// Calls the kernel's `mmap`, past that of any preloaded library. Mesa's drm-shim has an `mmap`
/// that allocates on its first call, and so would enter an allocator that is half set up.
///
/// # Safety
/// As for `mmap`.
#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_mmap(
    address: *mut c_void,
    length: usize,
    protection: i32,
    flags: i32,
    fd: i32,
    offset: i64,
) -> *mut c_void {
    // SAFETY: the caller keeps to the rules of `mmap`.
    unsafe { this_process::raw_mmap(address, length, protection, flags, fd, offset) }
}
