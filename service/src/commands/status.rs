//! `vkwarm status`. It starts no worker, and works with no driver.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashSet},
    time::Duration,
};

use bytesize::ByteSize;
use indicatif::HumanDuration;
use serde::Serialize;
use vkwarm_cache_format::{Outcome, Problem, Snapshot, StampSizes};

use crate::{
    cli::Common,
    daemon::client::{self, Presence},
    disk::retention::{self, Staleness},
    engine::unkeyed,
    error::{Result, Status},
    home::Cache,
    launch::history::{History, Served},
    report::{daemon, say, summary::StampView},
    sys,
};

#[derive(Serialize)]
struct Report {
    caches: Vec<CacheReport>,
    daemon: Presence,
}

#[derive(Serialize)]
struct CacheReport {
    #[serde(flatten)]
    cache: Cache,
    bytes: u64,
    pipelines: u64,
    shaders: u64,
    /// The last used first.
    stamps: Vec<StampReport>,
    launches: usize,
    hit_rate: Option<f64>,
    #[serde(flatten)]
    served: Served,
    last_explanation: Vec<String>,
}

#[derive(Serialize)]
struct StampReport {
    #[serde(flatten)]
    stamp: StampView,
    /// The pipelines that have a result which can be served.
    ready: u64,
    /// The results that were stored without their pipeline keys.
    unkeyed: u64,
    problems: BTreeMap<Problem, u64>,
    bytes: u64,
    last_use: u64,
    stale: Option<Staleness>,
}

pub fn run(common: &Common) -> Result<Status> {
    let caches = common.existing()?.into_iter().map(describe).collect::<Result<_>>()?;
    common.print(&Report { caches, daemon: client::describe() }, |report| {
        let advice =
            "nothing yet: start with `vkwarm run -- PROGRAM` or `vkwarm precompile ARCHIVE`";
        let advice = report.caches.is_empty().then(|| advice.into());
        report
            .caches
            .iter()
            .flat_map(lines)
            .chain(advice)
            .chain(daemon::lines(&report.daemon))
            .collect()
    });
    Ok(Status::Done)
}

fn describe(cache: Cache) -> Result<CacheReport> {
    cache.merge_leftovers();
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
            ready: ready(&snapshot, &share)?,
            problems,
            bytes: share.bytes,
            last_use: stamp.last_use,
            stale: retention::staleness(stamp, &known, sys::unix_time()),
        });
    }
    stamps.sort_by_key(|stamp| Reverse(stamp.last_use));
    Ok(CacheReport {
        cache,
        bytes: sizes.file,
        pipelines: sizes.pipelines,
        shaders: sizes.shaders,
        stamps,
        launches: history.launches.len(),
        hit_rate: history.hit_rate(),
        served: history.served(),
        last_explanation: history.explanation,
    })
}

/// How many pipelines have a result under some variant of a stamp.
fn ready(snapshot: &Snapshot, stamp: &StampSizes) -> Result<u64> {
    if stamp.variants.len() <= 1 {
        return Ok(stamp.variants.values().map(|counts| counts.compiled).sum());
    }
    let mut ready = HashSet::new();
    for entry in snapshot.outcomes() {
        if let (variant, identity, Outcome::Compiled) = entry?
            && stamp.variants.contains_key(&variant)
        {
            ready.insert(identity);
        }
    }
    Ok(ready.len() as u64)
}

fn lines(report: &CacheReport) -> Vec<String> {
    let CacheReport { cache, bytes, pipelines, shaders, .. } = report;
    let (counted, shaders) = (say::count(*pipelines, "pipeline"), say::count(*shaders, "shader"));
    let mut lines = vec![format!("{}: {counted}, {shaders}, {}", cache.title(), ByteSize(*bytes))];
    lines.extend(cache.app.iter().map(|_| format!("  in {}", cache.path.display())));
    for StampReport { stamp, ready, unkeyed, problems, bytes, last_use, stale } in &report.stamps {
        let age = HumanDuration(Duration::from_secs(sys::unix_time().saturating_sub(*last_use)));
        let percent = ready * 100 / (*pipelines).max(1);
        let mut facts = vec![format!("{ready} ready ({percent}%)")];
        facts.extend(
            (*unkeyed > 0).then(|| {
                format!("{unkeyed} stored without keys, which `vkwarm precompile` replaces")
            }),
        );
        facts.extend(problems.iter().map(|(&kind, count)| format!("{count} {}", say::word(kind))));
        facts.extend([ByteSize(*bytes).to_string(), format!("used {age} ago")]);
        facts.extend(stale.map(|_| "stale: `vkwarm compact` drops it".into()));
        lines.extend([format!("  {stamp}"), format!("    {}", facts.join(", "))]);
    }
    if report.stamps.is_empty() && *pipelines > 0 {
        lines.push("  nothing is compiled yet; `vkwarm precompile` does that".into());
    }
    let Served { served_rate, costly, passed_through } = report.served;
    lines.extend(served_rate.map(|rate| {
        let rate = say::percent(rate);
        format!("  served rate: {rate} of {costly} that cost compile time; {passed_through} passed through")
    }));
    // The hit rate leaves out what passed through, and so would flatter where anything did.
    let hit_rate = report.hit_rate.filter(|_| served_rate.is_some() && passed_through == 0);
    lines.extend(hit_rate.map(|rate| {
        format!("  hit rate: {} (recent launches: {})", say::percent(rate), report.launches)
    }));
    if !report.last_explanation.is_empty() {
        lines.push("  last launch:".into());
        lines.extend(report.last_explanation.iter().map(|line| format!("    {line}")));
    }
    lines
}
