//! Importing `.foz` archives, and Fossilize's folder databases.

use std::collections::{BTreeMap, HashMap};

use vkwarm_cache_format::{Generation, KnownProfile, Problem, Record, Source, Usage};
use vkwarm_platform::file::FileVersion;
use vkwarm_recipe::{
    Hash,
    foz::{self, ArchiveReport, Checkpoint, FolderDatabase, ImportError, Imported, Inputs, Step},
};

use super::{
    batch::{Batch, BatchStop},
    bookmark::{self, Bookmarks},
    checkpoint::CheckpointNote,
};
use crate::{
    cache::TempCache,
    context::Context,
    error::{Error, Result},
    events::{Progress, Total},
    notice::Notice,
    problem::PipelineProblem,
};

/// Imports what is new in `inputs`, and returns the pipelines that they do not hold whole.
pub fn import(mut inputs: Inputs, batch: &mut Batch) -> Result<Vec<PipelineProblem>> {
    let snapshot = batch.snapshot()?;
    let (mut placed, mut versions, mut has_new) = (Bookmarks::of(&snapshot), Vec::new(), false);
    for archive in &mut inputs.archives {
        let version = FileVersion::of(&archive.path).map_err(Error::file("read", &archive.path))?;
        let imported = placed.imported(&archive.path, version)?;
        archive.imported_until = imported.until;
        has_new |= !imported.is_whole && imported.until < archive.length;
        // Bytes appended since the inputs were found are not read, so the bookmark must not cover
        // them.
        versions.push(FileVersion { size: archive.length, ..version });
    }
    if batch.has_stopped() || !has_new {
        return Ok(Vec::new());
    }
    let starts = Vec::from_iter(inputs.archives.iter().map(|archive| archive.imported_until));
    let paths = inputs.archives.iter().map(|archive| archive.path.as_path());
    let note = CheckpointNote::new(paths, &(&versions, starts));
    let start = note.read(&snapshot)?;
    batch.continue_to_checkpoint();
    let mut importer = Importer::new(batch);
    let Some(report) = importer.run(&inputs, &start, Some(&note))? else { return Ok(Vec::new()) };

    let mut bookmarks = Vec::new();
    for ((found, version), archive) in report.archives.iter().zip(versions).zip(&inputs.archives) {
        if found.reached > archive.imported_until {
            report_damage(found, importer.batch.context);
        }
        // The bookmark stays before the first broken pipeline, so that every import reports it
        // again or completes it from another input.
        let offset = found.first_broken.unwrap_or(match found.cut_off {
            0 => archive.length,
            _ => found.reached,
        });
        let is_cut_off = found.cut_off > 0 && found.first_broken.is_none();
        bookmarks.extend(bookmark::place(&found.path, version, offset, is_cut_off));
    }
    note.finish(&bookmarks, importer.batch).or_else(BatchStop::into_result)?;
    importer.into_broken()
}

/// Imports all of `folder`, and returns the pipelines that it does not hold whole. Each folder
/// stands alone, because RenderDoc's hashes name different objects in different captures.
pub fn import_folder(folder: &FolderDatabase, batch: &mut Batch) -> Result<Vec<PipelineProblem>> {
    if batch.has_stopped() {
        return Ok(Vec::new());
    }
    let (inputs, _temporary) = pack(folder)?;
    let mut importer = Importer::new(batch);
    let Some(report) = importer.run(&inputs, &Checkpoint::default(), None)? else {
        return Ok(Vec::new());
    };
    for found in report.archives {
        report_damage(
            &ArchiveReport { path: folder.path.clone(), ..found },
            importer.batch.context,
        );
    }
    importer.into_broken()
}

/// A copy of `folder` as an archive, which lasts as long as the second value.
pub fn pack(folder: &FolderDatabase) -> Result<(Inputs, TempCache)> {
    let temporary = TempCache::new()?;
    let archive = folder.pack(&temporary.folder().join("packed.foz"))?;
    Ok((Inputs { archives: vec![archive], skipped: Vec::new() }, temporary))
}

