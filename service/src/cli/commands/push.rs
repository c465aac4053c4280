//! `vkwarm push`.

use std::{ffi::OsString, path::PathBuf};

use bytesize::ByteSize;
use serde::Serialize;
use vkwarm::{
    Result,
    bundles::{
        outcome::{Failure, Outcome},
        push::{Publisher, PushOptions, Report},
    },
};
use vkwarm_coordinator::targets;
use vkwarm_store::{Context, text::count};

use crate::cli::{
    common::Common,
    exit_code::Status,
    terminal::print,
    transfer::{self, TransferFlags},
};

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// A folder, or s3://BUCKET/PREFIX
    url: OsString,
    /// The file of the secret key to sign with [default: the key in VKWARM_SIGNING_KEY]
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
    /// Publish the results of the stamp whose id starts so [default: the cache's only one]
    #[arg(long, value_name = "ID", group = "which")]
    stamp: Option<String>,
    /// Publish the results of this target of the targets file
    #[arg(long, value_name = "NAME", groups = ["which", "from_file"])]
    target: Option<String>,
    /// Publish the results of every target of the targets file, one after another
    #[arg(long, groups = ["which", "from_file"])]
    all_targets: bool,
    /// The targets file [env: VKWARM_TARGETS] [default: targets.toml, here or beside config.toml]
    #[arg(long, value_name = "FILE", requires = "from_file")]
    targets: Option<PathBuf>,
    /// Publish the recordings, and no results
    #[arg(long, group = "which")]
    seed_only: bool,
    /// Leave the shaders' code out of the recordings
    #[arg(long)]
    no_code: bool,
    /// Pack and upload everything anew, whatever is there
    #[arg(long)]
    repack: bool,
    /// Publish a stamp although some of its pipelines are pending
    #[arg(long)]
    allow_incomplete: bool,
    /// Replace what another key has signed, which locks out those who trust only that
    #[arg(long)]
    replace_key: bool,
    #[command(flatten)]
    transfer: TransferFlags,
}

/// The JSON for one target of `--all-targets`.
#[derive(Serialize)]
struct TargetReport {
    target: String,
    #[serde(flatten)]
    pushed: Option<Report>,
    #[serde(flatten)]
    failure: Option<Failure>,
}

#[derive(Serialize)]
struct Reports {
    targets: Vec<TargetReport>,
}

pub fn run(arguments: &Arguments, common: &Common, context: &Context) -> Result<Status> {
    let options = PushOptions {
        no_code: arguments.no_code,
        repack: arguments.repack,
        allow_incomplete: arguments.allow_incomplete,
        replace_key: arguments.replace_key,
        retry_policy: arguments.transfer.retry_policy(),
        targets_file: arguments.targets.clone(),
    };
    let publisher = Publisher::new(
        &arguments.url,
        arguments.key.as_deref(),
        options,
        common.caches(context),
        context,
    )?;
    let pushed = match &arguments.target {
        Some(name) => {
            publisher.push_target(targets::as_written(arguments.targets.as_deref(), name, context)?)
        }
        None if arguments.all_targets => {
            let all = publisher.push_all_targets(|target, error| {
                print::error(format_args!("target {target}: {error}"))
            })?;
            return Ok(report_all(all, common, context));
        }
        None if arguments.seed_only => publisher.push(None),
        None => publisher.push(Some(arguments.stamp.as_deref().unwrap_or_default())),
    };
    transfer::report(pushed, lines, common)
}

/// Prints each target's result, and returns the highest of their exit codes.
fn report_all(all: Vec<(String, Result<Report>)>, common: &Common, context: &Context) -> Status {
    let mut status =
        if context.control.is_interrupted() { Status::Interrupted } else { Status::Done };
    let (mut targets, mut text) = (Vec::new(), Vec::new());
    for (target, pushed) in all {
        match &pushed {
            Ok(report) => text.extend([vec![format!("target {target}:")], lines(report)].concat()),
            Err(error) => status = status.max(Status::of_error(error)),
        }
        let failure = pushed.as_ref().err().map(Failure::of);
        targets.push(TargetReport { target, pushed: pushed.ok(), failure });
    }
    common.print(&Reports { targets }, |_| text);
    status
}

fn lines(report: &Report) -> Vec<String> {
    let Report { url, key, .. } = report;
    let (title, pipelines) = (report.cache.title(), count(report.pipelines, "pipeline"));
    let what = match report.stamp {
        Some(_) => format!("{} for {pipelines}", count(report.results, "result")),
        None => format!("the seed, of {pipelines}"),
    };
    let (sent, size) = (ByteSize(report.traffic.bytes_sent), ByteSize(report.bundle_bytes));
    let summary = match report.outcome {
        Outcome::Current => format!("{title}: {url} is up to date, with {what}"),
        _ => format!("{title}: pushed {what} to {url}; sent {sent} for a bundle of {size}"),
    };
    let mut lines = Vec::from_iter(report.stamp.iter().map(ToString::to_string).chain([summary]));
    lines.extend(
        report.replaced.map(|old| format!("it replaces a bundle of {}", count(old, "result"))),
    );
    if report.pending > 0 {
        lines.push(format!(
            "it leaves {} for players to compile",
            count(report.pending, "pipeline")
        ));
    }
    lines.push(format!("signed by {key}"));
    lines
}
