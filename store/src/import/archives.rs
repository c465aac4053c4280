//! Importing `.foz` archives.

use std::collections::{BTreeMap, HashMap};

use vkwarm_cache_format::{Generation, KnownProfile, Problem, Record, Source, Usage};
use vkwarm_platform::file::FileVersion;
use vkwarm_recipe::{
    Hash,
    foz::{self, ArchiveReport, ImportError, Imported, Inputs, Step},
};

use super::{
    batch::{Batch, BatchStop},
    bookmark::{self, Bookmarks},
    checkpoint::CheckpointNote,
};
use crate::{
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
    let context = batch.context;
    let progress = context.events.begin("importing", Total::Unknown);
    let mut importer =
        Importer { batch, progress, generations: HashMap::new(), broken: BTreeMap::new() };
    let take = |step| match step {
        Step::Item(item) => importer.take(item),
        Step::Reached(checkpoint) => {
            note.set(&checkpoint, importer.batch);
            Ok(())
        }
    };
    let should_continue = || !context.control.is_interrupted();
    let report = match foz::import_from(&inputs, &start, &should_continue, take) {
        Ok(Some(report)) => report,
        Ok(None) => return Ok(Vec::new()),
        Err(ImportError::Input(error)) => return Err(error.into()),
        Err(ImportError::Sink(stop)) => return stop.into_result().map(|()| Vec::new()),
    };
    let mut bookmarks = Vec::new();
    for ((found, version), archive) in report.archives.iter().zip(versions).zip(&inputs.archives) {
        if found.reached > archive.imported_until {
            report_damage(found, context);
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
    if !importer.broken.is_empty() {
        // A pipeline that the cache has whole from an earlier import is not reported as broken.
        for entry in snapshot.usages() {
            let (_, usage) = entry?;
            for name in usage.foz_names {
                importer.broken.remove(&foz::Pipeline::stand_in(usage.kind, name));
            }
        }
    }
    let problem =
        |(identity, reason)| PipelineProblem { identity, outcome: Problem::Invalid, reason };
    Ok(importer.broken.into_iter().map(problem).collect())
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

impl Importer<'_, '_> {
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
