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
    /// Its identity or the start of that, its Fossilize hash, or its debug name
    pipeline: String,
    /// Seeds, .foz archives and folders to look in, in place of the apps' caches
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// The .foz archive to write
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
    /// Replace the output even if it is not an archive of one pipeline
    #[arg(long)]
    force: bool,
}

pub fn run(arguments: &Arguments, common: &Common, context: &Context) -> Result<Status> {
    let Arguments { pipeline, inputs, output, force } = arguments;
    let report = repro(pipeline, inputs, output.clone(), *force, common.caches(context), context)?;
    common.print(&report, lines);
    Ok(Status::Done)
}

fn lines(report: &Report) -> Vec<String> {
    let (identity, output) = (report.identity, report.output.display());
    let app = report.cache.as_ref().map_or(String::new(), |cache| format!(" of {}", cache.title()));
    let mut lines = vec![format!("wrote {identity}{app} to {output}")];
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
    lines.extend(
        (report.problems.is_empty() && report.cache.is_some())
            .then(|| "no driver has had trouble with it".into()),
    );
    lines
}
