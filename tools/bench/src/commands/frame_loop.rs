//! `frame-loop`: what a warm-up beside a game costs the game's slowest frames.

use std::{env, fs, path::Path, process::Command, thread};

use anyhow::{Context, ensure};
use clap::{Args, value_parser};
use serde_json::Value;
use vkwarm_bench::{Options, generate_file};
use vkwarm_cache_format::{Outcome, Snapshot};

use super::frames;
use crate::measure::{Scratch, Spread, run_subcommand};

/// Times a CPU frame loop on all cores, alone and inside `vkwarm run`, whose warm-up fills the idle
/// time. It needs a machine that does nothing else.
#[derive(Args)]
pub struct Arguments {
    /// How often each side runs.
    #[arg(long, default_value_t = 5, value_parser = value_parser!(u16).range(1..))]
    repeats: u16,
    /// The frames that are timed in each run, at 120 a second.
    #[arg(long, default_value_t = 420, value_parser = value_parser!(u32).range(1..))]
    frames: u32,
    /// The pipelines that are pending for each core. They must outlast a run.
    #[arg(long, default_value_t = 2000)]
    pipelines: u64,
}

/// The runs of the frame loop under one condition: alone, or beside a warm-up.
#[derive(Default)]
struct Runs {
    frames: Vec<Vec<f64>>,
    idle: Vec<f64>,
    compiled: u64,
}

impl Arguments {
    pub fn run(self) -> anyhow::Result<()> {
        let (jobs, pending) = (thread::available_parallelism()?.get(), Scratch::new()?);
        let (archive, pipelines) =
            (pending.cache().with_extension("foz"), self.pipelines * jobs as u64);
        generate_file(&Options { compressed: false, ..Options::game(pipelines) }, &archive)?;
        run_subcommand(&pending, "store", &[&archive, &pending.cache()])?;
        let (this, steps) = (env::current_exe()?, frames::calibrate());
        let line = ["frames".to_owned(), steps.to_string(), self.frames.to_string()];

        let (mut alone, mut beside) = (Runs::default(), Runs::default());
        for _ in 0..self.repeats {
            let scratch = Scratch::new()?;
            alone.measure(scratch.command(&this), &line)?;
            fs::copy(pending.cache(), scratch.cache())?;
            let mut command = scratch.command(&this.with_file_name("vkwarm"));
            command.args(["run", "--jobs", &jobs.to_string(), "--cache"]).arg(scratch.cache());
            command.arg("--").arg(&this);
            beside.measure(command, &line)?;
            let (compiled, finished) = outcomes(&scratch.cache())?;
            ensure!(finished < pipelines, "the warm-up ran out of work; raise --pipelines");
            beside.compiled += compiled;
        }
        print!("{}", table(&alone, &beside));
        ensure!(beside.compiled > 0, "the warm-up stored nothing, so these figures say nothing");
        Ok(())
    }
}

/// How many pipelines are compiled, and how many need no more work.
fn outcomes(cache: &Path) -> anyhow::Result<(u64, u64)> {
    let all: Vec<_> = Snapshot::open(cache)?.outcomes().collect::<Result<_, _>>()?;
    Ok((all.iter().filter(|it| it.2 == Outcome::Compiled).count() as u64, all.len() as u64))
}

impl Runs {
    fn measure(&mut self, mut command: Command, line: &[String]) -> anyhow::Result<()> {
        // The child's memory is not sampled here, since a thread that polled would disturb the
        // frames.
        let output = command.args(line).output()?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let mut report: Value =
            serde_json::from_slice(&output.stdout).context("the loop's report")?;
        self.frames.push(serde_json::from_value(report["seconds"].take())?);
        self.idle.push(report["idle"].as_f64().unwrap_or_default());
        Ok(())
    }

    fn row(&self, name: &str) -> String {
        let [median, slow] = [50, 99].map(|it| 1e3 * percentile(&self.frames.concat(), it));
        let (idle, compiled) =
            (100.0 * Spread::of(self.idle.iter().copied()).median, self.compiled);
        format!("{name:<18} {median:>9.3} {slow:>9.3} {idle:>8.0}% {compiled:>9}\n")
    }
}

fn table(alone: &Runs, beside: &Runs) -> String {
    let ratio = |ours: &[f64], baseline: &[f64]| percentile(ours, 99) / percentile(baseline, 99);
    let each =
        beside.frames.iter().zip(&alone.frames).map(|(ours, baseline)| ratio(ours, baseline));
    format!(
        "{:<18} median ms   99th ms idle CPUs  compiled\n{}{}\
         99th percentile, beside / alone: {:.3} over all frames; by repeat {}\n",
        "",
        alone.row("alone"),
        beside.row("beside a warm-up"),
        ratio(&beside.frames.concat(), &alone.frames.concat()),
        Spread::of(each),
    )
}

/// The least value that this many percent of `values` do not exceed.
fn percentile(values: &[f64], percent: usize) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[(sorted.len() * percent).div_ceil(100) - 1]
}

#[cfg(test)]
mod tests {
    use super::percentile;

    #[test]
    fn a_percentile_is_taken_by_rank() {
        let values: Vec<_> = (1..=200).rev().map(f64::from).collect();
        assert_eq!([50, 99].map(|it| percentile(&values, it)), [100.0, 198.0]);
        assert_eq!(percentile(&[7.0], 99), 7.0);
    }
}
