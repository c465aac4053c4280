//! `vkwarm forget`, by app, by version and by date.

use std::{fs, process::Stdio};

use vkwarm_cache_format::{Folder, Snapshot};
use vkwarm_tests::{Driver, Machine, Run, assert_counts, eventually};

use crate::{
    launch::{launch, run},
    machine_with,
    quotas::edit_usages,
};

/// How many pipelines and how many shaders the cache of `app` holds.
fn contents(machine: &Machine, app: &str) -> [u64; 2] {
    let sizes = Snapshot::open(machine.cache(app)).unwrap().sizes().unwrap();
    [sizes.pipelines, sizes.shaders]
}

#[test]
fn forget_removes_only_an_app_that_a_flag_names() {
    let mut machine = machine_with(Driver::Radv25, 3);
    for app in ["one", "other"] {
        machine.vkwarm(&format!("precompile a.foz --app {app}")).exits(0);
    }
    for unclear in ["", "--all-apps", "--not-seen-since 2020-01-01", "--app typo", "--cache a.foz"]
    {
        machine.vkwarm(&format!("forget {unclear}")).exits(2);
    }
    machine.set("VKWARM_APP", "other");
    machine.vkwarm("forget").exits(2).says("--app");
    machine.vkwarm("forget --app one --dry-run").exits(0).says("would forget 3 pipelines");
    assert!(machine.cache("one").exists() && machine.path("a.foz").exists());
    assert_eq!(machine.vkwarm("forget --app one").json(0)["forgotten"], 3);
    assert!(!machine.path("vkwarm/apps/one").exists());
    assert_eq!(contents(&machine, "other")[0], 3);
}

#[test]
fn an_app_that_is_recording_is_not_removed() {
    let machine = Machine::new(Driver::Radv25);
    let mut game = run(&machine, "--app game --no-warmup", "listen").stdin(Stdio::piped()).start();
    let mut input = game.child.stdin.take().unwrap();
    std::io::Write::write_all(&mut input, b"0 2\n").unwrap();
    let has_parts = || Folder::of(machine.cache("game")).parts().is_ok_and(|it| !it.is_empty());
    eventually("it recorded", has_parts);
    machine.vkwarm("forget --app game").exits(2).says("in use");
    drop(input);
    game.exits(0);
    assert_eq!(contents(&machine, "game")[0], 2);
    machine.vkwarm("forget --app game").exits(0);
    assert!(!machine.path("vkwarm/apps/game").exists());
}

#[test]
fn forget_by_version_keeps_what_a_later_one_has_used() {
    let machine = Machine::new(Driver::Radv25);
    launch(&machine, "--app game --no-warmup --app-version 1.9", "compute 6");
    launch(&machine, "--app game --no-warmup --app-version 1.10", "compute 3 --first 4");
    machine.vkwarm("precompile").exits(0);
    let forget =
        |flags: &str| machine.vkwarm(&format!("forget --app game --before-version {flags}"));
    forget("2").exits(2).says("1.9, 1.10");
    let before = fs::read(machine.cache("game")).unwrap();
    assert_eq!(forget("1.10 --dry-run").json(0)["forgotten"], 4);
    assert_eq!(fs::read(machine.cache("game")).unwrap(), before);
    assert_eq!(forget("1.10").json(0)["forgotten"], 4);
    assert_eq!(contents(&machine, "game")[0], 3);
    assert_eq!(launch(&machine, "--app game --no-warmup", "compute 3 --first 4")["hits"], 3);
}

#[test]
fn forget_by_date_keeps_the_undated_and_is_not_undone_by_the_same_input() {
    let machine = Machine::new(Driver::Radv25);
    machine.generate("a.foz", &vkwarm_bench::Options::compute(12));
    machine.vkwarm("precompile a.foz").exits(0);
    assert_eq!(contents(&machine, "default"), [12, 3]);
    let day = 86_400;
    edit_usages(&machine, "default", |it| {
        it.last_use = [day - 1, day, 0][it.first_use as usize / 4]
    });
    machine.vkwarm("forget --all-apps --not-seen-since 1970-01-02").exits(0).says("8 kept");
    assert_eq!(contents(&machine, "default"), [8, 2]);
    machine.vkwarm("compact").exits(0);
    assert_counts(&machine.vkwarm("precompile a.foz").json(0), &[("from_store", 8)]);
}
