//! How much memory the machine has, and limits on what processes use of it.

use std::path::Path;

#[cfg(feature = "supervise")]
pub use crate::system::limit_group::LimitGroup;
pub use crate::system::memory::{
    available_bytes, release_freed, release_large_blocks_at_once, stalled_percent,
};
use crate::system::memory::{limits, total_bytes};

/// The memory that this process and its children can have, in bytes. A figure that is unknown is
/// `u64::MAX`.
#[derive(Clone, Copy, Debug)]
pub struct Capacity {
    /// The machine's memory, or the lowest limit of this process's cgroup and its ancestors.
    pub total: u64,
    /// How much more can be used before the machine or any of those cgroups is full.
    pub available: u64,
}

/// Measures the memory that this process and its children can have. `root` is the root of the file
/// system, or a folder that stands for it in a test.
pub fn capacity(root: &Path) -> Capacity {
    let machine = Capacity {
        total: total_bytes(root).unwrap_or(u64::MAX),
        available: available_bytes(root).unwrap_or(u64::MAX),
    };
    limits(root).iter().fold(machine, |so_far, group| Capacity {
        total: so_far.total.min(group.limit),
        available: so_far.available.min(group.limit.saturating_sub(group.used)),
    })
}
