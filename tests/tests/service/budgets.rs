//! The configuration file, and the limits on memory and time.

use std::{fs, thread, time::Duration};

use serde_json::Value;
use vkwarm_bench::Options;
use vkwarm_cache_format::{Outcome, Snapshot, Writer};
use vkwarm_fault_driver::{Effect, Fault, Point};
use vkwarm_tests::{Driver, Machine, Run, assert_counts};

use crate::{launch::launch, machine_with, ready};

const MIB: u64 = 1 << 20;
/// The specialization constant of a generated compute family's fourth pipeline.
pub const FOURTH_PIPELINE: u32 = 5.25_f32.to_bits();

pub fn configure(machine: &Machine, text: &str) {
    fs::create_dir_all(machine.path("vkwarm")).unwrap();
    fs::write(machine.path("vkwarm/config.toml"), text).unwrap();
}

fn leak(bytes: u64) -> Fault {
    Fault::new(Point::Pipeline, Effect::Leak(bytes as usize))
}

fn memory(process: u32, field: &str) -> u64 {
    let status = fs::read_to_string(format!("/proc/{process}/status")).unwrap_or_default();
    let figure = status.lines().find_map(|line| line.strip_prefix(field)?.strip_suffix(" kB"));
    figure.map_or(0, |figure| figure.trim().parse::<u64>().unwrap() << 10)
}

/// Runs `vkwarm`, and gives its report with the most that its workers ever held together. The
/// kernel's own high-water marks cover the time between looks.
fn with_peak(machine: &Machine, arguments: &str) -> (Value, u64) {
    let (mut running, mut peak) = (machine.vkwarm(arguments).arg("--json").start(), 0);
    while running.child.try_wait().unwrap().is_none() {
        let workers = running.children();
        let together = workers.iter().map(|&pid| memory(pid, "VmRSS:")).sum();
        peak = workers.iter().map(|&pid| memory(pid, "VmHWM:")).fold(peak.max(together), u64::max);
        thread::sleep(Duration::from_millis(5));
    }
    (running.exits(0).json(), peak)
}

fn leaks_within(limit: u64, pipelines: u64, each: u64) {
    let mut machine = Machine::new(Driver::Radv25);
    let tiny =
        Options { seed: 5, family_size: 1000, shader_steps: 1, ..Options::compute(pipelines) };
    machine.generate("a.foz", &tiny);
    machine.inject(&[leak(each)]);
    let (report, peak) =
        with_peak(&machine, &format!("precompile a.foz -j 4 --memory-limit {limit}"));
    println!(
        "{pipelines} pipelines leaked {} MiB; the peak was {} MiB",
        pipelines * each / MIB,
        peak / MIB
    );
    assert_counts(&report, &[("compiled", pipelines)]);
    assert!((limit / 2..=limit + limit / 10).contains(&peak), "the peak was {peak}");
}

#[test]
fn a_leaking_driver_is_kept_within_the_limit() {
    leaks_within(256 * MIB, 250, 2 * MIB);
}

#[test]
#[ignore = "needs the time to compile 100,000 pipelines"]
fn with_long_mode_a_leaking_driver_is_kept_within_a_gibibyte_over_100_000_pipelines() {
    leaks_within(1024 * MIB, 100_000, 128 << 10);
}

#[test]
fn a_pipeline_that_breaks_the_limit_alone_fails_and_is_not_quarantined() {
    let mut machine = machine_with(Driver::Radv25, 8);
    let hang = Fault::new(Point::Pipeline, Effect::Hang);
    machine
        .inject(&[leak(300 * MIB).on_constant(FOURTH_PIPELINE), hang.on_constant(FOURTH_PIPELINE)]);
    configure(&machine, "memory_limit = '200MiB'");
    let report = machine.vkwarm("precompile a.foz -j 4").json(1);
    assert_counts(&report, &[("compiled", 7), ("failed", 1)]);
    let reason = report["problems"][0]["reason"].as_str().unwrap();
    assert!(reason.contains("memory limit of 200.0 MiB"), "{reason}");

    machine.inject(&[leak(300 * MIB).on_constant(FOURTH_PIPELINE)]);
    let roomier = machine.vkwarm("precompile --memory-limit 1GiB").json(0);
    assert_counts(&roomier, &[("compiled", 1), ("from_store", 7)]);
}

