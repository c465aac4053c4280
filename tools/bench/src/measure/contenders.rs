//! Starts each program that is measured, and reads how many pipelines it dealt with.

use std::{
    env,
    ffi::{OsStr, OsString},
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, ensure};
use vkwarm_recipe::foz::{Inputs, Role};

use super::{Sample, Scratch, process};

/// Runs `vkwarm precompile_command`.
pub fn vkwarm(
    scratch: &Scratch,
    archive: &Path,
    jobs: u16,
    more: &[OsString],
) -> anyhow::Result<Sample> {
    run_precompile(precompile_command(scratch, archive, jobs, more)?)
}

/// Builds the `vkwarm precompile` command for [`run_precompile`].
pub fn precompile_command(
    scratch: &Scratch,
    archive: &Path,
    jobs: u16,
    more: &[OsString],
) -> anyhow::Result<Command> {
    let mut command = scratch.vkwarm()?;
    command.args(["precompile", "--json", "--jobs", &jobs.to_string(), "--cache"]);
    command.arg(scratch.cache()).args(more);
    // `--json` is only for reading the counts, and must not turn the validator on.
    if !more.iter().any(|it| it == "--validate" || it == "--strict") {
        command.arg("--no-validate");
    }
    command.arg("--").arg(archive);
    Ok(command)
}

/// Runs a [`precompile_command`] command, and reads how many pipelines it compiled.
pub fn run_precompile(command: Command) -> anyhow::Result<Sample> {
    // Exit code 1 means that the run finished but some pipeline had a problem, which the counts
    // show.
    let (sample, output, _) = run(command, &[0, 1])?;
    let report: serde_json::Value = serde_json::from_str(&output).context("vkwarm's report")?;
    Ok(Sample { pipelines: report["compiled"].as_u64(), ..sample })
}

/// Runs one of this executable's hidden subcommands, and reads the number that it prints.
pub fn run_subcommand(
    scratch: &Scratch,
    subcommand: &str,
    arguments: &[&dyn AsRef<OsStr>],
) -> anyhow::Result<Sample> {
    let mut command = scratch.command(&env::current_exe()?);
    command.args([subcommand, "--"]).args(arguments);
    let (sample, output, _) = run(command, &[0])?;
    Ok(Sample { pipelines: Some(output.trim().parse()?), ..sample })
}

/// The seconds that creating an instance and a device takes, timed inside a program.
pub fn device_seconds(scratch: &Scratch) -> anyhow::Result<f64> {
    let micros = run_subcommand(scratch, "device", &[])?.pipelines.unwrap_or_default();
    Ok(micros as f64 / 1e6)
}

/// `fossilize-replay`, with its archives and threads.
pub struct Fossilize {
    program: PathBuf,
    archives: Vec<PathBuf>,
    jobs: usize,
}

impl Fossilize {
    pub fn find(archive: &Path, jobs: usize) -> anyhow::Result<Option<Self>> {
        let Some(program) = env::var_os("FOSSILIZE_REPLAY") else {
            eprintln!("FOSSILIZE_REPLAY is not set, so Fossilize is left out");
            return Ok(None);
        };
        let found = Inputs::find(&[std::path::absolute(archive)?])?.archives.into_iter();
        let archives = found.filter(|it| it.role == Role::Recipes).map(|it| it.path).collect();
        Ok(Some(Self { program: program.into(), archives, jobs }))
    }

    pub fn run(&self, scratch: &Scratch, flags: &[&str]) -> anyhow::Result<Sample> {
        let mut command = scratch.command(&self.program);
        command.args(["--num-threads", &self.jobs.to_string()]).args(flags).args(&self.archives);
        let (sample, _, log) = run(command, &[0])?;
        Ok(Sample { pipelines: played_back(&log), ..sample })
    }
}

/// The sum of the log's "Playing back N graphics pipelines" and the like.
fn played_back(log: &str) -> Option<u64> {
    let counts = log.lines().filter_map(|line| {
        let mut words = line.split_once("Playing back ")?.1.split(' ');
        let count = words.next()?.parse::<u64>().ok()?;
        (words.nth(1)? == "pipelines").then_some(count)
    });
    counts.reduce(|sum, count| sum + count)
}

/// Measures `command`, and returns its standard output and error too. Fails unless its exit code is
/// one of `good_codes`.
pub fn run(command: Command, good_codes: &[i32]) -> anyhow::Result<(Sample, String, String)> {
    let program = command.get_program().display().to_string();
    let (sample, output) =
        process::run(command).with_context(|| format!("cannot run {program}"))?;
    let [out, log] =
        [output.stdout, output.stderr].map(|it| String::from_utf8_lossy(&it).into_owned());
    let is_good = output.status.code().is_some_and(|code| good_codes.contains(&code));
    ensure!(is_good, "{program} ended with {}:\n{log}", output.status);
    Ok((sample, out, log))
}
