//! `precompile`: `vkwarm precompile`, cold and warm, beside a bare loop and Fossilize.

use std::{
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
};

use anyhow::ensure;
use bytesize::ByteSize;
use clap::{Args, value_parser};
use vkwarm_cache_format::{Snapshot, seed};

use crate::measure::{
    Fossilize, Results, Sample, Scratch, Spread, device_seconds, run, run_subcommand, vkwarm,
};

const COLD: &str = "vkwarm cold";
const VALIDATING: &str = "vkwarm cold, --validate";
const WARM: &str = "vkwarm warm";
const DEVICE: &str = "making a device";
const BARE: &str = "bare loop";
const VALIDATION: &str = "validation, one thread";
const FOSSILIZE_COLD: &str = "Fossilize cold";
const FOSSILIZE_PROTECTED: &str = "Fossilize cold, protected";
const FOSSILIZE_WARM: &str = "Fossilize warm";
const FOSSILIZE_PARSE: &str = "Fossilize parse";

const RATIOS: [(&str, &str); 8] = [
    (COLD, BARE),
    (VALIDATING, BARE),
    (VALIDATION, BARE),
    (COLD, FOSSILIZE_COLD),
    (VALIDATING, FOSSILIZE_COLD),
    (COLD, FOSSILIZE_PROTECTED),
    (WARM, FOSSILIZE_WARM),
    (WARM, DEVICE),
];

/// Times `vkwarm precompile` (the executable beside this one), a bare compile loop, and
/// fossilize-replay where FOSSILIZE_REPLAY names it. Each cold run has empty caches.
#[derive(Args)]
pub struct Arguments {
    /// A .foz archive, a folder of them, or a seed, which every contender gets as a .foz.
    archive: PathBuf,
    /// Compile threads, for every contender.
    #[arg(long, default_value_t = 2, value_parser = value_parser!(u16).range(1..))]
    jobs: u16,
    /// How often each contender runs.
    #[arg(long, default_value_t = 5, value_parser = value_parser!(u16).range(1..))]
    repeats: u16,
    /// Turns the driver's disk cache off for the baselines. vkwarm's workers choose for themselves.
    #[arg(long)]
    no_driver_cache: bool,
    /// More arguments for `vkwarm precompile`.
    #[arg(last = true)]
    vkwarm_arguments: Vec<OsString>,
}

