//! `plan`, `check` and `--full`.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use serde_json::Value;
use vkwarm_bench::Options;
use vkwarm_tests::{Driver, Machine, Run, assert_counts};

use crate::{launch::launch, machine_with};

fn contents(path: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| contents(&entry.unwrap().path())).collect(),
        Err(_) => fs::read(path).map(|bytes| (path.into(), bytes)).into_iter().collect(),
    }
}

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap()
}

#[test]
fn a_plan_says_what_precompile_then_does_and_changes_nothing() {
    let machine = machine_with(Driver::Radv25, 4);
    machine.generate("b.foz", &Options { seed: 1, ..Options::portable(7) });
    let unknown = machine.vkwarm("plan a.foz").json(0);
    assert!(unknown["pending"] == 4 && unknown["expected_seconds"].is_null());
    assert!(!machine.path("vkwarm").exists());

    machine.vkwarm("precompile a.foz").exits(0);
    launch(&machine, "--app default --no-warmup", "compute 2");
    let before = contents(&machine.path(""));
    let plan = machine.vkwarm("plan b.foz").json(0);
    assert!(contents(&machine.path("")) == before);
    let (seeded, recorded) = (&plan["by_source"]["seed"], &plan["by_source"]["recorded"]);
    assert_eq!([&seeded["done"], &seeded["pending"], &recorded["pending"]], [4, 7, 2]);
    assert_eq!(
        number(&plan["by_kind"]["compute"]["total"])
            + number(&plan["by_kind"]["graphics"]["total"]),
        13
    );
    assert!(plan["expected_seconds"].as_f64() > Some(0.0) && number(&plan["expected_bytes"]) > 0);
    assert_counts(
        &machine.vkwarm("precompile b.foz").json(0),
        &[("compiled", 9), ("from_store", 4)],
    );
}

#[test]
fn a_studios_budgets_fail_with_the_programs_own_names() {
    let machine = Machine::new(Driver::Radv25);
    let name =
        launch(&machine, "", "cases debug-name")["worst"][0]["name"].as_str().unwrap().to_owned();
    let name = name.split(|c: char| !c.is_alphanumeric()).next().unwrap();
    machine.vkwarm("check report.json --max-misses 0").exits(1).says(name).says("never seen");
    machine.vkwarm("check report.json --max-hitch-ms 0").exits(1).says(name);
    machine.vkwarm("check report.json --max-misses 1 --max-hitch-ms 60000").exits(0);
    machine.vkwarm("plan --max-pending 0").exits(1).says(name);
    machine.vkwarm("plan --max-pending 1").exits(0);

    launch(&machine, "--wait 60", "cases debug-name");
    machine.vkwarm("plan --max-pending 0").exits(0);
    let report = fs::read_to_string(machine.path("report.json")).unwrap();
    let windows = format!("\u{feff}{}", report.replace('\n', "\r\n"));
    fs::write(
        machine.path("saved.json"),
        Vec::from_iter(windows.encode_utf16().flat_map(u16::to_le_bytes)),
    )
    .unwrap();
    machine.vkwarm("check saved.json").exits(0);
}

#[test]
fn a_launch_that_measured_nothing_holds_no_budget() {
    let machine = Machine::new(Driver::Radv25);
    machine.vkwarm("run --report report.json -- true").exits(0);
    machine.vkwarm("check report.json --max-misses 5").exits(1).says("never loaded");
    let software = Machine::new(Driver::Lavapipe);
    launch(&software, "", "compute 1");
    software.vkwarm("check report.json").exits(1).says("passed through");
    software.vkwarm("run --cache home --report report.json -- true").exits(0);
    software.vkwarm("check report.json").exits(2);
    fs::write(machine.path("other.json"), "{}").unwrap();
    machine.vkwarm("check other.json --max-misses 5").exits(2).says("other.json");
}

#[test]
fn full_adds_derived_pipelines_up_to_the_cap_and_only_when_asked() {
    let machine = Machine::new(Driver::Radv25);
    machine.generate("a.foz", &Options { compute_percent: 0, ..Options::portable(24) });
    machine.vkwarm("precompile a.foz").exits(0);
    let plan = machine.vkwarm("plan --full --self-check").json(0);
    let derived = number(&plan["by_source"]["derived"]["pending"]);
    assert!(derived > 3, "{plan:#}");
    let judged =
        ["same", "different", "outside", "underivable"].map(|it| number(&plan["self_check"][it]));
    assert_eq!(judged.iter().sum::<u64>(), 24);

    assert_counts(
        &machine.vkwarm("precompile --full").json(0),
        &[("compiled", derived), ("from_store", 24)],
    );
    assert_counts(&machine.vkwarm("precompile").json(0), &[("from_store", 24)]);
    assert_counts(
        &machine.vkwarm("precompile --full --max-derived 3").json(0),
        &[("from_store", 27)],
    );
    assert_eq!(machine.vkwarm("seed export -o s").json(0)["pipelines"], 24);
}
