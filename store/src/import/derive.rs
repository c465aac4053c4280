//! Adding the pipelines that can be predicted from a cache's recorded ones.

use std::collections::{BTreeSet, HashSet};

use vkwarm_cache_format::{Policy, Record, Snapshot, Source, Usage};
use vkwarm_predict::derive::{self, Derived, Knowledge, Options, Recorded, SelfCheck};
use vkwarm_recipe::{Hash, Origin};

use super::batch::{Batch, BatchStop};
use crate::{error::Result, notes};

/// Holds what the last derivation began from, so that it is not repeated.
const NOTE: &str = "derived";

/// A cache's contents, as derivation wants them.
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

    fn study<T>(&self, snapshot: &Snapshot, study: impl FnOnce(Knowledge) -> T) -> T {
        let object = |hash| snapshot.object(hash).ok().flatten();
        study(Knowledge { recorded: &self.recorded, shaders: &self.shaders, object: &object })
    }
}

/// How well derivation predicts what the cache has recorded.
pub fn self_check(snapshot: &Snapshot) -> Result<SelfCheck> {
    Ok(Contents::read(snapshot)?.study(snapshot, derive::self_check))
}

/// Derives up to `limit` pipelines. Earlier guesses stay for as long as all fit in that number.
pub fn refresh(batch: &mut Batch, limit: usize) -> Result<()> {
    let snapshot = batch.snapshot()?;
    let basis = |snapshot: &Snapshot| (snapshot.revision().recordings, limit);
    if notes::read(&snapshot, NOTE)? == Some(basis(&snapshot)) {
        return Ok(());
    }
    let mut put_all = || -> Result<(), BatchStop> {
        batch.rest()?;
        let contents = Contents::read(&snapshot)?;
        let guesses = contents
            .study(&snapshot, |it| derive::derive(it, Options { limit, ..Options::default() }));
        let wanted: HashSet<_> = guesses.iter().map(|guess| guess.identity).collect();
        let mut outdated = contents.derived;
        outdated.retain(|identity| !wanted.contains(identity));
        if outdated.len() + guesses.len() > limit {
            forget(batch, outdated)?;
        }
        // An inferred profile enables only what its pipelines need, and these are its own now.
        let mut profiles = snapshot.profiles()?;
        profiles.retain(|_, known| known.profile.origin == Origin::Inferred);
        for (id, mut known) in profiles {
            let own = guesses.iter().filter(|guess| guess.profiles.contains(&id));
            known.profile.needs.extend(own.flat_map(|guess| &guess.needs).cloned());
            batch.put(&Record::Profile(known))?;
        }
        for (rank, guess) in (0..).zip(guesses) {
            let usage = usage(&guess, rank, snapshot.usage(guess.model)?);
            batch.put(&Record::Object(guess.object))?;
            batch.put(&Record::Usage { identity: guess.identity, usage })?;
        }
        let done = notes::record(NOTE, &basis(&batch.snapshot()?));
        batch.put(&done).map(drop)
    };
    put_all().or_else(BatchStop::into_result)
}

fn usage(guess: &Derived, rank: u64, model: Option<Usage>) -> Usage {
    Usage {
        kind: guess.object.kind,
        source: Source::Derived,
        profiles: guess.profiles.clone(),
        generations: model.map(|model| model.generations).unwrap_or_default(),
        uses: 0,
        // Far behind any real place, which wins once the program creates it.
        first_use: (1 << 30) + rank,
        last_use: 0,
        foz_names: BTreeSet::new(),
        name: None,
    }
}

/// Drops those of `guesses` that no launch has made a recording of meanwhile.
fn forget(batch: &mut Batch, mut guesses: BTreeSet<Hash>) -> Result<(), BatchStop> {
    let writer = batch.writer()?;
    writer.merge_all()?;
    let now = writer.snapshot()?;
    guesses.retain(
        |&guess| matches!(now.usage(guess), Ok(Some(usage)) if usage.source == Source::Derived),
    );
    Ok(writer.compact(&Policy { forget: guesses, ..Policy::default() }).map(drop)?)
}
