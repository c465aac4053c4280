//! `vkwarm verify`.

use serde::Serialize;
use vkwarm_cache_format::{Backend, Snapshot};

use crate::{
    cli::{Common, DriverFlags, JobFlags},
    control::Control,
    driver::Driver,
    engine::{Engine, Trouble},
    error::{Result, Status},
    home::Cache,
    ledger::Ledger,
    repair,
    report::{
        say,
        summary::{self, StampView},
    },
    resources::Share,
};

#[derive(Debug, clap::Args)]
pub struct Arguments {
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
    };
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
    }
    let sound = report.rejected + report.damaged == 0;
    lines.extend(
        (!sound)
            .then(|| "`vkwarm precompile`, with the same inputs, replaces what was lost".into()),
    );
    lines
        .extend(control.is_interrupted().then(|| "interrupted: not every result was tried".into()));
    common.print(&report, |_| lines);
    Ok(if control.is_interrupted() { Status::Interrupted } else { Status::of(sound) })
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
    lines.extend(summary::troubles(&problems));
    report.problems.extend(problems);
    Ok(lines)
}
