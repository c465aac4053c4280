//! Compaction: choose the records to keep, copy them to a new file, and rename that.

mod copy;
mod forget;
mod new_index;
mod plan;

use std::{collections::BTreeSet, sync::Arc};

use serde::Serialize;
use vkwarm_recipe::Hash;

use crate::{
    Error, Folder, Result, Snapshot, Writer, error::intact, os, read::View,
    write::first_dictionaries,
};
use plan::Plan;

/// What to drop, beyond superseded, damaged and unreferenced records. The default is nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Policy {
    /// The stamps to drop, with their variants, results and outcomes. Every other is kept, so one
    /// that another process has just added is safe.
    pub drop_stamps: BTreeSet<Hash>,
    /// The variant and identity of each result to turn into [`Evicted`](crate::Outcome::Evicted).
    pub evict: BTreeSet<(Hash, Hash)>,
    /// The pipelines whose usages and outcomes to drop, with the objects that only they need.
    /// Shaders stay.
    pub forget: BTreeSet<Hash>,
    /// The shaders to drop, unless a remaining pipeline uses them.
    pub forget_shaders: BTreeSet<Hash>,
    /// Whether to drop the shaders that no remaining pipeline uses.
    pub drop_unused_shaders: bool,
}

/// What a compaction did, or would do.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Compaction {
    /// The file's size before.
    pub size_before: u64,
    /// The file's size after. A dry run does not count what recompressing saves.
    pub size_after: u64,
    /// How many stamps were dropped.
    pub dropped_stamps: u64,
    /// How many results and outcomes went with a stamp or a forgotten pipeline.
    pub dropped_outcomes: u64,
    /// How many blobs no remaining result needed.
    pub dropped_blobs: u64,
    /// How many objects were dropped.
    pub dropped_objects: u64,
    /// How many results were evicted.
    pub evicted: u64,
    /// How many usages were forgotten.
    pub forgotten: u64,
}

impl Snapshot {
    /// A dry run of [`Writer::compact`].
    pub fn plan_compaction(&self, policy: &Policy) -> Result<Compaction> {
        Ok(Plan::make(&self.view(), policy, &BTreeSet::new())?.summary)
    }
}

impl Writer {
    /// Commits, and replaces the cache with a file of only what is to be kept. Until the rename
    /// the old file is as it was, and readers keep it until they refresh.
    pub fn compact(&mut self, policy: &Policy) -> Result<Compaction> {
        self.commit()?;
        let compacted = self.guarded(|writer| match intact(writer.rewrite(policy))? {
            Some(done) => Ok(done),
            None => {
                writer.store.rebuild()?;
                writer.commit()?;
                writer.rewrite(policy)
            }
        });
        self.volume.discard();
        compacted
    }

    /// Stops at the first damage that it meets, which only a repair knows how to make up for.
    fn rewrite(&mut self, policy: &Policy) -> Result<Compaction> {
        let view = Arc::new(View::open(self.store.log().clone(), false)?);
        let plan = Plan::make(&view, policy, &remaining_parts(&self.folder)?)?;
        let trained = first_dictionaries(&mut self.store, plan.stamps.iter().copied())?;
        let store = copy::copy(&view, &plan, trained, self.volume.stage()?, self.folder.path())?;
        self.volume.publish()?;
        let size_after = store.file.end();
        self.switch_to(store);
        Ok(Compaction { size_after, ..plan.summary })
    }
}

/// The parts whose progress must be remembered: a power cut could bring back any whose deletion
/// is not synced.
fn remaining_parts(folder: &Folder) -> Result<BTreeSet<Hash>> {
    folder.create()?;
    let parts = folder.parts()?.iter().map(|part| part.id()).collect();
    let path = folder.parts_path();
    os::sync_folder(&path).map_err(Error::io("sync", &path))?;
    Ok(parts)
}
