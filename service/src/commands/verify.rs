//! `vkwarm verify`.

use std::time::Duration;

use serde::Serialize;
use vkwarm_cache_format::{Backend, Snapshot};
use vkwarm_protocol::worker::Limits;

use crate::{
    cli::{Common, DriverFlags, JobFlags},
    control::Control,
    driver::Driver,
    engine::{Engine, Finished, Trouble},
    error::{Error, Result, Status},
    home::Cache,
    ledger::Ledger,
    repair,
    report::{
        execution::ExecutionReport,
        say,
        summary::{self, StampView},
    },
    resources::Share,
    units,
};

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// Also run each stored compute pipeline beside a fresh compile, and compare what they write
    #[arg(long)]
    execute: bool,
    /// The most memory for one pipeline's buffers and images
    #[arg(long, value_name = "SIZE", value_parser = units::positive_bytes)]
    #[arg(requires = "execute", default_value = "256MiB")]
    execute_memory: u64,
    /// How long one run of a pipeline may take
    #[arg(long, value_name = "SECONDS", value_parser = units::positive_seconds)]
    #[arg(requires = "execute", default_value = "10")]
    execute_timeout: Duration,
    #[command(flatten)]
    jobs: JobFlags,
    #[command(flatten)]
    driver: DriverFlags,
}

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    stamp: StampView,
    /// The intact records.
    records: u64,
    loaded: u64,
    rejected: u64,
    damaged: u64,
    /// Whether the back end keeps nothing that could be loaded.
    nothing_to_load: bool,
    problems: Vec<Trouble>,
    #[serde(skip_serializing_if = "Option::is_none")]
    execution: Option<ExecutionReport>,
    /// What ended the execution early.
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

pub fn run(arguments: &Arguments, common: &Common) -> Result<Status> {
    let caches = common.some_existing()?;
    let (control, ledger) = (Control::new(None), Ledger::open_default());
    let driver = Driver::find(arguments.driver.choice()?, &ledger, &control)?;
    let mut report = Report {
        stamp: driver.known_stamp().into(),
        records: 0,
        loaded: 0,
        rejected: 0,
        damaged: 0,
        nothing_to_load: driver.stamp().backend == Backend::DriverCache,
        problems: Vec::new(),
        execution: arguments.execute.then(ExecutionReport::default),
        error: None,
    };
    let limits = Limits { memory: arguments.execute_memory, time: arguments.execute_timeout };
    let mut error = None;
    let options = arguments.jobs.options(common, Share::Half);
    let mut engine = Engine { driver, options, ledger: &ledger, control: &control };
    engine.warn_of_sandbox_gaps();
    let mut lines = vec![report.stamp.to_string()];
    for cache in &caches {
        lines.extend(check_records(cache, &mut report)?);
        if report.nothing_to_load {
            lines.push(
                "  nothing to load: this back end keeps results in the driver's own cache".into(),
            );
        } else {
            lines.extend(load_results(&mut engine, cache, &mut report)?);
        }
        if arguments.execute && error.is_none() && !control.is_interrupted() {
            error = execute_results(&mut engine, cache, limits, &mut report, &mut lines)?;
        }
    }
    let mismatched = report.execution.as_ref().map_or(0, |it| it.mismatched);
    let sound = report.rejected + report.damaged + mismatched == 0;
    lines.extend(
        (!sound)
            .then(|| "`vkwarm precompile`, with the same inputs, replaces what was lost".into()),
    );
    lines
        .extend(control.is_interrupted().then(|| "interrupted: not every result was tried".into()));
    report.error = error.as_ref().map(Error::to_string);
    common.print(&report, |_| lines);
    report.error.inspect(|error| say::note(format_args!("error: {error}")));
    Ok(match error {
        _ if control.is_interrupted() => Status::Interrupted,
        Some(error) => error.status(),
        None => Status::of(sound),
    })
}

fn check_records(cache: &Cache, report: &mut Report) -> Result<Vec<String>> {
    let found = Snapshot::open(&cache.path)?.check()?;
    // Damage to what is no longer in use counts too: the disk is not to be trusted.
    let is_damaged = !found.is_sound() || found.damaged_bytes > 0;
    let damaged = (found.damaged.len() as u64).max(is_damaged.into());
    report.records += found.intact;
    report.damaged += damaged;
    let mut lines = vec![format!(
        "{}: {} intact, {damaged} damaged",
        cache.title(),
        say::count(found.intact, "record")
    )];
    if is_damaged {
        let (results, recordings) =
            (found.lost_results.len() as u64, found.lost_pipelines.len() as u64);
        lines.push(format!(
            "  that cost {} and {}",
            say::count(results, "result"),
            say::count(recordings, "recording")
        ));
        repair::mend(cache)
            .map(drop)
            .unwrap_or_else(|error| say::warning(format_args!("not repaired: {error}")));
    }
    Ok(lines)
}

fn load_results(engine: &mut Engine, cache: &Cache, report: &mut Report) -> Result<Vec<String>> {
    let finished = engine.load_all(cache)?;
    finished.error.map_or(Ok(()), Err)?;
    let (counts, problems) = (finished.totals.counts, finished.totals.problems);
    let rejected = problems.len() as u64 - counts.invalid;
    report.loaded += counts.compiled;
    report.rejected += rejected;
    report.damaged += counts.invalid;
    let mut lines = vec![format!(
        "  {} loaded with the driver's cache off, {rejected} rejected",
        counts.compiled
    )];
    if counts.compiled == 0 && problems.is_empty() {
        lines.push("  this driver has no results here yet; `vkwarm precompile` makes them".into());
    }
    lines.extend(summary::troubles(&problems));
    report.problems.extend(problems);
    Ok(lines)
}

/// Gives the error that ended the work early, if one did. What was found until then still counts.
fn execute_results(
    engine: &mut Engine,
    cache: &Cache,
    limits: Limits,
    report: &mut Report,
    lines: &mut Vec<String>,
) -> Result<Option<Error>> {
    let Finished { totals, error } = engine.execute_all(cache, limits)?;
    let found = ExecutionReport::from(totals.executions);
    if error.is_none() || !found.pipelines.is_empty() {
        lines.extend(found.lines(report.nothing_to_load));
    }
    report.execution.get_or_insert_default().add(found);
    report.rejected += totals.problems.len() as u64;
    lines.extend(summary::troubles(&totals.problems));
    report.problems.extend(totals.problems);
    Ok(error)
}
