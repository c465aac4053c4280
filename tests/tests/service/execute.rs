//! `verify --execute`. Lavapipe stores nothing, so it tests the harness, and a GPU the results.

use ash::vk;
use serde_json::{Value, json};
use vkwarm_bench::Options;
use vkwarm_cache_format::{Compiled, Outcome, Record, Snapshot, Writer};
use vkwarm_fault_driver::{Effect, Fault, Point};
use vkwarm_recipe::Hash;
use vkwarm_tests::{Driver, Machine, Run, assert_counts, corpus};

use crate::machine_with;

const PIPELINES: u64 = 5;
/// The specialization constant of a generated compute family's fourth pipeline.
const FOURTH_PIPELINE: f32 = 5.25;

fn precompiled(faults: &[Fault]) -> Machine {
    let mut machine = machine_with(Driver::Lavapipe, PIPELINES);
    // Two workgroups of a generated shader race. On one thread they always do so in the same way.
    machine.set("LP_NUM_THREADS", "1");
    machine.inject_into("libvulkan_lvp.so", &[]);
    machine.vkwarm("precompile a.foz").exits(0);
    machine.inject_into("libvulkan_lvp.so", faults);
    machine
}

fn error(point: Point, result: vk::Result) -> Fault {
    Fault::new(point, Effect::Error(result.as_raw()))
}

/// The numbers that matched, mismatched, varied and were skipped.
fn counts(report: &Value) -> [u64; 4] {
    ["matched", "mismatched", "varying", "skipped"]
        .map(|it| report["execution"][it].as_u64().unwrap())
}

fn first(report: &Value) -> &Value {
    &report["execution"]["pipelines"][0]
}

#[test]
fn equal_pipelines_match_and_graphics_is_left_out() {
    let machine = Machine::new(Driver::Lavapipe);
    machine.generate(
        "a.foz",
        &Options { compute_percent: 50, family_size: 2, ..Options::portable(12) },
    );
    machine.vkwarm("precompile a.foz").exits(0);
    let report = machine.vkwarm("verify --execute").json(0);
    let others = report["execution"]["not_compute"].as_u64().unwrap();
    assert!(0 < others && others < 12, "{report:#}");
    assert_eq!(counts(&report), [12 - others, 0, 0, 0], "{report:#}");
    assert!(machine.vkwarm("verify").json(0).get("execution").is_none());
    machine.vkwarm("verify --execute-timeout 1").exits(2).says("--execute");
}

#[test]
fn a_pipeline_that_does_something_else_is_named_and_withdrawn() {
    let wrong = Fault::new(Point::Pipeline, Effect::Miscompile(1.5_f32.to_bits()));
    let machine = precompiled(&[wrong.on_constant(FOURTH_PIPELINE.to_bits()).on_call(2)]);
    let report = machine.vkwarm("verify --execute").json(1);
    assert_eq!(counts(&report), [PIPELINES - 1, 1, 0, 0], "{report:#}");
    let again = machine.vkwarm("precompile").json(0);
    assert_counts(&again, &[("compiled", 1), ("from_store", PIPELINES - 1)]);
    let identity = first(&report)["identity"].as_str().unwrap();
    machine.vkwarm("verify --execute").exits(1).says(identity).says("set 0, binding 0");
}

#[test]
fn output_that_varies_is_no_mismatch() {
    // The stored pipeline does nothing in its second round, on both inputs of the first pipeline.
    let dropped = [4, 9].map(|nth| error(Point::Dispatch, vk::Result::ERROR_UNKNOWN).on_call(nth));
    let machine = precompiled(&dropped);
    let report = machine.vkwarm("verify --execute").json(0);
    assert_eq!(counts(&report), [PIPELINES - 1, 0, 1, 0], "{report:#}");
    assert_eq!(first(&report)["reason"], "two runs of its result differ in set 0, binding 0");
}

#[test]
fn no_output_and_no_room_prove_nothing() {
    let machine = precompiled(&[error(Point::Dispatch, vk::Result::ERROR_UNKNOWN)]);
    let report = machine.vkwarm("verify --execute").json(0);
    assert_eq!(
        (counts(&report), &first(&report)["cause"]),
        ([0, 0, 0, PIPELINES], &json!("no-output"))
    );
    let cramped = machine.vkwarm("verify --execute --execute-memory 1KiB").exits(0);
    cramped.says("5 skipped (memory-budget)").says("proved nothing");
}

