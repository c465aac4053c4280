//! `vkwarm compact`.

use bytesize::ByteSize;
use vkwarm::{
    Result,
    compact::{CacheReport, Request, compact},
};
use vkwarm_store::{Context, text, units};

use crate::cli::{common::Common, exit_code::Status, flags::DriverFlags};

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// Evict results until each cache is no larger, such as 500MB [default: the quotas]
    #[arg(long, value_name = "SIZE", value_parser = units::bytes)]
    max_size: Option<u64>,
    /// Keep only the results of the driver and GPU in use now
    #[arg(long)]
    keep_current: bool,
    /// Say what would be dropped, and change nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    driver: DriverFlags,
}

pub fn run(arguments: &Arguments, common: &Common, context: &Context) -> Result<Status> {
    let request = Request {
        max_size: arguments.max_size,
        keep_only: arguments.keep_current.then(|| arguments.driver.request()),
        dry_run: arguments.dry_run,
    };
    let report = compact(&request, common.caches(context), context)?;
    let would = if report.dry_run { "would go" } else { "went" };
    let line = |CacheReport { cache, figures }: &CacheReport| {
        let (before, after) = (ByteSize(figures.bytes_before), ByteSize(figures.bytes_after));
        let stamps = text::count(figures.stamps_dropped, "stamp");
        let results = text::count(figures.evicted, "result");
        format!(
            "{} {would} from {before} to {after}, dropping {stamps} and evicting {results}",
            cache.title()
        )
    };
    common.print(&report, |report| report.caches.iter().map(line).collect());
    Ok(Status::of(report.all_fit))
}
