//! Importing inputs, and compiling what one driver or every target lacks.

mod inputs;
mod report;

use std::{cmp::Reverse, path::PathBuf, time::Duration};

pub use report::{CacheReport, Report};
use vkwarm_cache_format::{Backend, Snapshot, seed::Seed};
use vkwarm_coordinator::{
    driver::{Choice, DriverRequest},
    options::{Options, ResourceLimits},
    plan::Retry,
    resources::Share,
    shards::Shard,
    targets,
};
use vkwarm_protocol::daemon::Rank;
use vkwarm_store::{
    Cache, CacheSelection, Context, DEFAULT_APP, config::Config, history, import::Extras,
    pause::Announcement, program_version,
};

use crate::{
    error::{Error, Result},
    notice::Notice,
    warm::{self, Job, WantedDriver, WarmOptions},
};

/// The fields are those of `vkwarm precompile`'s flags.
pub struct Request {
    pub inputs: Vec<PathBuf>,
    pub extras: Extras,
    pub limits: ResourceLimits,
    pub time_budget: Option<Duration>,
    pub retry: bool,
    pub strict: bool,
    pub max_unsupported: Option<u64>,
    pub shard: Option<Shard>,
    pub all_targets: bool,
    pub driver: DriverRequest,
}

/// Gives one report for each driver that was reached. With `all_targets`, a target that cannot be
/// built has its error in its report, and the others still are.
pub fn precompile(
    request: &Request,
    caches: CacheSelection,
    context: &Context,
) -> Result<Vec<Report>> {
    let choices = choices(request, context)?;
    let mut jobs = Vec::new();
    for (cache, sources) in inputs::find(&request.inputs, &request.extras, caches)? {
        jobs.push((
            cache,
            sources.scanning(&request.extras.scans)?.deriving(request.extras.derive),
        ));
    }
    jobs.sort_by_cached_key(|(cache, _)| Reverse(history::last_played(&cache.path)));
    let seeded = Vec::from_iter(jobs.iter().filter_map(|(cache, sources)| {
        let program = sources.seeds().iter().flat_map(Seed::programs).next()?;
        Some((cache.clone(), program.name.clone()))
    }));

    let control = &context.control;
    control.catch_signals();
    request.time_budget.into_iter().for_each(|budget| control.set_time_budget(budget));
    let _announcement = Announcement::new(jobs.iter().map(|(cache, _)| cache), context);
    let jobs = jobs.into_iter().map(|(cache, sources)| Job::new(cache, sources)).collect();
    let drivers = Vec::from_iter(choices.iter().cloned().map(WantedDriver::Chosen));
    let results = warm::warm(jobs, &drivers, &options(request, &context.config), context)?;
    for (cache, program) in seeded {
        remark_on_seed(&cache, program, request.extras.app_version.as_deref(), context)?;
    }

    let mut reports = Vec::new();
    for (warmed, choice) in results.into_iter().zip(choices) {
        let mut report = match warmed {
            Ok(warmed) => Report::of(warmed, request.shard),
            Err(error) if request.all_targets => Report { error: Some(error), ..Report::default() },
            Err(error) => return Err(error),
        };
        report.target = choice.target.map(|target| target.name);
        let backend = report.stamp.as_ref().map(|stamp| stamp.backend);
        if report.target.is_some() && backend == Some(Backend::DriverCache) {
            context.notify(Notice::TargetStoresNothing);
        }
        let is_judged = report.error.is_none() && !control.is_interrupted();
        if let Some(most) = request.max_unsupported.filter(|_| is_judged) {
            report.error = report.shortfall(most, !control.must_stop()).map(Error::Shortfall);
        }
        reports.push(report);
    }
    let stamps = reports.iter().map(|it| Some((it.target.as_deref()?, it.stamp.as_ref()?.stamp)));
    targets::warn_of_equal_stamps(stamps.flatten(), context);
    Ok(reports)
}

/// The drivers to build for: at least one.
fn choices(request: &Request, context: &Context) -> Result<Vec<Choice>> {
    let driver = &request.driver;
    if !request.all_targets {
        return Ok(vec![driver.choice(context)?]);
    }
    let all = targets::all(driver.targets_file.as_deref(), context)?;
    Ok(all.into_iter().map(|target| driver.choice_for(Some(target), context)).collect())
}

fn options(request: &Request, config: &Config) -> WarmOptions {
    let compile = Options {
        strict: request.strict,
        is_order_free: request.time_budget.is_none(),
        derived: request.extras.derive.is_some(),
        shard: request.shard,
        retry: if request.retry { Retry::Everything } else { Retry::Harmless },
        ..Options::new(request.limits, Share::Half, config)
    };
    WarmOptions { compile, rank: Some(Rank::User), back_up: false }
}

/// Says what is amiss with a seed of `program` that went into `cache`.
fn remark_on_seed(
    cache: &Cache,
    program: String,
    version: Option<&str>,
    context: &Context,
) -> Result<()> {
    program_version::warn_of_mismatch(&Snapshot::open(&cache.path)?, version, context)?;
    if cache.app.as_deref() == Some(DEFAULT_APP) {
        context.notify(Notice::SeedInDefaultApp(program));
    }
    Ok(())
}