#[test]
fn a_hang_or_a_lost_device_costs_one_pipeline_and_counts_only_against_a_result() {
    // A worker waits first for its trial of the device, then for a fresh compile, then for a result.
    let machine = precompiled(&[error(Point::Wait, vk::Result::TIMEOUT).schedule("010")]);
    let report = machine.vkwarm("verify --execute").json(0);
    assert_eq!((counts(&report), &first(&report)["cause"]), ([4, 0, 0, 1], &json!("time-limit")));

    let machine =
        precompiled(&[error(Point::Wait, vk::Result::ERROR_DEVICE_LOST).schedule("0010")]);
    let report = machine.vkwarm("verify --execute").json(1);
    assert_eq!(counts(&report), [4, 1, 0, 0], "{report:#}");
    assert!(first(&report)["reason"].as_str().unwrap().contains("DEVICE_LOST"), "{report:#}");
}

#[test]
fn a_device_that_runs_nothing_does_not_pass() {
    let null = machine_with(Driver::Radv25, PIPELINES);
    null.vkwarm("precompile a.foz").exits(0);
    let report = null.vkwarm("verify --execute").json(3);
    assert_eq!((counts(&report), &report["loaded"]), ([0; 4], &json!(PIPELINES)));
    assert!(report["error"].as_str().unwrap().contains("null device"), "{report:#}");

    let idle = precompiled(&[error(Point::Fill, vk::Result::ERROR_UNKNOWN)]);
    idle.vkwarm("verify --execute").exits(3).says("does not carry them out");
}

#[test]
#[ignore = "needs real captures in VKWARM_CORPUS"]
fn with_corpus_real_pipelines_run_or_say_why_not() {
    let corpus = corpus();
    let machine = Machine::new(Driver::Lavapipe);
    let samples = std::fs::read_dir(corpus.join("sascha-willems")).unwrap().flatten();
    let is_wanted =
        |name: &str| ["computecloth", "computenbody"].iter().any(|it| name.starts_with(it));
    let samples = samples.filter(|it| is_wanted(&it.file_name().to_string_lossy()));
    machine.vkwarm("precompile").args(samples.map(|it| it.path())).exits(0);
    let report = machine.vkwarm("verify --execute").json(0);
    assert_eq!(counts(&report), [2, 0, 0, 1], "{report:#}");
}

#[test]
#[ignore = "needs a GPU whose driver can store results"]
fn a_gpu_passes_its_own_results_and_catches_swapped_ones() {
    let machine = Machine::with_the_systems_drivers();
    machine.generate("a.foz", &Options { family_size: 1000, ..Options::compute(PIPELINES) });
    let compiled = machine.vkwarm("precompile a.foz --json").start().wait().json();
    let stores_results = matches!(compiled["backend"].as_str(), Some("binary" | "pipeline-cache"));
    assert!(stores_results, "this test needs a GPU whose driver can store results: {compiled:#}");
    assert_eq!(counts(&machine.vkwarm("verify --execute").json(0)), [PIPELINES, 0, 0, 0]);

    for keeps_keys in [false, true] {
        let identity = swap(&machine, keeps_keys).to_string();
        let report = machine.vkwarm("verify --execute").json(1);
        println!("{} {}", report["execution"], report["problems"]);
        // A driver that checks what it is given refuses the result before it can run.
        let caught = [first(&report), &report["problems"][0]].map(|it| it["identity"] == identity);
        assert!(caught.contains(&true) && counts(&report)[0] == PIPELINES - 1, "{report:#}");
        let again = machine.vkwarm("precompile").json(0);
        assert_counts(&again, &[("compiled", 1), ("from_store", PIPELINES - 1)]);
    }
}

/// Gives one pipeline another's result, under that one's keys or its own, and says which.
fn swap(machine: &Machine, keeps_keys: bool) -> Hash {
    let snapshot = Snapshot::open(machine.cache("default")).unwrap();
    let results: Vec<_> = snapshot.outcomes().map(Result::unwrap).collect();
    let [(variant, identity, _), (_, other, _), ..] = results[..] else { panic!("{results:?}") };
    let [own, mut swapped] = [identity, other].map(|it| {
        let mut compiled = Compiled::default();
        assert!(snapshot.result(variant, it, &mut compiled).unwrap());
        compiled
    });
    // Another's pipeline key would be caught before anything ran.
    own.pipeline_key().inspect(|key| swapped.set_pipeline_key(key));
    for (binary, own) in swapped.binaries.iter_mut().zip(own.binaries).filter(|_| keeps_keys) {
        binary.key = own.key;
    }
    let mut writer = Writer::open(machine.cache("default")).unwrap();
    writer.put(&Record::Outcome { variant, identity, outcome: Outcome::Withdrawn }).unwrap();
    writer.put(&Record::Result { variant, identity, compiled: swapped }).unwrap();
    writer.commit().unwrap();
    identity
}
