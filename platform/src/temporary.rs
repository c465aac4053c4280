//! Temporary files and folders that do not outlast a killed process for long.
//!
//! Each is locked for as long as its owner has it, so an unlocked one is abandoned. Making one
//! removes the abandoned ones beside it.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use tempfile::{Builder, NamedTempFile, TempDir};

pub use crate::system::replace::persist;
use crate::{
    file, lock,
    system::{file_lock::FOLDER_LOCK_NAME, replace::create_temporary},
    types::TEMPORARY_PREFIX as PREFIX,
};

/// A temporary folder. Dropping it removes the folder and all that is in it.
#[derive(Debug)]
pub struct TemporaryFolder {
    /// It is closed first, since some file systems cannot remove a folder with an open file in it.
    _lock: File,
    folder: TempDir,
}

impl TemporaryFolder {
    /// Makes an empty folder in `parent`.
    pub fn new_in(parent: &Path) -> io::Result<Self> {
        remove_abandoned(parent);
        loop {
            let folder = TempDir::with_prefix_in(PREFIX, parent)?;
            match lock::open(folder.path()) {
                Ok(lock) if claim(&lock) => return Ok(Self { folder, _lock: lock }),
                Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
                _ => {}
            }
        }
    }

    /// The folder.
    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

/// Makes an empty file in `folder`, with the permissions of any new file.
pub fn file_in(folder: &Path) -> io::Result<NamedTempFile> {
    let mut builder = Builder::new();
    if let Some(permissions) = file::new_file_permissions() {
        builder.permissions(permissions);
    }
    locked_file_in(folder, builder)
}

/// Makes an empty file in `folder` that only this user can read.
pub fn private_file_in(folder: &Path) -> io::Result<NamedTempFile> {
    let file = locked_file_in(folder, Builder::new())?;
    crate::system::replace::make_private(file.path()).map(|()| file)
}

fn locked_file_in(folder: &Path, mut builder: Builder) -> io::Result<NamedTempFile> {
    remove_abandoned(folder);
    loop {
        let file = create_temporary(builder.prefix(PREFIX), folder)?;
        if claim(file.as_file()) {
            return Ok(file);
        }
    }
}

/// Locks a new file or folder. Returns false if another process has taken it for an abandoned one
/// first. On a file system with no locks it stays unlocked, and nobody can take it for abandoned.
fn claim(new: &File) -> bool {
    !matches!(lock::try_exclusive(new), Err(fs::TryLockError::WouldBlock)) && !file::is_deleted(new)
}

/// Removes the temporary files and folders in `folder` whose owners have died.
pub fn remove_abandoned(folder: &Path) {
    for path in entries(folder, |name| name.starts_with(PREFIX)) {
        if let Some(lock) = lock_if_free(&path)
            && remove(&path).is_err()
        {
            // On some of Windows' file systems the open lock has kept its folder.
            drop(lock);
            let _ = fs::remove_dir(&path);
        }
    }
}

/// The files and folders in `folder` whose names are `wanted`. Links are left out, and so is any
/// file that stands for the folder in a lock.
pub fn entries(folder: &Path, wanted: impl Fn(&str) -> bool) -> Vec<PathBuf> {
    let all = fs::read_dir(folder).into_iter().flatten().flatten();
    all.filter(|entry| {
        entry.file_name().to_str().is_some_and(|it| wanted(it) && Some(it) != FOLDER_LOCK_NAME)
    })
    .filter(|entry| entry.file_type().is_ok_and(|it| it.is_file() || it.is_dir()))
    .map(|entry| entry.path())
    .collect()
}

/// Locks the file or folder at `path` until the result is dropped, unless it is locked already.
pub fn lock_if_free(path: &Path) -> Option<File> {
    lock::open(path).ok().filter(|file| lock::try_exclusive(file).is_ok())
}

/// Removes a file, or a folder with all that is in it.
pub fn remove(path: &Path) -> io::Result<()> {
    fs::remove_file(path).or_else(|_| fs::remove_dir_all(path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn making_one_removes_the_abandoned_and_nothing_else() {
        let parent = tempfile::tempdir().unwrap();
        let at = |name: &str| parent.path().join(name);
        let (file, folder) = (file_in(&at("")).unwrap(), TemporaryFolder::new_in(&at("")).unwrap());
        fs::create_dir_all(at(".tmp-vkwarm-folder/inner")).unwrap();
        for name in [".tmp-vkwarm-file", ".tmpOthers"] {
            fs::write(at(name), "x").unwrap();
        }
        drop(private_file_in(parent.path()).unwrap());
        let mut left = entries(parent.path(), |_| true);
        let mut expected = [file.path().into(), folder.path().into(), at(".tmpOthers")];
        left.sort();
        expected.sort();
        assert_eq!(left, expected);
    }
}
