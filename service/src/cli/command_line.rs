//! The command line: the list of commands.

use std::path::PathBuf;

use clap::{Parser, Subcommand};

use super::{
    commands::{
        attend, catch_up, check, compact, companion, daemon, doctor, forget, inspect, key, merge,
        plan, precompile, pull, push, remote, report, repro, run, seed, setup, stats, verify,
        warm_up,
    },
    common::Common,
};

/// Compiles a program's Vulkan pipelines ahead of time, and hands them back to it.
#[derive(Debug, Parser)]
#[command(name = "vkwarm", version)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Run a program: record its pipelines, warm up beside it, and serve it the results
    Run(run::Arguments),
    /// Import archives, then compile what this driver lacks
    Precompile(precompile::Arguments),
    /// Show what is stored and how warm it is
    Status,
    /// Register the layer and start the daemon at login. On Linux, that covers every game with no launch option
    Setup(setup::Arguments),
    /// List the installed games, and how warm each is
    Games,
    /// Write an app's frames, stutters and misses as a page, a trace or a table
    Report(report::Arguments),
    /// Show what this machine's drivers, sandbox and layer can do
    Doctor(doctor::Arguments),
    /// Check every record, and load every result with the driver's own cache off
    Verify(verify::Arguments),
    /// Drop stale and unreferenced results
    Compact(compact::Arguments),
    /// Export, merge and show seeds: recordings that other machines can start from
    #[command(subcommand)]
    Seed(seed::Command),
    /// Add the shaders found in a program's files to its cache
    Scan {
        /// The folder of the program's files
        dir: PathBuf,
    },
    /// Publish one driver's results as a signed bundle
    Push(push::Arguments),
    /// Fetch the bundle for this machine, or else the seed
    Pull(pull::Arguments),
    /// Make a key to sign bundles with, and say whose are trusted
    #[command(subcommand)]
    Key(key::Command),
    /// Give an app a URL that `run` and the daemon pull from
    #[command(subcommand)]
    Remote(remote::Command),
    /// Say what `precompile` would do, and change nothing
    Plan(plan::Arguments),
    /// Join caches, such as the shards of a build, and say which shards are missing
    Merge(merge::Arguments),
    /// Hold the report of a launch to a budget
    Check(check::Arguments),
    /// Share the machine among warm-ups, and warm programs again after a driver update
    Daemon(daemon::Arguments),
    /// Write the driver's statistics of each pipeline as CSV, and show where the compile time goes
    Stats(stats::Arguments),
    /// Show one pipeline's state, shaders, outcomes and statistics, and why it missed
    Inspect(inspect::Arguments),
    /// Write one pipeline as a small .foz, for a driver's bug report
    Repro(repro::Arguments),
    /// Drop an app, or its old recordings
    Forget(forget::Arguments),
    /// Hold the running warm-ups
    Pause,
    /// Let the paused warm-ups go on
    Resume,
    /// Print the script that completes vkwarm's commands in a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    #[command(hide = true)]
    ManPages { folder: PathBuf },
    #[command(hide = true)]
    Attend(attend::Arguments),
    #[command(hide = true)]
    CatchUp(catch_up::Arguments),
    #[command(hide = true)]
    WarmUp(warm_up::Arguments),
    #[command(hide = true, name = vkwarm_protocol::companion::COMMAND)]
    Companion(companion::Arguments),
}
