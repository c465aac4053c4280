//! The folder in which one run's workers keep their drivers' private disk caches.
//!
//! There is one for each cache and stamp, and holding it is the right to compile for them. A
//! second run waits, and then finds the work done.

use std::{
    fs::{self, File, TryLockError},
    path::PathBuf,
};

use tempfile::TempDir;
use vkwarm_cache_format::Folder;
use vkwarm_recipe::Hash;
use vkwarm_store::{Cache, Context, control::POLL_INTERVAL};

use crate::{
    error::{Error, Result},
    notice::Notice,
};

pub struct ScratchFolder {
    path: PathBuf,
    _lock: File,
}

impl ScratchFolder {
    /// Waits for the folder, and clears away what a killed run left in it. `None` if the work was
    /// called off first.
    pub fn claim(cache: &Cache, stamp: Hash, context: &Context) -> Result<Option<Self>> {
        // What a killed scout left goes too.
        drop(Self::for_scout(cache));
        let path = place(cache, &stamp.to_string());
        let lock = fs::create_dir_all(&path).and_then(|()| File::open(&path));
        let lock = lock.map_err(Error::file("create", &path))?;
        let mut told = false;
        while let Err(refusal) = lock.try_lock() {
            if let TryLockError::Error(source) = refusal {
                return Err(Error::file("lock", path)(source));
            }
            // The daemon has the other run make way, if this one goes first.
            if !context.control.take_turn() {
                return Ok(None);
            }
            if !std::mem::replace(&mut told, true) {
                context.notify(Notice::WaitingForRun(cache.clone()));
            }
            if context.control.must_stop() {
                return Ok(None);
            }
            std::thread::sleep(POLL_INTERVAL);
        }
        Ok(Some(Self::cleared(path, lock)))
    }

    /// The folder for a worker whose stamp is not known yet, unless it is taken.
    pub fn for_scout(cache: &Cache) -> Option<Self> {
        let path = place(cache, "scout");
        let lock = fs::create_dir_all(&path).and_then(|()| File::open(&path)).ok()?;
        lock.try_lock().ok().map(|()| Self::cleared(path, lock))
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

fn place(cache: &Cache, name: &str) -> PathBuf {
    Folder::of(&cache.path).path().join("workers").join(name)
}
