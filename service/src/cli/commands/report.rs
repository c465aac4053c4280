//! `vkwarm report`.

use std::path::PathBuf;

use vkwarm::{Result, games, launch_report, report::felt};
use vkwarm_store::{Cache, Context};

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
    // An installed game that was never played has no cache, and gets a report that says so.
    let is_game =
        |cache: &Cache| cache.app.as_ref().is_some_and(|app| games::is_installed(app, context));
    let unplayed = common.caches(context).flagged()?.filter(|it| !it.has_anything() && is_game(it));
    let cache = unplayed.map_or_else(|| common.caches(context).only_existing(), Ok)?;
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
