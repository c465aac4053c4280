//! What `compact` and `verify` drop, and what they keep.

use std::fs;

use serde_json::Value;
use vkwarm_fault_driver::{Effect, Fault, Point};
use vkwarm_tests::{Driver, Machine, Run, assert_counts};

use crate::machine_with;

fn stamps(machine: &Machine) -> Vec<Value> {
    machine.vkwarm("status").json(0)["caches"][0]["stamps"].as_array().unwrap().clone()
}

#[test]
fn other_gpus_and_installations_are_kept_unless_only_the_current_is_wanted() {
    let mut machine = machine_with(Driver::Radv25, 5);
    for driver in [Driver::Radv22, Driver::Radv25Navi31, Driver::Radv25] {
        machine.install(driver);
        machine.vkwarm("precompile a.foz").exits(0);
    }
    machine.vkwarm("compact").exits(0);
    assert_eq!(stamps(&machine).len(), 3);

    let before = fs::read(machine.cache("default")).unwrap();
    let planned = machine.vkwarm("compact --keep-current --dry-run").json(0);
    assert_eq!(fs::read(machine.cache("default")).unwrap(), before);
    let done = machine.vkwarm("compact --keep-current").json(0);
    assert_eq!([&planned["stamps_dropped"], &done["stamps_dropped"]], [2, 2]);
    assert!(done["bytes_after"].as_u64() < done["bytes_before"].as_u64());
    assert_eq!(stamps(&machine).len(), 1);
    assert_eq!(machine.vkwarm("verify").json(0)["loaded"], 5);

    machine.install(Driver::Radv22);
    assert_counts(&machine.vkwarm("precompile").json(0), &[("compiled", 5)]);
}

#[test]
fn a_driver_that_was_updated_in_place_is_dropped() {
    let mut machine = machine_with(Driver::Radv25, 5);
    machine.inject(&[]);
    let old = machine.vkwarm("precompile a.foz").json(0)["stamp"].clone();
    machine.inject(&[Fault::new(Point::Process, Effect::ChangeStamp)]);
    let new = machine.vkwarm("precompile").json(0)["stamp"].clone();
    let stale = stamps(&machine).into_iter().find(|stamp| stamp["stale"] == "replaced").unwrap();
    assert_eq!(stale["stamp"], old);
    assert_eq!(machine.vkwarm("compact").json(0)["stamps_dropped"], 1);
    assert_eq!(stamps(&machine).iter().map(|stamp| &stamp["stamp"]).collect::<Vec<_>>(), [&new]);
}

#[test]
fn damage_anywhere_is_found_and_then_made_good() {
    let machine = machine_with(Driver::Radv25, 10);
    machine.vkwarm("precompile a.foz").exits(0);
    machine.vkwarm("compact").exits(0);
    let whole = fs::read(machine.cache("default")).unwrap();
    let mut found = 0;
    for tenth in 0..10 {
        let mut damaged = whole.clone();
        damaged[whole.len() * tenth / 10 + 20] ^= 0x10;
        fs::write(machine.cache("default"), damaged).unwrap();
        let verified = machine.vkwarm("verify --json").start().wait();
        let is_damaged = verified.json()["damaged"] != 0;
        assert_eq!(verified.status.code(), Some(is_damaged.into()), "{verified:?}");
        found += usize::from(is_damaged);
        let report = machine.vkwarm("precompile a.foz").json(0);
        assert_eq!([&report["total"], &report["pending"]], [10, 0], "at {tenth}/10");
        assert_eq!(machine.vkwarm("verify").json(0)["loaded"], 10, "at {tenth}/10");
    }
    assert!(found >= 5, "only {found} of the changed bytes were noticed");
}
