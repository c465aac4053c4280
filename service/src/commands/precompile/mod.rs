//! `vkwarm precompile`.

mod inputs;
mod report;

use std::{path::PathBuf, time::Duration};

use inputs::Imported;
use report::{CacheReport, Report, tell_of_all, unbuilt};
use vkwarm_cache_format::Backend;
use vkwarm_protocol::daemon::Rank;

use crate::{
    cli::{Common, DriverFlags, JobFlags},
    control::Control,
    disk,
    driver::{Choice, Driver},
    engine::{Engine, Finished, Options, scout, triage::Retry},
    error::{Result, Status},
    home::Cache,
    import::{Extras, Sources},
    launch::history,
    ledger::Ledger,
    repair,
    report::{
        say,
        summary::{self, StampView},
    },
    resources::Share,
    shards::{Shard, roll},
    targets, units,
};

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// Seeds, .foz archives, and folders of them. With none, every app's cache is brought up to date
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    extras: Extras,
    #[command(flatten)]
    jobs: JobFlags,
    /// Stop after this long, and leave the rest pending
    #[arg(long, value_name = "SECONDS", value_parser = units::seconds)]
    time_budget: Option<Duration>,
    /// Try quarantined pipelines again
    #[arg(long)]
    retry: bool,
    /// Count any finding of the SPIR-V validator as invalid
    #[arg(long)]
    strict: bool,
    /// Fail if more pipelines than this are unsupported or lack shader code, or none has a result
    #[arg(long, value_name = "N")]
    max_unsupported: Option<u64>,
    /// Do only part I of N, from 0. `auto` asks Slurm, Kubernetes or GitLab which
    #[arg(long, value_name = "I/N|auto|auto/N", value_parser = Shard::from_flag)]
    shard: Option<Shard>,
    /// Build for every target of the targets file, one after another
    #[arg(long, conflicts_with = "target")]
    all_targets: bool,
    #[command(flatten)]
    driver: DriverFlags,
}

pub fn run(arguments: &Arguments, common: &Common) -> Result<Status> {
    let choices = choices(arguments)?;
    let extend = |(cache, sources): (Cache, Sources)| {
        Ok((cache, sources.with(&arguments.extras, common.progress)?))
    };
    let found = inputs::find(arguments, common)?;
    let mut jobs = found.into_iter().map(extend).collect::<Result<Vec<_>>>()?;
    jobs.sort_by_cached_key(|(cache, _)| std::cmp::Reverse(history::last_played(&cache.path)));
    let mut control = Control::new(arguments.time_budget);
    control.queue_as(Rank::User);
    control.announce(jobs.iter().map(|(cache, _)| &*cache.path));
    let ledger = Ledger::open_default();
    jobs.iter().for_each(|(cache, _)| repair::before_a_run(cache, &ledger, &control));
    let import = |(cache, sources)| inputs::import(cache, sources, &arguments.extras, &control);
    let imported = jobs.into_iter().map(import).collect::<Result<Vec<_>>>()?;
    let options = Options {
        strict: arguments.strict,
        is_order_free: arguments.time_budget.is_none(),
        derived: arguments.extras.full,
        shard: arguments.shard,
        retry: if arguments.retry { Retry::Everything } else { Retry::Harmless },
        ..arguments.jobs.options(common, Share::Half)
    };
    let find = |choice: &Choice| {
        scout::find_driver(choice.clone(), &imported[0].1, &options, &ledger, &control)
    };
    let driver = find(&choices[0]);
    let build = |driver: Result<Driver>| {
        let (driver, options) = (driver?, options.clone());
        let mut engine = Engine { driver, options, ledger: &ledger, control: &control };
        compile_all(&mut engine, &imported, arguments.max_unsupported)
    };
    let status = if arguments.all_targets {
        let others = choices[1..].iter().take_while(|_| !control.is_interrupted());
        let others = others.map(find);
        let built = [driver].into_iter().chain(others).map(build).zip(&choices);
        let reports = built.map(|(built, choice)| built.unwrap_or_else(|it| unbuilt(choice, &it)));
        tell_of_all(reports.collect(), common)
    } else {
        let report = build(driver)?;
        common.print(&report, |report| report.lines.clone());
        report.tell_error();
        report.status
    };
    if control.is_interrupted() {
        say::note("interrupted; finished work is kept");
        return Ok(Status::Interrupted);
    }
    if control.is_out_of_time() {
        say::note("the time budget is spent");
    }
    Ok(status)
}

/// The drivers to build for: at least one.
fn choices(arguments: &Arguments) -> Result<Vec<Choice>> {
    let flags = &arguments.driver;
    if !arguments.all_targets {
        return Ok(vec![flags.choice()?]);
    }
    let all = targets::all(flags.targets.as_deref())?;
    Ok(all.into_iter().map(|target| flags.choice_for(Some(target))).collect())
}

fn compile_all(
    engine: &mut Engine,
    imported: &[Imported],
    max_unsupported: Option<u64>,
) -> Result<Report> {
    engine.warn_of_sandbox_gaps();
    let mut report = Report::new(&engine.driver.choice, engine.options.shard);
    if report.target.is_some() && engine.driver.stamp().backend == Backend::DriverCache {
        say::warning("the driver-cache back end stores nothing that another machine can use");
    }
    for (broken, cache) in imported {
        let mut finished = compile(engine, cache)?;
        let own =
            broken.iter().filter(|it| report.shard.is_none_or(|s| s.answers_for(it.identity)));
        own.for_each(|trouble| finished.totals.add_trouble(trouble.clone()));
        report.lines.extend(match report.shard.filter(|_| finished.totals.counts.total == 0) {
            Some(_) => vec![format!("{}: no pipeline falls to this shard", cache.title())],
            None => summary::totals(&cache.title(), &finished.totals),
        });
        report.caches.push(CacheReport { cache: cache.clone(), counts: finished.totals.counts });
        report.totals.add(finished.totals);
        report.status = Status::of(report.totals.is_sound());
        if let Some(error) = finished.error {
            (report.status, report.error) = (error.status(), Some(error.to_string()));
            break;
        }
    }
    let is_judged = report.error.is_none() && !engine.control.is_interrupted();
    if let Some(most) = max_unsupported.filter(|_| is_judged)
        && let Some(shortfall) = report.shortfall(most, !engine.control.must_stop())
    {
        (report.status, report.error) = (Status::Problems, Some(shortfall));
    }
    let stamp = StampView::from(engine.driver.known_stamp());
    let shard = report.shard.map_or(String::new(), |shard| format!(", shard {shard}"));
    report.lines.insert(0, format!("{}{stamp}{shard}", report.heading()));
    Ok(Report { stamp: Some(stamp), ..report })
}

/// Compiles for one cache, and does what follows a run.
fn compile(engine: &mut Engine, cache: &Cache) -> Result<Finished> {
    let finished = engine.compile(cache)?;
    if finished.error.is_none() && !engine.control.must_stop() {
        // The pipelines of another width are another stamp's work.
        if finished.totals.counts.pending == finished.totals.other_width {
            roll::finish(&cache.path, engine.driver.stamp().id(), engine.options.shard)?;
        }
        disk::upkeep(cache, engine.control);
        repair::after_a_run(cache, engine.ledger);
    } else if finished.error.is_none() && !engine.control.is_interrupted() {
        // A spent time budget does not lift the quotas.
        disk::upkeep(cache, &Control::without_signals());
    }
    Ok(finished)
}
