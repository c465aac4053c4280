//! `vkwarm`: compiles a program's Vulkan pipelines ahead of time, and hands them back to it.
//!
//! This executable plans, supervises and reports. It never loads a driver: workers do.

mod bundles;
mod cli;
mod commands;
mod config;
mod control;
mod daemon;
mod disk;
mod driver;
mod engine;
mod error;
mod home;
mod import;
mod launch;
mod ledger;
mod lock;
mod notes;
mod repair;
mod report;
mod resources;
mod schedule;
mod seeds;
mod shards;
mod sys;
mod targets;
mod units;
mod user_file;
mod workers;

use std::process::ExitCode;

use clap::Parser;

use crate::report::say;

fn main() -> ExitCode {
    let cli = cli::Cli::parse();
    let status = commands::dispatch(cli.command, &cli.common).unwrap_or_else(|error| {
        say::note(format_args!("error: {error}"));
        if cli.common.json {
            say::json(&serde_json::json!({ "error": error.to_string() }));
        }
        error.status()
    });
    ExitCode::from(status as u8)
}