#[test]
fn a_limit_that_no_worker_fits_in_is_named_and_reaches_a_launchs_warm_up() {
    let machine = machine_with(Driver::Radv25, 3);
    let ran = machine.vkwarm("precompile a.foz --memory-limit 1MiB --json").exits(3);
    assert_counts(&ran.says("memory limit of 1.0 MiB").json(), &[("pending", 3)]);
    let launch = "run --app default --wait 60 --memory-limit 1MiB -- true";
    machine.vkwarm(launch).exits(0).says("memory limit of 1.0 MiB");
    assert_eq!(ready(&machine), 0);
}

#[test]
fn a_mistake_in_the_configuration_stops_everything_but_a_launch() {
    let machine = machine_with(Driver::Radv25, 1);
    configure(&machine, "# mine\njbos = 2\n");
    machine.vkwarm("precompile a.foz").exits(2).says("config.toml, line 2").says("jbos");
    assert!(!machine.cache("default").exists());
    machine.vkwarm("run -- echo started").exits(0).says("line 2").says("started");
}

#[test]
fn the_configuration_is_found_in_the_xdg_folder() {
    let mut machine = machine_with(Driver::Radv25, 8);
    machine.unset("VKWARM_HOME");
    machine.inject(&[Fault::new(Point::Pipeline, Effect::Hang).on_constant(FOURTH_PIPELINE)]);
    fs::create_dir_all(machine.path("home/.config/vkwarm")).unwrap();
    fs::write(machine.path("home/.config/vkwarm/config.toml"), "stall_timeout = 1.25").unwrap();
    machine.vkwarm("precompile a.foz").exits(1).says("over 1.25 s");
}

#[test]
fn time_goes_first_to_the_last_program_played_and_to_what_it_needs_first() {
    let mut machine = machine_with(Driver::Radv25, 8);
    machine.install(Driver::Radv25Navi31);
    machine.vkwarm("precompile a.foz --app a").exits(0);
    machine.install(Driver::Radv25);
    launch(&machine, "--app z --no-warmup", "compute 8");
    machine.inject(&[Fault::new(Point::Pipeline, Effect::Hang).after_calls(3)]);
    let mut running = machine.vkwarm("precompile -j 1 --json").start();
    let compiled = || {
        let snapshot = Snapshot::open(machine.cache("z")).unwrap();
        let done = snapshot.outcomes().map(Result::unwrap).filter(|it| it.2 == Outcome::Compiled);
        let mut places: Vec<_> =
            done.map(|it| snapshot.usage(it.1).unwrap().unwrap().first_use).collect();
        places.sort_unstable();
        places
    };
    vkwarm_tests::eventually("three were compiled", || compiled().len() == 3);
    assert!(running.child.try_wait().unwrap().is_none());
    running.signal(rustix::process::Signal::INT);
    assert_counts(&running.exits(130).json(), &[("compiled", 3), ("pending", 13)]);
    assert_eq!(compiled(), [0, 1, 2]);
}

#[test]
fn ctrl_c_ends_a_wait_for_a_cache_that_another_process_holds() {
    let machine = machine_with(Driver::Radv25, 2);
    machine.vkwarm("precompile a.foz").exits(0);
    let _compacting = Writer::open(machine.cache("default")).unwrap();
    let running = machine.vkwarm("precompile a.foz").start();
    let waiter = format!(" {} ", running.child.id());
    vkwarm_tests::eventually("it waits for the lock", || {
        let locks = fs::read_to_string("/proc/locks").unwrap();
        locks.lines().any(|line| line.contains("->") && line.contains(&waiter))
    });
    running.signal(rustix::process::Signal::INT);
    running.exits(130);
}
