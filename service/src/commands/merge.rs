//! `vkwarm merge`.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use serde::Serialize;
use vkwarm_cache_format::{self as cache, KnownStamp, Record, Snapshot, Writer};
use vkwarm_recipe::Hash;
use walkdir::WalkDir;

use crate::{
    cli::Common,
    control::Control,
    disk::space,
    engine::owed,
    error::{Error, Result, Status},
    home::Cache,
    lock,
    report::{progress::Progress, say, summary::StampView},
    shards::roll::Roll,
};

/// The beginnings of the notes that bear on what is to be compiled. The others are about the files
/// of the machine that wrote them.
const TRAVELLING_NOTES: [&str; 3] = ["checked/", "launches", "seed/versions"];
/// How many shards or files a line names.
const NAMES_SHOWN: usize = 32;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// Caches, and folders of .vkw files, to join into --cache or --app. They are not changed
    #[arg(value_name = "CACHE", required = true)]
    inputs: Vec<PathBuf>,
}

/// A cache that has been checked.
struct Input {
    path: PathBuf,
    rolls: BTreeMap<Hash, Roll>,
}

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    cache: Cache,
    inputs: u64,
    pipelines: u64,
    /// The results that were new to the cache.
    added: u64,
    complete: bool,
    stamps: Vec<StampReport>,
}

#[derive(Serialize)]
struct StampReport {
    #[serde(flatten)]
    stamp: StampView,
    results: u64,
    problems: u64,
    /// The pipelines that have neither.
    pending: u64,
    /// How many shards its work was split into, if the inputs had any.
    shards: Option<u32>,
    missing: Vec<u32>,
    unfinished: Vec<u32>,
    /// The inputs that are shards of another split.
    mismatched: Vec<Mismatch>,
}

#[derive(Serialize)]
struct Mismatch {
    cache: String,
    reason: String,
}

pub fn run(arguments: &Arguments, common: &Common) -> Result<Status> {
    let advice = "say where to merge to, with --cache or --app";
    let cache = common.named()?.ok_or(Error::Usage(advice.into()))?.checked()?;
    let files =
        arguments.inputs.iter().map(|path| files(path, &cache)).collect::<Result<Vec<_>>>()?;
    let inputs = files.concat().into_iter().map(check).collect::<Result<Vec<_>>>()?;
    if inputs.is_empty() {
        return Err(Error::Usage("no cache was named, only a cache's own folder".into()));
    }
    let control = Control::new(None);
    let mut progress = Progress::new(common.progress, "merging", inputs.len() as u64);
    let writer = lock::writer(&cache.path, &control.interruption).map_err(Error::BadCache)?;
    let mut writer = writer.ok_or(Error::Interrupted)?;
    writer.merge_all()?;
    let mut added = 0;
    for input in &inputs {
        if control.is_interrupted() {
            return Err(Error::Interrupted);
        }
        space::to_go_on(&cache.path)?;
        added += join(&mut writer, &input.path)?;
        progress.advance(1);
        progress.tick();
    }
    drop(progress);
    // The roll is written last, so that it never claims what is not there.
    let stamps = call_the_roll(&mut writer, &inputs)?;
    let report = Report {
        cache,
        inputs: inputs.len() as u64,
        pipelines: writer.snapshot()?.sizes()?.pipelines,
        added,
        complete: stamps.iter().all(|stamp| stamp.faults().is_empty()),
        stamps,
    };
    common.print(&report, lines);
    Ok(Status::of(report.complete))
}

/// The caches that an argument names. An earlier `output` in a folder is none of them.
fn files(path: &Path, output: &Cache) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    // A shell's `*` also finds the folder that stands beside each cache.
    if path.extension().is_some_and(|it| it == "d") && path.with_extension("").is_file() {
        return Ok(Vec::new());
    }
    let mut found = Vec::new();
    for entry in WalkDir::new(path).sort_by_file_name() {
        let file = entry.map_err(|error| Error::Usage(error.to_string()))?.into_path();
        found.extend(Some(file).filter(|it| it.extension().is_some_and(|it| it == "vkw")));
    }
    found.retain(|file| Cache::at(file).path != output.path);
    match found.is_empty() {
        true => Err(Error::Usage(format!("{} holds no .vkw file to merge", path.display()))),
        false => Ok(found),
    }
}

/// Reads every checksum of a cache, so that a bad one is refused before anything has changed.
fn check(path: PathBuf) -> Result<Input> {
    let read = || -> cache::Result<_> {
        let (snapshot, mut rolls) = (Snapshot::open(&path)?, BTreeMap::new());
        for stamp in snapshot.stamps()?.into_keys() {
            rolls.extend(Roll::read(&snapshot, stamp)?.map(|roll| (stamp, roll)));
        }
        Ok(snapshot.is_intact()?.then_some(rolls))
    };
    match read().map_err(Error::BadCache)? {
        Some(rolls) => Ok(Input { path, rolls }),
        None => Err(Error::Usage(format!(
            "{path:?} is damaged or cut off; copy it again, or run its `precompile` again"
        ))),
    }
}

