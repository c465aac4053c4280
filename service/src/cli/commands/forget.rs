//! `vkwarm forget`.

use bytesize::ByteSize;
use vkwarm::{
    Result,
    forget::{
        CacheReport, Request,
        cutoff::{self, Cutoff},
        forget,
    },
};
use vkwarm_store::{Context, text};

use crate::cli::{common::Common, exit_code::Status};

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// Drop only the pipelines last used before this day (UTC)
    #[arg(long, value_name = "YYYY-MM-DD", value_parser = cutoff::day)]
    not_seen_since: Option<u64>,
    /// Drop only the pipelines that no version of the program from this one on has used
    #[arg(long, value_name = "VERSION")]
    before_version: Option<String>,
    /// The same, by the version of its engine or translation layer
    #[arg(long, value_name = "VERSION")]
    before_engine_version: Option<String>,
    /// Apply --not-seen-since to every app
    #[arg(long, requires = "not_seen_since")]
    #[arg(conflicts_with_all = ["before_version", "before_engine_version"])]
    all_apps: bool,
    /// Say what would be dropped, and change nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(arguments: &Arguments, common: &Common, context: &Context) -> Result<Status> {
    let cutoff = Cutoff {
        not_seen_since: arguments.not_seen_since,
        before_version: arguments.before_version.clone(),
        before_engine_version: arguments.before_engine_version.clone(),
    };
    let request = Request { cutoff, all_apps: arguments.all_apps, dry_run: arguments.dry_run };
    let report = forget(&request, common.caches(context), context)?;
    common.print(&report, |it| it.caches.iter().map(|cache| line(cache, it.dry_run)).collect());
    Ok(Status::Done)
}

fn line(report: &CacheReport, dry_run: bool) -> String {
    let (title, pipelines) = (report.cache.title(), text::count(report.forgotten, "pipeline"));
    let freed = ByteSize(report.bytes_before.saturating_sub(report.bytes_after));
    let rest = if report.removed { "all of it".into() } else { format!("{} kept", report.kept) };
    let verb = if dry_run { "would forget" } else { "forgot" };
    format!("{title}: {verb} {pipelines} ({rest}), freeing {freed}")
}
