//! Runs one scenario, and prints what it did as a line of JSON.

use std::{
    io,
    path::PathBuf,
    thread,
    time::{Duration, Instant},
};

use clap::{Parser, Subcommand, builder::PossibleValuesParser};
use serde_json::{Map, Value, json};
use vkwarm_test_program::{
    Gpu, Setup, binaries, cases, fingerprints, leftovers, play, presents,
    scenarios::{self, Work},
    shader_objects,
    shaders::{Module, Number},
};

/// Creates Vulkan pipelines, and fails if Vulkan breaks a promise.
#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    setup: Setup,
    #[command(flatten)]
    work: Work,
    /// Exit without destroying the device.
    #[arg(long, global = true)]
    no_destroy: bool,
    /// Wait this many milliseconds between making the device and the scenario.
    #[arg(long, global = true, default_value_t)]
    delay: u64,
    #[command(subcommand)]
    scenario: Scenario,
}

#[derive(Subcommand)]
enum Scenario {
    /// Creates pipelines in every way that the driver has.
    Cases {
        /// Run only these.
        #[arg(value_parser = case_names())]
        only: Vec<String>,
        /// Leave these out.
        #[arg(long, value_delimiter = ',', value_parser = case_names())]
        skip: Vec<String>,
    },
    /// Creates COUNT distinct compute pipelines, and times each.
    Compute {
        count: u32,
        /// The number of the first.
        #[arg(long, default_value_t)]
        first: u32,
    },
    /// Creates COUNT compute pipelines, and forks halfway.
    #[cfg(unix)]
    Fork { count: u32 },
    /// Creates COUNT compute pipelines on each of three devices, two of them alive at once.
    Devices { count: u32 },
    /// Asks for COUNT compute pipelines by module identifiers, which it keeps in FILE.
    Identifiers { file: PathBuf, count: u32 },
    /// Creates ten pipelines, with VALUE in members that Vulkan ignores.
    Leftovers {
        value: u32,
        /// The specialisation constant of the first.
        #[arg(long, default_value_t = 500)]
        first: u32,
    },
    /// For each input line `FIRST COUNT`, creates those compute pipelines and prints a line.
    Listen,
    /// Keeps, binds and runs pipelines as each input line says, and prints a line.
    Play,
    /// Captures COUNT compute pipelines as binaries, and times loading each on another device.
    Binaries { count: u32 },
    /// Creates one pipeline of each sort, and prints the compiler's statistics for each.
    Fingerprints,
    /// Creates a graphics pipeline called `blend FACTOR` for each source colour blend FACTOR.
    Blend { factors: Vec<i32> },
    /// Creates shader objects of every sort COUNT times, and prints a hash of each one's binary.
    ShaderObjects {
        count: u32,
        #[command(flatten)]
        options: shader_objects::Options,
    },
    /// Creates a pipeline with more push constants than RADV offers, which it takes all the same.
    OverLimit,
    /// Creates a pipeline whose layout has an immutable sampler with a custom border colour.
    BorderColour,
    /// Ends a thread inside the creation of pipeline 0, and SIGNALS more at random points; then
    /// creates the pipelines 0 to 3.
    #[cfg(all(unix, target_arch = "x86_64"))]
    EndThreads { signals: u32 },
    /// Presents smooth frames with COUNT stutters among them, and prints the frame and cause of each.
    Stutters {
        count: u32,
        /// How many threads compile in the background throughout.
        #[arg(long, default_value_t = 1)]
        background: u32,
        /// The debug name of the pipelines that frames wait for.
        #[arg(long, default_value = "awaited")]
        name: std::ffi::CString,
    },
    /// Times presents of no swapchain, which a layer beneath must take.
    EmptyPresents,
    /// Prints the library that each of these device functions leads to.
    #[cfg(unix)]
    Owners { functions: Vec<std::ffi::CString> },
}

fn case_names() -> PossibleValuesParser {
    PossibleValuesParser::new(cases::ALL.map(|case| case.name))
}

