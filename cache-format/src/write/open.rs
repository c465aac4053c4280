//! Opening a [`Writer`]: taking the lock, recovering the file, and migrating its recipes.

use std::{collections::BTreeMap, path::Path, sync::Arc};

use vkwarm_recipe::tree::Canonicaliser;

use super::{
    Writer, dictionaries::Dictionaries, recovery, result_batch::ResultQueue,
    writer::CaptureRulesState,
};
use crate::{
    Error, Folder, Result,
    file::{CacheLocation, Log, header, open_cache},
    folder::Lock,
    values::compressed::Compressor,
};

impl Writer {
    /// Waits for the lock of the cache at `path`. A missing or empty file becomes a new cache, a
    /// damaged header is repaired, and a foreign or newer file is refused with nothing changed.
    /// Recipes that earlier capture rules made get their present names, and keep their histories.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Ok(Self::lock(path.as_ref(), true)?.expect("a lock that is waited for is taken"))
    }

    /// As [`open`](Self::open), but gives `None` at once if another has the lock.
    pub fn try_open(path: impl AsRef<Path>) -> Result<Option<Self>> {
        Self::lock(path.as_ref(), false)
    }

    fn lock(path: &Path, wait: bool) -> Result<Option<Self>> {
        // Taking the lock makes a folder, which a file that is refused must not be left with.
        if let Some(file) = open_cache(path, true)? {
            header::read(&Log::new(Arc::new(file), path))?;
        }
        let folder = Folder::of(path);
        let Some(lock) = folder.lock(wait)? else { return Ok(None) };
        Self::on(Box::new(folder.clone()), folder, Some(lock)).map(Some)
    }

    pub(crate) fn on(
        location: Box<dyn CacheLocation>,
        folder: Folder,
        lock: Option<Lock>,
    ) -> Result<Self> {
        let mut writer = Self::unmigrated(location, folder, lock)?;
        match writer.migrate_if_outdated() {
            // A full disk must not stop the commands that free space, so the cache is opened
            // without migrating. The next writer migrates it.
            Err(Error::Io { .. }) => {
                drop(writer.store);
                Self::unmigrated(writer.location, writer.folder, writer._lock)
            }
            migrated => migrated.map(|()| writer),
        }
    }

    fn unmigrated(
        location: Box<dyn CacheLocation>,
        folder: Folder,
        lock: Option<Lock>,
    ) -> Result<Self> {
        let mut writer = Self {
            store: recovery::open_or_create(&*location, folder.cache())?,
            folder,
            location,
            compressor: Compressor::default(),
            queue: ResultQueue::default(),
            dictionaries: Dictionaries::default(),
            stamps: BTreeMap::new(),
            merged_parts: Vec::new(),
            rules: CaptureRulesState::Unknown,
            canonicaliser: Canonicaliser::default(),
            _lock: lock,
        };
        writer.commit()?;
        Ok(writer)
    }
}
