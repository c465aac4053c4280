//! The commands, one to a module.

pub mod catch_up;
pub mod check;
pub mod compact;
pub mod companion;
pub mod daemon;
pub mod doctor;
pub mod forget;
pub mod key;
mod manuals;
pub mod merge;
mod pause;
pub mod plan;
pub mod precompile;
pub mod pull;
pub mod push;
pub mod remote;
pub mod repro;
pub mod run;
mod scan;
pub mod seed;
mod status;
pub mod verify;
pub mod warm_up;

use crate::{
    cli::{Command, Common},
    error::{Result, Status},
};

/// Carries out a command.
pub fn dispatch(command: Command, common: &Common) -> Result<Status> {
    match (crate::config::load(), &command) {
        (Ok(()), _)
        | (_, Command::WarmUp(_) | Command::Completions { .. } | Command::ManPages { .. }) => {}
        (
            Err(error),
            Command::Run(_)
            | Command::Companion(_)
            | Command::CatchUp(_)
            | Command::Pause
            | Command::Resume,
        ) => crate::report::say::warning(format_args!("{error}; using the defaults")),
        (Err(error), _) => return Err(error.into()),
    }
    match command {
        Command::Run(arguments) => run::run(arguments, common),
        Command::Precompile(arguments) => precompile::run(&arguments, common),
        Command::Status => status::run(common),
        Command::Doctor(arguments) => doctor::run(&arguments, common),
        Command::Verify(arguments) => verify::run(&arguments, common),
        Command::Compact(arguments) => compact::run(&arguments, common),
        Command::Seed(command) => seed::run(&command, common),
        Command::Scan { dir } => scan::run(&dir, common),
        Command::Push(arguments) => push::run(&arguments, common),
        Command::Pull(arguments) => pull::run(&arguments, common),
        Command::Key(command) => key::run(&command, common),
        Command::Remote(command) => remote::run(&command, common),
        Command::Plan(arguments) => plan::run(&arguments, common),
        Command::Merge(arguments) => merge::run(&arguments, common),
        Command::Check(arguments) => check::run(&arguments, common),
        Command::Daemon(arguments) => daemon::run(&arguments),
        Command::CatchUp(arguments) => catch_up::run(&arguments, common),
        Command::Repro(arguments) => repro::run(&arguments, common),
        Command::Forget(arguments) => forget::run(&arguments, common),
        Command::Pause => pause::run(true, common),
        Command::Resume => pause::run(false, common),
        Command::Completions { shell } => manuals::completions(shell),
        Command::ManPages { folder } => manuals::man_pages(&folder),
        Command::Companion(arguments) => companion::run(&arguments, common),
        Command::WarmUp(arguments) => warm_up::run(&arguments, common),
    }
}
