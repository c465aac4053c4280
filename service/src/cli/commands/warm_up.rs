//! `vkwarm warm-up`: the hidden command that `run` starts before, beside and after a program.

use std::{ffi::OsString, path::PathBuf, sync::Arc};

use clap::{
    ValueEnum,
    builder::{PossibleValue, PossibleValuesParser, TypedValueParser},
};
use vkwarm::{
    Result,
    launch::{WarmUpFiles, warm_up::Phase},
};
use vkwarm_store::{Context, events::Discard};

use crate::cli::{
    common::Common,
    exit_code::Status,
    flags::{DriverFlags, ExtraFlags, JobFlags, flag},
    terminal::ProgressStyle,
};

#[derive(Debug, clap::Args)]
pub struct Arguments {
    #[arg(value_parser = phase())]
    phase: Phase,
    #[arg(long)]
    launch: PathBuf,
    #[arg(long)]
    pause_file: Option<PathBuf>,
    #[arg(long = "seed")]
    seeds: Vec<PathBuf>,
    /// The program waits for results, even in its first launch
    #[arg(long)]
    quick_first: bool,
    /// The folder whose sys/ tells of power
    #[arg(long, value_name = "DIR", default_value = "/")]
    system_root: PathBuf,
    #[command(flatten)]
    extras: ExtraFlags,
    #[command(flatten)]
    jobs: JobFlags,
    #[command(flatten)]
    driver: DriverFlags,
}

impl Arguments {
    /// Whether the user is waiting for this phase, so that its progress is shown.
    pub fn is_waited_for(&self) -> bool {
        self.phase == Phase::Before
    }
}

/// The first arguments of a `vkwarm warm-up` process.
pub fn command_line(phase: Phase, files: &WarmUpFiles, progress: ProgressStyle) -> Vec<OsString> {
    let WarmUpFiles { cache, launch, pause_file } = files;
    let progress = progress.to_possible_value().expect("no style is hidden");
    let mut line = vec![
        "warm-up".into(),
        phase.name().into(),
        flag("cache", &cache.path),
        flag("launch", &launch),
        flag("progress", &progress.get_name()),
    ];
    line.extend(cache.app.iter().map(|app| flag("app", app)));
    line.extend(pause_file.iter().map(|file| flag("pause-file", file)));
    line
}

fn phase() -> impl TypedValueParser<Value = Phase> {
    let values = Phase::ALL.map(|phase| {
        PossibleValue::new(phase.name()).help(match phase {
            Phase::Before => "The user waits: use the whole machine, and exit when done",
            Phase::Beside => "The program runs: use what it leaves idle, and follow what it does",
            Phase::After => "The program has gone: use what is idle, and exit when done",
            Phase::Import => "Only import",
        })
    });
    PossibleValuesParser::new(values).map(|name| {
        Phase::ALL.into_iter().find(|it| it.name() == name).expect("the name is a possible one")
    })
}

pub fn run(arguments: &Arguments, common: &Common, context: &Context) -> Result<Status> {
    let request = vkwarm::launch::warm_up::Request {
        phase: arguments.phase,
        // `run` has warned of the parts that cannot be read.
        cache: common
            .caches(&Context { events: Arc::new(Discard), ..context.clone() })
            .destination()?,
        launch: arguments.launch.clone(),
        pause_file: arguments.pause_file.clone(),
        seeds: arguments.seeds.clone(),
        quick_first: arguments.quick_first,
        extras: arguments.extras.extras(),
        limits: arguments.jobs.limits(),
        driver: arguments.driver.request(),
        system_root: arguments.system_root.clone(),
    };
    vkwarm::launch::warm_up::warm_up(&request, context).map(|()| Status::Done)
}
