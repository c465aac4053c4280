//! A driver that misbehaves.

use rustix::process::Signal;
use serde_json::Value;
use vkwarm_bench::Options;
use vkwarm_fault_driver::{Effect, Fault, Point};
use vkwarm_tests::{Driver, Machine, Run, assert_counts, eventually, is_alive};

use crate::{machine_with, ready};

const PIPELINES: u64 = 8;
/// The specialization constant of a generated compute family's fourth pipeline.
const FOURTH_PIPELINE: f32 = 5.25;
const OUT_OF_DEVICE_MEMORY: i32 = -2;

fn machine(faults: &[Fault]) -> Machine {
    let mut machine = machine_with(Driver::Radv25, PIPELINES);
    machine.inject(faults);
    machine
}

/// `effect`, on the same one pipeline each time.
fn on_one(effect: Effect) -> Fault {
    Fault::new(Point::Pipeline, effect).on_constant(FOURTH_PIPELINE.to_bits())
}

fn reason(report: &Value) -> &str {
    report["problems"][0]["reason"].as_str().unwrap()
}

#[test]
fn a_pipeline_that_crashes_is_quarantined_until_retry() {
    let mut machine = machine(&[on_one(Effect::Crash)]);
    let first = machine.vkwarm("precompile a.foz -j 4").json(1);
    assert_counts(&first, &[("compiled", 7), ("crashed", 1)]);
    assert!(reason(&first).contains("SIGSEGV"), "{first:#}");

    machine.inject(&[]);
    let second = machine.vkwarm("precompile").json(1);
    assert_counts(&second, &[("from_store", 7), ("crashed", 1)]);
    assert_eq!(second["problems"], first["problems"]);
    machine.vkwarm("precompile").exits(1).says("--retry");
    let retried = machine.vkwarm("precompile --retry").json(0);
    assert_counts(&retried, &[("compiled", 1), ("from_store", 7)]);
}

#[test]
fn another_stamp_tries_a_quarantined_pipeline_again() {
    let mut machine = machine(&[on_one(Effect::Crash)]);
    machine.vkwarm("precompile a.foz").exits(1);
    machine.inject(&[Fault::new(Point::Process, Effect::ChangeStamp)]);
    assert_counts(&machine.vkwarm("precompile").json(0), &[("compiled", PIPELINES)]);
}

#[test]
fn a_crash_that_does_not_come_again_blames_nothing() {
    let machine = machine(&[on_one(Effect::Crash).schedule("10")]);
    assert_counts(&machine.vkwarm("precompile a.foz -j 4").json(0), &[("compiled", PIPELINES)]);
}

#[test]
fn a_driver_that_exits_has_crashed_whatever_its_code() {
    for code in [0, 7] {
        let report = machine(&[on_one(Effect::Exit(code))]).vkwarm("precompile a.foz -j 2").json(1);
        assert_counts(&report, &[("compiled", 7), ("crashed", 1)]);
        assert!(reason(&report).contains(&code.to_string()), "{report:#}");
    }
}

#[test]
fn a_pipeline_that_hangs_is_stalled() {
    let machine = machine(&[on_one(Effect::Hang)]);
    let report = machine.vkwarm("precompile a.foz -j 2 --stall-timeout 2").json(1);
    assert_counts(&report, &[("compiled", 7), ("stalled", 1)]);
}

#[test]
fn a_start_that_hangs_costs_no_work() {
    // One for the first worker, which probes the driver, and one for the worker that replaces it on
    // the one back end where the first cannot go on to compile.
    for (schedule, backend) in [("10", "binary"), ("010", "driver-cache")] {
        let machine = machine(&[Fault::new(Point::CreateDevice, Effect::Hang).schedule(schedule)]);
        let report =
            machine.vkwarm("precompile a.foz --stall-timeout 2 --backend").arg(backend).json(0);
        assert_counts(&report, &[("compiled", PIPELINES)]);
    }
}

#[test]
fn a_drivers_error_fails_one_pipeline_and_the_next_run_tries_again() {
    let machine = machine(&[on_one(Effect::Error(OUT_OF_DEVICE_MEMORY)).schedule("10")]);
    let report = machine.vkwarm("precompile a.foz").json(1);
    assert_counts(&report, &[("compiled", 7), ("failed", 1)]);
    assert!(reason(&report).to_lowercase().contains("memory"), "{report:#}");
    assert_counts(&machine.vkwarm("precompile").json(0), &[("compiled", 1), ("from_store", 7)]);
}

#[test]
fn workers_that_never_start_stop_the_run() {
    for effect in [Effect::Crash, Effect::Error(OUT_OF_DEVICE_MEMORY)] {
        let machine = machine(&[Fault::new(Point::CreateDevice, effect).schedule("01")]);
        let ran = machine.vkwarm("precompile a.foz --backend driver-cache --json").exits(3);
        assert_counts(&ran.says("three workers in a row").json(), &[("pending", PIPELINES)]);
    }
}

#[test]
fn a_worker_with_another_stamp_stops_the_run_and_finished_work_is_kept() {
    let update = Fault::new(Point::Process, Effect::ChangeStamp).schedule("01");
    let machine = machine(&[on_one(Effect::Crash), update]);
    let report =
        machine.vkwarm("precompile a.foz -j 1 --json").exits(3).says("driver_version").json();
    assert_counts(&report, &[("compiled", 3), ("pending", 5)]);
    assert_eq!(ready(&machine), 3);
}

