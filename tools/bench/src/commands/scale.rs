//! `scale`: how time and memory grow with the number of pipelines.

use std::{
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, ensure};
use bytesize::ByteSize;
use clap::{Args, value_parser};
use vkwarm_bench::{Options, generate_file};
use vkwarm_fault_driver::{Effect, Fault, Installed, Point, install};

use crate::measure::{
    Sample, Scratch, Spread, device_seconds, plot, precompile_command, run_precompile,
};

/// Precompiles generated archives of several sizes, and then times runs that have nothing to do.
/// The results come from a stand-in for the compiler, so all the time is vkwarm's own.
#[derive(Args)]
pub struct Arguments {
    /// The numbers of pipelines.
    #[arg(long, value_delimiter = ',', default_value = "1000,10000,100000,1000000")]
    sizes: Vec<u64>,
    /// Compile threads.
    #[arg(long, default_value_t = 2, value_parser = value_parser!(u16).range(1..))]
    jobs: u16,
    /// How often a run with nothing to do is timed.
    #[arg(long, default_value_t = 25, value_parser = value_parser!(u16).range(1..))]
    repeats: u16,
    /// The real driver, which the stand-in uses for all but compiling.
    #[arg(long, default_value = "libvulkan_radeon.so")]
    library: String,
    /// An SVG file to draw time and memory in.
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
}

/// A cache of one size, and what it has cost.
struct Case {
    pipelines: u64,
    scratch: Scratch,
    cold: Sample,
    idle: Vec<f64>,
}

impl Arguments {
    pub fn run(self) -> anyhow::Result<()> {
        let shared = Scratch::new()?;
        let stand_in = [Fault::new(Point::Process, Effect::StandIn)];
        let driver = install(&shared.path("driver"), &self.library, &stand_in)
            .context("cannot set up the stand-in, libvkwarm_fault_driver.so")?;
        let fill = |&pipelines: &u64| self.fill(pipelines, &driver);
        let mut cases = self.sizes.iter().map(fill).collect::<anyhow::Result<Vec<_>>>()?;
        let mut device = Vec::new();
        for _ in 0..self.repeats {
            device.push(device_seconds(&shared)?);
            for case in &mut cases {
                let sample = run_precompile(self.command(&case.scratch, &driver)?)?;
                ensure!(sample.pipelines == Some(0), "a second run compiled pipelines again");
                case.idle.push(sample.seconds);
            }
        }
        print(&cases, &device)?;
        self.plot.map_or(Ok(()), |path| draw(&cases, &path))
    }

    fn fill(&self, pipelines: u64, driver: &Installed) -> anyhow::Result<Case> {
        eprintln!("{pipelines} pipelines");
        let scratch = Scratch::new()?;
        generate_file(&Options::game(pipelines), &scratch.path("game.foz"))?;
        let cold = run_precompile(self.command(&scratch, driver)?)?;
        ensure!(cold.pipelines == Some(pipelines), "only {:?} were compiled", cold.pipelines);
        Ok(Case { pipelines, scratch, cold, idle: Vec::new() })
    }

    fn command(&self, scratch: &Scratch, driver: &Installed) -> anyhow::Result<Command> {
        let mut command = precompile_command(scratch, &scratch.path("game.foz"), self.jobs, &[])?;
        command.envs(driver.variables());
        Ok(command)
    }
}

fn print(cases: &[Case], device: &[f64]) -> anyhow::Result<()> {
    println!("cold, once, with a stand-in for the compiler");
    println!("pipelines   seconds  µs each  coordinator  largest worker       cache");
    for Case { pipelines, cold, scratch, .. } in cases {
        let sizes = [cold.peak_bytes, cold.child_peak_bytes, scratch.cache().metadata()?.len()];
        let [own, worker, cache] = sizes.map(|bytes| ByteSize(bytes).to_string());
        let (seconds, each) = (cold.seconds, 1e6 * cold.seconds / *pipelines as f64);
        println!("{pipelines:>9} {seconds:>9.2} {each:>8.0} {own:>12} {worker:>15} {cache:>11}");
    }
    let millis = |times: &[f64]| Spread::of(times.iter().map(|seconds| 1e3 * seconds)).to_string();
    println!("\ncreating one device on the real driver, ms: {}", millis(device));
    println!("pipelines  {:<26}{:<26}/ the first size", "nothing to do, ms", "/ creating a device");
    for Case { pipelines, idle, .. } in cases {
        let over = |baseline: &[f64]| {
            Spread::of(idle.iter().zip(baseline).map(|(ours, theirs)| ours / theirs)).to_string()
        };
        println!(
            "{pipelines:>9}  {:<26}{:<26}{}",
            millis(idle),
            over(device),
            over(&cases[0].idle)
        );
    }
    Ok(())
}

fn draw(cases: &[Case], path: &Path) -> anyhow::Result<()> {
    let line = |name, value: fn(&Case) -> f64| plot::Line {
        name,
        points: cases.iter().map(|case| (case.pipelines as f64, value(case))).collect(),
    };
    const MIB: f64 = (1 << 20) as f64;
    let time = [
        line("cold, without the compiler", |it| it.cold.seconds),
        line("nothing to do", |it| Spread::of(it.idle.iter().copied()).median),
    ];
    let memory = [
        line("coordinator", |it| it.cold.peak_bytes as f64 / MIB),
        line("largest worker", |it| it.cold.child_peak_bytes as f64 / MIB),
    ];
    plot::draw(path, "pipelines", &[("Seconds", &time), ("Peak memory, MiB", &memory)])
        .with_context(|| format!("cannot draw {}", path.display()))
}
