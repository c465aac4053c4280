//! Letting a program end one of its threads while that thread is inside the layer.
//!
//! Wine ends a thread by sending it `SIGQUIT`, whose handler calls `pthread_exit`. That can happen
//! at any instruction, and releases no lock.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use vkwarm_platform::signal::{self, Signal};

/// Whether the program had a handler for `SIGQUIT` when it last made an instance.
static HANDLES_QUIT: AtomicBool = AtomicBool::new(false);

/// Notes whether the program has a `SIGQUIT` handler, as Wine does. In other programs,
/// [`postponed_during`] then makes no system call.
pub fn detect_quit_handler() {
    HANDLES_QUIT.store(signal::has_handler(Signal::Quit), Relaxed);
}

/// Runs `work` with `SIGQUIT` blocked, so that the thread cannot end while it holds our locks.
pub fn postponed_during<T>(work: impl FnOnce() -> T) -> T {
    if HANDLES_QUIT.load(Relaxed) { signal::blocked_during(Signal::Quit, work) } else { work() }
}
