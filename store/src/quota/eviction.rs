//! Which results go first when room is short, and which of them come back.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use serde::{Deserialize, Serialize};
use vkwarm_cache_format::{Backend, Outcome, Record, Result, Snapshot, Source, Usage};
use vkwarm_recipe::Hash;

use crate::{notes, time};

const NOTE: &str = "evicted";

/// How much a result is worth keeping, in any cache. The least goes first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Worth {
    is_not_derived: bool,
    /// A pipeline's later uses do not count for a driver that was no longer there.
    last_use: u64,
    stamp_last_use: u64,
}

impl Worth {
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
    /// Its size, with all that it shares with others.
    pub bytes: u64,
    worth: Worth,
    first_use: u64,
}

/// The results of all but the `dropped` stamps, in the order in which they are to go.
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
            worth: usage.as_ref().map(|it| Worth::of(it, stamp_last_use)).unwrap_or_default(),
            first_use: usage.map_or(u64::MAX, |usage| usage.first_use),
        });
    }
    all.sort_unstable_by_key(|it| (it.worth, Reverse(it.first_use), it.identity, it.variant));
    Ok(all)
}

/// What one cache takes of the overall quota.
#[derive(Debug)]
pub struct Holding {
    size: u64,
    /// What a compaction frees without evicting: garbage and stale stamps.
    stale: u64,
    /// The bytes of its other results.
    results: BTreeMap<Worth, u64>,
}

impl Holding {
    /// That of a cache whose `stale` stamps are to be dropped.
    pub fn of(snapshot: &Snapshot, stale: &BTreeSet<Hash>) -> Result<Self> {
        let sizes = snapshot.sizes()?;
        // A little garbage is in every file, and not worth a rewrite.
        let saving =
            Some(sizes.savings(stale)).filter(|&it| !stale.is_empty() || it > sizes.file / 10);
        let mut holding = Self { stale: saving.unwrap_or(0), ..Self::fixed(sizes.file) };
        for candidate in candidates(snapshot, stale)? {
            *holding.results.entry(candidate.worth).or_default() += candidate.bytes;
        }
        // Shared bytes were counted for each result that has them.
        let room = sizes.file.saturating_sub(sizes.recordings + holding.stale) as f64;
        let scale = (room / holding.results.values().sum::<u64>().max(1) as f64).min(1.0);
        holding.results.values_mut().for_each(|bytes| *bytes = (*bytes as f64 * scale) as u64);
        Ok(holding)
    }

    /// That of a cache of which nothing can go.
    pub fn fixed(size: u64) -> Self {
        Self { size, stale: 0, results: BTreeMap::new() }
    }
}

/// The size that each cache may keep, for all to fit in `total` by giving up what is worth least.
/// It is `None` for one that can stay as it is, and has no bound for one that need evict nothing.
pub fn share_out(holdings: &[Holding], total: u64) -> Vec<Option<u64>> {
    let mut offers = Vec::new();
    for (cache, holding) in holdings.iter().enumerate() {
        offers.push((None, Reverse(holding.stale), cache));
        offers
            .extend(holding.results.iter().map(|(&it, &bytes)| (Some(it), Reverse(bytes), cache)));
    }
    offers.sort_unstable();
    let mut kept: Vec<_> = holdings.iter().map(|it| it.size).collect();
    let mut excess = kept.iter().sum::<u64>().saturating_sub(total);
    let mut allowances = vec![None; holdings.len()];
    for (worth, Reverse(bytes), cache) in offers {
        let taken = bytes.min(excess).min(kept[cache]);
        if taken > 0 {
            (kept[cache], excess) = (kept[cache] - taken, excess - taken);
            allowances[cache] = Some(if worth.is_some() { kept[cache] } else { u64::MAX });
        }
    }
    allowances
}

/// For how many seconds nothing is wanted back once that has only led to another eviction.
const HOLD: u64 = 7 * 24 * 60 * 60;

/// For each variant, the latest use that any evicted pipeline had had when it went. An evicted
/// pipeline with a later one has been used since, and is worth compiling again.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Marks(BTreeMap<Hash, u64>);

impl Marks {
    /// Those of a cache.
    pub fn read(snapshot: &Snapshot) -> Result<Self> {
        Ok(notes::read(snapshot, NOTE)?.unwrap_or_default())
    }

    /// The record that holds the marks once these results are `evicted`, if there are any.
    pub fn after(snapshot: &Snapshot, evicted: &BTreeSet<(Hash, Hash)>) -> Result<Option<Record>> {
        let mut marks = Self::read(snapshot)?;
        let before = marks.0.clone();
        for &(variant, identity) in evicted {
            let used = last_use(snapshot, identity);
            // What was worth wanting back goes again, so the program uses more than fits.
            let churns = before.get(&variant).is_some_and(|&mark| used > mark);
            let mark = marks.0.entry(variant).or_default();
            *mark = (used + if churns { HOLD } else { 0 }).max(*mark);
        }
        Ok((!evicted.is_empty()).then(|| notes::record(NOTE, &marks)))
    }

    /// A pipeline's `outcome`, or none if that is an eviction and the program has used it since.
    pub fn unless_wanted_back(
        &self,
        outcome: Option<Outcome>,
        snapshot: &Snapshot,
        variant: Hash,
        identity: Hash,
    ) -> Option<Outcome> {
        let mark = || self.0.get(&variant).copied().unwrap_or(0);
        outcome.filter(|it| *it != Outcome::Evicted || last_use(snapshot, identity) <= mark())
    }
}

/// A time in the future is some machine's wrong clock, and would outrank every real use.
fn last_use(snapshot: &Snapshot, identity: Hash) -> u64 {
    let usage = snapshot.usage(identity).ok().flatten();
    usage.map(|usage| usage.last_use).filter(|&time| time <= time::unix_now()).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn holding(stale: u64, results: &[(bool, u64, u64)]) -> Holding {
        let result = |&(is_not_derived, last_use, bytes)| {
            (Worth { is_not_derived, last_use, stamp_last_use: 0 }, bytes)
        };
        Holding { size: 100, stale, results: results.iter().map(result).collect() }
    }

    #[test]
    fn caches_give_up_stale_stamps_then_derived_then_old_results_and_no_more() {
        let holdings = [
            holding(0, &[(true, 1, 30), (true, 9, 30)]),
            holding(0, &[(false, 8, 20), (true, 5, 30)]),
            holding(10, &[]),
        ];
        let stale = Some(u64::MAX);
        assert_eq!(share_out(&holdings, 300), [None; 3]);
        assert_eq!(share_out(&holdings, 290), [None, None, stale]);
        assert_eq!(share_out(&holdings, 275), [None, Some(85), stale]);
        assert_eq!(share_out(&holdings, 230), [Some(70), Some(70), stale]);
        assert_eq!(share_out(&holdings, 0), [Some(40), Some(50), stale]);
    }
}
