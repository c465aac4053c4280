//! Joining caches, such as the shards of a build, and finding which shards are missing.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use serde::Serialize;
use vkwarm_cache_format::{self as cache, KnownStamp, Record, Snapshot, Writer};
use vkwarm_coordinator::{plan::pending, shards::shard_record::ShardRecord};
use vkwarm_recipe::Hash;
use vkwarm_store::{
    Cache, Context, damaged_parts, events::Total, free_space, history::History, ledger::Ledger,
    lock, repair,
};
use walkdir::WalkDir;

use crate::{
    error::{Error, Result},
    report::StampView,
};

/// The key prefixes of the notes that are copied in a merge, because they affect what is compiled.
/// Other notes are about files on the machine that wrote them.
const COPIED_NOTE_PREFIXES: [&str; 2] = ["checked/", "seed/versions"];

/// An input cache whose checksums are correct, with its shard record for each stamp.
struct Input {
    path: PathBuf,
    shard_records: BTreeMap<Hash, ShardRecord>,
}

#[derive(Serialize)]
pub struct Report {
    #[serde(flatten)]
    pub cache: Cache,
    pub inputs: u64,
    pub pipelines: u64,
    /// The results that were new to the cache.
    pub added: u64,
    pub complete: bool,
    pub stamps: Vec<StampReport>,
}

#[derive(Serialize)]
pub struct StampReport {
    #[serde(flatten)]
    pub stamp: StampView,
    pub results: u64,
    pub problems: u64,
    /// The pipelines that have neither a result nor a problem.
    pub pending: u64,
    /// How many shards its work was split into, if the inputs had any.
    pub shards: Option<u32>,
    pub missing: Vec<u32>,
    pub unfinished: Vec<u32>,
    /// The inputs that are shards of another split.
    pub mismatched: Vec<Mismatch>,
}

#[derive(Serialize)]
pub struct Mismatch {
    pub cache: String,
    pub reason: String,
}

/// Joins the caches that `inputs` name into `cache`. The inputs are not changed.
pub fn merge(inputs: &[PathBuf], cache: Cache, context: &Context) -> Result<Report> {
    let files = inputs.iter().map(|path| files(path, &cache)).collect::<Result<Vec<_>>>()?;
    let inputs = files.concat().into_iter().map(check).collect::<Result<Vec<_>>>()?;
    if inputs.is_empty() {
        return Err(Error::Usage("no cache was named, only a cache's own folder".into()));
    }
    context.control.catch_signals();
    repair::before_writing(&cache, &Ledger::open(context), context);
    let mut progress = context.events.begin("merging", Total::Items(inputs.len() as u64));
    let writer = lock::writer(&cache.path, context).map_err(vkwarm_store::Error::BadCache)?;
    let mut writer = writer.ok_or_else(|| lock::why_not_locked(&cache.path, context))?;
    writer.merge_all()?;
    let mut added = 0;
    for input in &inputs {
        if context.control.is_interrupted() {
            return Err(Error::Interrupted);
        }
        free_space::check_reserve(&cache.path, &context.config)?;
        added += join(&mut writer, &input.path)?;
        progress.advance(1);
        progress.tick();
    }
    drop(progress);
    // The shard records are written last, so that they never list a shard whose results are not in
    // the cache.
    let stamps = merge_shard_records(&mut writer, &inputs)?;
    let pipelines = writer.snapshot()?.sizes()?.pipelines;
    drop(writer);
    damaged_parts::report(&cache, context);
    Ok(Report {
        cache,
        inputs: inputs.len() as u64,
        pipelines,
        added,
        complete: stamps.iter().all(StampReport::is_complete),
        stamps,
    })
}

/// The caches that the argument `path` names. `output` is left out if it lies in a named folder.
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
        let (snapshot, mut shard_records) = (Snapshot::open(&path)?, BTreeMap::new());
        for stamp in snapshot.stamps()?.into_keys() {
            shard_records
                .extend(ShardRecord::read(&snapshot, stamp)?.map(|record| (stamp, record)));
        }
        Ok(snapshot.is_intact()?.then_some(shard_records))
    };
    match read().map_err(vkwarm_store::Error::BadCache)? {
        Some(shard_records) => Ok(Input { path, shard_records }),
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
    let history = History::read(&theirs)?;
    if history != History::default() && History::read(&ours)? == History::default() {
        writer.put_unless_refused(&history.record())?;
    }
    for (key, value) in theirs.notes("")? {
        if COPIED_NOTE_PREFIXES.iter().any(|it| key.starts_with(it)) && ours.note(&key)?.is_none() {
            writer.put_unless_refused(&Record::Note { key, value: Some(value) })?;
        }
    }
    writer.commit()?;
    Ok(joined.results)
}

/// Writes down which shards the cache now holds, and reports on each of its stamps.
fn merge_shard_records(writer: &mut Writer, inputs: &[Input]) -> Result<Vec<StampReport>> {
    let snapshot = writer.snapshot()?;
    let (sizes, mut reports) = (snapshot.sizes()?, Vec::new());
    for (stamp, known) in snapshot.stamps()? {
        let shard_records =
            || inputs.iter().filter_map(|it| Some((&it.path, it.shard_records.get(&stamp)?)));
        let mut merged =
            ShardRecord::union_of_largest_split(shard_records().map(|(_, record)| record));
        if let Some(merged) = &mut merged {
            ShardRecord::read(&snapshot, stamp)?.iter().for_each(|earlier| merged.add(earlier));
            writer.put(&merged.record(stamp))?;
        }
        let counts = || sizes.stamps.get(&stamp).into_iter().flat_map(|it| it.variants.values());
        let mismatched =
            shard_records().filter_map(|(path, record)| mismatch(path, record, merged.as_ref()?));
        reports.push(StampReport {
            pending: pending::count_pending(&snapshot, &known.stamp)?,
            stamp: known.into(),
            results: counts().map(|it| it.compiled).sum(),
            problems: counts().flat_map(|it| it.problems.values()).sum(),
            shards: merged.as_ref().map(|record| record.split.count),
            missing: merged.iter().flat_map(ShardRecord::missing).collect(),
            unfinished: merged.iter().flat_map(ShardRecord::unfinished).collect(),
            mismatched: mismatched.collect(),
        });
    }
    writer.commit()?;
    Ok(reports)
}

fn mismatch(path: &Path, record: &ShardRecord, others: &ShardRecord) -> Option<Mismatch> {
    let reason = match (record.split, others.split) {
        (its, theirs) if its == theirs => return None,
        (its, theirs) if its.count == theirs.count => "was built from other inputs".into(),
        (its, theirs) => format!("is one of {} shards, not of {}", its.count, theirs.count),
    };
    Some(Mismatch { cache: path.display().to_string(), reason })
}

impl StampReport {
    /// Whether all of the stamp's shards are present, finished and of one split, with nothing
    /// pending.
    fn is_complete(&self) -> bool {
        let has_pending = self.shards.is_some() && self.pending > 0;
        self.missing.is_empty()
            && self.unfinished.is_empty()
            && self.mismatched.is_empty()
            && !has_pending
    }
}
