//! `vkwarm plan`.

use std::{path::PathBuf, time::Duration};

use bytesize::ByteSize;
use indicatif::HumanDuration;
use vkwarm::{
    Result,
    plan::{Offender, PlanCounts, Report, Request, plan},
    report::words,
};
use vkwarm_coordinator::shards::Shard;
use vkwarm_predict::derive::SelfCheck;
use vkwarm_store::{Context, text};

use crate::cli::{
    common::Common,
    exit_code::Status,
    flags::{self, DriverFlags, ExtraFlags, JobFlags},
};

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// Seeds, .foz archives, and folders of them, as for `precompile`
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// Fail if more pipelines than this are not compiled yet
    #[arg(long, value_name = "N")]
    max_pending: Option<u64>,
    /// Derive each recorded pipeline again without looking at it, and say how that went
    #[arg(long)]
    self_check: bool,
    /// Plan only this part of the work, as for `precompile`
    #[arg(long, value_name = "I/N|auto|auto/N", value_parser = flags::shard)]
    shard: Option<Shard>,
    #[command(flatten)]
    extras: ExtraFlags,
    #[command(flatten)]
    jobs: JobFlags,
    #[command(flatten)]
    driver: DriverFlags,
}

pub fn run(arguments: &Arguments, common: &Common, context: &Context) -> Result<Status> {
    let request = Request {
        inputs: arguments.inputs.clone(),
        max_pending: arguments.max_pending,
        self_check: arguments.self_check,
        shard: arguments.shard,
        extras: arguments.extras.extras(),
        limits: arguments.jobs.limits(),
        driver: arguments.driver.request(),
    };
    let report = plan(&request, common.caches(context), context)?;
    common.print(&report, lines);
    Ok(Status::of(report.holds))
}

fn lines(report: &Report) -> Vec<String> {
    let row = |(name, counts): (String, &PlanCounts)| {
        let PlanCounts { total, done, pending, skipped, .. } = counts;
        format!("  {name:14}{total:>9}{done:>9}{pending:>9}{skipped:>9}")
    };
    let mut lines = vec![format!("{}, on {}", report.cache.title(), report.stamp)];
    lines.push(format!("  {:14}{:>9}{:>9}{:>9}{:>9}", "", "total", "done", "pending", "skipped"));
    let sources = report.by_source.iter().map(|(source, counts)| (words::word(source), counts));
    let kinds = report.by_kind.iter().map(|(kind, counts)| (words::word(kind), counts));
    let parts = sources.chain(kinds).filter(|(_, counts)| counts.total > 0);
    lines.extend([("all".into(), &report.counts)].into_iter().chain(parts).map(row));
    let remarks = [
        (
            report.counts.waiting,
            format!("wait for {}", text::count(report.missing_shaders, "missing shader")),
        ),
        (report.invalid, "more are damaged or incomplete in the inputs".into()),
        (report.dormant, "more are dormant".into()),
    ];
    lines.extend(
        remarks
            .iter()
            .filter(|(number, _)| *number > 0)
            .map(|(number, what)| format!("  {number} {what}")),
    );
    lines.push(match report.expected_seconds.zip(report.expected_bytes) {
        _ if report.counts.pending == report.counts.waiting => "nothing to compile".into(),
        Some((seconds, bytes)) => {
            format!(
                "expected: {} and {}",
                HumanDuration(Duration::from_secs_f64(seconds.ceil())),
                ByteSize(bytes)
            )
        }
        None => {
            "time and space are not known until something has been compiled on this driver".into()
        }
    });
    lines.extend(report.self_check.iter().flat_map(self_check_lines));
    lines.extend((!report.holds).then(|| {
        format!(
            "{} not compiled is over the budget; the worst:",
            report.counts.pending + report.invalid
        )
    }));
    lines.extend(report.offenders.iter().map(|Offender { identity, kind, name, uses, micros }| {
        let name = name.as_ref().map_or(String::new(), |name| format!(" \"{name}\""));
        let time =
            micros.map_or(String::new(), |micros| format!(", {:.1} ms", micros as f64 / 1e3));
        format!("  {identity} {}{name}: {}{time}", words::word(kind), text::count(*uses, "use"))
    }));
    lines
}

fn self_check_lines(check: &SelfCheck) -> Vec<String> {
    let SelfCheck { same, different, outside, underivable, fields } = check;
    let counts = format!(
        "self-check: {same} the same, {different} different, {outside} outside the learned states, {underivable} not derivable"
    );
    [counts]
        .into_iter()
        .chain(fields.iter().map(|(field, count)| format!("  {count} differ in {field}")))
        .collect()
}
