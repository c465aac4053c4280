//! `quick-first`: the hitch that `run --quick-first` saves, and what it adds to a bind.

use std::{
    env, fs,
    io::{BufRead, BufReader, Write},
    path::PathBuf,
    process::{Child, ChildStdout, Stdio},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, ensure};
use clap::{Args, value_parser};
use serde_json::Value;
use vkwarm_cache_format::Folder;
use vkwarm_protocol::launch::{Counts, Launch};

use crate::measure::{Scratch, Spread};

/// How many binds are timed together, as one batch.
const BINDS: u32 = 100_000;
/// How many batches of binds are timed in a launch.
const BATCHES: usize = 9;
const SWAP_TIMEOUT: Duration = Duration::from_secs(60);

/// Times the test program's misses and binds under `vkwarm run`, with and without --quick-first, on
/// the driver that the environment selects. Each launch is a first one, with the driver's own disk
/// cache on and empty.
#[derive(Args)]
pub struct Arguments {
    /// How many pipelines of a game's size each launch creates.
    #[arg(long, default_value_t = 16, value_parser = value_parser!(u32).range(1..))]
    pipelines: u32,
    /// How often each figure is taken.
    #[arg(long, default_value_t = 5, value_parser = value_parser!(u16).range(1..))]
    repeats: u16,
}

/// The test program under `vkwarm run`, which takes requests on its standard input.
struct TestProgram {
    child: Child,
    answers: BufReader<ChildStdout>,
    scratch: Scratch,
}

impl Arguments {
    pub fn run(self) -> anyhow::Result<()> {
        let repeats: Vec<_> = (0..self.repeats).map(|_| self.repeat()).collect::<Result<_, _>>()?;
        println!("{:<50} median (range)", "");
        for (row, (name, _)) in repeats[0].iter().enumerate() {
            println!("{name:<50} {}", Spread::of(repeats.iter().map(|figures| figures[row].1)));
        }
        if is_null_device() {
            println!("RADV's null device cannot bind, so each bind ended in an empty function.");
        }
        Ok(())
    }

    fn repeat(&self) -> anyhow::Result<[(&'static str, f64); 8]> {
        let mut plain = TestProgram::start(None)?;
        let usual_miss = plain.miss_millis(self.pipelines)?;
        let mut quick = TestProgram::start(Some("--quick-first"))?;
        let quick_miss = quick.miss_millis(self.pipelines)?;
        let wait = quick.wait_for_swaps(self.pipelines)?;
        // The two programs take turns, so that a machine whose speed drifts slows both.
        let binds = (0..BATCHES)
            .map(|_| Ok([plain.bind_nanos(self.pipelines)?, quick.bind_nanos(self.pipelines)?]));
        let binds: Vec<_> = binds.collect::<anyhow::Result<_>>()?;
        let [usual_bind, quick_bind] =
            [0, 1].map(|side| Spread::of(binds.iter().map(|both| both[side])).median);
        Ok([
            ("a miss, ms", usual_miss),
            ("a miss with --quick-first, ms", quick_miss),
            ("a miss, with / without", quick_miss / usual_miss),
            ("from the last miss until all are swapped, s", wait.as_secs_f64()),
            ("a bind, ns", usual_bind),
            ("a swapped bind, ns", quick_bind),
            ("added to a bind, ns", quick_bind - usual_bind),
            ("a bind, with / without", quick_bind / usual_bind),
        ])
    }
}

impl TestProgram {
    fn start(flag: Option<&str>) -> anyhow::Result<Self> {
        let (scratch, this) = (Scratch::new()?, env::current_exe()?);
        let mut command = scratch.vkwarm()?;
        command.env_remove("VK_LOADER_LAYERS_DISABLE");
        command.arg("run").args(flag).arg("--cache").arg(scratch.cache()).arg("--");
        command.arg(this.with_file_name("vkwarm-test-program")).args(["--heavy", "play"]);
        if is_null_device() {
            let layers = scratch.path("layers");
            vkwarm_test_layers::bind_sink::install(&layers)?;
            command
                .env("VK_ADD_LAYER_PATH", layers)
                .args(["--layer", vkwarm_test_layers::bind_sink::NAME]);
        }
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        command.stderr(fs::File::create(log_path(&scratch))?);
        let mut child = command.spawn().context("cannot start vkwarm")?;
        let answers = BufReader::new(child.stdout.take().expect("it is piped"));
        Ok(Self { child, answers, scratch })
    }

    fn ask(&mut self, request: &str) -> anyhow::Result<Value> {
        let (mut line, mut requests) =
            (String::new(), self.child.stdin.as_ref().expect("it is piped"));
        let said = writeln!(requests, "{request}").and_then(|()| self.answers.read_line(&mut line));
        ensure!(
            said.is_ok_and(|length| length > 0),
            "the test program failed: {}",
            fs::read_to_string(log_path(&self.scratch))?
        );
        Ok(serde_json::from_str::<Value>(&line)?["answer"].take())
    }

    fn miss_millis(&mut self, count: u32) -> anyhow::Result<f64> {
        let nanos: Vec<f64> = serde_json::from_value(self.ask(&format!("compute 1 {count}"))?)?;
        Ok(Spread::of(nanos.into_iter()).median / 1e6)
    }

    fn bind_nanos(&mut self, pipelines: u32) -> anyhow::Result<f64> {
        Ok(serde_json::from_value(self.ask(&format!("bind {}", BINDS.div_ceil(pipelines)))?)?)
    }

    fn counts(&self) -> anyhow::Result<Counts> {
        let mut launches = fs::read_dir(Folder::of(self.scratch.cache()).path().join("launches"))?;
        Ok(Launch::read(&launches.next().context("vkwarm made no launch folder")??.path())?
            .counts())
    }

    fn wait_for_swaps(&self, count: u32) -> anyhow::Result<Duration> {
        let began = Instant::now();
        loop {
            let counts = self.counts()?;
            if counts.quick_swapped == u64::from(count) {
                return Ok(began.elapsed());
            }
            let Counts { pass_reasons, quick_skips, quick_failures, .. } = counts;
            let reason = pass_reasons.keys().chain(quick_skips.keys()).chain(quick_failures.keys());
            if let Some(reason) = reason.min() {
                anyhow::bail!("not all pipelines are swapped here: {reason}");
            }
            ensure!(
                began.elapsed() < SWAP_TIMEOUT,
                "the warm-up did not compile all the pipelines"
            );
            thread::sleep(Duration::from_millis(20));
        }
    }
}

impl Drop for TestProgram {
    /// `wait` closes the program's standard input, which ends the program.
    fn drop(&mut self) {
        let _ = self.child.wait();
    }
}

fn is_null_device() -> bool {
    env::var_os(vkwarm_driver::NULL_DEVICE_VARIABLE).is_some()
}

fn log_path(scratch: &Scratch) -> PathBuf {
    scratch.path("log")
}
