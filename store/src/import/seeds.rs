//! Importing seeds.

use std::path::Path;

use vkwarm_cache_format::seed::{self, Seed};
use vkwarm_platform::file::FileVersion;
use walkdir::WalkDir;

use super::{
    batch::{Batch, BatchStop},
    bookmark,
};
use crate::{
    error::{Error, Result},
    program_version,
};

/// If `path` is a seed, whatever its name, that seed. If it is a folder, the `.seed` files under
/// it.
pub fn find(path: &Path) -> Result<Vec<Seed>> {
    let is_wanted = |file: &Path| match file == path {
        true => seed::is_seed(file),
        false => {
            file.is_file() && file.extension().is_some_and(|it| it.eq_ignore_ascii_case("seed"))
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
        if bookmark::imported_until(&snapshot, seed.path(), version)? < version.size {
            // This also parses every item. The checksum shows only that the file is as its maker
            // wrote it, not that its items are valid.
            seed.recapture()?;
            new.push((&*seed, version));
        }
    }
    let mut put_all = || -> Result<(), BatchStop> {
        batch.put(&named_versions)?;
        for &(seed, version) in &new {
            for record in seed.records() {
                batch.put(&record.map_err(|error| BatchStop::Failed(error.into()))?)?;
            }
            for names in seed.former_names() {
                let (former, current) = names.map_err(Error::from)?;
                batch.put_former_name(former, current)?;
            }
            bookmark::place(seed.path(), version, version.size)
                .map(|it| batch.put(&it))
                .transpose()?;
        }
        Ok(())
    };
    put_all().or_else(BatchStop::into_result)
}
