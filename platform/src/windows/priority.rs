//! Priority classes and I/O priorities.
//!
//! A new thread does not take its creator's priority, so the main thread sets that of the whole
//! process. It does not use the process's background mode, which also trims its working set.
#![allow(unsafe_code)]

use std::thread;

use windows_sys::Win32::System::Threading::{
    BELOW_NORMAL_PRIORITY_CLASS, GetCurrentProcess, GetCurrentThread, GetPriorityClass,
    IDLE_PRIORITY_CLASS, SetPriorityClass, SetThreadPriority, THREAD_MODE_BACKGROUND_BEGIN,
    THREAD_PRIORITY_LOWEST,
};

use super::ntdll::{NtSetInformationProcess, PROCESS_IO_PRIORITY};
use crate::types::Priority;

/// Lowers the CPU and I/O priority of this thread. On the main thread it lowers that of every
/// thread, and of the processes that start later.
pub fn set(priority: Priority) {
    let (class, io_priority, of_thread): (_, u32, _) = match priority {
        Priority::Normal => return,
        Priority::Low => (BELOW_NORMAL_PRIORITY_CLASS, 1, THREAD_PRIORITY_LOWEST),
        Priority::Idle => (IDLE_PRIORITY_CLASS, 0, THREAD_MODE_BACKGROUND_BEGIN),
    };
    // SAFETY: the handles stand for this process and thread, and the value has the size that is given.
    unsafe {
        let process = GetCurrentProcess();
        if thread::current().name() != Some("main") {
            SetThreadPriority(GetCurrentThread(), of_thread);
        } else if GetPriorityClass(process) != IDLE_PRIORITY_CLASS || class == IDLE_PRIORITY_CLASS {
            SetPriorityClass(process, class);
            NtSetInformationProcess(
                process,
                PROCESS_IO_PRIORITY,
                (&raw const io_priority).cast(),
                4,
            );
        }
    }
}

/// A timer that makes a thread offer its CPU to others. Windows needs none.
#[must_use]
pub enum YieldTimer {}

/// `None`: a thread that wakes takes the CPU from one of lower priority at once.
pub fn yield_often() -> Option<YieldTimer> {
    None
}
