//! `vkwarm daemon`.

use std::path::PathBuf;

use crate::{
    daemon::server,
    error::{Result, Status},
    home::Home,
};

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// The folder whose sys/ and proc/ tell of power and memory
    #[arg(long, value_name = "DIR", default_value = "/", hide = true)]
    system_root: PathBuf,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    server::serve(&Home::find()?, &arguments.system_root).map(|()| Status::Done)
}
