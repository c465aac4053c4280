//! Job objects: groups of processes that Windows limits, lists and ends together.
#![allow(unsafe_code)]

use std::{
    io,
    os::windows::io::{AsRawHandle, OwnedHandle, RawHandle},
    ptr,
};

use windows_sys::Win32::System::{
    JobObjects::{
        AssignProcessToJobObject, CreateJobObjectW, JOBOBJECT_EXTENDED_LIMIT_INFORMATION,
        JobObjectBasicProcessIdList, JobObjectExtendedLimitInformation, QueryInformationJobObject,
        SetInformationJobObject,
    },
    Threading::{PROCESS_SET_QUOTA, PROCESS_TERMINATE},
};

use super::handle::{self, check};

const MAX_LISTED: usize = 1024;

/// A job. What its processes start belongs to it too.
#[derive(Debug)]
pub struct Job(OwnedHandle);

impl Job {
    /// A job with these `JOB_OBJECT_LIMIT_` flags. `memory` counts only with the flag for it.
    pub fn new(flags: u32, memory: usize) -> io::Result<Self> {
        // SAFETY: both pointers may be null, and the handle is new.
        let job = Self(unsafe { handle::owned(CreateJobObjectW(ptr::null(), ptr::null())) }?);
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        (limits.BasicLimitInformation.LimitFlags, limits.JobMemoryLimit) = (flags, memory);
        // SAFETY: it is the struct of that class.
        unsafe { job.set(JobObjectExtendedLimitInformation, &limits) }.map(|()| job)
    }

    /// # Safety
    /// `T` is the struct of `class`.
    pub unsafe fn set<T>(&self, class: i32, value: &T) -> io::Result<()> {
        let (job, size) = (self.0.as_raw_handle(), size_of::<T>() as u32);
        // SAFETY: the handle is open, and the caller vouches for the type.
        check(unsafe { SetInformationJobObject(job, class, ptr::from_ref(value).cast(), size) })
    }

    /// The job's handle, which is open for as long as this lives.
    pub fn handle(&self) -> RawHandle {
        self.0.as_raw_handle()
    }

    /// Adds a process. If that has a job already, this one becomes a part of that.
    pub fn add(&self, process: u32) -> io::Result<()> {
        let process = handle::open_process(process, PROCESS_SET_QUOTA | PROCESS_TERMINATE)?;
        // SAFETY: both handles are open.
        check(unsafe { AssignProcessToJobObject(self.0.as_raw_handle(), process.as_raw_handle()) })
    }

    /// The ids of the job's running processes.
    pub fn processes(&self) -> Vec<u32> {
        /// `JOBOBJECT_BASIC_PROCESS_ID_LIST`, with room for its list.
        #[repr(C)]
        struct List {
            assigned: u32,
            listed: u32,
            ids: [usize; MAX_LISTED],
        }
        let mut list = List { assigned: 0, listed: 0, ids: [0; MAX_LISTED] };
        let (job, size) = (self.0.as_raw_handle(), size_of::<List>() as u32);
        // SAFETY: the handle is open, and the list has the class's layout and the size that is given.
        unsafe {
            QueryInformationJobObject(
                job,
                JobObjectBasicProcessIdList,
                (&raw mut list).cast(),
                size,
                ptr::null_mut(),
            )
        };
        list.ids.iter().take(list.listed as usize).map(|&id| id as u32).collect()
    }
}
