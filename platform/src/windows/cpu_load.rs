//! How busy the machine's CPUs are, from the time that they have been idle.
#![allow(unsafe_code)]

use std::{
    ptr,
    sync::{Mutex, PoisonError},
    thread,
    time::{Duration, Instant},
};

use windows_sys::Win32::{Foundation::FILETIME, System::Threading::GetSystemTimes};

/// The shortest time to measure over. Windows counts in ticks of about 16 ms.
const MIN_INTERVAL: Duration = Duration::from_millis(32);
/// An older measurement says nothing of the present.
const MAX_INTERVAL: Duration = Duration::from_secs(1);

/// An estimate of how many threads of the whole machine run or wait for a CPU, this one included. It
/// is at most one more than the CPUs. The first call in a while takes some milliseconds.
pub fn runnable_threads() -> Option<usize> {
    static LAST: Mutex<Option<(Instant, Duration, usize)>> = Mutex::new(None);
    let mut last = LAST.lock().unwrap_or_else(PoisonError::into_inner);
    let (since, idle_before) = match *last {
        Some((at, _, estimate)) if at.elapsed() < MIN_INTERVAL => return Some(estimate),
        Some((at, idle, _)) if at.elapsed() < MAX_INTERVAL => (at, idle),
        _ => (Instant::now(), idle_time()),
    };
    thread::sleep(MIN_INTERVAL.saturating_sub(since.elapsed()));
    let (cpus, idle) = (thread::available_parallelism().ok()?.get(), idle_time());
    let idle_cpus = idle.saturating_sub(idle_before).div_duration_f64(since.elapsed()).round();
    let estimate = cpus.saturating_sub(idle_cpus as usize) + 1;
    *last = Some((Instant::now(), idle, estimate));
    Some(estimate)
}

/// The time that all of the machine's CPUs have been idle since it started.
pub fn idle_time() -> Duration {
    let mut idle = FILETIME::default();
    // SAFETY: the value outlives the call, and the other two are optional.
    unsafe { GetSystemTimes(&mut idle, ptr::null_mut(), ptr::null_mut()) };
    duration(idle)
}

pub fn duration(time: FILETIME) -> Duration {
    Duration::from_nanos(u64::from(time.dwHighDateTime) << 32 | u64::from(time.dwLowDateTime)) * 100
}
