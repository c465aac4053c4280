//! How much a cache holds, from the counts that every commit keeps.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use vkwarm_recipe::{Hash, Kind};

use crate::{
    Problem, Result, Snapshot,
    error::intact,
    file::{Table, header::START},
    index,
    manifest::{RecordGroup, Tally},
    values::outcome::{self, COMPILED, EVICTED, Stored, WITHDRAWN},
    write::trainable_bytes,
};

/// What a cache holds. Sizes are bytes in the file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Sizes {
    /// The whole file.
    pub file: u64,
    /// The objects, usages, profiles and generations.
    pub recordings: u64,
    /// About how much any compaction would save.
    pub garbage: u64,
    /// The part of `garbage` that a compaction brings to zero. The rest is an estimate of the blobs
    /// that only withdrawn results had.
    #[serde(skip)]
    pub slack: u64,
    /// The validator's verdicts on shaders, and their module identifiers. No stamp owns these.
    #[serde(skip)]
    pub shader_facts: u64,
    /// How many pipelines have a usage.
    pub pipelines: u64,
    /// How many shaders have their code here.
    pub shaders: u64,
    /// The share of each stamp that has a variant, by id.
    pub stamps: BTreeMap<Hash, StampSizes>,
}

/// One stamp's share of a cache.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct StampSizes {
    /// Its results, outcomes and dictionary, with their part of the index.
    pub bytes: u64,
    /// The outcomes under each of its variants, by id.
    pub variants: BTreeMap<Hash, Counts>,
}

/// How many pipelines have each outcome under one variant.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Counts {
    /// Those with a result.
    pub compiled: u64,
    /// Those whose result was withdrawn.
    pub withdrawn: u64,
    /// Those whose result was evicted.
    pub evicted: u64,
    /// Those with each problem.
    pub problems: BTreeMap<Problem, u64>,
}

impl Sizes {
    /// About how many bytes a compaction that drops these stamps would save.
    pub fn savings(&self, drop_stamps: &BTreeSet<Hash>) -> u64 {
        let dropped = drop_stamps.iter().filter_map(|stamp| self.stamps.get(stamp));
        dropped.map(|stamp| stamp.bytes).fold(self.garbage, u64::saturating_add).min(self.file)
    }
}

impl Snapshot {
    /// Counts and sizes. It takes a few reads, however large the cache is.
    pub fn sizes(&self) -> Result<Sizes> {
        let tally = self.tally()?;
        let file = self.view().end;
        let is_shader =
            |it: &RecordGroup| it.table == Table::Object && it.class == Kind::Shader as u8;
        let mut sizes = Sizes {
            file,
            recordings: size_with_index(&tally, |it| it.table.is_recording()),
            garbage: 0,
            slack: file.saturating_sub(size_with_index(&tally, |_| true)).saturating_sub(START),
            shader_facts: size_with_index(&tally, |it| {
                matches!(it.table, Table::Verdict | Table::Identifier)
            }),
            pipelines: tally.sum(|it| it.table == Table::Usage).count,
            shaders: tally.sum(is_shader).count,
            stamps: BTreeMap::new(),
        };
        for (id, known) in self.variants()? {
            sizes.stamps.entry(known.stamp).or_default().variants.insert(id, counts(&tally, id));
        }
        for (&id, stamp) in &mut sizes.stamps {
            let owns = |owner| owner == id || stamp.variants.contains_key(&owner);
            stamp.bytes = size_with_index(&tally, |it| it.owner.is_some_and(owns));
            sizes.garbage = sizes.garbage.saturating_add(orphaned_blob_bytes(&tally, id, stamp));
            sizes.slack = sizes.slack.saturating_add(self.recoding_gain(&tally, id)?);
        }
        sizes.garbage = sizes.garbage.saturating_add(sizes.slack);
        Ok(sizes)
    }

    /// The bytes that a result takes, counting in full the blobs that it shares with others.
    pub fn result_size(&self, variant: Hash, identity: Hash) -> Result<Option<u64>> {
        let view = self.view();
        let blobs = view.get(outcome::key(variant, identity), |entry, value| {
            Some((*entry, Stored::parse(entry.class, value)?.blobs().collect::<Option<Vec<_>>>()?))
        })?;
        let Some((entry, blobs)) = blobs.filter(|(entry, _)| entry.class == COMPILED) else {
            return Ok(None);
        };
        let size_of = |blob| Ok(view.find(blob)?.map_or(0, |blob| blob.size() as u64));
        Ok(Some(entry.size() as u64 + blobs.into_iter().map(size_of).sum::<Result<u64>>()?))
    }

    /// Estimates how many bytes a dictionary would save of the stamp's blobs that have none, as
    /// half of their size.
    fn recoding_gain(&self, tally: &Tally, stamp: Hash) -> Result<u64> {
        let Some(bytes) = trainable_bytes(tally, stamp) else { return Ok(0) };
        let training = intact(self.view().decoded::<Option<Hash>>(Table::Training.key(stamp)))?;
        let has_failed = training.flatten() == Some(None);
        Ok(if has_failed { 0 } else { bytes / 2 })
    }

    /// The manifest's counts, or fresh ones if it is damaged.
    fn tally(&self) -> Result<Tally> {
        let view = self.view();
        if let Some(manifest) = &view.manifest {
            return Ok(manifest.tally.clone());
        }
        let (mut tally, mut buffer) = (Tally::default(), Vec::new());
        for entry in view.entries(None) {
            let entry = entry?;
            if let Some(value) = intact(view.log.read(&entry, &mut buffer))? {
                tally.add(&entry, value);
            }
        }
        Ok(tally)
    }
}

/// The size of the records in the `wanted` groups, with their index entries.
fn size_with_index(tally: &Tally, wanted: impl Fn(&RecordGroup) -> bool) -> u64 {
    let amount = tally.sum(wanted);
    amount.bytes.saturating_add(index::size_for(amount.count))
}

fn counts(tally: &Tally, variant: Hash) -> Counts {
    let group = |class| RecordGroup { table: Table::Outcome, class, owner: Some(variant) };
    let count = |class| tally.0.get(&group(class)).map_or(0, |amount| amount.count);
    let problems =
        (0..=u8::MAX).filter_map(|class| Some((outcome::problem_of(class)?, count(class))));
    Counts {
        compiled: count(COMPILED),
        withdrawn: count(WITHDRAWN),
        evicted: count(EVICTED),
        problems: problems.filter(|(_, count)| *count > 0).collect(),
    }
}

/// Estimates the size of the stamp's blobs that only withdrawn results had, from the share of
/// results that are withdrawn. References to blobs are not counted anywhere.
fn orphaned_blob_bytes(tally: &Tally, id: Hash, stamp: &StampSizes) -> u64 {
    let total =
        |of: fn(&Counts) -> u64| stamp.variants.values().map(|it| of(it) as f64).sum::<f64>();
    let (withdrawn, compiled) = (total(|it| it.withdrawn), total(|it| it.compiled));
    let blobs = tally.sum(|it| it.table == Table::Blob && it.owner == Some(id)).bytes;
    (blobs as f64 * withdrawn / (withdrawn + compiled).max(1.0)) as u64
}
