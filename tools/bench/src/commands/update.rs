//! `update`: what it costs when a hundredth of an archive is new.

use anyhow::ensure;
use clap::{Args, value_parser};
use vkwarm_bench::{Options, generate_file};

use crate::measure::{Results, Scratch, vkwarm};

const COLD: &str = "cold";
const UPDATE: &str = "1% more";

/// Precompiles a generated archive, and then one that has grown by 1%.
#[derive(Args)]
pub struct Arguments {
    /// The pipelines before it grows.
    #[arg(long, default_value_t = 10_000, value_parser = value_parser!(u64).range(100..))]
    pipelines: u64,
    /// Compile threads.
    #[arg(long, default_value_t = 2, value_parser = value_parser!(u16).range(1..))]
    jobs: u16,
    /// How often both are timed, each time on another archive.
    #[arg(long, default_value_t = 3, value_parser = value_parser!(u64).range(1..))]
    repeats: u64,
}

impl Arguments {
    pub fn run(self) -> anyhow::Result<()> {
        let mut results = Results::default();
        for seed in 0..self.repeats {
            let (scratch, mut pipelines) = (Scratch::new()?, 0);
            let archive = scratch.path("game.foz");
            for (name, more) in [(COLD, self.pipelines), (UPDATE, self.pipelines / 100)] {
                pipelines += more;
                generate_file(&Options { seed, ..Options::game(pipelines) }, &archive)?;
                let sample = vkwarm(&scratch, &archive, self.jobs, &[])?;
                ensure!(sample.pipelines == Some(more), "{:?} compiled", sample.pipelines);
                results.add(name, sample);
            }
        }
        print!("{}", results.table(&[(UPDATE, COLD)]));
        Ok(())
    }
}
