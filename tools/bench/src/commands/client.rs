//! `client`: a real program's first frame and its time in creating pipelines, with and without
//! vkwarm.

use std::{
    env,
    ffi::OsString,
    io::{self, BufRead, BufReader},
    path::Path,
    process::Stdio,
    time::{Duration, Instant},
};

use anyhow::{Context, ensure};
use clap::{Args, value_parser};
use vkwarm_protocol::launch::{Counts, HITCH_MICROS, LAYER_NAME, Launch, Settings};
use vkwarm_test_layers::timer::{self, TimedCall};

use crate::measure::{
    Figures, Scratch, Spread, install_layer, print_figures, run_precompile, wait_until_idle,
};

/// Launches a program on the driver that the environment selects: with the driver's cache warm,
/// the same under vkwarm, and served with the driver's cache empty.
///
/// The program prints `drawn` after its first frame, and ends once its input does, as those in
/// tests/real-programs/ do.
#[derive(Args)]
pub struct Arguments {
    /// How often each launch is timed.
    #[arg(long, default_value_t = 5, value_parser = value_parser!(u16).range(1..))]
    repeats: u16,
    /// The target to precompile for, as `lab` for a driver on a shim.
    #[arg(long)]
    target: Option<String>,
    /// Also prints when each call of the last repeat began, and how long it took.
    #[arg(long)]
    calls: bool,
    /// The program and its arguments.
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

/// What one launch took.
struct Launched {
    first_frame: Duration,
    calls: Vec<TimedCall>,
    counts: Counts,
}

impl Launched {
    fn first_frame_millis(&self) -> f64 {
        1e3 * self.first_frame.as_secs_f64()
    }

    fn creating_millis(&self) -> f64 {
        1e3 * self.calls.iter().map(|call| call.time).sum::<Duration>().as_secs_f64()
    }

    fn median_micros(&self) -> f64 {
        let created = self.calls.iter().filter(|call| call.succeeded);
        Spread::of(created.map(|call| 1e6 * call.time.as_secs_f64())).median
    }

    fn hitches(&self) -> f64 {
        let limit = Duration::from_micros(HITCH_MICROS);
        self.calls.iter().filter(|call| call.time > limit).count() as f64
    }
}

impl Arguments {
    pub fn run(self) -> anyhow::Result<()> {
        // This folder has vkwarm's cache, the manifests and the program's own caches.
        let shared = Scratch::new()?;
        timer::install(&shared.path("timer"))?;
        install_layer(&env::current_exe()?.with_file_name(""), &shared.path("layer"))?;

        // The first launch records, and fills the program's own caches and the driver's.
        let warm = Scratch::new()?;
        let first = self.launch(&shared, &warm, true)?;
        let mut precompile = shared.vkwarm()?;
        precompile.args(["precompile", "--json", "--cache"]).arg(shared.cache());
        precompile.args(self.target.iter().flat_map(|target| ["--target", target]));
        run_precompile(precompile)?;
        self.launch(&shared, &warm, false)?;
        let (frame, creating) = (first.first_frame_millis(), first.creating_millis());
        println!(
            "cold, once: first frame {frame:.0} ms, {creating:.0} ms in {} calls\n",
            first.calls.len()
        );

        let mut repeat = 0;
        print_figures("", self.repeats, || {
            repeat += 1;
            // Alternate the order, so that neither of the two always follows the other.
            let under_first = repeat % 2 == 0;
            let earlier = self.launch(&shared, &warm, under_first)?;
            let later = self.launch(&shared, &warm, !under_first)?;
            let (under, plain) = if under_first { (earlier, later) } else { (later, earlier) };
            let served = self.launch(&shared, &Scratch::new()?, true)?;
            ensure!(served.counts.hits > 0, "nothing was served: {:#?}", served.counts);
            if self.calls && repeat == self.repeats {
                print_calls(&[
                    ("warm", &plain),
                    ("warm, under vkwarm", &under),
                    ("served", &served),
                ]);
            }
            Ok(figures(&plain, &under, &served))
        })
    }

