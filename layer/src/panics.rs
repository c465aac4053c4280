//! Containing panics: one never reaches the program, and never leaves a lock unusable.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{LockResult, PoisonError},
};

use crate::thread_exit;

/// Runs `work`, and returns `None` if it panics. Wine cannot end the thread in the middle of it.
pub fn catch_panic<T>(work: impl FnOnce() -> T) -> Option<T> {
    thread_exit::postponed_during(|| catch_unwind(AssertUnwindSafe(work)).ok())
}

/// The guard of a lock, even if an earlier holder panicked.
pub fn ignore_poison<T>(lock: LockResult<T>) -> T {
    lock.unwrap_or_else(PoisonError::into_inner)
}
