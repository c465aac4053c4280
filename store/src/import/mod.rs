//! Bringing pipelines and shaders into a cache: from seeds, archives and a program's own files, and
//! by deriving them from what it has.

mod archives;
mod batch;
mod bookmark;
mod checkpoint;
pub mod derive;
mod listing;
pub mod scan;
mod seeds;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

pub use batch::{Batch, BatchStop};
pub use bookmark::forget_imports;
pub use checkpoint::forget_checkpoints;
pub use listing::Listing;
use vkwarm_cache_format::seed::Seed;
use vkwarm_recipe::foz;

use crate::{
    cache::Cache,
    context::Context,
    error::{Error, Result},
    notice::Notice,
    problem::PipelineProblem,
};

/// What to add to a cache beyond its inputs.
#[derive(Clone, Debug, Default)]
pub struct Extras {
    /// Folders of the program's files, to look for shaders in.
    pub scans: Vec<PathBuf>,
    /// How many pipelines to derive at most, if any.
    pub derive: Option<usize>,
    /// The program's version, which the seeds are expected to be of.
    pub app_version: Option<String>,
}

/// Files that have been checked, and not yet imported.
#[derive(Default)]
pub struct Sources {
    archives: foz::Inputs,
    folders: Vec<foz::FolderDatabase>,
    seeds: Vec<Seed>,
    scans: Vec<scan::Tree>,
    /// How many pipelines to derive at most, if any.
    derive: Option<usize>,
}

impl Sources {
    /// Finds and checks the seeds, archives and folder databases at `paths`, and changes nothing.
    pub fn find(paths: &[PathBuf]) -> Result<Self> {
        let (mut seeds, mut folders, mut others) = (Vec::new(), Vec::new(), Vec::new());
        for path in paths {
            let (found, databases) = (seeds::find(path)?, foz::FolderDatabase::find(path));
            let has_archives = || {
                !foz::Inputs::find(std::slice::from_ref(path))
                    .map_err(Error::from)
                    .is_err_and(|it| it.is_empty_folder())
            };
            if found.is_empty() && databases.is_empty() || path.is_dir() && has_archives() {
                others.push(path.clone());
            }
            seeds.extend(found);
            folders.extend(databases);
        }
        let archives = foz::Inputs::find(&others).map_err(|error| match error.cause {
            foz::Cause::Foreign => Error::NotAnInput(error.path),
            _ => error.into(),
        })?;
        Ok(Self { archives, folders, seeds, ..Self::default() })
    }

    /// Adds the shaders in these `folders` of the program's files. Each is listed now.
    pub fn scanning(self, folders: &[PathBuf]) -> Result<Self> {
        let scans = folders.iter().map(|root| scan::Tree::list(root)).collect::<Result<_>>()?;
        Ok(Self { scans, ..self })
    }

    /// Adds up to `limit` pipelines that are derived from the recorded ones. `None` derives nothing.
    pub fn deriving(self, limit: Option<usize>) -> Self {
        Self { derive: limit, ..self }
    }

    /// The seeds among the sources.
    pub fn seeds(&self) -> &[Seed] {
        &self.seeds
    }

    /// The pipelines of each archive, folder database and seed.
    pub fn listings(&self) -> Result<Vec<Listing>> {
        let archives = self.archives.archives.iter().filter(|it| it.role == foz::Role::Recipes);
        let others = self
            .folders
            .iter()
            .map(Listing::of_folder)
            .chain(self.seeds.iter().map(Listing::of_seed));
        archives.map(Listing::of_archive).chain(others).collect()
    }

    /// Separates the seeds from all other sources.
    pub fn split_off_seeds(mut self) -> (Vec<Seed>, Self) {
        (std::mem::take(&mut self.seeds), self)
    }

    /// Whether there is nothing to add.
    pub fn is_empty(&self) -> bool {
        self.archives.archives.is_empty()
            && self.folders.is_empty()
            && self.seeds.is_empty()
            && self.scans.is_empty()
            && self.derive.is_none()
    }

    /// Imports what `cache` has not seen, and returns the pipelines that no input holds whole.
    pub fn import(mut self, cache: &Cache, context: &Context) -> Result<Vec<PipelineProblem>> {
        let mut skipped = std::mem::take(&mut self.archives.skipped).into_iter();
        if let Some(first) = skipped.next() {
            context.notify(Notice::InputsSkipped { first, others: skipped.len() });
        }
        let has_inputs = self.archives.archives.len() + self.folders.len() + self.seeds.len() > 0;
        let mut batch = match Batch::begin(&cache.path, context) {
            // The time budget was spent in the wait for the lock, which is no failure.
            Err(Error::Locked { .. }) if cache.path.exists() => {
                has_inputs.then(|| context.notify(Notice::ImportCutShort));
                return Ok(Vec::new());
            }
            begun => begun?,
        };
        seeds::import(&mut self.seeds, &mut batch)?;
        let mut broken = archives::import(self.archives, &mut batch)?;
        for folder in &self.folders {
            broken.extend(archives::import_folder(folder, &mut batch)?);
        }
        if has_inputs && context.control.must_stop() {
            context.notify(Notice::ImportCutShort);
        }
        for tree in self.scans {
            context.notify(tree.scan(&mut batch)?);
        }
        self.derive.map_or(Ok(()), |limit| derive::refresh(&mut batch, limit))?;
        batch.finish()?;
        Ok(broken)
    }
}
