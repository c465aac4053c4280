//! Compaction: choose the records to keep, copy them to a new file, and rename that.

mod copy;
mod full_disk;
mod new_index;
mod plan;
mod policy;
mod unneeded_objects;

use std::{collections::BTreeSet, sync::Arc};

use vkwarm_platform::file as platform_file;
use vkwarm_recipe::Hash;

use crate::{
    Error, Folder, Result, Snapshot, Writer, error::intact, read::View, write::first_dictionaries,
};
use plan::Plan;
pub use policy::{Compaction, Policy};

impl Snapshot {
    /// A dry run of [`Writer::compact`].
    pub fn plan_compaction(&self, policy: &Policy) -> Result<Compaction> {
        Ok(Plan::make(&self.view(), policy, &BTreeSet::new())?.summary)
    }
}

impl Writer {
    /// Commits, and replaces the cache with a new file that holds only the records to keep. The old
    /// file is unchanged until the new one is renamed over it, and readers keep the old one until
    /// they refresh.
    pub fn compact(&mut self, policy: &Policy) -> Result<Compaction> {
        self.commit()?;
        let compacted = self.abandon_on_error(|writer| match intact(writer.rewrite(policy))? {
            Some(done) => Ok(done),
            None => {
                writer.store.rebuild()?;
                writer.commit()?;
                writer.rewrite(policy)
            }
        });
        self.location.discard();
        compacted
    }

    /// Writes the new file and renames it over the cache. Fails at the first damaged record, so
    /// that the caller can rebuild the index and try again.
    fn rewrite(&mut self, policy: &Policy) -> Result<Compaction> {
        let view = Arc::new(View::open(self.store.log().clone(), false)?);
        let plan = Plan::make(&view, policy, &remaining_parts(&self.folder)?)?;
        let trained = first_dictionaries(&mut self.store, plan.stamps.iter().copied())?;
        let store = copy::copy(&view, &plan, trained, self.location.stage()?, self.folder.path())?;
        self.location.publish()?;
        let size_after = store.file.end();
        self.switch_to(store);
        Ok(Compaction { size_after, ..plan.summary })
    }
}

/// The ids of the parts that still exist, whose progress records must be kept. The parts folder is
/// synced, because a power cut could otherwise bring back a deleted part without its record.
fn remaining_parts(folder: &Folder) -> Result<BTreeSet<Hash>> {
    folder.create()?;
    let parts = folder.parts()?.iter().map(|part| part.id()).collect();
    let path = folder.parts_path();
    platform_file::sync_folder(&path).map_err(Error::io("sync", &path))?;
    Ok(parts)
}
