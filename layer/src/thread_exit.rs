//! Letting a program end one of its threads while that thread is inside the layer.
//!
//! Wine ends a thread by sending it `SIGQUIT`, whose handler calls `pthread_exit`. That unwinds the
//! stack by force, from any instruction, and Rust's frames would abort the process for it.
#![allow(unsafe_code)]

use std::{
    ffi::{c_int, c_void},
    mem::MaybeUninit,
    ptr,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

const UA_FORCE_UNWIND: c_int = 8;
const URC_CONTINUE_UNWIND: c_int = 8;

/// Whether the program had a handler for `SIGQUIT` when it last made an instance.
static HANDLES_QUIT: AtomicBool = AtomicBool::new(false);

unsafe extern "C" {
    fn __real_rust_eh_personality(
        version: c_int,
        actions: c_int,
        class: u64,
        exception: *mut c_void,
        context: *mut c_void,
    ) -> c_int;
}

/// The personality routine of all our frames, by the linker flag in `build.rs`. A forced unwind
/// passes them as it does frames of C: it runs no destructor, and nothing catches it. All that is
/// lost is the memory of that one call.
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

/// Notes whether the program ends threads as Wine does. Others need not pay for [`postponed`].
pub fn look_for_handler() {
    let mut action = MaybeUninit::<libc::sigaction>::zeroed();
    // SAFETY: the call only writes the struct, and all zeros are a valid one too.
    let handler = unsafe {
        libc::sigaction(libc::SIGQUIT, ptr::null(), action.as_mut_ptr());
        action.assume_init().sa_sigaction
    };
    HANDLES_QUIT.store(![libc::SIG_DFL, libc::SIG_IGN].contains(&handler), Relaxed);
}

/// Runs `work` with `SIGQUIT` held back, so that the thread cannot end while it holds our locks.
pub fn postponed<T>(work: impl FnOnce() -> T) -> T {
    if !HANDLES_QUIT.load(Relaxed) {
        return work();
    }
    let (mut quit, mut before) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: each set is written before it is read, and the caller's mask is put back.
    unsafe {
        libc::sigemptyset(quit.as_mut_ptr());
        libc::sigaddset(quit.as_mut_ptr(), libc::SIGQUIT);
        libc::pthread_sigmask(libc::SIG_BLOCK, quit.as_ptr(), before.as_mut_ptr());
        let result = work();
        libc::pthread_sigmask(libc::SIG_SETMASK, before.as_ptr(), ptr::null_mut());
        result
    }
}
