//! Exporting, merging and showing seeds: recordings that other machines can start from.

use std::{
    collections::BTreeSet,
    fs::File,
    path::{Path, PathBuf},
};

use serde::Serialize;
use vkwarm_cache_format::{
    Snapshot, Source,
    seed::{self, Contents, Seed, Summary},
};
use vkwarm_recipe::Hash;
use vkwarm_store::{
    Cache, Context, TempCache,
    export::{self, program},
    import::Sources,
    lock,
};

use crate::{
    error::{Error, Result},
    notice::Notice,
    report::summary,
};

/// A file to write: a `.foz` if its name ends so, else a seed.
pub struct Output {
    path: PathBuf,
    no_code: bool,
}

impl Output {
    /// An output at `path`. With `no_code`, shaders are named by hash, which is an error for a
    /// `.foz`.
    pub fn new(path: PathBuf, no_code: bool) -> Result<Self> {
        if no_code && export::foz::is_named(&path) {
            return Err(Error::Usage(
                "a .foz cannot be replayed without code; name a seed for --no-code".into(),
            ));
        }
        crate::output::check_replaceable(&path)?;
        Ok(Self { path, no_code })
    }
}

/// A file that was written or read.
pub struct Described {
    pub contents: FileContents,
    /// Whether no damaged or unsupported record was left out of the file.
    pub is_whole: bool,
}

/// What a file holds.
#[derive(Serialize)]
#[serde(untagged)]
pub enum FileContents {
    Seed(Summary),
    Archive(ArchiveReport),
}

#[derive(Serialize)]
pub struct ArchiveReport {
    pub pipelines: u64,
    pub left_out: Vec<LeftOut>,
    /// How many recipes of shader objects were not written, because a `.foz` has no place for them.
    pub shader_objects_left_out: u64,
    /// The kinds of data that a `.foz` cannot hold.
    pub not_carried: Vec<String>,
}

#[derive(Serialize)]
pub struct LeftOut {
    pub identity: Hash,
    pub reason: String,
}

/// What the seed, archive or folder `input` holds.
pub fn show(input: &PathBuf, context: &Context) -> Result<Described> {
    let temp = TempCache::new()?;
    let (seeds, is_whole) = as_seeds(std::slice::from_ref(input), &temp, context)?;
    let mut summary = match &seeds[..] {
        [seed] => seed.summary()?,
        several => seed::merge(several, true, temp.folder().join("union"))?,
    };
    summary.size =
        input.metadata().ok().filter(|it| it.is_file()).map_or(summary.size, |it| it.len());
    Ok(Described { contents: FileContents::Seed(summary), is_whole })
}

/// Writes the recordings of `cache`, as those of the program's `version` if that is given.
pub fn export(
    cache: &Cache,
    output: &Output,
    version: Option<&str>,
    context: &Context,
) -> Result<Described> {
    vkwarm_store::repair::before_reading(cache, context);
    lock::merge_parts_unless_busy(cache, context);
    if export::foz::is_named(&output.path) {
        return export_archive(cache, &output.path);
    }
    let snapshot = Snapshot::open(&cache.path)?;
    let (program, contents) = (
        program::of_cache(cache, &snapshot, version)?,
        Contents { code: !output.no_code, derived: false },
    );
    let exported = seed::export(&snapshot, &program, contents, &output.path)?;
    if exported.damaged > 0 {
        context.notify(Notice::DamagedRecordsLeftOut(exported.damaged));
    }
    Ok(Described {
        contents: FileContents::Seed(exported.summary),
        is_whole: exported.damaged == 0,
    })
}

/// Writes the union of the seeds and archives in `inputs`.
pub fn merge(inputs: &[PathBuf], output: &Output, context: &Context) -> Result<Described> {
    let temp = TempCache::new()?;
    let (seeds, whole) = as_seeds(inputs, &temp, context)?;
    if !whole && output.path.exists() {
        let path = output.path.display();
        return Err(Error::Usage(format!(
            "an input is damaged, so {path} was left as it is; name a new file"
        )));
    }
    if export::foz::is_named(&output.path) {
        let union = temp.folder().join("union");
        seed::merge(&seeds, true, &union)?;
        Sources::find(&[union])?.import(&temp.cache, context)?;
        let written = export_archive(&temp.cache, &output.path)?;
        return Ok(Described { is_whole: whole && written.is_whole, ..written });
    }
    let summary = seed::merge(&seeds, !output.no_code, &output.path)?;
    Ok(Described { contents: FileContents::Seed(summary), is_whole: whole })
}

/// The inputs as seeds, with the archives among them converted. The flag is false if an archive had
/// damaged pipelines.
fn as_seeds(inputs: &[PathBuf], temp: &TempCache, context: &Context) -> Result<(Vec<Seed>, bool)> {
    // If two archives give one hash to different objects the first wins, so sorting makes the order
    // of arguments irrelevant.
    let mut inputs = inputs.to_vec();
    inputs.sort();
    let (mut seeds, archives) = Sources::find(&inputs)?.split_off_seeds();
    seeds.iter_mut().try_for_each(Seed::recapture)?;
    if archives.is_empty() {
        return Ok((seeds, true));
    }
    let broken = archives.import(&temp.cache, context)?;
    context.notify(Notice::Summary(summary::problems(&broken)));
    // The first program's seed gets all recordings. Each other program gets an empty seed, so that
    // the union names it too.
    let nothing = temp.folder().join("nothing");
    File::create(&nothing).map_err(Error::file("create", &nothing))?;
    let (all, nothing) = (Snapshot::open(&temp.cache.path)?, Snapshot::open(nothing)?);
    let programs: BTreeSet<_> = all
        .profiles()?
        .values()
        .map(|it| program::of_application(&it.profile.application))
        .collect();
    for (index, program) in programs.iter().enumerate() {
        let (path, contents) =
            (temp.folder().join(index.to_string()), Contents { code: true, derived: false });
        seed::export(if index == 0 { &all } else { &nothing }, program, contents, &path)?;
        seeds.push(Seed::open(path)?);
    }
    Ok((seeds, broken.is_empty()))
}

fn export_archive(cache: &Cache, output: &Path) -> Result<Described> {
    let snapshot = Snapshot::open(&cache.path)?;
    let mut pipelines = snapshot.usages().collect::<Result<Vec<_>, _>>()?;
    pipelines.retain(|(_, usage)| usage.source != Source::Derived);
    let exported = export::foz::write(&snapshot, pipelines, output)?;
    let history =
        "use counts, generations, debug names, and shaders that no pipeline uses".to_owned();
    let report = ArchiveReport {
        pipelines: exported.pipelines,
        left_out: exported
            .left_out
            .into_iter()
            .map(|(identity, reason)| LeftOut { identity, reason })
            .collect(),
        shader_objects_left_out: exported.shader_objects,
        not_carried: exported.lost.into_iter().chain([history]).collect(),
    };
    Ok(Described { is_whole: report.left_out.is_empty(), contents: FileContents::Archive(report) })
}
