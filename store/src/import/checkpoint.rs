//! How far an unfinished import has come, so that the next one goes on from there.

use std::path::Path;

use serde::{Serialize, de::DeserializeOwned};
use vkwarm_cache_format::{Record, Result, Snapshot};
use vkwarm_recipe::Hash;

use super::{
    batch::{Batch, BatchStop},
    bookmark,
};
use crate::notes;

/// The start of the key of each checkpoint's note. It begins as a bookmark's does, so that all which
/// voids the bookmarks voids the checkpoints too.
const PREFIX: &str = "import/unfinished/";

/// The note that holds the checkpoint of one seed, or of one set of archives.
pub struct CheckpointNote {
    key: String,
    /// A hash of all that decides which records the import yields, and in which order.
    basis: Hash,
}

impl CheckpointNote {
    /// The note for the files at `paths`, whose checkpoint holds for as long as `state` is the same.
    pub fn new<'a>(paths: impl IntoIterator<Item = &'a Path>, state: &impl Serialize) -> Self {
        let names = Vec::from_iter(paths.into_iter().map(bookmark::key));
        let basis = Hash::of_value(&(state, env!("CARGO_PKG_VERSION")));
        Self { key: format!("{PREFIX}{}", Hash::of_value(&names)), basis }
    }

    /// The place to go on from, which is the default if no earlier import has left a valid one.
    pub fn read<T: DeserializeOwned + Default>(&self, snapshot: &Snapshot) -> Result<T> {
        let stored = notes::read::<(Hash, T)>(snapshot, &self.key)?;
        Ok(stored.filter(|(basis, _)| *basis == self.basis).map(|it| it.1).unwrap_or_default())
    }

    /// Notes that all before `place` has been put into `batch`.
    pub fn set(&self, place: &impl Serialize, batch: &mut Batch) {
        batch.set_checkpoint(Some(notes::record(&self.key, &(self.basis, place))));
    }

    /// Puts the `bookmarks` of the finished import in the checkpoint's place, in one commit.
    pub fn finish(self, bookmarks: &[Record], batch: &mut Batch) -> Result<(), BatchStop> {
        let writer = batch.writer()?;
        if writer.snapshot()?.note(&self.key)?.is_some() {
            writer.put(&Record::Note { key: self.key, value: None })?;
        }
        bookmarks.iter().try_for_each(|mark| writer.put(mark).map(drop))?;
        batch.set_checkpoint(None);
        Ok(())
    }
}

/// The records that have unfinished imports start over, because the cache has dropped something.
pub fn forget_checkpoints(snapshot: &Snapshot) -> Result<Vec<Record>> {
    notes::removals(snapshot, PREFIX)
}
