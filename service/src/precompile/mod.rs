//! Importing inputs, and compiling what one driver or every target lacks.

mod all_games;
mod inputs;
mod report;

use std::{cmp::Reverse, collections::BTreeSet, path::PathBuf, time::Duration};

pub use report::{CacheReport, Report};
use vkwarm_cache_format::{Snapshot, seed::Seed};
use vkwarm_coordinator::{
    driver::{Choice, DriverRequest},
    options::{Options, ResourceLimits, Validation},
    plan::Retry,
    resources::Share,
    shards::Shard,
    targets,
};
use vkwarm_protocol::daemon::Rank;
use vkwarm_recipe::Hash;
use vkwarm_store::{
    Cache, CacheSelection, Context, DEFAULT_APP,
    config::Config,
    damaged_parts, history,
    import::{Extras, Sources},
    pause::Announcement,
    program_version,
};

use crate::{
    error::{Error, Result},
    lookup,
    notice::Notice,
    warm::{self, AfterImport, BackUp, Job, WantedDriver, WarmOptions},
};

/// The options of `vkwarm precompile`, one field for each flag.
pub struct Request {
    pub inputs: Vec<PathBuf>,
    pub all_games: bool,
    pub only: Vec<String>,
    pub extras: Extras,
    pub limits: ResourceLimits,
    pub time_budget: Option<Duration>,
    pub retry: bool,
    pub strict: bool,
    pub validation: Validation,
    pub max_unsupported: Option<u64>,
    pub shard: Option<Shard>,
    pub all_targets: bool,
    pub driver: DriverRequest,
}

/// Imports and compiles, and returns a report for each driver that was reached. With `all_targets`,
/// a target that cannot be built has its error in its report, and the others are still built.
pub fn precompile(
    request: &Request,
    caches: CacheSelection,
    context: &Context,
) -> Result<Vec<Report>> {
    let choices = choices(request, context)?;
    let mut jobs = Vec::new();
    let found = match request.all_games {
        true => all_games::find(&choices, context)?,
        false => inputs::find(&request.inputs, &request.extras, caches)?,
    };
    for (cache, sources) in found {
        jobs.push((
            cache,
            sources.scanning(&request.extras.scans)?.deriving(request.extras.derive),
        ));
    }
    if !request.all_games && jobs.len() > 1 {
        jobs.sort_by_cached_key(|(cache, _)| Reverse(history::last_played(&cache.path)));
    }

    let control = &context.control;
    control.catch_signals();
    request.time_budget.into_iter().for_each(|budget| control.set_time_budget(budget));
    let _announcement = Announcement::new(jobs.iter().map(|(cache, _)| cache), context);
    let mut jobs =
        jobs.into_iter().map(|(cache, sources)| job(cache, sources, request, context)).collect();
    let mut options = options(request, &context.config);
    if !request.only.is_empty() {
        (jobs, options.compile.focus.only) =
            import_and_choose(jobs, &request.only, &options, context)?;
    }
    let drivers = Vec::from_iter(choices.iter().cloned().map(WantedDriver::Chosen));
    let results = warm::warm(jobs, &drivers, &options, context)?;

    let mut reports = Vec::new();
    for (warmed, choice) in results.into_iter().zip(choices) {
        // A signal or a spent time budget during a later target does not excuse an earlier one.
        let was_interrupted = warmed.as_ref().is_ok_and(|it| it.was_interrupted);
        let ran_through = warmed.as_ref().is_ok_and(|it| it.ran_through);
        let mut report = match warmed {
            Ok(warmed) => Report::of(warmed, request.shard),
            Err(error) if request.all_targets => Report { error: Some(error), ..Report::default() },
            Err(error) => return Err(error),
        };
        for cache in &report.caches {
            report.damaged_part_records += damaged_parts::report(&cache.cache, context);
        }
        report.target = choice.target.map(|target| target.name);
        if let Some(most) =
            request.max_unsupported.filter(|_| report.error.is_none() && !was_interrupted)
        {
            report.error = report.shortfall(most, ran_through).map(Error::Shortfall);
        }
        reports.push(report);
    }
    let stamps = reports.iter().map(|it| Some((it.target.as_deref()?, it.stamp.as_ref()?.stamp)));
    targets::warn_of_equal_stamps(stamps.flatten(), context);
    Ok(reports)
}

/// The job for one cache. If `sources` has a seed, the seed is checked once it is imported.
fn job<'a>(cache: Cache, sources: Sources, request: &'a Request, context: &'a Context) -> Job<'a> {
    let program = sources.seeds().iter().flat_map(Seed::programs).next().map(|it| it.name.clone());
    let version = request.extras.app_version.as_deref();
    let after_import = program.map(|program| -> AfterImport<'a> {
        Box::new(move |cache| check_seed(cache, program, version, context))
    });
    Job { after_import, ..Job::new(cache, sources) }
}

/// Imports what `jobs` have, and finds the pipelines that `names` fit. Returns a job with nothing to
/// import for each cache that has one of them, and their identities.
fn import_and_choose<'a>(
    jobs: Vec<Job<'a>>,
    names: &[String],
    options: &WarmOptions,
    context: &Context,
) -> Result<(Vec<Job<'a>>, BTreeSet<Hash>)> {
    let mut caches = Vec::from_iter(jobs.iter().map(|job| job.cache.clone()));
    warm::warm(jobs, &[], options, context)?;
    if context.control.is_interrupted() {
        return Err(Error::Interrupted);
    }
    let found = names
        .iter()
        .map(|name| lookup::find(name, &caches, context))
        .collect::<Result<Vec<_>>>()?;
    caches.retain(|cache| found.iter().flat_map(|it| &it.holders).any(|holder| holder.0 == *cache));
    let job = |cache| Job { sources: None, ..Job::new(cache, Sources::default()) };
    Ok((caches.into_iter().map(job).collect(), found.iter().map(|it| it.identity).collect()))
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
        validation: request.validation,
        is_order_free: request.time_budget.is_none(),
        derived: request.extras.derive.is_some() || !request.only.is_empty(),
        shard: request.shard,
        retry: if request.retry { Retry::Everything } else { Retry::Harmless },
        ..Options::new(request.limits, Share::Half, config)
    };
    WarmOptions { compile, rank: Some(Rank::User), back_up: BackUp::SmallApps, is_build: true }
}

/// Warns if a seed of `program` in `cache` is of another version, or went into the default app.
fn check_seed(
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
