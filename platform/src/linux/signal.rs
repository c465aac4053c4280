//! Signals: their numbers, sending them, and each thread's mask.
#![allow(unsafe_code)]

use std::{
    io, mem, ptr,
    thread::{self, JoinHandle},
};

use rustix::process::{self, Pid, Signal as Native};

use crate::types::Signal;

fn native(signal: Signal) -> Native {
    match signal {
        Signal::HangUp => Native::HUP,
        Signal::Interrupt => Native::INT,
        Signal::Quit => Native::QUIT,
        Signal::Terminate => Native::TERM,
        Signal::User1 => Native::USR1,
        Signal::User2 => Native::USR2,
        Signal::Alarm => Native::ALARM,
        Signal::Child => Native::CHILD,
        Signal::Kill => Native::KILL,
        Signal::Stop => Native::STOP,
        Signal::Continue => Native::CONT,
    }
}

pub fn number(signal: Signal) -> libc::c_int {
    native(signal).as_raw()
}

/// Sends `signal` to one process. A process that is already gone is no error.
pub fn send(process: u32, signal: Signal) {
    if let Some(process) = Pid::from_raw(process as i32) {
        let _ = process::kill_process(process, native(signal));
    }
}

/// Sends `signal` to the process group that `leader` leads. A group that is gone is no error.
pub fn send_to_group(leader: u32, signal: Signal) {
    if let Some(leader) = Pid::from_raw(leader as i32) {
        let _ = process::kill_process_group(leader, native(signal));
    }
}

/// Whether this process ignores `signal`.
pub fn is_ignored(signal: Signal) -> bool {
    disposition(signal) == libc::SIG_IGN
}

/// Whether this process has a function that handles `signal`.
pub fn has_handler(signal: Signal) -> bool {
    ![libc::SIG_DFL, libc::SIG_IGN].contains(&disposition(signal))
}

fn disposition(signal: Signal) -> libc::sighandler_t {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(number(signal), ptr::null(), &mut action);
        action.sa_sigaction
    }
}

/// Runs `work` with `signal` blocked on this thread, so that it is delivered only afterwards.
/// If `work` unwinds, the signal stays blocked.
pub fn blocked_during<T>(signal: Signal, work: impl FnOnce() -> T) -> T {
    // SAFETY: all zeros is a valid set, and both sets outlive the calls.
    let before = unsafe {
        let (mut blocked, mut before) = (mem::zeroed(), mem::zeroed());
        libc::sigemptyset(&mut blocked);
        libc::sigaddset(&mut blocked, number(signal));
        libc::pthread_sigmask(libc::SIG_BLOCK, &blocked, &mut before);
        before
    };
    let result = work();
    // SAFETY: the set outlives the call.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &before, ptr::null_mut()) };
    result
}

/// Starts a thread with every signal blocked, so that the program's handlers never run on it.
pub fn spawn_thread_without_signals(
    name: &str,
    work: impl FnOnce() + Send + 'static,
) -> io::Result<JoinHandle<()>> {
    // SAFETY: all zeros is a valid set, and the calling thread's mask is put back at once.
    unsafe {
        let (mut all, mut before) = (mem::zeroed(), mem::zeroed());
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut before);
        let thread = thread::Builder::new().name(name.into()).spawn(work);
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, ptr::null_mut());
        thread
    }
}
