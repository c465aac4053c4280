//! `import`: importing an archive, beside Fossilize's parse of it.

use std::path::PathBuf;

use clap::{Args, value_parser};

use crate::measure::{Fossilize, Results, Scratch, run_subcommand};

const STORED: &str = "import and store";
const UNSTORED: &str = "import alone";
const PARSE: &str = "Fossilize parse";

/// Times the import of an archive into a new cache, on all cores, and `fossilize-replay
/// --null-device` where FOSSILIZE_REPLAY names it.
#[derive(Args)]
pub struct Arguments {
    /// A .foz archive, or a folder of them.
    archive: PathBuf,
    /// How often each contender runs.
    #[arg(long, default_value_t = 5, value_parser = value_parser!(u16).range(1..))]
    repeats: u16,
}

impl Arguments {
    pub fn run(self) -> anyhow::Result<()> {
        let fossilize =
            Fossilize::find(&self.archive, std::thread::available_parallelism()?.get())?;
        let mut results = Results::default();
        for _ in 0..self.repeats {
            let scratch = Scratch::new()?;
            let cache = scratch.cache();
            results.add(STORED, run_subcommand(&scratch, "store", &[&self.archive, &cache])?);
            if let Some(fossilize) = &fossilize {
                results.add(PARSE, fossilize.run(&scratch, &["--null-device"])?);
            }
            results.add(UNSTORED, run_subcommand(&scratch, "store", &[&self.archive])?);
        }
        print!("{}", results.table(&[(STORED, PARSE), (UNSTORED, PARSE)]));
        Ok(())
    }
}
