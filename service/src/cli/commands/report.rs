//! `vkwarm report`.

use std::path::PathBuf;

use vkwarm::{Result, launch_report, report::felt};
use vkwarm_store::Context;

use crate::cli::{common::Common, exit_code::Status};

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// A page (.html), a Chrome trace (.json), or a table with a row for each frame (.csv)
    #[arg(long, short, value_name = "FILE", default_value = "vkwarm-report.html")]
    output: PathBuf,
    /// Which launch: 0 is the last, 1 the one before it
    #[arg(long, value_name = "N", default_value_t = 0)]
    launch: usize,
}

pub fn run(arguments: &Arguments, common: &Common, context: &Context) -> Result<Status> {
    let cache = common.caches(context).only_existing()?;
    let written = launch_report::write(cache, arguments.launch, &arguments.output, context)?;
    common.print(&written, |written| {
        let said = written
            .note
            .clone()
            .or(written.frames.as_ref().map(felt::stutters))
            .unwrap_or_default();
        vec![format!("{}: {said}", written.title), format!("wrote {}", written.output.display())]
    });
    Ok(Status::Done)
}
