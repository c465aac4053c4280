//! Dropping stale and unreferenced results, and evicting others until the caches fit.

use serde::Serialize;
use vkwarm_cache_format::Compaction;
use vkwarm_coordinator::{
    ScratchFolder,
    driver::{Driver, DriverRequest},
};
use vkwarm_recipe::Hash;
use vkwarm_store::{
    Cache, CacheSelection, Context, config, damaged_parts, full_disk,
    ledger::Ledger,
    leftovers,
    notice::Notice,
    quota::{self, Goal},
    repair, unreadable,
};

use crate::error::Result;

/// The options of `vkwarm compact`.
pub struct Request {
    /// The most bytes for each cache, in place of the quotas.
    pub max_size: Option<u64>,
    /// The driver whose results alone are kept. Without one, only stale stamps go.
    pub keep_only: Option<DriverRequest>,
    pub dry_run: bool,
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct Figures {
    pub bytes_before: u64,
    pub bytes_after: u64,
    pub stamps_dropped: u64,
    pub evicted: u64,
}

#[derive(Serialize)]
pub struct CacheReport {
    #[serde(flatten)]
    pub cache: Cache,
    #[serde(flatten)]
    pub figures: Figures,
}

#[derive(Default, Serialize)]
pub struct Report {
    pub dry_run: bool,
    #[serde(flatten)]
    pub sum: Figures,
    pub caches: Vec<CacheReport>,
    /// Whether every cache is within its limit now.
    #[serde(skip)]
    pub all_fit: bool,
}

/// Compacts the selected caches, or with `dry_run` only reports what that would drop.
pub fn compact(request: &Request, selection: CacheSelection, context: &Context) -> Result<Report> {
    let mut caches = selection.some_existing()?;
    if !request.dry_run {
        caches = unreadable::skip_unwritable(caches, context)?;
        caches.iter().for_each(ScratchFolder::clear_unused);
    }
    let current =
        request.keep_only.as_ref().map(|driver| current_stamps(driver, context)).transpose()?;
    if !request.dry_run {
        let ledger = Ledger::open(context);
        for cache in &caches {
            leftovers::remove_all(cache);
            repair::before_writing(cache, &ledger, context);
        }
    }
    let mut report = Report { dry_run: request.dry_run, ..Report::default() };
    let config::Disk { cache_quota, total_quota, .. } = context.config.disk;
    let has_all = selection.named()?.is_none() && request.max_size.is_none();
    let allowances = quota::allowances(&caches, if has_all { total_quota } else { u64::MAX })?;
    let (most, mut all_fit) = (request.max_size.unwrap_or(cache_quota), true);
    let goals = allowances
        .into_iter()
        .map(|allowance| Goal { only: current, max_size: most.min(allowance.unwrap_or(most)) });
    let jobs = Vec::from_iter(caches.into_iter().zip(goals));
    let results = match request.dry_run {
        true => jobs.iter().map(|(cache, goal)| quota::plan(cache, *goal)).collect(),
        false => compact_each(&jobs, context),
    };
    let is_alone = jobs.len() == 1;
    for ((cache, _), result) in jobs.into_iter().zip(results) {
        let done = match result {
            Err(error) if !is_alone => {
                context.notify(Notice::NotCompacted(error));
                all_fit = false;
                continue;
            }
            result => result?,
        };
        if !request.dry_run {
            // In a cache too large for a routine check, the compaction is the first to meet damage.
            repair::before_reading(&cache, context);
            damaged_parts::report(&cache, context);
        }
        if done.size_after > most {
            context.notify(Notice::OnlyRecordingsLeft(Some(cache.clone())));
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
        context.notify(Notice::OnlyRecordingsLeft(None));
        all_fit = false;
    }
    Ok(Report { all_fit, ..report })
}

/// Compacts each cache. Those that lack room wait until the others have freed some, and only then
/// give up results for it.
fn compact_each(
    jobs: &[(Cache, Goal)],
    context: &Context,
) -> Vec<vkwarm_store::Result<Compaction>> {
    let mut results =
        Vec::from_iter(jobs.iter().map(|(cache, goal)| quota::compact(cache, *goal, context)));
    // A cache with too few results of its own gets a second try, in the room that others have made.
    for _ in 0..jobs.len().min(2) {
        for ((cache, goal), result) in jobs.iter().zip(&mut results) {
            if result.as_ref().is_err_and(vkwarm_store::Error::is_lack_of_room) {
                *result = full_disk::compact(cache, *goal, context);
            }
        }
    }
    results
}

/// The stamps of the driver in use, and of its 32-bit build if it has one.
fn current_stamps(request: &DriverRequest, context: &Context) -> Result<[Hash; 2]> {
    let (ledger, control) = (Ledger::open(context), &context.control);
    let driver = Driver::find(request.choice(context)?, &ledger, control)?;
    let bits32 = driver.bits32(&ledger, control);
    Ok([&driver, bits32.as_ref().unwrap_or(&driver)].map(|it| it.stamp().id()))
}
