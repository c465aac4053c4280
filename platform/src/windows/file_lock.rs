//! Advisory locks, made of Windows' mandatory ones.
//!
//! A lock bars others from reading and writing its range, so the range is one byte far past the end
//! of any file. A folder cannot be locked, so a file inside it stands for it.
#![allow(unsafe_code)]

use std::{
    fs::{File, OpenOptions, TryLockError},
    io,
    os::windows::{fs::OpenOptionsExt, io::AsRawHandle},
    path::Path,
};

use windows_sys::Win32::{
    Foundation::ERROR_LOCK_VIOLATION,
    Storage::FileSystem::{
        FILE_ATTRIBUTE_HIDDEN, LOCKFILE_EXCLUSIVE_LOCK, LOCKFILE_FAIL_IMMEDIATELY, LockFileEx,
        UnlockFile,
    },
    System::IO::OVERLAPPED,
};

use super::handle::{check, has_code};

/// The name of the file that stands for its folder in a lock, on a system that needs one.
pub const FOLDER_LOCK_NAME: Option<&str> = Some(".vkwarm-lock");
/// The upper half of the locked byte's offset, which is 2^62.
const OFFSET_HIGH: u32 = 1 << 30;

/// Opens the file or folder at `path`, for locking only.
pub fn open(path: &Path) -> io::Result<File> {
    let Some(name) = FOLDER_LOCK_NAME.filter(|_| path.is_dir()) else { return File::open(path) };
    let mut options = OpenOptions::new();
    options.write(true).create(true).truncate(false).attributes(FILE_ATTRIBUTE_HIDDEN);
    options.open(path.join(name))
}

/// Waits for the exclusive lock of `file`.
pub fn exclusive(file: &File) -> io::Result<()> {
    lock(file, LOCKFILE_EXCLUSIVE_LOCK)
}

/// Takes the exclusive lock of `file`, unless another holds any.
pub fn try_exclusive(file: &File) -> Result<(), TryLockError> {
    try_lock(file, LOCKFILE_EXCLUSIVE_LOCK)
}

/// Takes a shared lock of `file`, unless another holds the exclusive one.
pub fn try_shared(file: &File) -> Result<(), TryLockError> {
    try_lock(file, 0)
}

/// Gives up the lock of `file`.
pub fn release(file: &File) -> io::Result<()> {
    // SAFETY: the handle is open.
    check(unsafe { UnlockFile(file.as_raw_handle(), 0, OFFSET_HIGH, 1, 0) })
}

/// `None`: Windows does not tell which process holds a lock.
pub fn lock_holder(_path: &Path) -> Option<u32> {
    None
}

fn try_lock(file: &File, flags: u32) -> Result<(), TryLockError> {
    let attempt = || lock(file, flags | LOCKFILE_FAIL_IMMEDIATELY);
    // A lock that this very handle holds counts as another's, so it is given up first.
    attempt().or_else(|error| release(file).map_or(Err(error), |()| attempt())).map_err(|error| {
        match has_code(&error, ERROR_LOCK_VIOLATION) {
            true => TryLockError::WouldBlock,
            false => TryLockError::Error(error),
        }
    })
}

fn lock(file: &File, flags: u32) -> io::Result<()> {
    let mut place = OVERLAPPED::default();
    place.Anonymous.Anonymous.OffsetHigh = OFFSET_HIGH;
    // SAFETY: the handle is open and synchronous, so the call is over when it returns.
    check(unsafe { LockFileEx(file.as_raw_handle(), flags, 0, 1, 0, &mut place) })
}
