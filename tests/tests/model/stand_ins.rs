//! What a layer and a worker write, and what a killed process leaves, without any process.

use std::{
    collections::BTreeSet,
    fs::{self, File},
    os::unix::fs::FileExt,
    path::Path,
};

use fastrand::Rng;
use vkwarm_cache_format::{
    Folder, KnownProfile, Outcome, PartWriter, Record, Result, ShaderUse, Snapshot, Writer,
};
use vkwarm_protocol::launch::{self, AttemptCounter, Counts, DeviceReport, REPORT_VERSION};
use vkwarm_recipe::{Hash, Kind};

use crate::{
    copies::{CACHE_HEADER_SIZE, SLOT_OFFSETS, SLOT_SIZE},
    studio::{Pipeline, Studio},
};

/// The layer in a program that has one device.
pub struct Layer<'a> {
    studio: &'a Studio,
    folder: &'a Path,
    snapshot: Option<Snapshot>,
    part: Result<PartWriter>,
    written: BTreeSet<Hash>,
    attempts: Option<AttemptCounter>,
    report: DeviceReport,
}

impl<'a> Layer<'a> {
    /// `folder` is the launch's, and `first` is the first pipeline that the program will create.
    pub fn start(studio: &'a Studio, cache: &Path, folder: &'a Path, first: &Pipeline) -> Self {
        let _ = launch::mark_loaded(folder);
        let attempts = AttemptCounter::open(folder);
        let report = DeviceReport {
            version: REPORT_VERSION,
            device_uuid: Hash::default(),
            device_name: studio.stamp.device_name.clone(),
            profile: studio.profile.clone(),
            generation: first.generation.clone(),
            variant: studio.variant.variant.clone(),
            environment: Default::default(),
            finished: false,
            counts: Counts::default(),
            awaited: Vec::new(),
            driver_id: 0,
            old_layer: None,
            attempt_counter: attempts.as_ref().map(AttemptCounter::token),
            program: None,
            is_timeline_short: false,
        };
        let snapshot = Snapshot::open_without_salvage(cache).ok();
        let part = Folder::of(cache).create_layer_part();
        Self { studio, folder, snapshot, part, written: BTreeSet::new(), attempts, report }
    }

    /// The program creates a pipeline that the layer's thread never gets to handle.
    pub fn count_attempt(&self) {
        self.attempts.iter().for_each(|attempts| attempts.add(1));
    }

    pub fn create(&mut self, pipeline: &Pipeline) {
        self.count_attempt();
        let is_hit = self.snapshot.as_ref().is_some_and(|it| self.studio.is_served(pipeline, it));
        let is_new = !self.is_stored(pipeline.identity);
        let is_written = self.write(pipeline).is_some();
        let counts = &mut self.report.counts;
        counts.created += 1;
        *(if is_hit { &mut counts.hits } else { &mut counts.misses }) += 1;
        if !is_written {
            *counts.drops.entry("the cache's folder cannot be written".into()).or_default() += 1;
        } else if is_new {
            counts.recorded += 1;
            let _ = launch::list_learned(self.folder, &[pipeline.identity]);
        }
    }

    fn is_stored(&self, hash: Hash) -> bool {
        self.snapshot.as_ref().is_some_and(|cache| cache.has_object(hash).unwrap_or(false))
    }

    /// Like the real layer, it leaves out only the shaders that the cache's index lists.
    fn write(&mut self, pipeline: &Pipeline) -> Option<()> {
        let (mut records, last_use) = (Vec::new(), pipeline.usage.last_use);
        if self.written.is_empty() {
            let profile = KnownProfile { profile: self.studio.profile.clone(), last_use };
            records.extend([
                Record::Profile(profile),
                Record::Generation(pipeline.generation.clone()),
            ]);
        }
        for object in &pipeline.objects {
            let (hash, is_shader) = (object.hash(), object.kind == Kind::Shader);
            if self.written.insert(hash) {
                if !(is_shader && self.is_stored(hash)) {
                    records.push(Record::Object(object.clone()));
                }
                let usage = ShaderUse { generations: pipeline.usage.generations.clone(), last_use };
                records.extend(is_shader.then_some(Record::ShaderUse { shader: hash, usage }));
            }
        }
        records.push(Record::Usage { identity: pipeline.identity, usage: pipeline.usage.clone() });
        let part = self.part.as_mut().ok()?;
        records.iter().try_for_each(|record| part.put(record)).and_then(|()| part.flush()).ok()
    }