/// One contender, whose runs in a repeat share one set of empty folders.
#[derive(Clone, Copy)]
enum Contender<'a> {
    Vkwarm,
    Validating,
    Bare,
    Fossilize(&'a Fossilize),
    Protected(&'a Fossilize),
}

/// Bytes on disk after each cold run.
#[derive(Default)]
struct DiskUsage {
    /// The size of a cache that has only the archive's recipes.
    recipes: u64,
    /// The bytes that each run adds to that cache, with any garbage.
    added: Vec<u64>,
    /// The added bytes without verdicts and module identifiers, which belong to shaders and not to
    /// a stamp.
    results: Vec<u64>,
    driver: Vec<u64>,
    mesa_databases: Vec<u64>,
}

impl Arguments {
    pub fn run(mut self) -> anyhow::Result<()> {
        let (shared, name) = (Scratch::new()?, self.archive.display().to_string());
        if seed::is_seed(&self.archive) {
            let (mut export, archive) = (shared.vkwarm()?, shared.path("seed.foz"));
            export.args(["seed", "merge", "--output"]).arg(&archive).arg("--").arg(&self.archive);
            run(export, &[0])?;
            self.archive = archive;
        }
        let fossilize = Fossilize::find(&self.archive, self.jobs.into())?;
        let recipes = shared.cache();
        run_subcommand(&shared, "store", &[&self.archive, &recipes])?;
        let mut contenders = vec![Contender::Vkwarm, Contender::Validating, Contender::Bare];
        contenders.extend(
            fossilize.iter().flat_map(|it| [Contender::Fossilize(it), Contender::Protected(it)]),
        );
        let mut results = Results::default();
        let mut disk = DiskUsage { recipes: fs::metadata(&recipes)?.len(), ..DiskUsage::default() };
        for repeat in 1..=self.repeats {
            eprintln!("repeat {repeat} of {}", self.repeats);
            for &contender in &contenders {
                self.run_contender(contender, &recipes, &mut results, &mut disk)?;
            }
            // Rotate the order, so that no contender always follows the same one or always meets a
            // cold page cache.
            contenders.rotate_left(1);
        }
        println!("{name}, {} jobs, {} repeats\n", self.jobs, self.repeats);
        println!("{}", results.table(&RATIOS));
        disk.print();
        Ok(())
    }

    fn run_contender(
        &self,
        contender: Contender,
        recipes: &Path,
        results: &mut Results,
        disk: &mut DiskUsage,
    ) -> anyhow::Result<()> {
        let mut scratch = Scratch::new()?;
        scratch.has_driver_cache =
            !self.no_driver_cache || matches!(contender, Contender::Vkwarm | Contender::Validating);
        match contender {
            Contender::Vkwarm => {
                results.add(COLD, self.precompile(&scratch)?);
                let sizes = Snapshot::open(scratch.cache())?.sizes()?;
                let added = sizes.file.saturating_sub(disk.recipes);
                disk.added.push(added);
                disk.results.push(added.saturating_sub(sizes.shader_facts));
                let warm = self.precompile(&scratch)?;
                ensure!(warm.pipelines == Some(0), "the warm run compiled pipelines again");
                results.add(WARM, warm);
                results.add(
                    DEVICE,
                    Sample { seconds: device_seconds(&scratch)?, ..Sample::default() },
                );
            }
            Contender::Validating => {
                let arguments = [&self.vkwarm_arguments[..], &["--validate".into()]].concat();
                results.add(VALIDATING, vkwarm(&scratch, &self.archive, self.jobs, &arguments)?);
            }
            Contender::Bare => {
                results.add(
                    BARE,
                    run_subcommand(&scratch, "bare", &[&recipes, &self.jobs.to_string()])?,
                );
                results.add(VALIDATION, run_subcommand(&scratch, "validate", &[&recipes])?);
            }
            Contender::Fossilize(fossilize) => {
                results.add(FOSSILIZE_COLD, fossilize.run(&scratch, &[])?);
                disk.driver.push(scratch.driver_cache_size(|_| true)?);
                disk.mesa_databases
                    .push(scratch.driver_cache_size(|name| name == "mesa_cache.db")?);
                if scratch.has_driver_cache {
                    results.add(FOSSILIZE_WARM, fossilize.run(&scratch, &[])?);
                }
                results.add(FOSSILIZE_PARSE, fossilize.run(&scratch, &["--null-device"])?);
            }
            Contender::Protected(fossilize) => {
                results.add(FOSSILIZE_PROTECTED, fossilize.run(&scratch, &["--progress"])?);
            }
        }
        Ok(())
    }

    fn precompile(&self, scratch: &Scratch) -> anyhow::Result<Sample> {
        vkwarm(scratch, &self.archive, self.jobs, &self.vkwarm_arguments)
    }
}

impl DiskUsage {
    fn print(&self) {
        let median = |sizes: &[u64]| {
            ByteSize(Spread::of(sizes.iter().map(|&size| size as f64)).median as u64)
        };
        let (recipes, added) = (ByteSize(self.recipes), median(&self.added));
        let results = median(&self.results);
        println!(
            "vkwarm's cache: recipes {recipes}; a run adds {added}, of which results {results}"
        );
        if self.driver.iter().any(|&size| size > 0) {
            println!("the driver's cache after Fossilize: {}", median(&self.driver));
        }
        if self.mesa_databases.iter().any(|&size| size > 0) {
            println!("its mesa_cache.db files: {}", median(&self.mesa_databases));
            let rows = [("results", &self.results), ("with verdicts and identifiers", &self.added)];
            for (name, sizes) in rows {
                let pairs = sizes.iter().zip(&self.mesa_databases);
                let ratio = Spread::of(pairs.map(|(&ours, &mesa)| ours as f64 / mesa as f64));
                println!("{name} / mesa_cache.db files: {ratio}");
            }
        }
    }
}
