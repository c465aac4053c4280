//! The wall clock, as caches and the ledger keep it.

use std::time::SystemTime;

/// The time in Unix seconds.
pub fn unix_now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_secs())
}
