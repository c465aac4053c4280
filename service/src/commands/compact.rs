//! `vkwarm compact`, and the compaction that follows a complete run by itself.

use std::collections::BTreeSet;

use bytesize::ByteSize;
use serde::Serialize;
use vkwarm_cache_format::{self as cache, Compaction, Policy, Snapshot, Writer};
use vkwarm_recipe::Hash;

use crate::{
    cli::{Common, DriverFlags},
    control::Control,
    driver::Driver,
    error::{Result, Status},
    home::Cache,
    import,
    ledger::Ledger,
    report::say,
    retention, sys,
};

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// Keep only the results of the driver and GPU in use now
    #[arg(long)]
    keep_current: bool,
    /// Say what would be dropped, and change nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    driver: DriverFlags,
}

#[derive(Clone, Copy, Default, Serialize)]
struct Figures {
    bytes_before: u64,
    bytes_after: u64,
    stamps_dropped: u64,
}

#[derive(Serialize)]
struct CacheReport {
    #[serde(flatten)]
    cache: Cache,
    #[serde(flatten)]
    figures: Figures,
}

#[derive(Default, Serialize)]
struct Report {
    dry_run: bool,
    #[serde(flatten)]
    sum: Figures,
    caches: Vec<CacheReport>,
}

pub fn run(arguments: &Arguments, common: &Common) -> Result<Status> {
    let caches = common.some_existing()?;
    let find = || {
        Driver::find(
            arguments.driver.choice(),
            &Ledger::open_default(),
            &Control::without_signals(),
        )
    };
    let current = arguments.keep_current.then(find).transpose()?.map(|driver| driver.stamp().id());
    let mut report = Report { dry_run: arguments.dry_run, ..Report::default() };
    for cache in caches {
        let done = match arguments.dry_run {
            true => Snapshot::open(&cache.path)
                .and_then(|it| it.plan_compaction(&policy(&it, current)?))?,
            false => compact(&cache, current)?,
        };
        let figures = Figures {
            bytes_before: done.size_before,
            bytes_after: done.size_after,
            stamps_dropped: done.dropped_stamps,
        };
        report.sum.bytes_before += figures.bytes_before;
        report.sum.bytes_after += figures.bytes_after;
        report.sum.stamps_dropped += figures.stamps_dropped;
        report.caches.push(CacheReport { cache, figures });
    }
    let would = if report.dry_run { "would go" } else { "went" };
    let line = |CacheReport { cache, figures }: &CacheReport| {
        let (before, after) = (ByteSize(figures.bytes_before), ByteSize(figures.bytes_after));
        let stamps = say::count(figures.stamps_dropped, "stamp");
        format!("{} {would} from {before} to {after}, dropping {stamps}", cache.title())
    };
    common.print(&report, |report| report.caches.iter().map(line).collect());
    Ok(Status::Done)
}

/// Compacts `cache` if that saves enough. A failure leaves it as it was, and is only a warning.
pub fn if_worthwhile(cache: &Cache) {
    let attempt = || -> Result<()> {
        let snapshot = Snapshot::open(&cache.path)?;
        let (sizes, policy) = (snapshot.sizes()?, policy(&snapshot, None)?);
        if retention::worth_compacting(sizes.file, sizes.savings(&policy.drop_stamps)) {
            let done = compact(cache, None)?;
            let saved = ByteSize(done.size_before.saturating_sub(done.size_after));
            say::note(format_args!("compacted {}, which saved {saved}", cache.title()));
        }
        Ok(())
    };
    attempt().unwrap_or_else(|error| say::warning(format_args!("not compacted: {error}")));
}

fn compact(cache: &Cache, only: Option<Hash>) -> Result<Compaction> {
    let mut writer = Writer::open(&cache.path)?;
    writer.merge_all()?;
    // Damaged recordings go too, and the inputs may still have them.
    for record in import::forget_imports(&writer.snapshot()?)? {
        writer.put(&record)?;
    }
    let policy = policy(&writer.snapshot()?, only)?;
    Ok(writer.compact(&policy)?)
}

/// Drops the stale stamps, or all but the `only` one.
fn policy(snapshot: &Snapshot, only: Option<Hash>) -> cache::Result<Policy> {
    let known: Vec<_> = snapshot.stamps()?.into_values().collect();
    let drop_stamps: BTreeSet<_> = match only {
        Some(only) => {
            let of_variants = snapshot.variants()?.into_values().map(|variant| variant.stamp);
            known
                .iter()
                .map(|it| it.stamp.id())
                .chain(of_variants)
                .filter(|&id| id != only)
                .collect()
        }
        None => {
            let stale = known
                .iter()
                .filter(|it| retention::staleness(it, &known, sys::unix_time()).is_some());
            stale.map(|it| it.stamp.id()).collect()
        }
    };
    Ok(Policy { drop_stamps, ..Policy::default() })
}
