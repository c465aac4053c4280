//! How much memory the machine has, and limits on what processes use of it.

#[cfg(feature = "supervise")]
pub use crate::system::cgroup::LimitGroup;
pub use crate::system::memory::{available_bytes, stalled_percent};

/// The memory that this process and its children can have, in bytes.
#[cfg(feature = "supervise")]
#[derive(Clone, Copy, Debug)]
pub struct Capacity {
    /// The machine's memory, or the limit of this process's cgroup. 0 if it is unknown.
    pub total: u64,
    /// The part of that which is not in use now.
    pub available: u64,
}

/// Measures the memory that this process and its children can have.
#[cfg(feature = "supervise")]
pub fn capacity() -> Capacity {
    use sysinfo::{MemoryRefreshKind, RefreshKind, System};
    let only_memory = RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram());
    let system = System::new_with_specifics(only_memory);
    let (total, available) = (system.total_memory(), system.available_memory());
    system.cgroup_limits().map_or(Capacity { total, available }, |group| Capacity {
        total: group.total_memory,
        // A cgroup's own "free" figure counts the page cache as used, so go by what is resident.
        available: available.min(group.total_memory.saturating_sub(group.rss)),
    })
}
