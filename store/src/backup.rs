//! The seed that is kept beside a cache, as a second copy of its recordings.

use std::path::PathBuf;

use vkwarm_cache_format::{
    Folder, Revision, Snapshot, Writer,
    seed::{self, Contents, Seed, SeedError},
};

use crate::{cache::Cache, context::Context, error::Result, export::program, lock, notes};

const FILE_NAME: &str = "recorded.seed";
/// The key of the note that holds the cache's revision of recordings when the backup was written.
const REVISION_NOTE: &str = "seed/current";

/// The key of the note that holds the cache's count of repairs when the backup was written.
const REPAIRS_NOTE: &str = "seed/repairs";

/// The path of a cache's backup seed. For a cache that the user placed, it is in the companion
/// folder, because vkwarm may write nowhere else beside such a cache.
pub fn path_of(cache: &Cache) -> PathBuf {
    match cache.is_in_home {
        true => cache.path.with_file_name(FILE_NAME),
        false => Folder::of(&cache.path).path().join(FILE_NAME),
    }
}

/// Writes the backup seed again if the cache's recordings have changed and take at most `limit`
/// bytes.
pub fn update(cache: &Cache, limit: u64, context: &Context) -> Result<()> {
    update_with(cache, limit, None, context)
}

/// As [`update`]. Given the cache's writer as `held`, it waits for no lock.
pub fn update_with(
    cache: &Cache,
    limit: u64,
    mut held: Option<&mut Writer>,
    context: &Context,
) -> Result<()> {
    let (snapshot, path) = (Snapshot::open(&cache.path)?, path_of(cache));
    let (sizes, revision) = (snapshot.sizes()?, snapshot.revision().recordings);
    let is_current = path.exists() && notes::read(&snapshot, REVISION_NOTE)? == Some(revision);
    if is_current || sizes.pipelines == 0 || sizes.recordings > limit {
        return Ok(());
    }
    // After damage, the old seed may be the only copy of some recordings.
    if path.exists() && notes::read(&snapshot, REPAIRS_NOTE)? != Some(snapshot.revision().repairs) {
        match &mut held {
            Some(writer) => restore(cache, writer)?,
            None => restore(cache, &mut lock::required_writer(&cache.path, context)?)?,
        }
        snapshot.refresh()?;
    }
    let Revision { recordings: revision, repairs, .. } = snapshot.revision();
    let contents = Contents { code: true, derived: false };
    seed::export(&snapshot, &program::of_cache(cache, &snapshot, None)?, contents, path)?;
    let writer = match held {
        Some(writer) => writer,
        None => &mut lock::required_writer(&cache.path, context)?,
    };
    writer.put(&notes::record(REVISION_NOTE, &revision))?;
    writer.put(&notes::record(REPAIRS_NOTE, &repairs))?;
    Ok(writer.commit()?)
}

/// Adds to `cache` every record that its backup seed has and it has lost.
pub fn restore(cache: &Cache, writer: &mut Writer) -> Result<()> {
    let Ok(mut seed) = Seed::open(path_of(cache)) else { return Ok(()) };
    // A seed with an item that does not parse still gives those before it.
    if let Err(SeedError::File(error)) = seed.recapture() {
        return Err(error.into());
    }
    for record in seed.records().map_while(Result::ok) {
        writer.put_unless_refused(&record)?;
    }
    for names in seed.former_names() {
        let (former, current) = names?;
        writer.put_former_name(former, current)?;
    }
    Ok(writer.commit()?)
}
