//! What is stored, and how warm it is. It starts no worker, and works with no driver.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashSet},
};

use serde::Serialize;
use vkwarm_cache_format::{Outcome, Problem, Snapshot, StampSizes};
use vkwarm_coordinator::plan::unkeyed;
use vkwarm_store::{
    Cache, Context, damaged_parts,
    history::{History, PastLaunch, Served},
    lock,
    quota::retention::{self, Staleness},
    repair, time, unreadable,
};

use crate::{
    daemon_client::{self, Presence},
    error::Result,
    report::StampView,
};

#[derive(Serialize)]
pub struct Report {
    pub caches: Vec<CacheReport>,
    pub daemon: Presence,
}

#[derive(Serialize)]
pub struct CacheReport {
    #[serde(flatten)]
    pub cache: Cache,
    pub bytes: u64,
    pub pipelines: u64,
    pub shaders: u64,
    /// The least number of records that were ever lost in damaged parts.
    pub damaged_part_records: u64,
    /// The cache's stamps, the most recently used first.
    pub stamps: Vec<StampReport>,
    pub launches: usize,
    pub hit_rate: Option<f64>,
    #[serde(flatten)]
    pub served: Served,
    pub last_explanation: Vec<String>,
    #[serde(skip)]
    pub last_launch: Option<PastLaunch>,
}

#[derive(Serialize)]
pub struct StampReport {
    #[serde(flatten)]
    pub stamp: StampView,
    /// The pipelines that have a result which can be served.
    pub ready: u64,
    /// The results that were stored without their pipeline keys.
    pub unkeyed: u64,
    pub problems: BTreeMap<Problem, u64>,
    pub bytes: u64,
    pub last_use: u64,
    pub stale: Option<Staleness>,
}

/// Describes `caches` and the daemon. Finished parts are merged first, unless a cache is locked.
pub fn status(caches: Vec<Cache>, context: &Context) -> Result<Report> {
    let caches = unreadable::skip_failing(caches, context, |cache| describe(cache, context))?;
    Ok(Report { caches, daemon: daemon_client::describe(context) })
}

fn describe(cache: Cache, context: &Context) -> vkwarm_store::Result<CacheReport> {
    repair::before_reading(&cache, context);
    lock::merge_parts_unless_busy(&cache, context);
    damaged_parts::report(&cache, context);
    let snapshot = Snapshot::open(&cache.path)?;
    let (mut sizes, history) = (snapshot.sizes()?, History::read(&snapshot)?);
    let known: Vec<_> = snapshot.stamps()?.into_values().collect();
    let mut stamps = Vec::new();
    for stamp in &known {
        let mut share = sizes.stamps.remove(&stamp.stamp.id()).unwrap_or_default();
        let mut problems = BTreeMap::new();
        for (&problem, count) in share.variants.values().flat_map(|counts| &counts.problems) {
            *problems.entry(problem).or_default() += count;
        }
        let unkeyed = unkeyed::variants(&snapshot, stamp.stamp.id())?;
        let unkeyed = unkeyed.iter().filter_map(|id| share.variants.remove(id));
        stamps.push(StampReport {
            unkeyed: unkeyed.map(|counts| counts.compiled).sum(),
            stamp: stamp.clone().into(),
            ready: ready(&snapshot, &share, sizes.pipelines)?,
            problems,
            bytes: share.bytes,
            last_use: stamp.last_use,
            stale: retention::staleness(stamp, &known, time::unix_now()),
        });
    }
    stamps.sort_by_key(|stamp| Reverse(stamp.last_use));
    Ok(CacheReport {
        cache,
        bytes: sizes.file,
        pipelines: sizes.pipelines,
        shaders: sizes.shaders,
        damaged_part_records: snapshot.part_damage()?.records,
        stamps,
        launches: history.launches.len(),
        hit_rate: history.hit_rate(),
        served: history.served(),
        last_launch: history.launches.first().cloned(),
        last_explanation: history.explanation,
    })
}

/// How many of a cache's `pipelines` have a result under some variant of a stamp.
fn ready(snapshot: &Snapshot, stamp: &StampSizes, pipelines: u64) -> vkwarm_store::Result<u64> {
    let results = stamp.variants.values().map(|counts| counts.compiled).sum();
    if stamp.variants.len() <= 1 && results <= pipelines {
        return Ok(results);
    }
    let mut ready = HashSet::new();
    for entry in snapshot.outcomes() {
        if let (variant, identity, Outcome::Compiled) = entry?
            && stamp.variants.contains_key(&variant)
        {
            ready.insert(identity);
        }
    }
    // Damage, or a pull that was cut short, can leave a result without its recording.
    ready.retain(|&identity| matches!(snapshot.usage(identity), Ok(Some(_))));
    Ok(ready.len() as u64)
}

#[cfg(test)]
mod tests {
    use vkwarm_cache_format::{Record, Writer};
    use vkwarm_recipe::Hash;

    use super::*;

    #[test]
    fn a_result_whose_recording_is_lost_makes_no_pipeline_ready() {
        let folder = tempfile::tempdir().unwrap();
        let mut writer = Writer::open(folder.path().join("cache")).unwrap();
        let (variant, identity, outcome) = (Hash([1; 16]), Hash([2; 16]), Outcome::Compiled);
        writer.put(&Record::Outcome { variant, identity, outcome }).unwrap();
        writer.commit().unwrap();
        let counts = vkwarm_cache_format::Counts { compiled: 1, ..Default::default() };
        let stamp = StampSizes { bytes: 0, variants: [(variant, counts)].into() };
        assert_eq!(ready(&writer.snapshot().unwrap(), &stamp, 0).unwrap(), 0);
    }
}