fn report_damage(archive: &ArchiveReport, context: &Context) {
    let path = || archive.path.clone();
    if archive.cut_off > 0 {
        context.notify(Notice::ArchiveCutOff { path: path(), bytes: archive.cut_off });
    }
    if archive.damaged > 0 {
        context.notify(Notice::ArchiveDamaged { path: path(), places: archive.damaged });
    }
}

/// Turns the items that are read from archives into a cache's records.
struct Importer<'a, 'b> {
    batch: &'a mut Batch<'b>,
    /// The generation of each profile.
    generations: HashMap<Hash, Hash>,
    progress: Box<dyn Progress>,
    /// The stand-in identity of each broken pipeline, and what is wrong with it.
    broken: BTreeMap<Hash, String>,
}

impl<'a, 'b> Importer<'a, 'b> {
    fn new(batch: &'a mut Batch<'b>) -> Self {
        let progress = batch.context.events.begin("importing", Total::Unknown);
        Self { batch, progress, generations: HashMap::new(), broken: BTreeMap::new() }
    }

    /// Reads `inputs` from `start`, and keeps the place reached in `note`. `None` if it was stopped.
    fn run(
        &mut self,
        inputs: &Inputs,
        start: &Checkpoint,
        note: Option<&CheckpointNote>,
    ) -> Result<Option<foz::Report>> {
        let control = &self.batch.context.control;
        let take = |step| match step {
            Step::Item(item) => self.take(item),
            Step::Reached(checkpoint) => {
                note.into_iter().for_each(|note| note.set(&checkpoint, self.batch));
                Ok(())
            }
        };
        match foz::import_from(inputs, start, &|| !control.is_interrupted(), take) {
            Ok(report) => Ok(report),
            Err(ImportError::Input(error)) => Err(error.into()),
            Err(ImportError::Sink(stop)) => stop.into_result().map(|()| None),
        }
    }

    /// The broken pipelines, less those that the cache has whole from an earlier import.
    fn into_broken(mut self) -> Result<Vec<PipelineProblem>> {
        if !self.broken.is_empty() {
            for entry in self.batch.snapshot()?.usages() {
                let (_, usage) = entry?;
                for name in usage.foz_names {
                    self.broken.remove(&foz::Pipeline::stand_in(usage.kind, name));
                }
            }
        }
        let problem =
            |(identity, reason)| PipelineProblem { identity, outcome: Problem::Invalid, reason };
        Ok(self.broken.into_iter().map(problem).collect())
    }

    fn take(&mut self, item: Imported) -> Result<(), BatchStop> {
        let record = match item {
            Imported::Object { object, .. } => Record::Object(object),
            Imported::Profile(profile) => {
                let generation = Generation {
                    engine_version: profile.application.engine_version,
                    application_version: profile.application.version,
                    tag: None,
                };
                self.generations.insert(profile.id(), generation.id());
                self.batch.put(&Record::Generation(generation))?;
                Record::Profile(KnownProfile { profile, last_use: 0 })
            }
            Imported::Pipeline(pipeline) => {
                self.progress.advance(1);
                self.progress.tick();
                let generations =
                    pipeline.profiles.iter().filter_map(|id| self.generations.get(id));
                let usage = Usage {
                    kind: pipeline.kind,
                    source: Source::Seed,
                    generations: generations.copied().collect(),
                    profiles: pipeline.profiles,
                    uses: 1,
                    first_use: pipeline.first_use,
                    last_use: pipeline.last_use,
                    foz_names: [pipeline.foz_name].into(),
                    name: None,
                };
                Record::Usage { identity: pipeline.identity, usage }
            }
            Imported::Broken { pipeline, reason } => {
                self.broken.insert(pipeline.identity, reason);
                return Ok(());
            }
            Imported::Identifier { shader, algorithm, identifier } => {
                Record::Identifier { algorithm: Hash(algorithm), identifier, shader }
            }
        };
        self.batch.put(&record).map(drop)
    }
}
