//! Real captures: each must compile at least as many pipelines as `fossilize-replay` does.

use vkwarm_fault_driver::{Effect, Fault, Point};
use vkwarm_tests::{Driver, Machine, Run, assert_counts, corpus};

/// Each archive, its distinct pipelines, and Fossilize's count on radv25, radv22 and lavapipe.
const ARCHIVES: [(&str, u64, [u64; 3]); 6] = [
    // Fossilize compiles one more: two differ only in the operator of a depth test that is off.
    ("sascha-willems", 152, [152, 152, 152]),
    ("pyrowave.foz", 13, [10, 10, 7]),
    ("piglit.foz", 911, [911, 118, 910]),
    ("ncnn.foz", 171, [163, 163, 0]),
    ("glmark2.foz", 48, [11, 0, 48]),
    ("vkcube.foz", 1, [1, 1, 1]),
];

fn compiles_the_corpus(driver: Driver, column: usize) {
    let corpus = corpus();
    let machine = Machine::new(driver);
    let (mut all, mut all_compiled) = (0, 0);
    for (name, total, at_least) in ARCHIVES {
        let report =
            machine.vkwarm("precompile -j 2 --app").arg(name).arg(corpus.join(name)).json(0);
        let compiled = report["compiled"].as_u64().unwrap();
        assert!(compiled >= at_least[column] && report["total"] == total, "{name}: {report:#}");
        (all, all_compiled) = (all + total, all_compiled + compiled);
    }
    let counts = [("from_store", all_compiled), ("unsupported", all - all_compiled)];
    let counts: Vec<_> = counts.into_iter().filter(|&(_, count)| count > 0).collect();
    assert_counts(&machine.vkwarm("precompile").json(0), &counts);
    let loaded = if driver == Driver::Lavapipe { 0 } else { all_compiled };
    assert_eq!(machine.vkwarm("verify -j 2").json(0)["loaded"], loaded);
}

#[test]
#[ignore = "needs real captures in VKWARM_CORPUS"]
fn radv25_compiles_the_corpus() {
    compiles_the_corpus(Driver::Radv25, 0);
}

#[test]
#[ignore = "needs real captures in VKWARM_CORPUS"]
fn radv22_compiles_the_corpus() {
    compiles_the_corpus(Driver::Radv22, 1);
}

#[test]
#[ignore = "needs real captures in VKWARM_CORPUS"]
fn lavapipe_compiles_the_corpus() {
    compiles_the_corpus(Driver::Lavapipe, 2);
}

#[test]
#[ignore = "needs real captures in VKWARM_CORPUS"]
fn the_validators_findings_are_warnings_unless_strict() {
    let corpus = corpus();
    let (machine, samples) = (Machine::new(Driver::Radv25), corpus.join("sascha-willems"));
    let strict = machine.vkwarm("precompile -j 2 --strict").arg(&samples).json(1);
    let faulted = strict["invalid"].as_u64().unwrap();
    let lenient = machine.vkwarm("precompile").json(0);
    assert_counts(&lenient, &[("compiled", faulted), ("from_store", 152 - faulted)]);
    assert_eq!(lenient["warnings"], faulted);
    assert_eq!(machine.vkwarm("precompile --strict").json(1)["invalid"], faulted);
    assert_counts(&machine.vkwarm("precompile").json(0), &[("from_store", 152)]);
}

#[test]
#[ignore = "needs real captures in VKWARM_CORPUS"]
fn the_validator_runs_only_for_someone_who_gets_its_verdict() {
    let (mut machine, samples) = (Machine::new(Driver::Radv25), corpus().join("sascha-willems"));
    assert_eq!(
        machine.vkwarm("precompile -j 2 --no-validate").arg(&samples).json(0)["warnings"],
        0
    );
    let warnings = || machine.vkwarm("precompile --validate").json(0)["warnings"].as_u64().unwrap();
    let (found, stored) = (warnings(), warnings());
    let strict = machine.vkwarm("precompile --strict").json(1);
    assert!(found > 0 && found == stored && strict["invalid"] == found, "{found} {strict:#}");

    let identity = strict["problems"][0]["identity"].as_str().unwrap();
    machine.vkwarm(&format!("repro {identity} --output one.foz")).exits(0);
    for (app, effect) in [("crashed", Effect::Crash), ("failed", Effect::Error(-2))] {
        machine.inject(&[Fault::new(Point::Pipeline, effect).except_probes()]);
        let report =
            machine.vkwarm(&format!("precompile one.foz --no-validate --app {app}")).json(1);
        let reason = report["problems"][0]["reason"].as_str().unwrap();
        assert!(report[app] == 1 && reason.contains("the validator faults shader "), "{report:#}");
    }
}
