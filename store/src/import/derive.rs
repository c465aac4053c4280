//! Adding the pipelines that can be predicted from a cache's recorded ones.

use std::collections::{BTreeSet, HashSet};

use vkwarm_cache_format::{Policy, Record, Snapshot, Source, Usage};
use vkwarm_predict::derive::{self, Derived, Knowledge, Options, Recorded, SelfCheck};
use vkwarm_recipe::{Hash, Origin};

use super::batch::{Batch, BatchStop};
use crate::{error::Result, notes};

/// The key of the note that holds the last derivation's revision of recordings and limit, so that
/// the same derivation is not repeated.
const NOTE: &str = "derived";

/// The parts of a cache that derivation reads.
struct Contents {
    recorded: Vec<Recorded>,
    derived: BTreeSet<Hash>,
    shaders: Vec<Hash>,
}

impl Contents {
    fn read(snapshot: &Snapshot) -> Result<Self> {
        let shaders = snapshot.shaders().collect::<Result<_, _>>()?;
        let mut contents = Self { recorded: Vec::new(), derived: BTreeSet::new(), shaders };
        for entry in snapshot.usages() {
            match entry? {
                (identity, Usage { source: Source::Derived, .. }) => {
                    _ = contents.derived.insert(identity)
                }
                (identity, Usage { uses, profiles, .. }) => {
                    contents.recorded.push(Recorded { identity, uses, profiles })
                }
            }
        }
        Ok(contents)
    }

    fn with_knowledge<T>(&self, snapshot: &Snapshot, work: impl FnOnce(Knowledge) -> T) -> T {
        let object = |hash| snapshot.object(hash).ok().flatten();
        work(Knowledge { recorded: &self.recorded, shaders: &self.shaders, object: &object })
    }
}

/// How well derivation predicts what the cache has recorded.
pub fn self_check(snapshot: &Snapshot) -> Result<SelfCheck> {
    Ok(Contents::read(snapshot)?.with_knowledge(snapshot, derive::self_check))
}

/// Derives up to `limit` pipelines. Those derived earlier stay as long as old and new together fit
/// in `limit`.
pub fn refresh(batch: &mut Batch, limit: usize) -> Result<()> {
    let snapshot = batch.snapshot()?;
    let basis = |snapshot: &Snapshot| (snapshot.revision().recordings, limit);
    if notes::read(&snapshot, NOTE)? == Some(basis(&snapshot)) {
        return Ok(());
    }
    let mut put_all = || -> Result<(), BatchStop> {
        batch.release_lock()?;
        let contents = Contents::read(&snapshot)?;
        let pipelines = contents.with_knowledge(&snapshot, |it| {
            derive::derive(it, Options { limit, ..Options::default() })
        });
        let wanted: HashSet<_> = pipelines.iter().map(|pipeline| pipeline.identity).collect();
        let mut outdated = contents.derived;
        outdated.retain(|identity| !wanted.contains(identity));
        if outdated.len() + pipelines.len() > limit {
            forget(batch, outdated)?;
        }
        // An inferred profile enables only what its pipelines need, so the needs of its derived
        // pipelines are added.
        let mut profiles = snapshot.profiles()?;
        profiles.retain(|_, known| known.profile.origin == Origin::Inferred);
        for (id, mut known) in profiles {
            let own = pipelines.iter().filter(|pipeline| pipeline.profiles.contains(&id));
            known.profile.needs.extend(own.flat_map(|pipeline| &pipeline.needs).cloned());
            batch.put(&Record::Profile(known))?;
        }
        for (rank, pipeline) in (0..).zip(pipelines) {
            let usage = usage(&pipeline, rank, snapshot.usage(pipeline.model)?);
            batch.put(&Record::Object(pipeline.object))?;
            batch.put(&Record::Usage { identity: pipeline.identity, usage })?;
        }
        let done = notes::record(NOTE, &basis(&batch.snapshot()?));
        batch.put(&done).map(drop)
    };
    put_all().or_else(BatchStop::into_result)
}

fn usage(pipeline: &Derived, rank: u64, model: Option<Usage>) -> Usage {
    Usage {
        kind: pipeline.object.kind,
        source: Source::Derived,
        profiles: pipeline.profiles.clone(),
        generations: model.map(|model| model.generations).unwrap_or_default(),
        uses: 0,
        // This is later than any recorded first use, which replaces it once the program creates the
        // pipeline.
        first_use: (1 << 30) + rank,
        last_use: 0,
        foz_names: BTreeSet::new(),
        name: None,
    }
}

/// Drops the `pipelines` that are still only derived: a launch may have recorded some meanwhile.
fn forget(batch: &mut Batch, mut pipelines: BTreeSet<Hash>) -> Result<(), BatchStop> {
    let writer = batch.writer()?;
    writer.merge_all()?;
    let now = writer.snapshot()?;
    pipelines.retain(
        |&pipeline| matches!(now.usage(pipeline), Ok(Some(usage)) if usage.source == Source::Derived),
    );
    Ok(writer.compact(&Policy { forget: pipelines, ..Policy::default() }).map(drop)?)
}
