//! A job in which Windows holds processes to a memory limit.
//!
//! Windows refuses an allocation beyond the limit, and reports that. The process is then killed, so
//! that the refusal does not pass for a fault of its work.
#![allow(unsafe_code)]

use std::{
    os::windows::io::{AsRawHandle, OwnedHandle},
    ptr,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::SeqCst},
    },
    thread,
};

use windows_sys::Win32::{
    Foundation::INVALID_HANDLE_VALUE,
    System::{
        IO::{CreateIoCompletionPort, GetQueuedCompletionStatus, PostQueuedCompletionStatus},
        JobObjects::{
            JOB_OBJECT_LIMIT_JOB_MEMORY, JOBOBJECT_ASSOCIATE_COMPLETION_PORT,
            JobObjectAssociateCompletionPortInformation,
        },
        SystemServices::JOB_OBJECT_MSG_JOB_MEMORY_LIMIT,
        Threading::INFINITE,
    },
};

use super::{handle, job::Job, signal};
use crate::types::Signal;

/// The message that ends the listening thread. A job's own messages begin at 1.
const STOP_MESSAGE: u32 = 0;

/// A group of processes that the system holds to one memory limit.
#[derive(Debug)]
pub struct LimitGroup {
    job: Job,
    port: Arc<OwnedHandle>,
    untold_kills: Arc<AtomicU64>,
}

impl LimitGroup {
    /// A new group with a `limit` in bytes of committed memory. A job needs no name.
    pub fn new(_prefix: &str, limit: u64) -> Option<Self> {
        let job =
            Job::new(JOB_OBJECT_LIMIT_JOB_MEMORY, isize::try_from(limit).ok()?.cast_unsigned())
                .ok()?;
        // SAFETY: these arguments ask for a new port.
        let port = unsafe {
            handle::owned(CreateIoCompletionPort(INVALID_HANDLE_VALUE, ptr::null_mut(), 0, 1))
        };
        let group = Self { job, port: Arc::new(port.ok()?), untold_kills: Arc::default() };
        let link = JOBOBJECT_ASSOCIATE_COMPLETION_PORT {
            CompletionKey: ptr::null_mut(),
            CompletionPort: group.port.as_raw_handle(),
        };
        // SAFETY: it is the struct of that class.
        unsafe { group.job.set(JobObjectAssociateCompletionPortInformation, &link) }.ok()?;
        let (port, kills) = (group.port.clone(), group.untold_kills.clone());
        thread::Builder::new().spawn(move || kill_at_limit(&port, &kills)).ok().map(|_| group)
    }

    /// Moves a process into the group. A failure leaves it outside, with no limit.
    pub fn admit(&self, process: u32) {
        let _ = self.job.add(process);
    }

    /// Whether a member has been killed for its memory use. Each kill gives `true` once.
    pub fn take_kill(&mut self) -> bool {
        self.untold_kills.fetch_update(SeqCst, SeqCst, |kills| kills.checked_sub(1)).is_ok()
    }
}

impl Drop for LimitGroup {
    fn drop(&mut self) {
        // SAFETY: the port is open, and the pointer is only passed on.
        unsafe {
            PostQueuedCompletionStatus(self.port.as_raw_handle(), STOP_MESSAGE, 0, ptr::null())
        };
    }
}

fn kill_at_limit(port: &OwnedHandle, kills: &AtomicU64) {
    let mut last_killed = None;
    loop {
        // A job's message has a process's id in place of a pointer.
        let (mut message, mut process) = (STOP_MESSAGE, ptr::null_mut());
        // SAFETY: the port is open, and the three values outlive the call.
        unsafe {
            GetQueuedCompletionStatus(
                port.as_raw_handle(),
                &mut message,
                &mut 0,
                &mut process,
                INFINITE,
            )
        };
        let process = process.addr() as u32;
        match message {
            STOP_MESSAGE => return,
            JOB_OBJECT_MSG_JOB_MEMORY_LIMIT if last_killed.replace(process) != Some(process) => {
                kills.fetch_add(1, SeqCst);
                signal::send(process, Signal::Kill);
            }
            _ => {}
        }
    }
}
