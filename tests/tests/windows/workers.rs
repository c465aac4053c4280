//! Workers that crash, hang, outgrow their memory, or are paused or killed.

use std::{thread::sleep, time::Duration};

use rustix::process::{Pid, Signal, kill_process};
use vkwarm_fault_driver::{Effect, Fault, Installed, Point, install};
use vkwarm_tests::{Run, Running, assert_counts, eventually};

use crate::pc::Pc;

/// The specialization constant of a generated compute family's fourth pipeline.
const FOURTH_PIPELINE: f32 = 5.25;

/// Wraps the Linux driver beneath Wine in one with `effect` on one pipeline, on the occasions of
/// `schedule`.
fn inject(pc: &mut Pc, effect: Effect, schedule: &str) -> Installed {
    let fault = Fault::new(Point::Pipeline, effect).on_constant(FOURTH_PIPELINE.to_bits());
    let faults = [fault.schedule(schedule)];
    let installed = install(&pc.machine.path("faults"), "libvulkan_radeon.so", &faults).unwrap();
    let variables =
        installed.variables().map(|(name, value)| format!("{name}={}", value.display()));
    pc.overrides = variables.collect();
    installed
}

/// Starts `precompile` for `app`, and waits until its worker hangs, which it does only once.
fn hang(pc: &mut Pc, app: &str) -> (Running, Installed) {
    let fault = inject(pc, Effect::Hang, "10");
    let running = pc.vkwarm(&format!("precompile a.foz -j 1 --json --app {app}")).start();
    eventually("the worker hangs", || fault.occasions().unwrap() > 0);
    (running, fault)
}

fn signal(pc: &Pc, program: &str, signal: Signal) {
    let processes = pc.machine.processes_named(program);
    assert!(!processes.is_empty(), "no {program} runs");
    processes.into_iter().for_each(|it| kill_process(Pid::from_raw(it).unwrap(), signal).unwrap());
}

#[test]
#[ignore = "needs the Windows build"]
fn a_crash_a_hang_or_a_leak_costs_one_pipeline() {
    let mut pc = Pc::with_archive(8);
    for (effect, flags, outcome) in [
        (Effect::Crash, "", "crashed"),
        (Effect::Hang, "--stall-timeout 8", "stalled"),
        (Effect::Leak(1500 << 20), "--memory-limit 600M", "failed"),
    ] {
        let _fault = inject(&mut pc, effect, "1");
        let report = pc.vkwarm(&format!("precompile a.foz -j 2 --app {outcome} {flags}")).json(1);
        assert_counts(&report, &[("compiled", 7), (outcome, 1)]);
    }
    pc.overrides.clear();
    let quarantined = pc.vkwarm("precompile --app crashed").json(1);
    assert_counts(&quarantined, &[("from_store", 7), ("crashed", 1)]);
    let retried = pc.vkwarm("precompile --app crashed --retry").json(0);
    assert_counts(&retried, &[("from_store", 7), ("compiled", 1)]);
}

#[test]
#[ignore = "needs the Windows build"]
fn a_killed_worker_costs_nothing_and_none_outlives_its_coordinator() {
    let mut pc = Pc::with_archive(8);
    let (running, _fault) = hang(&mut pc, "worker-killed");
    pc.program("taskkill", "/f /im vkwarm-worker.exe").exits(0);
    assert_counts(&running.exits(0).json(), &[("compiled", 8)]);

    let (running, _fault) = hang(&mut pc, "interrupted");
    signal(&pc, "vkwarm.exe", Signal::INT);
    running.exits(130);
    assert!(pc.vkwarm("precompile --app interrupted").json(0)["from_store"].as_u64() > Some(0));

    // A paused worker cannot notice that its connection has closed, so only its job can end it.
    let (_running, _fault) = hang(&mut pc, "coordinator-killed");
    pc.vkwarm("pause").exits(0);
    sleep(Duration::from_secs(1));
    assert_eq!(pc.machine.processes_named("vkwarm-worker.exe").len(), 1);
    signal(&pc, "vkwarm.exe", Signal::KILL);
    eventually("the worker has gone", || {
        pc.machine.processes_named("vkwarm-worker.exe").is_empty()
    });
    assert_eq!(pc.vkwarm("precompile --app coordinator-killed").json(0)["pending"], 0);
}

#[test]
#[ignore = "needs the Windows build"]
fn a_paused_worker_does_nothing_until_it_is_resumed() {
    let mut pc = Pc::with_archive(8);
    let slow = [Fault::new(Point::Pipeline, Effect::Delay(500)), Fault::counter(Point::Pipeline)];
    let driver = install(&pc.machine.path("faults"), "libvulkan_radeon.so", &slow).unwrap();
    pc.overrides =
        driver.variables().map(|(name, it)| format!("{name}={}", it.display())).collect();
    let running = pc.vkwarm("precompile a.foz -j 1 --json").start();
    eventually("the worker compiles", || driver.occasions().unwrap() > 0);
    pc.vkwarm("pause").exits(0);
    let [before, after] = [1, 2].map(|seconds| {
        sleep(Duration::from_secs(seconds));
        driver.occasions().unwrap()
    });
    assert_eq!(before, after);
    pc.vkwarm("resume").exits(0);
    assert_counts(&running.exits(0).json(), &[("compiled", 8)]);
    assert!(driver.occasions().unwrap() > after);
}
