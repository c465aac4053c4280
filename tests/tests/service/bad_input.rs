//! Files and arguments that are not what they should be.

use std::fs;

use vkwarm_tests::{Driver, Run, assert_counts};

use crate::machine_with;

#[test]
fn an_input_that_cannot_be_used_is_named_and_nothing_is_changed() {
    let machine = machine_with(Driver::Radv25, 2);
    let mut newer = fs::read(machine.path("a.foz")).unwrap();
    newer[15] = 7;
    fs::write(machine.path("newer.foz"), newer).unwrap();
    fs::write(machine.path("foreign.foz"), "Dear diary, this is no archive").unwrap();
    fs::write(machine.path("empty.foz"), "").unwrap();
    fs::create_dir(machine.path("folder")).unwrap();
    for (input, cause) in [
        ("missing.foz", "No such file"),
        ("newer.foz", "newer"),
        ("foreign.foz", "not a"),
        ("empty.foz", "empty"),
        ("folder", "holds no"),
    ] {
        machine.vkwarm("precompile a.foz").arg(input).exits(2).says(input).says(cause);
        assert!(!machine.path("vkwarm").exists());
    }
}

#[test]
fn a_cache_that_is_not_one_is_never_overwritten() {
    let machine = machine_with(Driver::Radv25, 2);
    let before = fs::read(machine.path("a.foz")).unwrap();
    for command in ["precompile a.foz", "precompile", "verify", "compact", "status"] {
        machine
            .vkwarm(command)
            .args(["--cache", "a.foz"])
            .exits(2)
            .says("a.foz")
            .says("not a vkwarm cache");
        machine.vkwarm(command).args(["--cache", "home"]).exits(2).says("home");
        assert_eq!(fs::read(machine.path("a.foz")).unwrap(), before);
        assert!(!machine.path("a.foz.d").exists() && !machine.path("home.d").exists());
    }
}

#[test]
fn a_cache_or_an_app_that_is_missing_is_not_made_by_looking() {
    let machine = machine_with(Driver::Radv25, 2);
    for command in ["precompile", "verify", "compact", "status"] {
        machine.vkwarm(command).args(["--cache", "nothing"]).exits(2).says("nothing");
        machine.vkwarm(command).args(["--app", "nobody"]).exits(2).says("nobody");
    }
    assert!(!machine.path("nothing").exists() && !machine.path("vkwarm").exists());
}

#[test]
fn one_bad_cache_costs_no_other_app_its_turn() {
    let machine = machine_with(Driver::Radv25, 2);
    machine.vkwarm("precompile a.foz --cache new/").exits(2).says("folder");
    assert!(!machine.path("new").exists());
    machine.vkwarm("precompile a.foz").exits(0);
    fs::create_dir(machine.path("vkwarm/apps/bad")).unwrap();
    fs::write(machine.cache("bad"), "junk").unwrap();
    machine.vkwarm("status").exits(0).says("apps/bad").says("2 ready");
}

#[test]
fn numbers_that_make_no_sense_are_wrong_usage() {
    let machine = machine_with(Driver::Radv25, 2);
    for flag in
        ["--jobs=0", "--stall-timeout=0", "--time-budget=-1", "--time-budget=NaN", "--backend=x"]
    {
        machine.vkwarm("precompile a.foz").arg(flag).exits(2);
    }
}

#[test]
fn an_apps_name_stays_text() {
    let machine = machine_with(Driver::Radv25, 1);
    let name = "../../x'; DROP TABLE runs;\x1b[2J";
    let ran = machine.vkwarm("precompile a.foz --app").arg(name).exits(0);
    assert!(!ran.stdout.contains('\x1b'));
    assert_eq!(machine.vkwarm("status").json(0)["caches"][0]["app"], name);
    assert_eq!(fs::read_dir(machine.path("vkwarm/apps")).unwrap().count(), 1);
}

#[test]
fn a_damaged_entry_costs_only_what_depends_on_it() {
    let machine = machine_with(Driver::Radv25, 8);
    let whole = fs::read(machine.path("a.foz")).unwrap();
    let mut damaged = whole.clone();
    *damaged.last_mut().unwrap() ^= 1;
    fs::write(machine.path("a.foz"), &damaged).unwrap();
    assert_counts(&machine.vkwarm("precompile a.foz").json(1), &[("compiled", 7), ("invalid", 1)]);
    assert_counts(
        &machine.vkwarm("precompile a.foz").json(1),
        &[("from_store", 7), ("invalid", 1)],
    );
    fs::write(machine.path("a.foz"), whole).unwrap();
    assert_counts(
        &machine.vkwarm("precompile a.foz").json(0),
        &[("compiled", 1), ("from_store", 7)],
    );
    fs::write(machine.path("a.foz"), damaged).unwrap();
    assert_counts(
        &machine.vkwarm("precompile a.foz --json").exits(0).says("damaged").json(),
        &[("from_store", 8)],
    );
}

#[test]
fn with_no_driver_the_message_says_what_to_install() {
    let mut machine = machine_with(Driver::Radv25, 1);
    machine.vkwarm("precompile a.foz --device voodoo").exits(3).says("voodoo");
    machine.set("VK_DRIVER_FILES", "/nonexistent.json");
    for command in ["precompile a.foz", "doctor"] {
        machine.vkwarm(command).exits(3).says("mesa-vulkan-drivers");
    }
}