fn main() {
    let Arguments { mut setup, work, no_destroy, delay, scenario } = Arguments::parse();
    setup.binaries = matches!(scenario, Scenario::Binaries { .. });
    setup.border_colours = matches!(scenario, Scenario::BorderColour);
    setup.presents = matches!(scenario, Scenario::Stutters { .. } | Scenario::EmptyPresents);
    setup.statistics = matches!(scenario, Scenario::Fingerprints);
    #[cfg(all(unix, target_arch = "x86_64"))]
    if matches!(scenario, Scenario::EndThreads { .. }) {
        vkwarm_test_program::thread_exit::handle_quit();
    }
    let start = Instant::now();
    let gpu = Gpu::new(&setup);
    let mut summary = json!({ "startup_nanos": start.elapsed().as_nanos() as u64 });
    thread::sleep(Duration::from_millis(delay));
    let mut elsewhere = 0;
    match scenario {
        Scenario::Cases { only, skip } => summary["cases"] = run_cases(&gpu, &only, &skip),
        Scenario::Compute { count, first } => {
            summary["nanos"] = work.run(&gpu, first..first + count).into();
        }
        #[cfg(unix)]
        Scenario::Fork { count } => scenarios::fork(&gpu, &work, count),
        Scenario::Devices { count } => {
            for device in 1..3 {
                let other = Gpu::new(&setup);
                work.run(&other, device * count..(device + 1) * count);
                elsewhere += other.created();
            }
            work.run(&gpu, 0..count);
        }
        Scenario::Identifiers { file, count } => scenarios::identifiers(&gpu, &file, count),
        Scenario::Leftovers { value, first } => leftovers::create(&gpu, value, first),
        Scenario::Listen => listen(&gpu, &work),
        Scenario::Play => play::play(&gpu, &work),
        Scenario::Binaries { count } => {
            let other = Gpu::new(&setup);
            summary["nanos"] = binaries::reload(&other, &gpu, work.shader(), count).into();
            elsewhere = other.created();
        }
        Scenario::Stutters { count, background, name } => {
            summary["stutters"] = json!(presents::stutter(&gpu, count, background, &name));
        }
        Scenario::EmptyPresents => summary["nanos"] = presents::time_empty(&gpu).into(),
        Scenario::Blend { factors } => {
            factors.iter().for_each(|&factor| scenarios::blend(&gpu, factor))
        }
        Scenario::ShaderObjects { count, options } => {
            let described = shader_objects::create(&gpu, 1..=count, options);
            summary["code"] = json!(described.code);
            summary["outputs"] = json!(described.outputs);
            summary["nanos"] = described.nanos.into();
        }
        Scenario::OverLimit => scenarios::over_limit(&gpu),
        Scenario::BorderColour => scenarios::border_colour(&gpu),
        Scenario::Fingerprints => summary["code"] = json!(fingerprints::all(&gpu)),
        #[cfg(all(unix, target_arch = "x86_64"))]
        Scenario::EndThreads { signals } => {
            vkwarm_test_program::thread_exit::end_threads(&gpu, 0, signals);
            work.run(&gpu, 0..4);
        }
        #[cfg(unix)]
        Scenario::Owners { functions } => {
            summary["owners"] = functions.iter().map(|name| scenarios::owner(&gpu, name)).collect();
        }
    }
    summary["created"] = (gpu.created() + elsewhere).into();
    summary["refused"] = gpu.refused().into();
    if no_destroy {
        std::mem::forget(gpu);
    } else {
        drop(gpu);
    }
    summary["peak_kib"] = peak_kib().into();
    println!("{summary}");
}

/// Gives the number of pipelines that each case made. One that the driver lacks is left out.
fn run_cases(gpu: &Gpu, only: &[String], skip: &[String]) -> Value {
    let mut made = Map::new();
    for case in cases::ALL {
        let name = case.name.to_owned();
        let chosen = (only.is_empty() || only.contains(&name)) && !skip.contains(&name);
        if chosen && case.needs.is_none_or(|extension| gpu.has(extension)) {
            let before = gpu.created();
            (case.run)(gpu);
            made.insert(name, (gpu.created() - before).into());
        }
    }
    made.into()
}

/// Keeps one module for all lines, so that a later pipeline needs an object from long before.
fn listen(gpu: &Gpu, work: &Work) {
    let module = Module::new(gpu, work.shader());
    for line in io::stdin().lines() {
        let line = line.expect("a line");
        let numbers: Vec<u32> = line.split(' ').map(|n| n.parse().expect("a number")).collect();
        for number in numbers[0]..numbers[0] + numbers[1] {
            gpu.destroy(gpu.compute(&[gpu.compute_info(&module, &Number::new(number))]));
        }
        println!("{}", json!({ "created": gpu.created() }));
    }
}

fn peak_kib() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    line.split_whitespace().next()?.parse().ok()
}
