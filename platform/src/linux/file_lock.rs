//! Locks, through `flock`, and who holds one, from `/proc/locks`.

use std::{
    fs::{self, File, TryLockError},
    io,
    os::unix::fs::MetadataExt,
    path::Path,
};

/// The name of the file that stands for its folder in a lock, on a system that needs one.
pub const FOLDER_LOCK_NAME: Option<&str> = None;

/// Opens the file or folder at `path`, for locking only.
pub fn open(path: &Path) -> io::Result<File> {
    File::open(path)
}

/// Waits for the exclusive lock of `file`.
pub fn exclusive(file: &File) -> io::Result<()> {
    file.lock()
}

/// Takes the exclusive lock of `file`, unless another holds any.
pub fn try_exclusive(file: &File) -> Result<(), TryLockError> {
    file.try_lock()
}

/// Takes a shared lock of `file`, unless another holds the exclusive one.
pub fn try_shared(file: &File) -> Result<(), TryLockError> {
    file.try_lock_shared()
}

/// Gives up the lock of `file`.
pub fn release(file: &File) -> io::Result<()> {
    file.unlock()
}

/// The id of a process that holds a lock on the file or folder at `path`, if one can be seen.
pub fn lock_holder(path: &Path) -> Option<u32> {
    let file = fs::metadata(path).ok()?;
    let (major, minor) = (rustix::fs::major(file.dev()), rustix::fs::minor(file.dev()));
    let device = format!("{major:02x}:{minor:02x}");
    // Btrfs and overlays list a lock under another device than `stat` gives for its file.
    let has_it_open = |process: u32| {
        let descriptors = fs::read_dir(format!("/proc/{process}/fd")).into_iter().flatten();
        let mut open = descriptors.filter_map(|it| fs::metadata(it.ok()?.path()).ok());
        open.any(|it| (it.dev(), it.ino()) == (file.dev(), file.ino()))
    };
    fs::read_to_string("/proc/locks").ok()?.lines().find_map(|line| {
        // A process that only waits has `->` before `FLOCK`.
        let [_, "FLOCK", _, _, process, place, ..] =
            line.split_whitespace().collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let (process, (listed_device, inode)) = (process.parse().ok()?, place.rsplit_once(':')?);
        (inode.parse() == Ok(file.ino()) && (listed_device == device || has_it_open(process)))
            .then_some(process)
    })
}
