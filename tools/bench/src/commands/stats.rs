//! `stats`: `vkwarm stats` beside `fossilize-replay --enable-pipeline-stats`.

use std::{fs, path::PathBuf};

use anyhow::Context;
use clap::{Args, value_parser};

use crate::measure::{Fossilize, Results, Sample, Scratch, run};

const OURS: &str = "vkwarm stats";
const FOSSILIZE: &str = "Fossilize";
const PROTECTED: &str = "Fossilize, protected";

/// Times the making of a CSV of statistics, with empty caches. The counts are rows.
/// FOSSILIZE_REPLAY must name fossilize-replay.
#[derive(Args)]
pub struct Arguments {
    /// A .foz archive, or a folder of them.
    archive: PathBuf,
    /// Compile threads, for every contender.
    #[arg(long, default_value_t = 2, value_parser = value_parser!(u16).range(1..))]
    jobs: u16,
    /// How often each contender runs.
    #[arg(long, default_value_t = 5, value_parser = value_parser!(u16).range(1..))]
    repeats: u16,
}

impl Arguments {
    pub fn run(self) -> anyhow::Result<()> {
        let fossilize =
            Fossilize::find(&self.archive, self.jobs.into())?.context("there is no baseline")?;
        let (mut results, mut contenders) = (Results::default(), [OURS, FOSSILIZE, PROTECTED]);
        for _ in 0..self.repeats {
            for contender in contenders {
                let scratch = Scratch::new()?;
                let table = scratch.path("stats.csv").display().to_string();
                let sample = match contender {
                    OURS => {
                        let mut command = scratch.vkwarm()?;
                        command
                            .args([
                                "stats",
                                "--output",
                                &table,
                                "--jobs",
                                &self.jobs.to_string(),
                                "--",
                            ])
                            .arg(&self.archive);
                        run(command, &[0, 1])?.0
                    }
                    FOSSILIZE => fossilize.run(&scratch, &["--enable-pipeline-stats", &table])?,
                    _ => fossilize
                        .run(&scratch, &["--enable-pipeline-stats", &table, "--progress"])?,
                };
                let rows = fs::read_to_string(&table)?.lines().skip(1).count() as u64;
                results.add(contender, Sample { pipelines: Some(rows), ..sample });
            }
            contenders.rotate_left(1);
        }
        println!("{}", results.table(&[(OURS, FOSSILIZE), (OURS, PROTECTED)]));
        Ok(())
    }
}
