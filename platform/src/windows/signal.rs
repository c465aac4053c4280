//! What stands for sending a signal on Windows.
//!
//! A process that catches [`Signal::Terminate`] waits for an event that is named after its id. Any
//! other process is ended by that signal, as on Linux.
#![allow(unsafe_code)]

use std::{
    io,
    os::windows::io::AsRawHandle,
    thread::{self, JoinHandle},
};

use windows_sys::Win32::System::Threading::{
    EVENT_MODIFY_STATE, OpenEventW, PROCESS_SUSPEND_RESUME, PROCESS_TERMINATE, TerminateProcess,
};

use super::{
    handle::{self, open_process},
    ntdll::{NtResumeProcess, NtSuspendProcess},
    os_str::wide,
};
use crate::types::Signal;

/// The exit code of a process that [`send`] has ended. It is an error status in the range that
/// Windows leaves to programs.
pub(super) const KILLED_EXIT_CODE: u32 = 0xE000_0009;

/// The name of the event that asks `process` to end.
pub(super) fn terminate_event_name(process: u32) -> Vec<u16> {
    wide(format!(r"Local\vkwarm-terminate-{process}"))
}

/// Sends `signal` to one process. A process that is already gone is no error. Each `Stop` needs a
/// `Continue` of its own.
pub fn send(process: u32, signal: Signal) {
    let rights = match signal {
        Signal::Terminate if ask_to_end(process).is_ok() => return,
        Signal::Terminate | Signal::Kill => PROCESS_TERMINATE,
        Signal::Stop | Signal::Continue => PROCESS_SUSPEND_RESUME,
        _ => return,
    };
    let Ok(process) = open_process(process, rights) else { return };
    // SAFETY: the handle is open.
    unsafe {
        match signal {
            Signal::Stop => NtSuspendProcess(process.as_raw_handle()),
            Signal::Continue => NtResumeProcess(process.as_raw_handle()),
            _ => TerminateProcess(process.as_raw_handle(), KILLED_EXIT_CODE),
        }
    };
}

fn ask_to_end(process: u32) -> io::Result<()> {
    let name = terminate_event_name(process);
    // SAFETY: the name ends with a zero, and the handle is new.
    let event = unsafe { handle::owned(OpenEventW(EVENT_MODIFY_STATE, 0, name.as_ptr())) }?;
    handle::set_event(&event);
    Ok(())
}

/// Sends `signal` to `leader`, whose workers end with it.
pub fn send_to_group(leader: u32, signal: Signal) {
    send(leader, signal);
}

/// `false`: a process that ignores Ctrl-C passes that on to its children, whatever it catches.
pub fn is_ignored(_signal: Signal) -> bool {
    false
}

/// `false`: no handler ever interrupts a thread.
pub fn has_handler(_signal: Signal) -> bool {
    false
}

/// Runs `work`, which no handler can interrupt.
pub fn blocked_during<T>(_signal: Signal, work: impl FnOnce() -> T) -> T {
    work()
}

/// Starts a thread. The program's handlers never run on it, since each gets a thread of its own.
pub fn spawn_thread_without_signals(
    name: &str,
    work: impl FnOnce() + Send + 'static,
) -> io::Result<JoinHandle<()>> {
    thread::Builder::new().name(name.into()).spawn(work)
}
