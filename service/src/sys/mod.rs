//! The system calls that the standard library lacks.

mod cgroup;
mod keyboard;
mod process;
mod socket;
pub mod tree;
mod watch;

use std::{fs, io, os::unix::fs::MetadataExt, path::Path, time::SystemTime};

pub use cgroup::Cgroup;
pub use keyboard::{Key, Keyboard};
pub use process::{
    die_of, is_ignored, isolate, memory_held, signal_group, signal_process, start_as_a_shell_would,
    time_starved,
};
pub use rustix::process::Signal;
use serde::{Deserialize, Serialize};
pub use socket::{SocketFolder, connect, is_own_user};
pub use watch::Watch;

/// Figures that change whenever a file does, even if its size and time are kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileVersion {
    /// Which file it is. The device is left out, because some file systems renumber theirs.
    pub inode: u64,
    /// Its length.
    pub size: u64,
    /// When its contents and its inode last changed, in seconds and nanoseconds.
    pub times: [i64; 4],
}

impl FileVersion {
    /// The present version of the file that `path` leads to.
    pub fn of(path: &Path) -> io::Result<Self> {
        let file = fs::metadata(path)?;
        let times = [file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec()];
        Ok(Self { inode: file.ino(), size: file.size(), times })
    }
}

/// The size of a file system, in bytes.
#[derive(Clone, Copy, Debug)]
pub struct DiskSpace {
    /// What this user may still write.
    pub free: u64,
    /// All of it.
    pub total: u64,
}

/// The size of the file system that holds `path`, unless it does not tell.
pub fn disk_space(path: &Path) -> Option<DiskSpace> {
    let disk = rustix::fs::statvfs(path).ok().filter(|disk| disk.f_blocks > 0)?;
    let [free, total] = [disk.f_bavail, disk.f_blocks].map(|it| it.saturating_mul(disk.f_frsize));
    Some(DiskSpace { free, total })
}

/// Runs `work` to its end on this thread. Workers die with the thread that starts them, so it is
/// never another.
pub fn block_on<T>(work: impl Future<Output = T>) -> T {
    runtime().block_on(work)
}

/// An event loop that runs only on the thread that blocks on it.
pub fn runtime() -> tokio::runtime::Runtime {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime.expect("a process can have a few descriptors for its event loop")
}

/// The time in Unix seconds.
pub fn unix_time() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_secs())
}
