//! `vkwarm run`.

use std::{ffi::OsString, path::PathBuf, time::Duration};

use vkwarm::{
    Result,
    launch::{self, Launched, WarmUpFiles, warm_up::Phase},
};
use vkwarm_platform::this_process;
use vkwarm_store::{Context, units};

use super::warm_up;
use crate::cli::{
    common::Common,
    exit_code::Status,
    flags::{ExtraFlags, JobFlags, flag},
    terminal::print,
};

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// A seed, a .foz archive or a folder of them to import first
    #[arg(long = "seed", value_name = "INPUT")]
    seeds: Vec<PathBuf>,
    /// Warm up for this long on all cores before the program starts
    #[arg(long, value_name = "SECONDS", value_parser = units::seconds, conflicts_with = "no_warmup")]
    wait: Option<Duration>,
    /// Compile nothing beside the program
    #[arg(long)]
    no_warmup: bool,
    /// Serve, but record nothing
    #[arg(long)]
    no_record: bool,
    /// Create a missed pipeline unoptimised, and bind the optimised one once the warm-up has it
    #[arg(long, conflicts_with_all = ["no_warmup", "no_record"])]
    quick_first: bool,
    /// If the command is a launcher that exits, stay and warm up until its game has gone
    #[arg(long)]
    follow: bool,
    /// Once the program has gone, compile what it has taught vkwarm, in the background
    #[arg(long)]
    finish: bool,
    /// Warm up with this driver and GPU of the targets file. The program keeps its own
    #[arg(long, value_name = "NAME")]
    target: Option<String>,
    /// The targets file [env: VKWARM_TARGETS] [default: targets.toml, here or beside config.toml]
    #[arg(long, value_name = "FILE", requires = "target")]
    targets: Option<PathBuf>,
    /// Write what became of the program's pipelines to this file, as JSON
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    #[command(flatten)]
    extras: ExtraFlags,
    #[command(flatten)]
    jobs: JobFlags,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

pub fn run(arguments: &Arguments, common: &Common, context: &Context) -> Result<Status> {
    let is_replaceable = |path: &PathBuf| {
        context.or_warn(vkwarm::output::check_replaceable_by_report(path)).is_some()
    };
    let report_file = arguments.report.clone().filter(is_replaceable);
    let request = launch::Request {
        command: arguments.command.clone(),
        wait: arguments.wait,
        no_warmup: arguments.no_warmup,
        no_record: arguments.no_record,
        quick_first: arguments.quick_first,
        follow: arguments.follow,
        finish: arguments.finish,
        has_seeds: !arguments.seeds.is_empty(),
        target: arguments.target.clone(),
        targets_file: arguments.targets.clone(),
        app_version: arguments.extras.app_version.clone(),
        report_file: report_file.clone(),
        warm_up_arguments: &|phase, files| warm_up_arguments(phase, files, arguments, common),
    };
    match launch::run(request, common.caches(context), context) {
        Launched::Cancelled => Ok(Status::Interrupted),
        Launched::Ended { status, report } => {
            let written = report.iter().zip(&report_file).map(|(it, path)| it.write(path));
            written.filter_map(Result::err).for_each(print::error);
            report.iter().filter(|_| common.json).for_each(print::json);
            print::finish_output().unwrap_or_else(print::error);
            this_process::exit_as(status)
        }
    }
}

/// The arguments of the `warm-up` process.
fn warm_up_arguments(
    phase: Phase,
    files: &WarmUpFiles,
    arguments: &Arguments,
    common: &Common,
) -> Vec<OsString> {
    let mut line = warm_up::command_line(phase, files, common.progress);
    line.extend(arguments.seeds.iter().map(|seed| flag("seed", seed)));
    line.extend(arguments.extras.scans.iter().map(|folder| flag("scan", folder)));
    line.extend(arguments.target.iter().map(|target| flag("target", target)));
    line.extend(arguments.targets.iter().map(|file| flag("targets", file)));
    line.extend(arguments.extras.full.then(|| "--full".into()));
    line.extend(arguments.quick_first.then(|| "--quick-first".into()));
    line.push(flag("max-derived", &arguments.extras.max_derived.to_string()));
    line.extend(arguments.jobs.jobs.map(|jobs| flag("jobs", &jobs.to_string())));
    line.extend(arguments.jobs.memory_limit.map(|it| flag("memory-limit", &it.to_string())));
    line
}
