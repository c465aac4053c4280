//! Letting a forced unwind pass the layer's frames.
//!
//! Wine ends a thread by sending it `SIGQUIT`, whose handler calls `pthread_exit`. That unwinds the
//! stack by force, from any instruction, and Rust's frames would abort the process for it.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};

const UA_FORCE_UNWIND: c_int = 8;
const URC_CONTINUE_UNWIND: c_int = 8;

unsafe extern "C" {
    fn __real_rust_eh_personality(
        version: c_int,
        actions: c_int,
        class: u64,
        exception: *mut c_void,
        context: *mut c_void,
    ) -> c_int;
}

/// The personality routine of all the layer's frames, through the linker flag in `build.rs`. A
/// forced unwind passes those frames as it does frames of C: it runs no destructor, and nothing
/// catches it. Only the memory of the interrupted call is lost.
///
/// # Safety
/// Only the unwinder calls it.
#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_rust_eh_personality(
    version: c_int,
    actions: c_int,
    class: u64,
    exception: *mut c_void,
    context: *mut c_void,
) -> c_int {
    if actions & UA_FORCE_UNWIND != 0 {
        return URC_CONTINUE_UNWIND;
    }
    // SAFETY: these are the unwinder's own arguments.
    unsafe { __real_rust_eh_personality(version, actions, class, exception, context) }
}