#[test]
fn dictionary_results_are_compiled_again_by_fresh_workers() {
    let machine = machine(&[Fault::new(Point::Pipeline, Effect::Dictionary).after_calls(3)]);
    assert_counts(&machine.vkwarm("precompile a.foz -j 1").json(0), &[("compiled", PIPELINES)]);
    assert_eq!(machine.vkwarm("verify").json(0)["loaded"], PIPELINES);
}

#[test]
fn a_dictionary_result_from_a_fresh_worker_has_failed() {
    let report = machine(&[on_one(Effect::Dictionary)]).vkwarm("precompile a.foz -j 1").json(1);
    assert_counts(&report, &[("compiled", 7), ("failed", 1)]);
    assert!(reason(&report).contains("dictionary"));
}

#[test]
fn a_worker_that_floods_its_output_does_no_harm() {
    let machine = machine(&[on_one(Effect::Flood(64 << 20))]);
    let ran = machine.vkwarm("precompile a.foz --json").exits(0);
    assert_counts(&ran.json(), &[("compiled", PIPELINES)]);
    assert!(ran.stderr.len() < 4096);
}

#[test]
fn a_worker_that_sends_nonsense_is_replaced() {
    let too_long = vec![0xff; 8];
    let no_message = vec![2, 0, 0, 0, 0x7f, 0x7f];
    let unknown_item = [[17, 0, 0, 0, 3].as_slice(), &[9; 16]].concat();
    for bytes in [too_long, no_message, unknown_item] {
        let machine = machine(&[on_one(Effect::Nonsense(bytes)), on_one(Effect::Hang)]);
        let report = machine.vkwarm("precompile a.foz -j 1").json(1);
        assert_counts(&report, &[("compiled", 7), ("crashed", 1)]);
    }
}

#[test]
fn a_quarantined_library_fails_its_links_without_more_crashes() {
    let mut machine = Machine::new(Driver::Radv25);
    let links =
        Options { library_percent: 100, compute_percent: 0, shader_steps: 8, ..Options::game(12) };
    machine.generate("a.foz", &links);
    // The first pipeline is a library. It crashes, and so does its lone retry.
    machine.inject(&[Fault::new(Point::Pipeline, Effect::Crash).schedule("110").except_probes()]);
    let report = machine.vkwarm("precompile a.foz -j 1").json(1);
    let problems = report["problems"].as_array().unwrap();
    let failed: Vec<_> = problems.iter().filter(|problem| problem["outcome"] == "failed").collect();
    assert!(report["crashed"] == 1 && !failed.is_empty(), "{report:#}");
    assert!(failed.iter().all(|problem| problem["reason"].as_str().unwrap().contains("library")));
}

#[test]
fn warming_a_drivers_cache_counts_for_nothing_without_a_clean_exit() {
    let machine = machine(&[Fault::new(Point::DestroyDevice, Effect::Crash)]);
    let report = machine.vkwarm("precompile a.foz --backend driver-cache").json(3);
    assert_counts(&report, &[("pending", PIPELINES)]);
}

#[test]
fn a_result_that_the_driver_rejects_is_compiled_again() {
    let mut machine = machine(&[]);
    machine.vkwarm("precompile a.foz").exits(0);
    machine.inject(&[on_one(Effect::Error(OUT_OF_DEVICE_MEMORY))]);
    let report = machine.vkwarm("verify").json(1);
    assert_eq!([&report["loaded"], &report["rejected"]], [7, 1]);
    machine.inject(&[]);
    assert_counts(&machine.vkwarm("precompile").json(0), &[("compiled", 1), ("from_store", 7)]);
}

#[test]
fn a_sigkill_from_outside_blames_nothing() {
    let machine = machine(&[on_one(Effect::Hang).schedule("110").except_probes()]);
    let run = machine.vkwarm("precompile a.foz -j 1 --json").start();
    eventually("the first three are stored", || ready(&machine) == 3);
    let mut killed = Vec::new();
    for _ in 0..2 {
        // Long enough for the lone retry to reach the driver.
        std::thread::sleep(std::time::Duration::from_millis(700));
        for pid in run.children() {
            let _ = rustix::process::kill_process(
                rustix::process::Pid::from_raw(pid as i32).unwrap(),
                Signal::KILL,
            );
            killed.push(pid);
        }
    }
    assert!(killed.len() >= 2);
    assert_counts(&run.exits(0).json(), &[("compiled", PIPELINES)]);
}

#[test]
fn however_the_coordinator_ends_no_worker_is_left_and_finished_work_is_kept() {
    for (signal, code) in
        [(Signal::INT, Some(130)), (Signal::TERM, Some(130)), (Signal::KILL, None)]
    {
        let mut machine = machine(&[on_one(Effect::Hang)]);
        let run = machine.vkwarm("precompile a.foz -j 1").start();
        eventually("the first three are stored", || ready(&machine) == 3);
        let workers = run.children();
        assert!(!workers.is_empty());
        run.signal(signal);
        assert_eq!(run.wait().status.code(), code);
        eventually("the workers are gone", || !workers.iter().copied().any(is_alive));
        machine.inject(&[]);
        assert_counts(&machine.vkwarm("precompile").json(0), &[("compiled", 5), ("from_store", 3)]);
    }
}
