//! Other processes.
#![allow(unsafe_code)]

use std::{
    collections::BTreeMap,
    os::windows::io::AsRawHandle,
    path::PathBuf,
    ptr,
    sync::{Mutex, OnceLock, PoisonError},
    time::{Duration, Instant},
};

use windows_sys::Win32::{
    Foundation::FILETIME,
    System::{
        JobObjects::JOB_OBJECT_LIMIT_BREAKAWAY_OK,
        ProcessStatus::{GetProcessMemoryInfo, PROCESS_MEMORY_COUNTERS},
        Threading::{
            GetProcessTimes, PROCESS_QUERY_INFORMATION, PROCESS_QUERY_LIMITED_INFORMATION,
            PROCESS_SYNCHRONIZE, PROCESS_VM_READ, QueryFullProcessImageNameW,
        },
    },
};

use super::{
    cpu_load::{duration, idle_time},
    handle::{self, check, open_process},
    job::Job,
    library,
    machine::is_wine,
    ntdll::{NtQueryInformationProcess, PROCESS_BASIC_INFORMATION},
    os_str::from_wide,
    starvation::{Sample, Starvation},
};

/// The job of this process and all that it starts, once it adopts orphans.
static DESCENDANTS: OnceLock<Option<Job>> = OnceLock::new();

/// Has [`children`] list each descendant whose own parent ends as a child of this process.
pub fn adopt_orphans() {
    // A program that asks to leave its job would fail to start if that were forbidden.
    let job = || Job::new(JOB_OBJECT_LIMIT_BREAKAWAY_OK, 0).ok();
    DESCENDANTS.get_or_init(|| job().filter(|job| job.add(std::process::id()).is_ok()));
}

/// The running children of `process`, which is this process or a descendant. Only those that started
/// after [`adopt_orphans`](crate::this_process::adopt_orphans) are known.
pub fn children(process: u32) -> Vec<u32> {
    let (own, all) = (
        std::process::id(),
        Vec::from_iter(DESCENDANTS.get().into_iter().flatten().flat_map(Job::processes)),
    );
    let parent = |child| parent(child).filter(|it| all.contains(it));
    all.iter().copied().filter(|&it| it != own && parent(it).unwrap_or(own) == process).collect()
}

/// Does nothing: a process that has ended needs no collecting.
pub fn reap(_child: u32) {}

/// Whether every thread of `process` has ended.
pub fn has_ended(process: u32) -> bool {
    match open_process(process, PROCESS_SYNCHRONIZE) {
        Ok(process) => handle::wait(&process, Some(Duration::ZERO)),
        Err(error) => error.kind() != std::io::ErrorKind::PermissionDenied,
    }
}

/// The file name of the executable of `process`; empty if it is gone.
pub fn name(process: u32) -> String {
    executable(process).unwrap_or_default().file_name().unwrap_or_default().to_string_lossy().into()
}

/// The executable of `process`, without the arguments, which are in its memory; empty if it is gone.
pub fn arguments(process: u32) -> Vec<String> {
    executable(process).iter().map(|path| path.to_string_lossy().into()).collect()
}

fn executable(process: u32) -> Option<PathBuf> {
    let process = open_process(process, PROCESS_QUERY_LIMITED_INFORMATION).ok()?;
    let (mut path, mut length) = (vec![0; 1 << 15], 1 << 15);
    // SAFETY: the handle is open, and the buffer has the size that is given.
    check(unsafe {
        QueryFullProcessImageNameW(process.as_raw_handle(), 0, path.as_mut_ptr(), &mut length)
    })
    .ok()?;
    Some(from_wide(&path).into())
}

/// Whether `process` has loaded a library of this file name.
pub fn has_library(process: u32, file_name: &str) -> bool {
    let process = open_process(process, PROCESS_QUERY_INFORMATION | PROCESS_VM_READ);
    let mut modules = process.iter().flat_map(|process| library::modules(process.as_raw_handle()));
    modules.any(|path| path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(file_name)))
}

/// An estimate of how long `process` has waited for a CPU, since the first call for it.
pub fn time_starved(process: u32) -> Duration {
    static KNOWN: Mutex<BTreeMap<u32, (Duration, Starvation)>> = Mutex::new(BTreeMap::new());
    // Wine gives the caller's own CPU times for every process, so a hung one would seem to run.
    let Some([start, _, kernel, user]) = times(process).filter(|_| !is_wine()) else {
        return Duration::ZERO;
    };
    let sample = Sample { at: Instant::now(), process: kernel + user, idle: idle_time() };
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    if known.get(&process).is_none_or(|(known_start, _)| *known_start != start) {
        known.retain(|&other, _| other != process && !has_ended(other));
    }
    known.entry(process).or_insert((start, Starvation::new(sample))).1.update(sample)
}

/// The bytes of private memory that `process` has committed; 0 if it is gone.
pub fn memory_held(process: u32) -> u64 {
    let Ok(process) = open_process(process, PROCESS_QUERY_LIMITED_INFORMATION) else { return 0 };
    let mut counters = PROCESS_MEMORY_COUNTERS::default();
    // SAFETY: the handle is open, and the struct has the size that is given.
    unsafe {
        GetProcessMemoryInfo(
            process.as_raw_handle(),
            &mut counters,
            size_of::<PROCESS_MEMORY_COUNTERS>() as u32,
        )
    };
    counters.PagefileUsage as u64
}

/// The parent of `process`, unless either is gone.
pub fn parent(process: u32) -> Option<u32> {
    let parent = creator(process)?;
    // The id of a parent that has ended can be given to a younger process.
    (started(parent)? <= started(process)?).then_some(parent)
}

/// The id of the process that started `process`. It stays the same when that one ends.
fn creator(process: u32) -> Option<u32> {
    let process = open_process(process, PROCESS_QUERY_LIMITED_INFORMATION).ok()?;
    // The struct has six fields that each take a word, and the parent's id is the last.
    let mut words = [0_usize; 6];
    let (class, size) = (PROCESS_BASIC_INFORMATION, size_of_val(&words) as u32);
    // SAFETY: the handle is open, and the buffer has the size that is given.
    let status = unsafe {
        NtQueryInformationProcess(
            process.as_raw_handle(),
            class,
            words.as_mut_ptr().cast(),
            size,
            ptr::null_mut(),
        )
    };
    (status >= 0).then_some(words[5] as u32)
}

/// When `process` started, as a time since 1601.
fn started(process: u32) -> Option<Duration> {
    times(process).map(|[start, ..]| start)
}

/// When `process` started and ended, and how long it has run in the kernel and outside it.
fn times(process: u32) -> Option<[Duration; 4]> {
    let process = open_process(process, PROCESS_QUERY_LIMITED_INFORMATION).ok()?;
    let mut times = [FILETIME::default(); 4];
    let [start, end, kernel, user] = &mut times;
    // SAFETY: the handle is open, and the values outlive the call.
    check(unsafe { GetProcessTimes(process.as_raw_handle(), start, end, kernel, user) }).ok()?;
    Some(times.map(duration))
}
