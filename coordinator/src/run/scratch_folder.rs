//! The folder in which one run's workers keep their drivers' private disk caches.
//!
//! There is one folder for each cache and stamp, and only the run that holds its lock may compile
//! for them. A second run waits, and then finds the work done.

use std::{
    fs::{self, File, TryLockError},
    path::PathBuf,
};

use tempfile::TempDir;
use vkwarm_cache_format::Folder;
use vkwarm_platform::{lock, temporary};
use vkwarm_recipe::Hash;
use vkwarm_store::{Cache, Context, LockHolder, control::POLL_INTERVAL};

use crate::{
    error::{Error, Result},
    notice::Notice,
};

/// The locked folder of one run.
pub struct ScratchFolder {
    path: PathBuf,
    _lock: File,
}

impl ScratchFolder {
    /// Waits for the folder's lock, and removes what a killed run left in the folder. `None` if the
    /// run is stopped while it waits.
    pub fn acquire(cache: &Cache, stamp: Hash, context: &Context) -> Result<Option<Self>> {
        // Taking the first worker's folder clears what a killed first worker left in it.
        drop(Self::for_first_worker(cache));
        let path = folder_path(cache, &stamp.to_string());
        let lock = fs::create_dir_all(&path).and_then(|()| lock::open(&path));
        let lock = lock.map_err(Error::file("create", &path))?;
        let mut has_notified = false;
        while let Err(refusal) = lock::try_exclusive(&lock) {
            if let TryLockError::Error(source) = refusal {
                return Err(Error::file("lock", path)(source));
            }
            // Asking the daemon for a turn makes the other run stop, if this run has the higher
            // rank.
            if !context.control.take_turn() {
                return Ok(None);
            }
            if !std::mem::replace(&mut has_notified, true) {
                context.notify(Notice::WaitingForRun(cache.clone(), LockHolder::of(&path)));
            }
            if context.control.must_stop() {
                return Ok(None);
            }
            std::thread::sleep(POLL_INTERVAL);
        }
        Ok(Some(Self::cleared(path, lock)))
    }

    /// The folder for a run's first worker, whose stamp is not known yet. `None` if another run
    /// holds it.
    pub fn for_first_worker(cache: &Cache) -> Option<Self> {
        // Other releases use the same folder name, and clear what a killed worker left there.
        let path = folder_path(cache, "scout");
        let lock = fs::create_dir_all(&path).and_then(|()| lock::open(&path)).ok()?;
        lock::try_exclusive(&lock).ok().map(|()| Self::cleared(path, lock))
    }

    /// Removes what killed runs have left in the folders of `cache`, unless a run holds them.
    pub fn clear_unused(cache: &Cache) {
        for folder in fs::read_dir(folder_path(cache, "")).into_iter().flatten().flatten() {
            if let Some(lock) = temporary::lock_if_free(&folder.path()) {
                Self::cleared(folder.path(), lock);
            }
        }
    }

    fn cleared(path: PathBuf, lock: File) -> Self {
        for leftover in fs::read_dir(&path).into_iter().flatten().flatten() {
            let _ = fs::remove_dir_all(leftover.path());
        }
        Self { path, _lock: lock }
    }

    /// An empty folder for one worker.
    pub fn folder(&self) -> Result<TempDir> {
        TempDir::with_prefix_in("worker-", &self.path).map_err(Error::file("write in", &self.path))
    }
}

fn folder_path(cache: &Cache, name: &str) -> PathBuf {
    Folder::of(&cache.path).path().join("workers").join(name)
}
