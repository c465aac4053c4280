//! The one process that may change a cache.

use std::{collections::BTreeMap, path::Path, sync::Arc};

use vkwarm_recipe::{Hash, tree::Canonicaliser};

use super::{
    dictionaries::Dictionaries, merge::Consumed, migration::Rules, open, results::Queue,
    rules::Uses, store::Store,
};
use crate::{
    Error, Folder, Record, Result, Revision, Snapshot,
    file::{Log, Volume, header, open_cache},
    folder::Lock,
    values::packed::Packer,
};

/// Holds a cache's lock, and adds to it. Nothing is saved or seen before [`commit`](Self::commit),
/// and what is not committed when the writer is dropped is lost. Others wait for the lock, so
/// keep a writer only as long as there is something to write.
pub struct Writer {
    pub(crate) folder: Folder,
    pub(crate) volume: Box<dyn Volume>,
    pub(crate) store: Store,
    pub(super) packer: Packer,
    pub(super) queue: Queue,
    pub(super) dictionaries: Dictionaries,
    /// The stamp of each variant that has been looked up.
    pub(super) stamps: BTreeMap<Hash, Hash>,
    /// The parts to delete or shrink once what was merged from them is saved.
    pub(super) consumed: Vec<Consumed>,
    pub(super) rules: Rules,
    pub(super) canonicaliser: Canonicaliser,
    _lock: Option<Lock>,
}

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

    pub(crate) fn on(volume: Box<dyn Volume>, folder: Folder, lock: Option<Lock>) -> Result<Self> {
        let mut writer = Self::unmigrated(volume, folder, lock)?;
        match writer.migrate_if_outdated() {
            // A full disk must not keep out the commands that free space. The next writer migrates.
            Err(Error::Io { .. }) => {
                drop(writer.store);
                Self::unmigrated(writer.volume, writer.folder, writer._lock)
            }
            migrated => migrated.map(|()| writer),
        }
    }

    fn unmigrated(volume: Box<dyn Volume>, folder: Folder, lock: Option<Lock>) -> Result<Self> {
        let mut writer = Self {
            store: open::open(&*volume, folder.cache())?,
            folder,
            volume,
            packer: Packer::default(),
            queue: Queue::default(),
            dictionaries: Dictionaries::default(),
            stamps: BTreeMap::new(),
            consumed: Vec::new(),
            rules: Rules::Unknown,
            canonicaliser: Canonicaliser::default(),
            _lock: lock,
        };
        writer.commit()?;
        Ok(writer)
    }

    /// Merges `record` with what is stored, and says whether that changed anything. After an error
    /// that is no [refusal](crate::Error::is_refusal), the writer can commit no more.
    pub fn put(&mut self, record: &Record) -> Result<bool> {
        self.guarded(|writer| writer.apply(record, Uses::Larger))
    }

    /// As [`put`](Self::put), where a record that is refused just changes nothing.
    pub fn put_unless_refused(&mut self, record: &Record) -> Result<bool> {
        self.put(record).or_else(|error| if error.is_refusal() { Ok(false) } else { Err(error) })
    }

    /// Saves all that was put and merged, shows it to readers, and deletes the finished parts.
    pub fn commit(&mut self) -> Result<()> {
        self.guarded(|writer| {
            writer.store.may_commit()?;
            writer.note_rules()?;
            writer.dictionaries.keep_copies(&mut writer.store)?;
            if writer.store.rebuilt {
                writer.withdraw_broken_results()?;
            }
            writer.store.commit()
        })?;
        self.consumed.drain(..).for_each(Consumed::release);
        Ok(())
    }

    /// The cache as of the last commit.
    pub fn snapshot(&self) -> Result<Snapshot> {
        Snapshot::of_log(self.store.log().clone())
    }

    /// The revision that a commit would give now. Notes are no part of it, so one can hold it.
    pub fn revision(&self) -> Revision {
        self.store.manifest.revision
    }

    /// Goes on in the file that has replaced the cache.
    pub(crate) fn switch_to(&mut self, store: Store) {
        self.store = store;
        self.dictionaries = Dictionaries::default();
        self.stamps.clear();
    }

    pub(crate) fn guarded<T>(&mut self, change: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let result = change(self);
        if result.as_ref().is_err_and(|error| !error.is_refusal()) {
            self.store.abandon();
        }
        result
    }
}
