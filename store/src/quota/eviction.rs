//! The order in which results are evicted to keep a quota, and when an evicted one is compiled
//! again.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use serde::{Deserialize, Serialize};
use vkwarm_cache_format::{Backend, Outcome, Record, Result, Snapshot, Source, Usage};
use vkwarm_recipe::Hash;

use crate::{notes, time};

/// The key of the cache's note that holds the [`EvictionThresholds`].
const NOTE: &str = "evicted";

/// A result's rank among the results of all caches. The lowest is evicted first. Fields are
/// compared in order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Priority {
    is_not_derived: bool,
    /// The pipeline's last use, or its stamp's if that is earlier: a use with another driver does
    /// not count for this result.
    last_use: u64,
    stamp_last_use: u64,
}

impl Priority {
    fn of(usage: &Usage, stamp_last_use: u64) -> Self {
        let last_use = usage.last_use.min(stamp_last_use);
        Self { is_not_derived: usage.source != Source::Derived, last_use, stamp_last_use }
    }
}

/// A result that could be evicted.
#[derive(Debug)]
pub struct Candidate {
    /// The variant that it was compiled for.
    pub variant: Hash,
    /// Its pipeline.
    pub identity: Hash,
    /// The result's size, including the bytes that it shares with other results.
    pub bytes: u64,
    priority: Priority,
    first_use: u64,
}

/// The results of all but the `dropped` stamps, in the order in which they are to be evicted.
pub fn candidates(snapshot: &Snapshot, dropped: &BTreeSet<Hash>) -> Result<Vec<Candidate>> {
    let (stamps, mut variants) = (snapshot.stamps()?, snapshot.variants()?);
    // The driver's own cache holds that back end's results, so evicting them would free nothing.
    variants.retain(|_, it| {
        !dropped.contains(&it.stamp) && it.variant.seen.backend != Backend::DriverCache
    });
    let mut all = Vec::new();
    for entry in snapshot.outcomes() {
        let (variant, identity, Outcome::Compiled) = entry? else { continue };
        let Some(known) = variants.get(&variant) else { continue };
        let stamp_last_use = stamps.get(&known.stamp).map_or(0, |stamp| stamp.last_use);
        let usage = snapshot.usage(identity).ok().flatten();
        all.push(Candidate {
            variant,
            identity,
            bytes: snapshot.result_size(variant, identity)?.unwrap_or(0),
            priority: usage.as_ref().map(|it| Priority::of(it, stamp_last_use)).unwrap_or_default(),
            first_use: usage.map_or(u64::MAX, |usage| usage.first_use),
        });
    }
    all.sort_unstable_by_key(|it| (it.priority, Reverse(it.first_use), it.identity, it.variant));
    Ok(all)
}

/// How much of the total quota one cache takes, and how much of that could be freed.
#[derive(Debug)]
pub struct Footprint {
    size: u64,
    /// The bytes that a compaction frees without evicting: garbage and stale stamps.
    stale: u64,
    /// The bytes of the results of the remaining stamps, by priority.
    results: BTreeMap<Priority, u64>,
}

impl Footprint {
    /// The footprint of a cache whose `stale` stamps are to be dropped.
    pub fn of(snapshot: &Snapshot, stale: &BTreeSet<Hash>) -> Result<Self> {
        let sizes = snapshot.sizes()?;
        // A little garbage is in every file, and not worth a rewrite.
        let saving =
            Some(sizes.savings(stale)).filter(|&it| !stale.is_empty() || it > sizes.file / 10);
        let mut footprint = Self { stale: saving.unwrap_or(0), ..Self::fixed(sizes.file) };
        for candidate in candidates(snapshot, stale)? {
            *footprint.results.entry(candidate.priority).or_default() += candidate.bytes;
        }
        // Shared bytes were counted for each result that has them.
        let room = sizes.file.saturating_sub(sizes.recordings + footprint.stale) as f64;
        let scale = (room / footprint.results.values().sum::<u64>().max(1) as f64).min(1.0);
        footprint.results.values_mut().for_each(|bytes| *bytes = (*bytes as f64 * scale) as u64);
        Ok(footprint)
    }

    /// The footprint of a cache of `size` bytes in which nothing can be freed.
    pub fn fixed(size: u64) -> Self {
        Self { size, stale: 0, results: BTreeMap::new() }
    }
}

