//! `vkwarm repro`, which exports one pipeline for a bug report.

use vkwarm_cache_format::Snapshot;
use vkwarm_fault_driver::{Effect, Fault, Point};
use vkwarm_tests::{Driver, Run, assert_counts};

use crate::{budgets::FOURTH_PIPELINE, machine_with};

#[test]
fn a_repro_crashes_the_same_driver_and_holds_nothing_else() {
    let mut machine = machine_with(Driver::Radv25, 20);
    machine.inject(&[Fault::new(Point::Pipeline, Effect::Crash).on_constant(FOURTH_PIPELINE)]);
    let report = machine.vkwarm("precompile a.foz").json(1);
    let identity = report["problems"][0]["identity"].as_str().unwrap();
    let repro = format!("repro {} --output bug.foz", identity[..8].to_uppercase());
    let ran = machine.vkwarm(&repro).exits(0);
    ran.says(report["driver"].as_str().unwrap()).says("signal: 11 (SIGSEGV)");
    ran.says("    fault driver: crashing");
    assert_eq!(machine.vkwarm(&repro).json(0)["problems"][0]["outcome"], "crashed");

    let replayed = machine.vkwarm("precompile bug.foz --cache other.vkw").json(1);
    assert_counts(&replayed, &[("crashed", 1)]);
    assert_eq!(replayed["problems"][0]["identity"], identity);
    machine.vkwarm(&format!("repro {identity} -o other.vkw")).exits(2).says("is a cache");
}

#[test]
fn a_repro_needs_one_pipeline_and_else_writes_nothing() {
    let machine = machine_with(Driver::Radv25, 17);
    machine.vkwarm("precompile a.foz").exits(0);
    let snapshot = Snapshot::open(machine.cache("default")).unwrap();
    let digits: Vec<_> = snapshot.usages().map(|it| it.unwrap().0.0[0] >> 4).collect();
    let shared = digits.windows(2).find(|pair| pair[0] == pair[1]).unwrap()[0];
    machine.vkwarm(&format!("repro {shared:x} -o bug.foz")).exits(2).says("pipelines match");
    machine.vkwarm("repro 0123456789abcdef -o bug.foz").exits(2).says("no pipeline");
    machine.vkwarm("repro ../x -o bug.foz").exits(2).says("debug name");
    assert!(!machine.path("bug.foz").exists());
}
