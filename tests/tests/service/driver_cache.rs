//! The `driver-cache` back end, when the user clears the driver's own disk cache.

use std::fs;

use vkwarm_tests::{Driver, Machine, Run, assert_counts, eventually};

use crate::{daemon, launch::launch, machine_with};

const FOLDER: &str = "home/.cache/mesa_shader_cache";

fn clear(machine: &Machine) {
    // One rename, so that no process sees a folder that is half removed.
    let removed = tempfile::tempdir_in(machine.path("")).unwrap();
    fs::rename(machine.path(FOLDER), removed.path().join("cache")).unwrap();
}

#[test]
fn precompile_and_a_warm_up_compile_again_once() {
    let mut machine = machine_with(Driver::Lavapipe, 3);
    machine.unset("MESA_SHADER_CACHE_DISABLE");
    assert_counts(&machine.vkwarm("precompile a.foz").json(0), &[("compiled", 3)]);
    clear(&machine);
    let ran = machine.vkwarm("precompile --json").exits(0);
    assert_counts(&ran.says("has been cleared").json(), &[("compiled", 3)]);
    assert_counts(&machine.vkwarm("precompile").json(0), &[("from_store", 3)]);

    clear(&machine);
    machine.vkwarm("run --app default --wait 100 -- /bin/true").exits(0).says("has been cleared");
    assert_counts(&machine.vkwarm("precompile").json(0), &[("from_store", 3)]);
}

#[test]
fn the_daemon_compiles_again() {
    let mut machine = Machine::new(Driver::Lavapipe);
    machine.unset("MESA_SHADER_CACHE_DISABLE");
    launch(&machine, "--no-warmup", "compute 3");
    let daemon = daemon::start(&machine);
    let runs = || daemon.stderr().matches("3 compiled").count();
    eventually("it is warm", || runs() == 1);
    clear(&machine);
    eventually("it is warm again", || runs() == 2);
}
