//! The machine's memory, from `/proc`, and giving memory back to it.
#![allow(unsafe_code)]

use std::{fs, path::Path};

pub use super::cgroup_memory::limits;

/// Gives the memory that this process has freed back to the system. glibc would keep tens of
/// megabytes of it, in pieces that suit no later allocation.
pub fn release_freed() {
    // SAFETY: it takes no pointers.
    #[cfg(target_env = "gnu")]
    unsafe {
        libc::malloc_trim(0)
    };
}

/// Has each large block go back to the system when it is freed. By default glibc raises that size up
/// to 32 MiB as a process runs, and growing lists then leave their old blocks behind.
pub fn release_large_blocks_at_once() {
    // SAFETY: it takes no pointers.
    #[cfg(target_env = "gnu")]
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 1 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 2 << 20);
    }
}

/// The share of the last ten seconds in which some task waited for memory. `root` is the root of
/// the file system, or a folder that stands for it in a test.
pub fn stalled_percent(root: &Path) -> Option<f64> {
    figure(root, "proc/pressure/memory", "some avg10=")
}

/// The memory that the machine can give out without swapping. `root` is as for [`stalled_percent`].
pub fn available_bytes(root: &Path) -> Option<u64> {
    figure(root, "proc/meminfo", "MemAvailable:").map(|kibibytes| (kibibytes * 1024.0) as u64)
}

/// All of the machine's memory. `root` is as for [`stalled_percent`].
pub fn total_bytes(root: &Path) -> Option<u64> {
    figure(root, "proc/meminfo", "MemTotal:").map(|kibibytes| (kibibytes * 1024.0) as u64)
}

/// The number after `label`, at the start of a line.
fn figure(root: &Path, file: &str, label: &str) -> Option<f64> {
    let text = fs::read_to_string(root.join(file)).ok()?;
    text.lines().find_map(|line| line.strip_prefix(label))?.split_whitespace().next()?.parse().ok()
}