/// Adds one cache, and says how many of its results were new.
fn join(writer: &mut Writer, path: &Path) -> Result<u64> {
    let (ours, theirs) = (writer.snapshot()?, Snapshot::open(path)?);
    let joined = writer.merge_cache(&theirs)?;
    // Builders can have different drivers at one path, which must not look like an update in place.
    let known = ours.stamps()?;
    for (id, stamp) in theirs.stamps()? {
        let stamp = match known.get(&id) {
            Some(own) => KnownStamp { last_use: own.last_use.max(stamp.last_use), ..own.clone() },
            None => KnownStamp { installation: id, ..stamp },
        };
        writer.put(&Record::Stamp(stamp))?;
    }
    for (key, value) in theirs.notes("")? {
        if TRAVELLING_NOTES.iter().any(|it| key.starts_with(it)) && ours.note(&key)?.is_none() {
            writer.put_unless_refused(&Record::Note { key, value: Some(value) })?;
        }
    }
    writer.commit()?;
    Ok(joined.results)
}

/// Writes down which shards the cache now holds, and reports on each of its stamps.
fn call_the_roll(writer: &mut Writer, inputs: &[Input]) -> Result<Vec<StampReport>> {
    let snapshot = writer.snapshot()?;
    let (sizes, mut reports) = (snapshot.sizes()?, Vec::new());
    for (stamp, known) in snapshot.stamps()? {
        let rolls = || inputs.iter().filter_map(|it| Some((&it.path, it.rolls.get(&stamp)?)));
        let mut united = Roll::prevailing(rolls().map(|(_, roll)| roll));
        if let Some(united) = &mut united {
            Roll::read(&snapshot, stamp)?.iter().for_each(|earlier| united.add(earlier));
            writer.put(&united.record(stamp))?;
        }
        let counts = || sizes.stamps.get(&stamp).into_iter().flat_map(|it| it.variants.values());
        let mismatched = rolls().filter_map(|(path, roll)| mismatch(path, roll, united.as_ref()?));
        reports.push(StampReport {
            pending: owed::pending(&snapshot, &known.stamp)?,
            stamp: known.into(),
            results: counts().map(|it| it.compiled).sum(),
            problems: counts().flat_map(|it| it.problems.values()).sum(),
            shards: united.as_ref().map(|roll| roll.split.count),
            missing: united.iter().flat_map(Roll::missing).collect(),
            unfinished: united.iter().flat_map(Roll::unfinished).collect(),
            mismatched: mismatched.collect(),
        });
    }
    writer.commit()?;
    Ok(reports)
}

fn mismatch(path: &Path, roll: &Roll, others: &Roll) -> Option<Mismatch> {
    let reason = match (roll.split, others.split) {
        (its, theirs) if its == theirs => return None,
        (its, theirs) if its.count == theirs.count => "was built from other inputs".into(),
        (its, theirs) => format!("is one of {} shards, not of {}", its.count, theirs.count),
    };
    Some(Mismatch { cache: path.display().to_string(), reason })
}

impl StampReport {
    /// A line for each thing that keeps its shards from being a whole.
    fn faults(&self) -> Vec<String> {
        let shards = [("missing", &self.missing), ("unfinished", &self.unfinished)];
        let shards = shards.into_iter().filter(|it| !it.1.is_empty()).map(|(fault, shards)| {
            let shown: Vec<_> = shards.iter().take(NAMES_SHOWN).map(u32::to_string).collect();
            let more = if shards.len() > NAMES_SHOWN { ", and others" } else { "" };
            format!("    {fault} shards: {}{more}", shown.join(", "))
        });
        let files = self.mismatched.iter().take(NAMES_SHOWN);
        let files = files.map(|it| format!("    {} {}", it.cache, it.reason));
        let pending = (self.shards.is_some() && self.pending > 0)
            .then(|| format!("    {} pending", say::count(self.pending, "pipeline")));
        shards.chain(files).chain(pending).collect()
    }
}

fn lines(report: &Report) -> Vec<String> {
    let mut lines = vec![format!(
        "{}: {} merged, {}, {}",
        report.cache.title(),
        say::count(report.inputs, "cache"),
        say::count(report.pipelines, "pipeline"),
        say::count(report.added, "new result")
    )];
    for stamp in &report.stamps {
        let shards = stamp.shards.map_or(String::new(), |count| {
            let finished = count as usize - stamp.missing.len();
            format!(", {} of {count} shards", finished.saturating_sub(stamp.unfinished.len()))
        });
        let (results, problems) =
            (say::count(stamp.results, "result"), say::count(stamp.problems, "problem"));
        lines.push(format!("  {}: {results}, {problems}{shards}", stamp.stamp));
        lines.extend(stamp.faults());
    }
    let advice = "incomplete: build those shards and merge again, or `precompile` the merged cache";
    lines.extend((!report.complete).then(|| advice.into()));
    lines
}
