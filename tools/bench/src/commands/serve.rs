//! `serve`: what the layer saves a program, and what it costs it.

use std::{
    env,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, ensure};
use clap::{Args, value_parser};
use serde_json::Value;
use vkwarm_cache_format::{Policy, Writer};
use vkwarm_protocol::launch::{Counts, LAYER_NAME, Launch, Settings};

use crate::measure::{Figures, Scratch, Spread, Synthetic, install_layer, print_figures};

/// How many launches are timed for each figure of start-up.
const STARTUP_LAUNCHES: usize = 9;
const RESULTS_IN_A_COMMIT: usize = 5000;

/// Times the test program's pipelines with and without the layer, on the driver that the
/// environment selects. The driver's own disk cache is on.
#[derive(Args)]
pub struct Arguments {
    /// How many pipelines of a game's size each launch creates.
    #[arg(long, default_value_t = 100, value_parser = value_parser!(u32).range(1..))]
    pipelines: u32,
    /// How many small pipelines, each with its own shader, the cache holds beside them.
    #[arg(long, default_value_t = 10_000)]
    others: u32,
    /// Times only serving, with this many synthetic results added to the cache.
    #[arg(long, value_name = "N", requires = "like")]
    synthetic: Option<usize>,
    /// The archive or filled cache whose recipes and results the synthetic ones repeat.
    #[arg(long, value_name = "SAMPLE", requires = "synthetic")]
    like: Option<PathBuf>,
    /// How often each figure is taken.
    #[arg(long, default_value_t = 5, value_parser = value_parser!(u16).range(1..))]
    repeats: u16,
    /// The folder with the layer and vkwarm-test-program [default: this program's].
    #[arg(long)]
    programs: Option<PathBuf>,
}

/// What the test program says of one launch.
struct LaunchFigures {
    /// The median time to create a pipeline, in microseconds.
    micros: f64,
    startup_millis: f64,
    peak_mib: f64,
    counts: Counts,
}

struct Bench {
    programs: PathBuf,
    pipelines: u32,
    /// Holds the filled cache, the manifest and the reports.
    filled: Scratch,
}

impl Arguments {
    pub fn run(self) -> anyhow::Result<()> {
        let programs =
            std::path::absolute(self.programs.unwrap_or(env::current_exe()?.with_file_name("")))?;
        let bench = Bench { programs, pipelines: self.pipelines, filled: Scratch::new()? };
        install_layer(&bench.programs, &bench.path_of(""))?;

        let memory = bench.fill(self.others)?;
        if let Some((count, sample)) = self.synthetic.zip(self.like) {
            bench.add_synthetic_results(&Synthetic::like(&sample)?, count)?;
            let title = format!("\nwith {count} synthetic results");
            print_figures(&format!("{title}, as merged"), self.repeats, || bench.serving())?;
            Writer::open(bench.filled.cache())?.compact(&Policy::default())?;
            print_figures(&format!("{title}, compacted"), self.repeats, || bench.serving())?;
        } else {
            print_figures("", self.repeats, || bench.repeat())?;
            memory.iter().for_each(|(name, value)| println!("{name:<62} {value:.1}"));
        }
        Ok(())
    }
}

impl Bench {
    fn path_of(&self, name: &str) -> PathBuf {
        self.filled.path(name)
    }

    /// Runs the test program with the driver's cache in `scratch`, under the layer if it is given.
    fn launch(
        &self,
        scratch: &Scratch,
        layer: Option<&Settings>,
        arguments: &str,
    ) -> anyhow::Result<LaunchFigures> {
        let reports = tempfile::tempdir_in(self.path_of(""))?;
        let mut command = scratch.command(&self.programs.join("vkwarm-test-program"));
        command.args(arguments.split(' ')).env("VK_LAYER_PATH", self.path_of(""));
        if let Some(settings) = layer {
            let settings = Settings { launch: Some(reports.path().into()), ..settings.clone() };
            command.envs(settings.variables()).args(["--layer", LAYER_NAME]);
            // Some loaders apply the filter for implicit layers to this one too.
            command.env_remove("VK_LOADER_LAYERS_DISABLE");
        }
        let summary = json(command)?;
        let number = |value: &Value| value.as_f64().unwrap_or(f64::NAN);
        let nanos = summary["nanos"].as_array().filter(|nanos| !nanos.is_empty());
        Ok(LaunchFigures {
            micros: nanos.map_or(f64::NAN, |it| Spread::of(it.iter().map(number)).median) / 1e3,
            startup_millis: number(&summary["startup_nanos"]) / 1e6,
            peak_mib: number(&summary["peak_kib"]) / 1024.0,
            counts: Launch::read(reports.path())?.counts(),
        })
    }

    /// Records and compiles everything, and measures memory on the way.
    fn fill(&self, others: u32) -> anyhow::Result<Figures> {
        let mut scratch = Scratch::new()?;
        scratch.has_driver_cache = false;
        let layer = with_cache(&self.filled.cache());
        let many = format!("--distinct-shaders --keep-modules compute {others}");
        let without = self.launch(&scratch, None, &many)?.peak_mib;
        let recording = self.launch(&scratch, Some(&layer), &many)?.peak_mib;
        for shaders in ["--heavy", "--heavy --distinct-shaders"] {
            self.launch(&scratch, Some(&layer), &format!("{shaders} compute {}", self.pipelines))?;
        }
        let mut precompile = self.filled.vkwarm()?;
        precompile.args(["precompile", "--json", "--cache"]).arg(self.filled.cache());
        json(precompile)?;
        let serving = self.launch(&scratch, Some(&layer), &many)?.peak_mib;
        Ok(vec![
            ("peak memory added while recording the small pipelines, MiB", recording - without),
            ("peak memory added while serving them, MiB", serving - without),
        ])
    }

