//! The machine's memory.
#![allow(unsafe_code)]

use std::path::Path;

use windows_sys::Win32::System::SystemInformation::{GlobalMemoryStatusEx, MEMORYSTATUSEX};

use crate::types::MemoryLimit;

/// Does nothing: Windows' heap gives freed memory back by itself.
pub fn release_freed() {}

/// Does nothing: Windows' heap gives each large block back when it is freed.
pub fn release_large_blocks_at_once() {}

/// `None`: Windows does not measure how long tasks wait for memory.
pub fn stalled_percent(_root: &Path) -> Option<f64> {
    None
}

/// The memory that the machine can give out without swapping.
pub fn available_bytes(_root: &Path) -> Option<u64> {
    status().map(|status| status.ullAvailPhys)
}

/// All of the machine's memory.
pub fn total_bytes(_root: &Path) -> Option<u64> {
    status().map(|status| status.ullTotalPhys)
}

/// The limit on committed memory: the machine's, or that of this process's job if that is lower.
pub fn limits(_root: &Path) -> Option<MemoryLimit> {
    let MEMORYSTATUSEX { ullTotalPageFile: limit, ullAvailPageFile: free, .. } = status()?;
    Some(MemoryLimit { limit, used: limit.saturating_sub(free) })
}

fn status() -> Option<MEMORYSTATUSEX> {
    let mut status =
        MEMORYSTATUSEX { dwLength: size_of::<MEMORYSTATUSEX>() as u32, ..Default::default() };
    // SAFETY: the struct has its size filled in, and outlives the call.
    (unsafe { GlobalMemoryStatusEx(&mut status) } != 0).then_some(status)
}