    pub fn write_report(&mut self, finished: bool) {
        self.report.finished = finished;
        let _ = launch::write_report(self.folder, "0", &self.report);
    }
}

/// Writes a worker's part with the result of each whole recording that the cache lists none for.
/// With `killed`, the part ends at a random byte.
pub fn compile(studio: &Studio, cache: &Path, killed: Option<&mut Rng>) -> Result<()> {
    let (snapshot, variant) = (Snapshot::open(cache)?, studio.variant.variant.id());
    let mut lacking = Vec::from_iter(&studio.pipelines);
    lacking.retain(|it| {
        !matches!(snapshot.outcome(variant, it.identity), Ok(Some(Outcome::Compiled)))
            && it.is_in(&snapshot)
    });
    let mut writer = Writer::open(cache)?;
    writer.put(&Record::Stamp(studio.stamp.clone()))?;
    writer.put(&Record::Variant(studio.variant.clone()))?;
    writer.commit()?;
    if !lacking.is_empty() {
        let (mut part, file) = Folder::of(cache).create_worker_part()?;
        part.assign(variant)?;
        let mut worker = PartWriter::from_file(file)?;
        for Pipeline { identity, compiled, .. } in lacking {
            worker.put(&Record::Result {
                variant,
                identity: *identity,
                compiled: compiled.clone(),
            })?;
        }
        worker.flush()?;
        killed.into_iter().for_each(|random| cut_short(part.path(), 0, random));
    }
    Ok(())
}

/// Cuts a file at a random byte from `least` on.
pub fn cut_short(path: &Path, least: u64, random: &mut Rng) {
    let file = File::options().write(true).open(path).unwrap();
    file.set_len(random.u64(least..=file.metadata().unwrap().len())).unwrap();
}

/// Merges the parts, and then undoes what a process would not have reached if it was killed while it
/// appended, between the two header slots, or before it deleted the parts.
pub fn kill_during_merge(cache: &Path, random: &mut Rng) -> Result<()> {
    let mut writer = Writer::open(cache)?;
    let (before, parts) = (fs::read(cache).unwrap(), Folder::of(cache).parts()?);
    let kept_name = |path: &Path| path.with_extension("kept");
    parts.iter().for_each(|part| drop(fs::rename(part.path(), kept_name(part.path()))));
    for part in &parts {
        let _ = fs::hard_link(kept_name(part.path()), part.path());
    }
    let merged = writer.merge_all();
    drop(writer);
    for part in &parts {
        let _ = fs::remove_file(part.path());
        fs::rename(kept_name(part.path()), part.path()).unwrap();
    }
    merged?;
    let (file, written_slots) =
        (File::options().write(true).open(cache).unwrap(), random.usize(..3));
    for offset in SLOT_OFFSETS.into_iter().skip(written_slots) {
        file.write_all_at(&before[offset..offset + SLOT_SIZE], offset as u64).unwrap();
    }
    if written_slots == 0 {
        cut_short(cache, before.len().max(CACHE_HEADER_SIZE) as u64, random);
    }
    Ok(())
}

/// Leaves the start of a compaction's new file, or of a new backup.
pub fn leave_temporary_file(cache: &Path, random: &mut Rng) {
    let path = match random.bool() {
        true => Folder::of(cache).path().join("staged"),
        false => cache.with_file_name(".tmp-vkwarm-killed/seed"),
    };
    if let Ok(bytes) = fs::read(cache) {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let _ = fs::write(path, &bytes[..random.usize(..=bytes.len())]);
    }
}
