//! `vkwarm compact`.

use bytesize::ByteSize;
use serde::Serialize;
use vkwarm_recipe::Hash;

use crate::{
    cli::{Common, DriverFlags},
    config,
    control::Control,
    disk::{self, Goal},
    driver::Driver,
    error::{Result, Status},
    home::Cache,
    ledger::Ledger,
    report::say,
    units,
};

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// Evict results until each cache is no larger, such as 500MB [default: the quotas]
    #[arg(long, value_name = "SIZE", value_parser = units::bytes)]
    max_size: Option<u64>,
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
    evicted: u64,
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
    let current = arguments.keep_current.then(|| current_stamps(&arguments.driver)).transpose()?;
    let mut report = Report { dry_run: arguments.dry_run, ..Report::default() };
    let config::Disk { cache_quota, total_quota, .. } = config::get().disk;
    let has_all = common.named()?.is_none() && arguments.max_size.is_none();
    let allowances = disk::allowances(&caches, if has_all { total_quota } else { u64::MAX })?;
    let (most, mut all_fit) = (arguments.max_size.unwrap_or(cache_quota), true);
    for (cache, allowance) in caches.into_iter().zip(allowances) {
        let goal = Goal { only: current, max_size: most.min(allowance.unwrap_or(most)) };
        let done = if arguments.dry_run { disk::plan } else { disk::compact }(&cache, goal)?;
        if done.size_after > most {
            say::warning(disk::only_recordings_left(&cache.title()));
            all_fit = false;
        }
        let figures = Figures {
            bytes_before: done.size_before,
            bytes_after: done.size_after,
            stamps_dropped: done.dropped_stamps,
            evicted: done.evicted,
        };
        report.sum.bytes_before += figures.bytes_before;
        report.sum.bytes_after += figures.bytes_after;
        report.sum.stamps_dropped += figures.stamps_dropped;
        report.sum.evicted += figures.evicted;
        report.caches.push(CacheReport { cache, figures });
    }
    if has_all && all_fit && report.sum.bytes_after > total_quota {
        say::warning(disk::only_recordings_left("the sum of the caches"));
        all_fit = false;
    }
    let would = if report.dry_run { "would go" } else { "went" };
    let line = |CacheReport { cache, figures }: &CacheReport| {
        let (before, after) = (ByteSize(figures.bytes_before), ByteSize(figures.bytes_after));
        let stamps = say::count(figures.stamps_dropped, "stamp");
        let results = say::count(figures.evicted, "result");
        format!(
            "{} {would} from {before} to {after}, dropping {stamps} and evicting {results}",
            cache.title()
        )
    };
    common.print(&report, |report| report.caches.iter().map(line).collect());
    Ok(Status::of(all_fit))
}

/// The stamps of the driver in use, and of its 32-bit build if it has one.
fn current_stamps(flags: &DriverFlags) -> Result<[Hash; 2]> {
    let (ledger, control) = (Ledger::open_default(), Control::without_signals());
    let driver = Driver::find(flags.choice()?, &ledger, &control)?;
    let narrow = driver.narrow(&ledger, &control);
    Ok([&driver, narrow.as_ref().unwrap_or(&driver)].map(|it| it.stamp().id()))
}
