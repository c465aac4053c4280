//! Writing a cache's recordings out, as a seed or as a `.foz`.

pub mod archive;
pub mod versions;

use std::path::PathBuf;

use vkwarm_cache_format::{
    Folder, Revision, Snapshot, Writer,
    seed::{self, Contents, Program, Seed, SeedError},
};

use vkwarm_recipe::Application;

use crate::{
    error::Result,
    home::{Cache, DEFAULT_APP},
    notes,
};

const UNNAMED: &str = "unnamed";
const CURRENT_NAME: &str = "recorded.seed";
/// Holds the revision of the recordings that the app's seed has.
const CURRENT_NOTE: &str = "seed/current";

/// Holds how often the cache had lost records when that seed was written.
const REPAIRS_NOTE: &str = "seed/repairs";

/// The program that a cache's recordings are of. No part of the cache's path is in its name.
pub fn program(cache: &Cache, snapshot: &Snapshot, version: Option<&str>) -> Result<Program> {
    let profiles = snapshot.profiles()?.into_values();
    let told = profiles.filter_map(|it| Some((it.last_use, it.profile.application.name?))).max();
    let app = cache.app.clone().filter(|app| app != DEFAULT_APP);
    let version = match version {
        Some(version) => Some(version.into()),
        None => versions::launched(snapshot)?
            .or(versions::imported(snapshot)?.pop())
            .or(versions::highest(snapshot)?),
    };
    Ok(Program { name: app.or(told.map(|(_, name)| name)).unwrap_or(UNNAMED.into()), version })
}

/// A program as it named itself to Vulkan.
pub fn told(application: &Application) -> Program {
    let name = application.name.clone().unwrap_or(UNNAMED.into());
    Program { name, version: versions::spell(application.version) }
}

/// Where `run` keeps the seed of a cache's program. Beside a cache that the user placed, only the
/// companion folder is ours to write in.
pub fn current_path(cache: &Cache) -> PathBuf {
    match cache.is_an_apps() {
        true => cache.path.with_file_name(CURRENT_NAME),
        false => Folder::of(&cache.path).path().join(CURRENT_NAME),
    }
}

/// Writes the program's seed again if it has learned anything, and has at most `limit` bytes of
/// recordings.
pub fn keep_current(cache: &Cache, limit: u64) -> Result<()> {
    let (snapshot, path) = (Snapshot::open(&cache.path)?, current_path(cache));
    let (sizes, revision) = (snapshot.sizes()?, snapshot.revision().recordings);
    let is_current = path.exists() && notes::read(&snapshot, CURRENT_NOTE)? == Some(revision);
    if is_current || sizes.pipelines == 0 || sizes.recordings > limit {
        return Ok(());
    }
    // After damage, the old seed may be the only copy of some recordings.
    if path.exists() && notes::read(&snapshot, REPAIRS_NOTE)? != Some(snapshot.revision().repairs) {
        restore(cache, &mut Writer::open(&cache.path)?)?;
        snapshot.refresh()?;
    }
    let Revision { recordings: revision, repairs, .. } = snapshot.revision();
    let contents = Contents { code: true, derived: false };
    seed::export(&snapshot, &program(cache, &snapshot, None)?, contents, path)?;
    let mut writer = Writer::open(&cache.path)?;
    writer.put(&notes::record(CURRENT_NOTE, &revision))?;
    writer.put(&notes::record(REPAIRS_NOTE, &repairs))?;
    Ok(writer.commit()?)
}

/// Puts back whatever the program's seed has and its cache has lost.
pub fn restore(cache: &Cache, writer: &mut Writer) -> Result<()> {
    let Ok(mut seed) = Seed::open(current_path(cache)) else { return Ok(()) };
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
