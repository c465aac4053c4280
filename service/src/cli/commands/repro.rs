//! `vkwarm repro`.

use std::path::PathBuf;

use vkwarm::{
    Result,
    report::words,
    repro::{Report, StampProblem, repro},
};
use vkwarm_coordinator::workers::WorkerExit;
use vkwarm_store::Context;

use crate::cli::{common::Common, exit_code::Status};

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// The pipeline's identity, or enough of its start to tell it from the others
    #[arg(value_parser = prefix)]
    identity: String,
    /// The .foz archive to write
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
    /// Replace the output even if it is not an archive of one pipeline
    #[arg(long)]
    force: bool,
}

fn prefix(text: &str) -> Result<String, String> {
    match (1..=32).contains(&text.len()) && text.bytes().all(|it| it.is_ascii_hexdigit()) {
        true => Ok(text.to_ascii_lowercase()),
        false => Err("expected up to 32 hexadecimal digits, as `vkwarm precompile` shows".into()),
    }
}

pub fn run(arguments: &Arguments, common: &Common, context: &Context) -> Result<Status> {
    let Arguments { identity, output, force } = arguments;
    let report = repro(identity, output.clone(), *force, common.caches(context), context)?;
    common.print(&report, lines);
    Ok(Status::Done)
}

fn lines(report: &Report) -> Vec<String> {
    let (identity, output) = (report.identity, report.output.display());
    let mut lines = vec![format!("wrote {identity} of {} to {output}", report.cache.title())];
    for StampProblem { stamp, outcome, reason, death } in &report.problems {
        lines.push(format!("{} on {stamp}", words::word(outcome)));
        lines.push(match &death.signal {
            Some(signal) => format!("  signal: {signal}"),
            None => format!("  {}", WorkerExit::without_output(reason)),
        });
        if let Some(output) = &death.last_output {
            lines.push("  the worker's last output:".into());
            lines.extend(output.lines().map(|line| format!("    {line}")));
        }
    }
    lines.extend(report.problems.is_empty().then(|| "no driver has had trouble with it".into()));
    lines
}
