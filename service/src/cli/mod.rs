//! The command line: it reads the arguments and the environment, calls the library, and prints.

mod command_line;
mod commands;
mod common;
mod exit_code;
mod flags;
mod terminal;
mod transfer;

use std::{
    env,
    io::{self, IsTerminal},
    process::ExitCode,
    sync::Arc,
    time::Duration,
};

use clap::{CommandFactory, Parser};
use command_line::{Cli, Command};
use commands::{
    attend, catch_up, check, compact, companion, daemon, doctor, forget, games, inspect, key,
    manuals, merge, pause, plan, precompile, pull, push, remote, report, repro, run, scan, setup,
    stats, status, verify, warm_up,
};
use common::Common;
use exit_code::Status;
use terminal::{NotificationRule, ProgressStyle, Terminal, print};
use vkwarm::Result;
use vkwarm_platform::memory;
use vkwarm_protocol::loader_paths::LinkFolders;
use vkwarm_store::{Context, Home, Startup, config::Config, control::Control};

/// Carries out the command that this process was started with.
pub fn main() -> ExitCode {
    memory::release_large_blocks_at_once();
    let mut status = match Cli::try_parse() {
        Ok(cli) => carry_out(cli),
        Err(misuse) if misuse.use_stderr() => misuse.exit(),
        Err(help) => {
            print::output(|| help.print());
            Status::Done
        }
    };
    if let Err(error) = print::finish_output() {
        print::error(&error);
        status = status.max(Status::of_error(&error));
    }
    ExitCode::from(status as u8)
}

fn carry_out(Cli { command, mut common }: Cli) -> Status {
    let result = context(&command, &common).and_then(|context| {
        if let (Some(app), None) = (&common.app, &common.cache) {
            common.app = Some(vkwarm::games::app_of(app, &context)?);
        }
        dispatch(command, &common, &context)
    });
    result.unwrap_or_else(|error| {
        print::error(&error);
        if common.json {
            print::json(&serde_json::json!({ "error": error }));
        }
        Status::of_error(&error)
    })
}

/// Reads the environment, finds the home and reads the configuration. Nothing below does any of that.
fn context(command: &Command, common: &Common) -> Result<Context> {
    let folders = vkwarm_protocol::home::Home::find().ok();
    let startup = Startup {
        link_folders: LinkFolders::new(folders.as_ref(), |name| env::var_os(name)),
        variables: env::vars_os().collect(),
        executable: env::current_exe().unwrap_or_default(),
        working_folder: env::current_dir().unwrap_or_default(),
    };
    let home = folders.map(Home::new);
    let config = home.as_ref().map_or(Ok(Config::default()), |home| Config::read(&home.config()));
    let is_config_unusable = config.is_err();
    let usable_part = || {
        home.as_ref().map(|home| Config::read_despite_mistakes(&home.config())).unwrap_or_default()
    };
    let config = config.or_else(|error| match command {
        // `run` has warned already, and the manuals need no configuration.
        Command::WarmUp(_) | Command::Attend(_) | Command::Completions { .. } | Command::ManPages { .. } => {
            Ok(usable_part())
        }
        // A mistake in a file must not keep a game from starting, the daemon from working, or a
        // warm-up from being paused.
        Command::Run(_)
        | Command::Companion(_)
        | Command::Daemon(_)
        | Command::CatchUp(_)
        | Command::Pause
        | Command::Resume => {
            print::warning(format_args!("{error}; using the defaults for what cannot be read, and keeping no quota until it is corrected"));
            Ok(usable_part())
        }
        _ => Err(error),
    })?;
    let progress = match command {
        Command::Companion(_) => ProgressStyle::Json,
        Command::CatchUp(_) | Command::Attend(_) => ProgressStyle::None,
        Command::WarmUp(arguments) if !arguments.is_waited_for() => ProgressStyle::None,
        _ => common.progress,
    };
    let terminal = Terminal { style: progress, notification: None };
    let (startup, events) = (Arc::new(startup), Arc::new(terminal));
    let mut context =
        Context { home, config, is_config_unusable, startup, events, control: Control::default() };
    if let Some(delay) =
        notification_delay(command, common).filter(|_| context.config.notifications)
    {
        let name = common
            .app
            .as_deref()
            .map_or("a game".into(), |app| vkwarm::games::title_of(app, &context));
        let rule = NotificationRule {
            summary: format!("Compiling shaders for {}", print::plain(name)),
            delay,
        };
        context.events = Arc::new(Terminal { style: progress, notification: Some(rule) });
    }
    Ok(context)
}

/// How long `command` compiles before it says so on the desktop, if it ever does.
fn notification_delay(command: &Command, common: &Common) -> Option<Duration> {
    let delay = match command {
        Command::WarmUp(it) if it.is_waited_for() && common.progress == ProgressStyle::Auto => 1,
        Command::CatchUp(_) => 10,
        _ => return None,
    };
    (!io::stderr().is_terminal()).then_some(Duration::from_secs(delay))
}

fn dispatch(command: Command, common: &Common, context: &Context) -> Result<Status> {
    if matches!(
        command,
        Command::Status
            | Command::Games
            | Command::Report(_)
            | Command::Precompile(_)
            | Command::Inspect(_)
    ) {
        vkwarm::launch::bare::store_ended(context);
    }
    match command {
        Command::Setup(arguments) => setup::run(&arguments, common, context),
        Command::Games => games::run(common, context),
        Command::Report(arguments) => report::run(&arguments, common, context),
        Command::Attend(arguments) => attend::run(&arguments, context),
        Command::Run(arguments) => run::run(&arguments, common, context),
        Command::Precompile(arguments) => precompile::run(&arguments, common, context),
        Command::Status => status::run(common, context),
        Command::Doctor(arguments) => doctor::run(&arguments, common, context),
        Command::Verify(arguments) => verify::run(&arguments, common, context),
        Command::Compact(arguments) => compact::run(&arguments, common, context),
        Command::Seed(command) => commands::seed::run(&command, common, context),
        Command::Scan { dir } => scan::run(&dir, common, context),
        Command::Push(arguments) => push::run(&arguments, common, context),
        Command::Pull(arguments) => pull::run(&arguments, common, context),
        Command::Key(command) => key::run(&command, common, context),
        Command::Remote(command) => remote::run(&command, common, context),
        Command::Plan(arguments) => plan::run(&arguments, common, context),
        Command::Merge(arguments) => merge::run(&arguments, common, context),
        Command::Check(arguments) => check::run(&arguments, common),
        Command::Daemon(arguments) => daemon::run(&arguments, context),
        Command::CatchUp(arguments) => catch_up::run(&arguments, common, context),
        Command::Stats(arguments) => stats::run(&arguments, common, context),
        Command::Inspect(arguments) => inspect::run(&arguments, common, context),
        Command::Repro(arguments) => repro::run(&arguments, common, context),
        Command::Forget(arguments) => forget::run(&arguments, common, context),
        Command::Pause => pause::run(true, common, context),
        Command::Resume => pause::run(false, common, context),
        Command::Completions { shell } => manuals::completions(shell, Cli::command()),
        Command::ManPages { folder } => manuals::man_pages(&folder, Cli::command()),
        Command::Companion(arguments) => companion::run(&arguments, common, context),
        Command::WarmUp(arguments) => warm_up::run(&arguments, common, context),
    }
}
