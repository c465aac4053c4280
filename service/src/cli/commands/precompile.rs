//! `vkwarm precompile`.

use std::{path::PathBuf, time::Duration};

use serde::Serialize;
use vkwarm::{
    Error, Result,
    precompile::{CacheReport, Report, Request, precompile},
    report::summary,
};
use vkwarm_coordinator::{shards::Shard, totals::Totals};
use vkwarm_store::{Context, units};

use crate::cli::{
    common::Common,
    exit_code::Status,
    flags::{self, DriverFlags, ExtraFlags, JobFlags},
    terminal::print,
};
use vkwarm_coordinator::options::Validation;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// Seeds, .foz archives, folder databases, and folders of them. With none, every app's cache is brought up to date
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// Compile every installed game, with the pipelines that Steam has downloaded for it
    #[arg(long, conflicts_with_all = ["inputs", "app", "cache", "scans"])]
    all_games: bool,
    /// Compile only this pipeline: its identity or the start of that, its Fossilize hash, or its debug name
    #[arg(long, value_name = "PIPELINE", conflicts_with_all = ["all_games", "shard"])]
    only: Vec<String>,
    #[command(flatten)]
    extras: ExtraFlags,
    #[command(flatten)]
    jobs: JobFlags,
    /// Stop after this long, and leave the rest pending
    #[arg(long, value_name = "SECONDS", value_parser = units::seconds)]
    time_budget: Option<Duration>,
    /// Try quarantined pipelines again
    #[arg(long)]
    retry: bool,
    /// Count any finding of the SPIR-V validator as invalid
    #[arg(long)]
    strict: bool,
    /// Run the SPIR-V validator on every shader, and count its findings as warnings
    #[arg(long)]
    validate: bool,
    /// With --json, which validates what it compiles, leave that out
    #[arg(long, conflicts_with_all = ["validate", "strict"])]
    no_validate: bool,
    /// Fail if more pipelines than this are unsupported or lack shader code, or none has a result
    #[arg(long, value_name = "N")]
    max_unsupported: Option<u64>,
    /// Do only part I of N, from 0. `auto` asks Slurm, Kubernetes or GitLab which
    #[arg(long, value_name = "I/N|auto|auto/N", value_parser = flags::shard)]
    shard: Option<Shard>,
    /// Build for every target of the targets file, one after another
    #[arg(long, conflicts_with = "target")]
    all_targets: bool,
    #[command(flatten)]
    driver: DriverFlags,
}

/// The JSON of `--all-targets`. In its totals, a pipeline counts once for each target.
#[derive(Serialize)]
struct AllTargets {
    #[serde(flatten)]
    totals: Totals,
    targets: Vec<Report>,
}

pub fn run(arguments: &Arguments, common: &Common, context: &Context) -> Result<Status> {
    let request = Request {
        inputs: arguments.inputs.clone(),
        all_games: arguments.all_games,
        only: arguments.only.clone(),
        extras: arguments.extras.extras(),
        limits: arguments.jobs.limits(),
        time_budget: arguments.time_budget,
        retry: arguments.retry,
        strict: arguments.strict,
        validation: match (arguments.validate, common.json && !arguments.no_validate) {
            (true, _) => Validation::OfAll,
            (false, true) => Validation::OfCompiled,
            (false, false) => Validation::OfProblems,
        },
        max_unsupported: arguments.max_unsupported,
        shard: arguments.shard,
        all_targets: arguments.all_targets,
        driver: arguments.driver.request(),
    };
    let mut all = AllTargets {
        totals: Totals::default(),
        targets: precompile(&request, common.caches(context), context)?,
    };
    all.targets.iter().for_each(|report| all.totals.add(report.totals.clone()));
    match &all.targets[..] {
        [only] if !arguments.all_targets => common.print(only, lines),
        _ => common.print(&all, |all| all.targets.iter().flat_map(lines).collect()),
    }
    for report in &all.targets {
        if let Some(error) = report.error.as_ref().filter(|it| !matches!(it, Error::Interrupted)) {
            print::error(format_args!("{}{error}", heading(report)));
        }
    }

    if context.control.is_interrupted() {
        print::note("interrupted; finished work is kept");
        return Ok(Status::Interrupted);
    }
    if context.control.is_out_of_time() {
        print::note("the time budget is spent");
    }
    let status = |report: &Report| {
        report.error.as_ref().map_or(Status::of(report.totals.is_sound()), Status::of_error)
    };
    Ok(all.targets.iter().map(status).max().unwrap_or(Status::Done))
}

fn heading(report: &Report) -> String {
    report.target.as_ref().map_or(String::new(), |name| format!("target {name}: "))
}

fn lines(report: &Report) -> Vec<String> {
    let shard = report.shard.map_or(String::new(), |shard| format!(", shard {shard}"));
    let driver = report.stamp.iter().map(|stamp| format!("{}{stamp}{shard}", heading(report)));
    let of_cache = |CacheReport { cache, totals, .. }: &CacheReport| match report.shard {
        Some(_) if totals.counts.total == 0 => {
            vec![format!("{}: no pipeline falls to this shard", cache.title())]
        }
        _ => summary::totals(&cache.title(), totals),
    };
    driver.chain(report.caches.iter().flat_map(of_cache)).collect()
}
