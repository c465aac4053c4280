//! `vkwarm check`.

use std::path::PathBuf;

use vkwarm::{
    Result,
    check::{Budget, check},
    report::{felt, words},
};
use vkwarm_protocol::launch::{Offender, describe_problem};
use vkwarm_store::units;

use crate::cli::{common::Common, exit_code::Status};

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// A file that `vkwarm run --report` wrote
    report: PathBuf,
    /// Fail on more misses than this [default: 0, unless another budget is given]
    #[arg(long, value_name = "N")]
    max_misses: Option<u64>,
    /// Fail if the program waited longer than this for any one pipeline
    #[arg(long, value_name = "MS", value_parser = units::milliseconds)]
    max_hitch_ms: Option<f64>,
    /// Fail on more stutters than this, whatever their cause
    #[arg(long, value_name = "N")]
    max_stutters: Option<u64>,
    /// Fail on more stutters than this that waited for pipelines
    #[arg(long, value_name = "N")]
    max_pipeline_stutters: Option<u64>,
}

pub fn run(arguments: &Arguments, common: &Common) -> Result<Status> {
    let Arguments { ref report, max_misses, max_hitch_ms, max_stutters, max_pipeline_stutters } =
        *arguments;
    let verdict =
        check(report, Budget { max_misses, max_hitch_ms, max_stutters, max_pipeline_stutters })?;
    common.print(&verdict, |verdict| {
        let mut lines = verdict.broken.clone();
        lines.extend(verdict.holds.then(|| {
            let stutters =
                verdict.frames.map_or(String::new(), |it| format!("; {}", felt::stutters(&it)));
            format!("the budget holds: {} of {} missed{stutters}", verdict.misses, verdict.created)
        }));
        lines.extend(verdict.offenders.iter().map(describe));
        lines
    });
    Ok(Status::of(verdict.holds))
}

fn describe(offender: &Offender) -> String {
    let identity =
        offender.identity.map_or("(not recorded)".into(), |identity| identity.to_string());
    let name = offender.name.as_ref().map_or(String::new(), |name| format!(" \"{name}\""));
    let why = offender.problem.map(describe_problem).or(offender.miss.map(|it| it.describe()));
    let (millis, why) = (offender.micros as f64 / 1e3, why.unwrap_or("no miss"));
    format!("  {millis:8.1} ms  {identity} {}{name}: {why}", words::word(offender.kind))
}
