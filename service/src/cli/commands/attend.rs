//! `vkwarm attend`: the hidden command with which the daemon looks after one bare launch.

use std::path::PathBuf;

use vkwarm::{
    Result,
    launch::{
        WarmUpFiles, bare,
        warm_up::{Phase, Request},
    },
};
use vkwarm_coordinator::driver::DriverRequest;
use vkwarm_store::Context;

use super::warm_up;
use crate::cli::{exit_code::Status, flags::TargetFlags, terminal::ProgressStyle};

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// The launch's folder
    folder: PathBuf,
    #[command(flatten)]
    target: TargetFlags,
}

pub fn run(Arguments { folder, target }: &Arguments, context: &Context) -> Result<Status> {
    let beside = |files: &WarmUpFiles| {
        [warm_up::command_line(Phase::Beside, files, ProgressStyle::None), target.arguments()]
            .concat()
    };
    let Some(cache) = bare::attend(folder, beside, context)? else { return Ok(Status::Done) };
    let TargetFlags { target, targets: targets_file } = target.clone();
    let request = Request {
        phase: Phase::After,
        cache,
        launch: folder.clone(),
        pause_file: None,
        seeds: Vec::new(),
        quick_first: false,
        extras: Default::default(),
        limits: Default::default(),
        driver: DriverRequest { target, targets_file, ..DriverRequest::default() },
        system_root: "/".into(),
    };
    vkwarm::launch::warm_up::warm_up(&request, context).map(|()| Status::Done)
}
