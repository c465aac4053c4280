//! The `vkwarm-bench` executable.

mod commands;

use std::process::ExitCode;

use clap::Parser;

/// Generates archives, and measures vkwarm beside its baselines.
#[derive(Parser)]
#[command(version)]
enum Command {
    Generate(commands::generate::Arguments),
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Generate(arguments) => arguments.run(),
    };
    outcome.map(|()| ExitCode::SUCCESS).unwrap_or_else(|error| {
        eprintln!("vkwarm-bench: {error:#}");
        ExitCode::FAILURE
    })
}
