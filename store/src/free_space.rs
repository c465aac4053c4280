//! Stopping before the disk is full.

use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use vkwarm_platform::file;

use crate::config::Config;

/// There is too little room to go on.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message describes its fields")]
pub enum NoRoom {
    /// The disk has less free space than `keep_free` in the configuration asks for.
    #[error(
        "stopped before the disk is full: {free} is free beside {}, and `keep_free` in the configuration is {reserve}. Finished work is kept; make room (`vkwarm compact --max-size SIZE` or `vkwarm forget`) or lower `keep_free`, and run again",
        cache.display()
    )]
    Reserve { cache: PathBuf, free: ByteSize, reserve: ByteSize },
    /// A compaction's new file would not fit beside the old one.
    #[error(
        "compacting {} needs {needed} for the new file, and {free} is free. Make room, or give `vkwarm compact` a smaller --max-size",
        cache.display()
    )]
    Copy { cache: PathBuf, free: ByteSize, needed: ByteSize },
    /// Not even the space of all of a cache's results would hold a compaction's new file.
    #[error(
        "compacting {} needs {needed} for its recordings, and room to index them; {free} is free, and it has too few results to give up for that. Make room: delete other files, or a whole app with `vkwarm forget --app NAME`, which needs no room",
        cache.display()
    )]
    Recordings { cache: PathBuf, free: ByteSize, needed: ByteSize },
}

/// Checks that the disk of `cache` has the free space that `keep_free` asks for. It passes if the
/// file system does not report its free space.
pub fn check_reserve(cache: &Path, config: &Config) -> Result<(), NoRoom> {
    let Some(file::DiskSpace { free, total }) = file::disk_space(cache) else { return Ok(()) };
    let reserve = config.disk.keep_free.unwrap_or((total / 20).min(1 << 30));
    if free < reserve {
        let (free, reserve) = (ByteSize(free), ByteSize(reserve));
        return Err(NoRoom::Reserve { cache: cache.into(), free, reserve });
    }
    Ok(())
}

/// Checks that a new file of `size` bytes fits beside `cache`. It may use the `keep_free` reserve,
/// because the old file is deleted when the new one is complete.
pub fn check_room_for_copy(cache: &Path, size: u64) -> Result<(), NoRoom> {
    match file::disk_space(cache) {
        Some(space) if space.free < size => {
            let (free, needed) = (ByteSize(space.free), ByteSize(size));
            Err(NoRoom::Copy { cache: cache.into(), free, needed })
        }
        _ => Ok(()),
    }
}