    /// Stores the synthetic results under the real results' variant, in commits as a run makes
    /// them, and with no compaction. So the real results are in the oldest of several index
    /// segments.
    fn add_synthetic_results(&self, synthetic: &Synthetic, count: usize) -> anyhow::Result<()> {
        let mut writer = Writer::open(self.filled.cache())?;
        let (variant, ..) = writer.snapshot()?.outcomes().next().context("no result")??;
        synthetic.put_recordings(&mut writer, count)?;
        for number in 0..count {
            writer.put(&synthetic.result(variant, number))?;
            if number % RESULTS_IN_A_COMMIT == 0 {
                writer.commit()?;
            }
        }
        Ok(writer.commit()?)
    }

    fn repeat(&self) -> anyhow::Result<Figures> {
        Ok([self.serving()?, self.recording()?, self.startup()?].concat())
    }

    /// Times served pipelines. All of them share one shader module, so that only their creation is
    /// timed. The program idles for a second first, in which the layer can load ahead.
    fn serving(&self) -> anyhow::Result<Figures> {
        let (warm, layer) = (Scratch::new()?, with_cache(&self.filled.cache()));
        let at_once = format!("--heavy compute {}", self.pipelines);
        let work = format!("--delay 1000 {at_once}");
        self.launch(&warm, None, &at_once)?;
        let hit = self.launch(&warm, None, &work)?.micros;
        let [served, early] = [&work, &at_once].map(|work| {
            let served = self.launch(&Scratch::new()?, Some(&layer), work)?;
            // The driver's cache starts empty, so it can answer only with what was loaded ahead.
            let Counts { hits, driver_cache_hits, loaded_ahead, .. } = served.counts;
            ensure!(
                hits == u64::from(self.pipelines) && driver_cache_hits <= loaded_ahead,
                "not all was served: {:#?}",
                served.counts
            );
            Ok(served)
        });
        let (served, early) = (served?, early?);
        // A driver without pipeline binaries has no bare load.
        let loads = format!("--heavy binaries {}", self.pipelines);
        let bare_in = |scratch| self.launch(scratch, None, &loads).map_or(f64::NAN, |it| it.micros);
        let (empty, mut off) = (Scratch::new()?, Scratch::new()?);
        off.has_driver_cache = false;
        let (bare, bare_off) = (bare_in(&empty), bare_in(&off));
        let served_off = self.launch(&off, Some(&layer), &work)?.micros;
        Ok(vec![
            ("hit in the driver's disk cache, µs", hit),
            ("served, µs", served.micros),
            ("bare load from memory, µs", bare),
            ("disk cache hit / served", hit / served.micros),
            ("served / disk cache hit", served.micros / hit),
            ("results loaded ahead", served.counts.loaded_ahead as f64),
            ("served right after making the device, µs", early.micros),
            ("disk cache hit / served right after making the device", hit / early.micros),
            ("served / bare load", served.micros / bare),
            ("served with the driver's cache off, µs", served_off),
            ("served / bare load, both with it off", served_off / bare_off),
            ("served with it on / bare load with it off", served.micros / bare_off),
        ])
    }

    /// Times recording. Each pipeline has a shader module of its own, which is timed with it.
    ///
    /// A compile varies by more than recording adds to it. So the cost is also taken where the
    /// driver's cache answers, and the layer does just the same work.
    fn recording(&self) -> anyhow::Result<Figures> {
        let work = format!("--heavy --distinct-shaders compute {}", self.pipelines);
        let (plain, fresh) = (Scratch::new()?, Scratch::new()?);
        let cold = self.launch(&plain, None, &work)?.micros;
        let cold_recorded = self.launch(&fresh, Some(&with_cache(&fresh.cache())), &work)?;
        ensure!(cold_recorded.counts.recorded == u64::from(self.pipelines), "not all was recorded");
        let warm = self.launch(&plain, None, &work)?.micros;
        let warm_recorded = self.launch(&plain, Some(&with_cache(&plain.cache())), &work)?.micros;
        let asking = Settings { ask_driver_first: Some(true), ..with_cache(&self.filled.cache()) };
        let asked = self.launch(&plain, Some(&asking), &work)?.micros;
        Ok(vec![
            ("module and cold compile, µs", cold),
            ("the same while recording / without", cold_recorded.micros / cold),
            ("added by recording, µs", warm_recorded - warm),
            ("added by recording, % of a cold compile", 100.0 * (warm_recorded - warm) / cold),
            ("warm driver cache, asked first by the layer / without", asked / warm),
        ])
    }

    fn startup(&self) -> anyhow::Result<Figures> {
        let layer = with_cache(&self.filled.cache());
        let start =
            |layer| self.launch(&self.filled, layer, "compute 0").map(|it| it.startup_millis);
        let added = (0..STARTUP_LAUNCHES).map(|_| Ok(start(Some(&layer))? - start(None)?));
        let added: Vec<_> = added.collect::<anyhow::Result<_>>()?;
        Ok(vec![(
            "added to making an instance and a device, ms",
            Spread::of(added.into_iter()).median,
        )])
    }
}

fn with_cache(cache: &Path) -> Settings {
    Settings { cache: Some(cache.into()), ..Settings::default() }
}

fn json(mut command: Command) -> anyhow::Result<Value> {
    let program = command.get_program().to_owned();
    let output = command.output().with_context(|| format!("cannot start {program:?}"))?;
    ensure!(
        output.status.success(),
        "{program:?} failed: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    serde_json::from_slice(&output.stdout).with_context(|| format!("{program:?} printed no JSON"))
}
