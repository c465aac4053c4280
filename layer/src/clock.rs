//! The times and thread numbers of a timeline.

use std::{
    sync::{
        LazyLock,
        atomic::{AtomicU16, Ordering::Relaxed},
    },
    time::{Instant, SystemTime},
};

/// One moment on the monotonic clock, and in microseconds of Unix time.
static ORIGIN: LazyLock<(Instant, u64)> = LazyLock::new(|| {
    (Instant::now(), SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as u64)
});

/// The origin of this process's times, in microseconds of Unix time.
pub fn origin() -> u64 {
    ORIGIN.1
}

/// The microseconds from the origin to `time`.
pub fn micros(time: Instant) -> u64 {
    time.saturating_duration_since(ORIGIN.0).as_micros() as u64
}

/// The number of the calling thread. Numbers begin at 1, and repeat after 65,535 threads.
pub fn thread() -> u16 {
    static COUNT: AtomicU16 = AtomicU16::new(0);
    thread_local! {
        static NUMBER: u16 = COUNT.fetch_add(1, Relaxed).wrapping_add(1).max(1);
    }
    NUMBER.with(|number| *number)
}

/// When a thread created something.
#[derive(Clone, Copy)]
pub struct Span {
    /// The start, in microseconds from the origin.
    pub start: u64,
    pub nanos: u64,
    pub thread: u16,
}

impl Span {
    /// The time from `start` to `end` on the calling thread.
    pub fn new(start: Instant, end: Instant) -> Self {
        Self { start: micros(start), nanos: (end - start).as_nanos() as u64, thread: thread() }
    }

    /// The share of the element at `index`, in a call that created `count` things.
    pub fn share(self, index: usize, count: usize) -> Self {
        let nanos = self.nanos / count.max(1) as u64;
        Self { start: self.start + nanos * index as u64 / 1000, nanos, ..self }
    }
}
