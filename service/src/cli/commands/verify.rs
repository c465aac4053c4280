//! `vkwarm verify`.

use std::time::Duration;

use vkwarm::{
    Result,
    report::{summary, words::word},
    verify::{
        CacheFindings, Loads, Report,
        execution::{ExecutionReport, Outcome},
        verify,
    },
};
use vkwarm_protocol::worker::Limits;
use vkwarm_store::{Context, text::count, units};

use crate::cli::{
    common::Common,
    exit_code::Status,
    flags::{DriverFlags, JobFlags},
    terminal::print,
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

pub fn run(arguments: &Arguments, common: &Common, context: &Context) -> Result<Status> {
    let caches = vkwarm::verify::verifiable(common.caches(context).some_existing()?, context)?;
    let limits = Limits { memory: arguments.execute_memory, time: arguments.execute_timeout };
    let (execute, driver) = (arguments.execute.then_some(limits), arguments.driver.request());
    let report = verify(&caches, execute, arguments.jobs.limits(), &driver, context)?;
    let is_interrupted = context.control.is_interrupted();
    common.print(&report, |report| lines(report, is_interrupted));
    report.error.iter().for_each(print::error);
    Ok(match &report.error {
        _ if is_interrupted => Status::Interrupted,
        Some(error) => Status::of_error(error),
        None => Status::of(report.is_sound()),
    })
}

fn lines(report: &Report, is_interrupted: bool) -> Vec<String> {
    let mut lines = vec![report.stamp.to_string()];
    for findings in &report.caches {
        lines.extend(cache_lines(findings, report));
    }
    if !report.is_sound() {
        lines.push("`vkwarm precompile`, with the same inputs, replaces what was lost".into());
    }
    lines.extend(is_interrupted.then(|| "interrupted: not every result was tried".into()));
    lines
}

fn cache_lines(findings: &CacheFindings, report: &Report) -> Vec<String> {
    let CacheFindings { cache, records, loads, executions } = findings;
    let (intact, damaged) = (count(records.intact, "record"), records.damaged);
    let mut lines = vec![format!("{}: {intact} intact, {damaged} damaged", cache.title())];
    if damaged > 0 {
        let results = count(records.lost_results, "result");
        lines.push(format!(
            "  that cost {results} and {}",
            count(records.lost_recordings, "recording")
        ));
    }
    match loads {
        None => lines.push(
            "  nothing to load: this back end keeps results in the driver's own cache".into(),
        ),
        Some(Loads { loaded, rejected, problems }) => {
            lines.push(format!(
                "  {loaded} loaded with the driver's cache off, {rejected} rejected"
            ));
            if *loaded == 0 && problems.is_empty() {
                lines.push(
                    "  this driver has no results here yet; `vkwarm precompile` makes them".into(),
                );
            }
            lines.extend(summary::problems(problems));
        }
    }
    if let Some(executions) = executions {
        if !executions.was_cut_short || !executions.report.pipelines.is_empty() {
            lines.extend(execution_lines(&executions.report, report.nothing_to_load));
        }
        lines.extend(summary::problems(&executions.problems));
    }
    lines
}

/// A line of counts, every mismatch, and the commonest reasons of the others.
fn execution_lines(report: &ExecutionReport, stores_nothing: bool) -> Vec<String> {
    let ExecutionReport { matched, mismatched, varying, skipped, .. } = report;
    let all = count(matched + mismatched + varying + skipped, "compute pipeline");
    let mut lines = vec![format!(
        "  execution of {all}: {matched} matched, {mismatched} mismatched, {varying} varying, \
             {skipped} skipped"
    )];
    let (wrong, others): (Vec<_>, Vec<_>) =
        report.pipelines.iter().partition(|it| it.outcome == Outcome::Mismatched);
    lines.extend((!wrong.is_empty()).then(|| format!("  {mismatched} mismatched, and withdrawn:")));
    lines.extend(wrong.iter().map(|it| format!("    {}: {}", it.identity, it.reason)));
    let others = others.iter().map(|it| (it.identity, (it.outcome, it.cause), &*it.reason));
    lines.extend(summary::by_reason(others, |(outcome, cause)| match cause {
        Some(cause) => format!("{} ({})", word(outcome), word(cause)),
        None => word(outcome),
    }));
    if report.not_compute > 0 {
        let others = count(report.not_compute, "other pipeline");
        lines.push(format!("  {others} not run: only compute pipelines can be"));
    }
    if matched + mismatched == 0 {
        lines.push("  no output could be compared, so execution proved nothing".into());
    } else if stores_nothing {
        lines.push("  nothing is stored, so each was compared with a second compile".into());
    }
    lines
}
