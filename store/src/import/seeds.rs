//! Importing seeds.

use std::path::Path;

use vkwarm_cache_format::{
    Record,
    seed::{self, Seed},
};
use vkwarm_platform::file::FileVersion;
use walkdir::WalkDir;

use super::{
    batch::{Batch, BatchStop},
    bookmark::{self, Bookmarks},
    checkpoint::CheckpointNote,
};
use crate::{
    error::{Error, Result},
    events::Total,
    program_version,
};

/// How many of a seed's records are put between checkpoints.
const RECORDS_PER_CHECKPOINT: usize = 256;

/// If `path` is a seed, whatever its name, that seed. If it is a folder, the `.seed` files under
/// it.
pub fn find(path: &Path) -> Result<Vec<Seed>> {
    let is_wanted = |file: &Path| match file == path {
        true => seed::is_seed(file),
        false => {
            file.extension().is_some_and(|it| it.eq_ignore_ascii_case("seed")) && file.is_file()
        }
    };
    let files = WalkDir::new(path).sort_by_file_name().into_iter().flatten();
    Ok(files
        .filter(|file| is_wanted(file.path()))
        .map(|file| Seed::open(file.path()))
        .collect::<Result<_, _>>()?)
}

/// Imports the seeds that have changed since the cache last saw them.
pub fn import(seeds: &mut [Seed], batch: &mut Batch) -> Result<()> {
    if seeds.is_empty() {
        return Ok(());
    }
    let snapshot = batch.snapshot()?;
    let (named_versions, mut new) = (program_version::record(seeds), Vec::new());
    for seed in seeds {
        let version = FileVersion::of(seed.path()).map_err(Error::file("read", seed.path()))?;
        if Bookmarks::of(&snapshot).imported(seed.path(), version)?.until < version.size {
            // This also parses every item. The checksum shows only that the file is as its maker
            // wrote it, not that its items are valid.
            seed.recapture()?;
            new.push((&*seed, version));
        }
    }
    let mut put_all = || -> Result<(), BatchStop> {
        if !new.is_empty() {
            batch.continue_to_checkpoint();
        }
        batch.put(&named_versions)?;
        for &(seed, version) in &new {
            let mut progress = batch.context.events.begin("importing", Total::Unknown);
            let note = CheckpointNote::new([seed.path()], &version);
            for (done, record) in (1..).zip(seed.records()).skip(note.read(&snapshot)?) {
                let record = record.map_err(|error| BatchStop::Failed(error.into()))?;
                if matches!(record, Record::Usage { .. }) {
                    progress.advance(1);
                    progress.tick();
                }
                batch.put(&record)?;
                if done % RECORDS_PER_CHECKPOINT == 0 {
                    note.set(&done, batch);
                }
            }
            for names in seed.former_names() {
                let (former, current) = names.map_err(Error::from)?;
                batch.put_former_name(former, current)?;
            }
            note.finish(
                bookmark::place(seed.path(), version, version.size, false).as_slice(),
                batch,
            )?;
        }
        Ok(())
    };
    put_all().or_else(BatchStop::into_result)
}
