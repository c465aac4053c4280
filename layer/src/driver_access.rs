//! Keeping a thread of the layer from calling the driver once the device or the process ends.

use std::{
    sync::{
        Mutex, MutexGuard, TryLockError,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    thread,
    time::{Duration, Instant},
};

use crate::panics::ignore_poison;

/// How long an exiting process waits for a call to end. The wait has a limit because the exiting
/// thread may hold a lock that the call needs.
const EXIT_TIMEOUT: Duration = Duration::from_secs(2);

const RETRY_INTERVAL: Duration = Duration::from_micros(100);

/// Whether one thread may still call the driver. It holds the lock while it does so.
#[derive(Default)]
pub struct DriverAccess {
    in_use: Mutex<()>,
    /// It is set before the lock is waited for, so that a thread which makes one call after another
    /// cannot keep the waiter out.
    is_ended: AtomicBool,
}

impl DriverAccess {
    /// Runs `calls` while the device is sure to live. `None` if access has ended.
    pub fn with<T>(&self, calls: impl FnOnce() -> T) -> Option<T> {
        let _in_use = ignore_poison(self.in_use.lock());
        (!self.is_ended.load(Relaxed)).then(calls)
    }

    /// Waits for the calls that are under way, and allows no more.
    pub fn end(&self) {
        self.is_ended.store(true, Relaxed);
        drop(self.in_use.lock());
    }

    /// As [`end`](Self::end), before the driver's own exit handlers run.
    pub fn end_at_exit(&self) {
        self.is_ended.store(true, Relaxed);
        drop(self.hold_off(EXIT_TIMEOUT));
    }

    /// Waits at most `timeout` for the calls that are under way. No more begin while the result lives.
    pub fn hold_off(&self, timeout: Duration) -> Option<MutexGuard<'_, ()>> {
        let began = Instant::now();
        loop {
            match self.in_use.try_lock() {
                Err(TryLockError::WouldBlock) if began.elapsed() < timeout => {
                    thread::sleep(RETRY_INTERVAL)
                }
                held => return held.ok(),
            }
        }
    }
}
