//! The folder beside a cache, which holds only work in progress.

use std::{
    fs::{self, File, OpenOptions, TryLockError},
    io::ErrorKind,
    path::{Path, PathBuf},
};

use vkwarm_platform::{file as platform_file, lock};

use crate::{Error, Result};

/// The companion folder `<cache>.d/`, with the parts and the lock. Naming it creates nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Folder {
    cache: PathBuf,
    path: PathBuf,
}

/// The cache's exclusive lock, which is held until this value is dropped.
#[derive(Debug)]
pub struct Lock(File);

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing the file would not release the lock while a child that was forked meanwhile still
        // has the descriptor.
        let _ = lock::release(&self.0);
    }
}

impl Folder {
    /// The folder of the cache at `cache`. A link to a cache shares the folder of its target.
    pub fn of(cache: impl AsRef<Path>) -> Self {
        let named = cache.as_ref();
        let target = named.is_symlink().then(|| fs::canonicalize(named).ok()).flatten();
        let cache = target.unwrap_or_else(|| named.to_owned());
        let mut path = cache.clone().into_os_string();
        path.push(".d");
        Self { cache, path: path.into() }
    }

    /// The cache file.
    pub fn cache(&self) -> &Path {
        &self.cache
    }

    /// The folder itself.
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn parts_path(&self) -> PathBuf {
        self.path.join("parts")
    }

    /// Where a new cache file is written before it takes the cache's name.
    pub(crate) fn staged_path(&self) -> PathBuf {
        self.path.join("staged")
    }

    pub(crate) fn create(&self) -> Result<()> {
        fs::create_dir_all(self.parts_path()).map_err(Error::io("create", &self.path))
    }

    /// The file whose lock is the cache's lock.
    pub fn lock_path(&self) -> PathBuf {
        self.path.join("lock")
    }

    fn open_lock(&self) -> Result<File> {
        self.create()?;
        let path = self.lock_path();
        match OpenOptions::new().read(true).append(true).create(true).open(&path) {
            // A file that another user has left can be locked without the right to write to it.
            Err(cause) if cause.kind() == ErrorKind::PermissionDenied => {
                File::open(&path).map_err(|_| cause)
            }
            opened => opened,
        }
        .map_err(Error::io("open", &path))
    }

    /// Checks that the cache, its lock and its list of parts can be opened as a writer opens them.
    pub fn check_writable(&self) -> Result<()> {
        platform_file::open_regular(&self.cache, true).map_err(Error::io("open", &self.cache))?;
        self.open_lock()?;
        self.parts().map(drop)
    }

    /// Takes the cache's lock without opening the cache, unless another process holds it.
    pub fn try_lock(&self) -> Result<Option<Lock>> {
        self.lock(false)
    }

    /// Takes the cache's lock. If another process holds it, waits if `wait` is set, and otherwise
    /// returns `None`.
    pub(crate) fn lock(&self, wait: bool) -> Result<Option<Lock>> {
        let (path, file) = (self.lock_path(), self.open_lock()?);
        let locked = if wait {
            lock::exclusive(&file).map_err(TryLockError::Error)
        } else {
            lock::try_exclusive(&file)
        };
        match locked {
            Ok(()) => {
                platform_file::undo_unfinished_replace(&self.cache);
                Ok(Some(Lock(file)))
            }
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(cause)) => Err(Error::io("lock", &path)(cause)),
        }
    }
}

/// The folder that holds the file at `path`, which is `.` for a bare file name.
pub(crate) fn parent_folder(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
