//! `vkwarm merge`.

use std::path::PathBuf;

use vkwarm::{
    Error, Result,
    merge::{Report, StampReport, merge},
};
use vkwarm_store::{Context, text};

use crate::cli::{common::Common, exit_code::Status};

/// How many shards or files a line names.
const MAX_NAMES_SHOWN: usize = 32;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// Caches, and folders of .vkw files, to join into --cache or --app. They are not changed
    #[arg(value_name = "CACHE", required = true)]
    inputs: Vec<PathBuf>,
}

pub fn run(arguments: &Arguments, common: &Common, context: &Context) -> Result<Status> {
    let advice = "say where to merge to, with --cache or --app";
    let cache = common.caches(context).named()?.ok_or(Error::Usage(advice.into()))?;
    let cache = vkwarm_store::rebuild::checked(cache, context)?;
    let report = merge(&arguments.inputs, cache, context)?;
    common.print(&report, lines);
    Ok(Status::of(report.complete))
}

fn lines(report: &Report) -> Vec<String> {
    let mut lines = vec![format!(
        "{}: {} merged, {}, {}",
        report.cache.title(),
        text::count(report.inputs, "cache"),
        text::count(report.pipelines, "pipeline"),
        text::count(report.added, "new result")
    )];
    for stamp in &report.stamps {
        let shards = stamp.shards.map_or(String::new(), |count| {
            let finished = count as usize - stamp.missing.len();
            format!(", {} of {count} shards", finished.saturating_sub(stamp.unfinished.len()))
        });
        let (results, problems) =
            (text::count(stamp.results, "result"), text::count(stamp.problems, "problem"));
        lines.push(format!("  {}: {results}, {problems}{shards}", stamp.stamp));
        lines.extend(faults(stamp));
    }
    let advice = "incomplete: build those shards and merge again, or `precompile` the merged cache";
    lines.extend((!report.complete).then(|| advice.into()));
    lines
}

/// A line for each reason why the stamp's shards are incomplete.
fn faults(stamp: &StampReport) -> Vec<String> {
    let shards = [("missing", &stamp.missing), ("unfinished", &stamp.unfinished)];
    let shards = shards.into_iter().filter(|it| !it.1.is_empty()).map(|(fault, shards)| {
        let shown: Vec<_> = shards.iter().take(MAX_NAMES_SHOWN).map(u32::to_string).collect();
        let more = if shards.len() > MAX_NAMES_SHOWN { ", and others" } else { "" };
        format!("    {fault} shards: {}{more}", shown.join(", "))
    });
    let files = stamp.mismatched.iter().take(MAX_NAMES_SHOWN);
    let files = files.map(|it| format!("    {} {}", it.cache, it.reason));
    let pending = (stamp.shards.is_some() && stamp.pending > 0)
        .then(|| format!("    {} pending", text::count(stamp.pending, "pipeline")));
    shards.chain(files).chain(pending).collect()
}
