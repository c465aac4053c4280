//! The [`Writer`] and its state. The other modules of this folder each add one kind of change to
//! it.

use std::collections::BTreeMap;

use vkwarm_recipe::{Hash, tree::Canonicaliser};

use super::{
    dictionaries::Dictionaries, key_value_store::KeyValueStore, merged_part::MergedPart,
    result_batch::ResultQueue,
};
use crate::{
    Folder, Result, Revision, Snapshot, file::CacheLocation, folder::Lock,
    values::compressed::Compressor,
};

/// Holds a cache's lock, and adds to it. Nothing is saved or seen before [`commit`](Self::commit),
/// and what is not committed when the writer is dropped is lost. Others wait for the lock, so
/// keep a writer only as long as there is something to write.
pub struct Writer {
    pub(crate) folder: Folder,
    pub(crate) location: Box<dyn CacheLocation>,
    pub(crate) store: KeyValueStore,
    pub(super) compressor: Compressor,
    pub(super) queue: ResultQueue,
    pub(super) dictionaries: Dictionaries,
    /// The stamp of each variant that has been looked up.
    pub(super) stamps: BTreeMap<Hash, Hash>,
    /// The parts to delete or shrink once what was merged from them is saved.
    pub(super) merged_parts: Vec<MergedPart>,
    pub(super) rules: CaptureRulesState,
    pub(super) canonicaliser: Canonicaliser,
    pub(super) _lock: Option<Lock>,
}

/// What a writer knows of the rules that made its cache's recipes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CaptureRulesState {
    /// Some recipes may be of earlier rules. The note is left as it is, so that the next writer
    /// checks them.
    Unknown,
    /// All recipes are of the present rules. `noted` is the revision of the recordings at which the
    /// note was written, or `None` if it has yet to be written.
    Current { noted: Option<u64> },
}

impl Writer {
    /// The cache as of the last commit.
    pub fn snapshot(&self) -> Result<Snapshot> {
        Snapshot::of_log(self.store.log().clone())
    }

    /// The revision that a commit would give now. Writing a note does not change it, so a note can
    /// store it.
    pub fn revision(&self) -> Revision {
        self.store.manifest.revision
    }

    /// Continues in the new file that a compaction has put in the cache's place.
    pub(crate) fn switch_to(&mut self, store: KeyValueStore) {
        self.store = store;
        self.dictionaries = Dictionaries::default();
        self.stamps.clear();
    }

    /// Runs `change`. If it fails with anything but a refusal, no further commit is allowed.
    pub(crate) fn abandon_on_error<T>(
        &mut self,
        change: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let result = change(self);
        if result.as_ref().is_err_and(|error| !error.is_refusal()) {
            self.store.abandon();
        }
        result
    }
}
