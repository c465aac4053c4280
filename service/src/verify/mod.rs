//! Checking every record, and having workers load every result with the driver's own cache off.

pub mod execution;

use execution::ExecutionReport;
use serde::Serialize;
use vkwarm_cache_format::{Backend, Snapshot};
use vkwarm_coordinator::{
    Coordinator, Finished,
    driver::{Driver, DriverRequest},
    options::{Options, ResourceLimits},
    resources::Share,
    totals::Totals,
};
use vkwarm_protocol::worker::Limits;
use vkwarm_store::{Cache, Context, PipelineProblem, ledger::Ledger, repair};

use crate::{
    error::{Error, Result},
    notice::Notice,
    report::StampView,
};

#[derive(Serialize)]
pub struct Report {
    #[serde(flatten)]
    pub stamp: StampView,
    /// The intact records.
    pub records: u64,
    pub loaded: u64,
    pub rejected: u64,
    pub damaged: u64,
    /// Whether the back end keeps nothing that could be loaded.
    pub nothing_to_load: bool,
    pub problems: Vec<PipelineProblem>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub execution: Option<ExecutionReport>,
    /// What ended the execution early.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Error>,
    #[serde(skip)]
    pub caches: Vec<CacheFindings>,
}

/// What was found in one cache.
pub struct CacheFindings {
    pub cache: Cache,
    pub records: Records,
    /// `None` if the back end keeps nothing that could be loaded.
    pub loads: Option<Loads>,
    /// `None` if no result was run.
    pub executions: Option<Executed>,
}

/// What the checksums of one cache showed.
pub struct Records {
    pub intact: u64,
    pub damaged: u64,
    pub lost_results: u64,
    pub lost_recordings: u64,
}

/// What loading the results of one cache showed.
pub struct Loads {
    pub loaded: u64,
    pub rejected: u64,
    pub problems: Vec<PipelineProblem>,
}

/// What running the results of one cache showed.
pub struct Executed {
    pub report: ExecutionReport,
    /// The results that could not be loaded for execution.
    pub problems: Vec<PipelineProblem>,
    /// Whether an error ended it early. What was found until then still counts.
    pub was_cut_short: bool,
}

impl Report {
    /// Whether nothing was damaged, rejected or mismatched.
    pub fn is_sound(&self) -> bool {
        self.rejected + self.damaged + self.execution.as_ref().map_or(0, |it| it.mismatched) == 0
    }
}

/// Those of `caches` that can be verified, with a warning for each other. Only one that has parts
/// to merge must be writable.
pub fn verifiable(caches: Vec<Cache>, context: &Context) -> Result<Vec<Cache>> {
    Ok(vkwarm_store::unreadable::skip_failing(caches, context, |cache| {
        let folder = vkwarm_cache_format::Folder::of(&cache.path);
        if !folder.parts()?.is_empty() {
            folder.check_writable()?;
        }
        Ok(cache)
    })?)
}

/// Verifies `caches`, and repairs the damaged ones. With `execute`, compute results are also run.
pub fn verify(
    caches: &[Cache],
    execute: Option<Limits>,
    limits: ResourceLimits,
    driver: &DriverRequest,
    context: &Context,
) -> Result<Report> {
    context.control.catch_signals();
    let ledger = Ledger::open(context);
    let driver = Driver::find(driver.choice(context)?, &ledger, &context.control)?;
    let mut report = Report {
        stamp: driver.known_stamp().into(),
        records: 0,
        loaded: 0,
        rejected: 0,
        damaged: 0,
        nothing_to_load: driver.stamp().backend == Backend::DriverCache,
        problems: Vec::new(),
        execution: execute.map(|_| ExecutionReport::default()),
        error: None,
        caches: Vec::new(),
    };
    let options = Options::new(limits, Share::Half, &context.config);
    let mut coordinator = Coordinator::new(driver, options, &ledger, context);
    for cache in caches {
        let records = check_records(cache, &mut report, context)?;
        let loads = (!report.nothing_to_load)
            .then(|| load_results(&mut coordinator, cache, &mut report))
            .transpose()?;
        let execute =
            execute.filter(|_| report.error.is_none() && !context.control.is_interrupted());
        let executions = execute
            .map(|limits| execute_results(&mut coordinator, cache, limits, &mut report))
            .transpose()?;
        vkwarm_store::damaged_parts::report(cache, context);
        report.caches.push(CacheFindings { cache: cache.clone(), records, loads, executions });
    }
    Ok(report)
}

fn check_records(cache: &Cache, report: &mut Report, context: &Context) -> Result<Records> {
    let found = Snapshot::open(&cache.path)?.check()?;
    // Damage to records that are no longer in use counts too, since it shows that the disk is
    // unreliable.
    let is_damaged = !found.is_sound() || found.damaged_bytes > 0;
    let damaged = (found.damaged.len() as u64).max(is_damaged.into());
    report.records += found.intact;
    report.damaged += damaged;
    if is_damaged && let Err(error) = repair::repair(cache, context) {
        context.notify(Notice::NotRepaired(error));
    }
    repair::before_reading(cache, context);
    Ok(Records {
        intact: found.intact,
        damaged,
        lost_results: found.lost_results.len() as u64,
        lost_recordings: found.lost_pipelines.len() as u64,
    })
}

fn load_results(
    coordinator: &mut Coordinator,
    cache: &Cache,
    report: &mut Report,
) -> Result<Loads> {
    let Finished { totals: Totals { counts, problems, .. }, error } =
        coordinator.load_all(cache)?;
    error.map_or(Ok(()), Err)?;
    let rejected = problems.len() as u64 - counts.invalid;
    report.loaded += counts.compiled;
    report.rejected += rejected;
    report.damaged += counts.invalid;
    report.problems.extend_from_slice(&problems);
    Ok(Loads { loaded: counts.compiled, rejected, problems })
}

fn execute_results(
    coordinator: &mut Coordinator,
    cache: &Cache,
    limits: Limits,
    report: &mut Report,
) -> Result<Executed> {
    let Finished { totals, error } = coordinator.execute_all(cache, limits)?;
    let found = ExecutionReport::from(totals.executions);
    report.execution.get_or_insert_default().add(found.clone());
    report.rejected += totals.problems.len() as u64;
    report.problems.extend_from_slice(&totals.problems);
    report.error = error.map(Error::from);
    Ok(Executed { report: found, problems: totals.problems, was_cut_short: report.error.is_some() })
}