    /// Runs the program with the driver's cache of `driver`, until its background compiles are done.
    fn launch(
        &self,
        shared: &Scratch,
        driver: &Scratch,
        has_layer: bool,
    ) -> anyhow::Result<Launched> {
        let reports = tempfile::tempdir_in(shared.path(""))?;
        let (program, log) = (Path::new(&self.command[0]), reports.path().join("calls"));
        let mut command = driver.command(program);
        let layers = [timer::NAME, LAYER_NAME][..1 + usize::from(has_layer)].join(":");
        let settings = Settings {
            cache: Some(shared.cache()),
            launch: Some(reports.path().into()),
            ..Settings::default()
        };
        command
            .args(&self.command[1..])
            .envs(has_layer.then(|| settings.variables()).into_iter().flatten())
            .env("VK_LAYER_PATH", env::join_paths(["timer", "layer"].map(|it| shared.path(it)))?)
            .env("VK_INSTANCE_LAYERS", layers)
            .env_remove("VK_LOADER_LAYERS_DISABLE")
            .env(timer::LOG, &log)
            .env("XDG_CACHE_HOME", shared.path("cache"))
            .env("XDG_DATA_HOME", shared.path("data"));

        let start = Instant::now();
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut child = child.with_context(|| format!("cannot start {program:?}"))?;
        let mut output = BufReader::new(child.stdout.take().expect("the output is piped"));
        let has_drawn = (&mut output).lines().map_while(Result::ok).any(|line| line == "drawn");
        let first_frame = start.elapsed();
        wait_until_idle(child.id());
        drop(child.stdin.take());
        io::copy(&mut output, &mut io::sink())?;
        let status = child.wait()?;
        ensure!(status.success(), "{program:?} ended with {status}");
        ensure!(has_drawn, "{program:?} did not print `drawn`");

        let calls =
            timer::read(&log).with_context(|| format!("{program:?} created no pipeline"))?;
        let launched =
            Launched { first_frame, calls, counts: Launch::read(reports.path())?.counts() };
        // The layer rounds each call's time to a microsecond.
        let seen = 1e3 * launched.creating_millis() + launched.calls.len() as f64;
        ensure!(seen >= launched.counts.micros as f64, "the loader put the timer beneath vkwarm");
        Ok(launched)
    }
}

fn figures(warm: &Launched, under: &Launched, served: &Launched) -> Figures {
    let over_warm = |it, figure: fn(&Launched) -> f64| figure(it) / figure(warm);
    vec![
        ("first frame, the driver's warm cache, ms", warm.first_frame_millis()),
        ("first frame, served / warm", over_warm(served, Launched::first_frame_millis)),
        (
            "first frame, warm under vkwarm / without",
            over_warm(under, Launched::first_frame_millis),
        ),
        ("creating, warm, ms", warm.creating_millis()),
        ("creating, served / warm", over_warm(served, Launched::creating_millis)),
        ("creating, warm under vkwarm / without", over_warm(under, Launched::creating_millis)),
        ("the median creation, warm, µs", warm.median_micros()),
        ("the median creation, served, µs", served.median_micros()),
        ("the median creation, warm / served", 1.0 / over_warm(served, Launched::median_micros)),
        ("creations over 20 ms, warm", warm.hitches()),
        ("creations over 20 ms, served", served.hitches()),
        ("hits, served", served.counts.hits as f64),
        ("results loaded ahead, served", served.counts.loaded_ahead as f64),
        ("misses, served", served.counts.misses as f64),
    ]
}

fn print_calls(launches: &[(&str, &Launched)]) {
    for (name, launched) in launches {
        let text =
            |call: &TimedCall| format!("{}+{}", call.start.as_micros(), call.time.as_micros());
        println!("{name}, µs: {}\n", Vec::from_iter(launched.calls.iter().map(text)).join(" "));
    }
}
