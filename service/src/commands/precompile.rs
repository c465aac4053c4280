//! `vkwarm precompile`.

use std::{path::PathBuf, thread, time::Duration};

use serde::Serialize;
use vkwarm_cache_format::{Snapshot, seed::Seed};
use vkwarm_protocol::daemon::Rank;

use crate::{
    cli::{self, Common, DriverFlags, JobFlags},
    control::Control,
    disk,
    driver::Driver,
    engine::{Counts, Engine, Options, Totals, Trouble, triage::Retry},
    error::{Error, Result, Status},
    home::{Cache, DEFAULT_APP, Home},
    import::{Extras, Sources},
    launch::{history, steam},
    ledger::Ledger,
    repair,
    report::{
        say,
        summary::{self, StampView},
    },
    resources::Share,
    seeds::versions,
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
    #[arg(long, value_name = "SECONDS", value_parser = cli::seconds)]
    time_budget: Option<Duration>,
    /// Try quarantined pipelines again
    #[arg(long)]
    retry: bool,
    /// Count any finding of the SPIR-V validator as invalid
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    driver: DriverFlags,
}

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    stamp: StampView,
    #[serde(flatten)]
    totals: Totals,
    caches: Vec<CacheReport>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

#[derive(Serialize)]
struct CacheReport {
    #[serde(flatten)]
    cache: Cache,
    #[serde(flatten)]
    counts: Counts,
}

pub fn run(arguments: &Arguments, common: &Common) -> Result<Status> {
    let extend = |(cache, sources): (Cache, Sources)| {
        Ok((cache, sources.with(&arguments.extras, common.progress)?))
    };
    let mut jobs = jobs(arguments, common)?.into_iter().map(extend).collect::<Result<Vec<_>>>()?;
    jobs.sort_by_cached_key(|(cache, _)| std::cmp::Reverse(history::last_played(&cache.path)));
    let mut control = Control::new(arguments.time_budget);
    control.queue_as(Rank::User);
    control.announce(jobs.iter().map(|(cache, _)| &*cache.path));
    let ledger = Ledger::open_default();
    jobs.iter().for_each(|(cache, _)| repair::before_a_run(cache, &ledger, &control));
    let (imported, driver) = thread::scope(|scope| {
        let import = |(cache, sources)| import(cache, sources, &arguments.extras, &control);
        let importer =
            scope.spawn(move || jobs.into_iter().map(import).collect::<Result<Vec<_>>>());
        let driver = Driver::find(arguments.driver.choice(), &ledger, &control);
        (importer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), driver)
    });
    let imported = imported?;
    let options = Options {
        strict: arguments.strict,
        is_order_free: arguments.time_budget.is_none(),
        derived: arguments.extras.full,
        retry: if arguments.retry { Retry::Everything } else { Retry::Harmless },
        ..arguments.jobs.options(common, Share::Half)
    };
    let mut engine = Engine { driver: driver?, options, ledger: &ledger, control: &control };
    engine.warn_of_sandbox_gaps();
    compile_all(&mut engine, imported, common)
}

fn import(
    cache: Cache,
    sources: Sources,
    extras: &Extras,
    control: &Control,
) -> Result<(Vec<Trouble>, Cache)> {
    let named = sources.seeds().iter().flat_map(Seed::programs).next().map(|it| it.name.clone());
    let broken = sources.import(&cache, control)?;
    if let Some(name) = named {
        let snapshot = Snapshot::open(&cache.path)?;
        versions::mismatch(&snapshot, extras.app_version.as_deref())?
            .into_iter()
            .for_each(say::warning);
        if cache.app.as_deref() == Some(DEFAULT_APP) {
            say::note(format_args!(
                "the seed is of {name:?}; give that as --app for `vkwarm run` to find it"
            ));
        }
    }
    Ok((broken, cache))
}

/// Each cache to work on, with what is to be imported into it. Nothing is changed yet.
fn jobs(arguments: &Arguments, common: &Common) -> Result<Vec<(Cache, Sources)>> {
    let inputs = &arguments.inputs;
    if inputs.is_empty() && !arguments.extras.scans.is_empty() {
        return Ok(vec![(common.only_existing()?, Sources::default())]);
    }
    if inputs.is_empty() {
        return Ok(common
            .some_existing()?
            .into_iter()
            .map(|it| (it, Sources::default()))
            .collect());
    }
    let (mut jobs, mut rest) = (Vec::new(), Vec::new());
    let is_named = common.named()?.is_some();
    for input in inputs {
        let Some(games) = steam::games_in(input).filter(|_| !is_named) else {
            rest.push(input.clone());
            continue;
        };
        let before = jobs.len();
        for (app, folder) in games {
            // Most of Steam's folders hold only a driver's cache.
            match Sources::find(&[folder]) {
                Err(error) if error.is_empty_folder() => {}
                sources => jobs.push((Home::find()?.cache_of(&app).checked()?, sources?)),
            }
        }
        if jobs.len() == before {
            return Err(Error::Usage(format!(
                "{}: no game there has any pipelines",
                input.display()
            )));
        }
    }
    if !rest.is_empty() {
        jobs.push((common.destination()?, Sources::find(&rest)?));
    }
    Ok(jobs)
}

fn compile_all(
    engine: &mut Engine,
    imported: Vec<(Vec<Trouble>, Cache)>,
    common: &Common,
) -> Result<Status> {
    let (mut all, mut caches, mut lines, mut error) =
        (Totals::default(), Vec::new(), Vec::new(), None);
    for (broken, cache) in imported {
        let mut finished = engine.compile(&cache)?;
        if finished.error.is_none() && !engine.control.must_stop() {
            disk::upkeep(&cache, engine.control);
            repair::after_a_run(&cache, engine.ledger);
        } else if finished.error.is_none() && !engine.control.is_interrupted() {
            // A spent time budget does not lift the quotas.
            disk::upkeep(&cache, &Control::without_signals());
        }
        broken.into_iter().for_each(|trouble| finished.totals.add_trouble(trouble));
        lines.extend(summary::totals(&cache.title(), &finished.totals));
        caches.push(CacheReport { cache, counts: finished.totals.counts });
        all.add(finished.totals);
        error = finished.error;
        if error.is_some() {
            break;
        }
    }
    let status = match &error {
        _ if engine.control.is_interrupted() => Status::Interrupted,
        Some(error) => error.status(),
        None => Status::of(all.is_sound()),
    };
    let stamp = StampView::from(engine.driver.known_stamp());
    lines.insert(0, stamp.to_string());
    let error = error.map(|error| error.to_string());
    let report = Report { stamp, totals: all, caches, error };
    common.print(&report, |_| lines);
    match (status, report.error) {
        (Status::Interrupted, _) => say::note("interrupted; finished work is kept"),
        (_, Some(error)) => say::note(format_args!("error: {error}")),
        _ if engine.control.is_out_of_time() => say::note("the time budget is spent"),
        _ => {}
    }
    Ok(status)
}
