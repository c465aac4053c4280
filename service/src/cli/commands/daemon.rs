//! `vkwarm daemon`.

use std::path::PathBuf;

use vkwarm::{Result, daemon::server, setup};
use vkwarm_store::Context;

use crate::cli::{exit_code::Status, flags::TargetFlags};

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// The folder whose sys/ and proc/ tell of power and memory
    #[arg(long, value_name = "DIR", default_value = "/", hide = true)]
    system_root: PathBuf,
    /// Start it in the background, and return once it answers
    #[arg(long, hide = true)]
    detach: bool,
    #[command(flatten)]
    target: TargetFlags,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<Status> {
    if arguments.detach {
        return setup::start_daemon(false, &arguments.target.arguments(), context)
            .map(|()| Status::Done);
    }
    server::serve(&arguments.system_root, &arguments.target.arguments(), context)
        .map(|()| Status::Done)
}
