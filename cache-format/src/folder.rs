//! The folder beside a cache, which holds only work in progress.

use std::{
    fs::{self, File, OpenOptions, TryLockError},
    path::{Path, PathBuf},
};

use crate::{Error, Result};

/// The companion folder `<cache>.d/`, with the parts and the lock. Naming it creates nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Folder {
    cache: PathBuf,
    path: PathBuf,
}

/// The cache's exclusive lock, which is held until this value is dropped.
pub(crate) struct Lock(File);

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing the file would not release the lock while a child that was forked meanwhile still
        // has the descriptor.
        let _ = self.0.unlock();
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

    /// Takes the cache's lock. If another process holds it, waits if `wait` is set, and otherwise
    /// returns `None`.
    pub(crate) fn lock(&self, wait: bool) -> Result<Option<Lock>> {
        self.create()?;
        let path = self.path.join("lock");
        let file = OpenOptions::new().append(true).create(true).open(&path);
        let file = file.map_err(Error::io("open", &path))?;
        let locked = if wait { file.lock().map_err(TryLockError::Error) } else { file.try_lock() };
        match locked {
            Ok(()) => Ok(Some(Lock(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(cause)) => Err(Error::io("lock", &path)(cause)),
        }
    }
}

/// The folder that holds the file at `path`, which is `.` for a bare file name.
pub(crate) fn parent_folder(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