/// The size that each cache may keep so that all fit in `total`, with the lowest priorities evicted
/// first. It is `None` for a cache that can stay as it is, and `u64::MAX` for one that must be
/// compacted but need evict nothing.
pub fn divide_quota(footprints: &[Footprint], total: u64) -> Vec<Option<u64>> {
    let mut savings = Vec::new();
    for (cache, footprint) in footprints.iter().enumerate() {
        savings.push((None, Reverse(footprint.stale), cache));
        savings.extend(
            footprint.results.iter().map(|(&it, &bytes)| (Some(it), Reverse(bytes), cache)),
        );
    }
    savings.sort_unstable();
    let mut kept: Vec<_> = footprints.iter().map(|it| it.size).collect();
    let mut excess = kept.iter().sum::<u64>().saturating_sub(total);
    let mut allowances = vec![None; footprints.len()];
    for (priority, Reverse(bytes), cache) in savings {
        let taken = bytes.min(excess).min(kept[cache]);
        if taken > 0 {
            (kept[cache], excess) = (kept[cache] - taken, excess - taken);
            allowances[cache] = Some(if priority.is_some() { kept[cache] } else { u64::MAX });
        }
    }
    allowances
}

/// When a pipeline that was compiled again is evicted a second time, uses within this many seconds
/// do not cause its variant's evicted pipelines to be compiled again.
const RECOMPILE_DELAY_SECONDS: u64 = 7 * 24 * 60 * 60;

/// For each variant, the latest time of use among its evicted pipelines when they were evicted. An
/// evicted pipeline with a later use has been used since, and is compiled again.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct EvictionThresholds(BTreeMap<Hash, u64>);

impl EvictionThresholds {
    /// The times that a cache has stored.
    pub fn read(snapshot: &Snapshot) -> Result<Self> {
        Ok(notes::read(snapshot, NOTE)?.unwrap_or_default())
    }

    /// The record that stores the times once the `evicted` results, each a variant and a pipeline,
    /// are gone. `None` if `evicted` is empty.
    pub fn after(snapshot: &Snapshot, evicted: &BTreeSet<(Hash, Hash)>) -> Result<Option<Record>> {
        let mut thresholds = Self::read(snapshot)?;
        let before = thresholds.0.clone();
        for &(variant, identity) in evicted {
            let used = last_use(snapshot, identity);
            // A pipeline used since the last eviction is evicted too, so the program uses more than
            // fits in the quota.
            let is_over_capacity = before.get(&variant).is_some_and(|&threshold| used > threshold);
            let threshold = thresholds.0.entry(variant).or_default();
            *threshold =
                (used + if is_over_capacity { RECOMPILE_DELAY_SECONDS } else { 0 }).max(*threshold);
        }
        Ok((!evicted.is_empty()).then(|| notes::record(NOTE, &thresholds)))
    }

    /// A pipeline's `outcome`, or none if that is an eviction and the program has used it since.
    pub fn unless_used_since_eviction(
        &self,
        outcome: Option<Outcome>,
        snapshot: &Snapshot,
        variant: Hash,
        identity: Hash,
    ) -> Option<Outcome> {
        let threshold = || self.0.get(&variant).copied().unwrap_or(0);
        outcome.filter(|it| *it != Outcome::Evicted || last_use(snapshot, identity) <= threshold())
    }
}

/// When a pipeline was last used. A time in the future counts as 0, because it comes from a wrong
/// clock and would outrank every real use.
fn last_use(snapshot: &Snapshot, identity: Hash) -> u64 {
    let usage = snapshot.usage(identity).ok().flatten();
    usage.map(|usage| usage.last_use).filter(|&time| time <= time::unix_now()).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn footprint(stale: u64, results: &[(bool, u64, u64)]) -> Footprint {
        let result = |&(is_not_derived, last_use, bytes)| {
            (Priority { is_not_derived, last_use, stamp_last_use: 0 }, bytes)
        };
        Footprint { size: 100, stale, results: results.iter().map(result).collect() }
    }

    #[test]
    fn caches_give_up_stale_stamps_then_derived_then_old_results_and_no_more() {
        let footprints = [
            footprint(0, &[(true, 1, 30), (true, 9, 30)]),
            footprint(0, &[(false, 8, 20), (true, 5, 30)]),
            footprint(10, &[]),
        ];
        let stale = Some(u64::MAX);
        assert_eq!(divide_quota(&footprints, 300), [None; 3]);
        assert_eq!(divide_quota(&footprints, 290), [None, None, stale]);
        assert_eq!(divide_quota(&footprints, 275), [None, Some(85), stale]);
        assert_eq!(divide_quota(&footprints, 230), [Some(70), Some(70), stale]);
        assert_eq!(divide_quota(&footprints, 0), [Some(40), Some(50), stale]);
    }
}
