//! The C example and the Rust example build, run and hit.

use std::{ffi::OsStr, fs, os::unix::ffi::OsStrExt, path::PathBuf};

use vkwarm_tests::{Driver, Machine, Run, built, project_file};

use crate::engine::{compile_c, status};

fn shader() -> PathBuf {
    project_file("tests/program/shaders/light.comp.spv")
}

#[test]
fn the_rust_example_hits_in_two_titles_that_each_have_their_own_cache() {
    for driver in [Driver::Radv25, Driver::Radv22] {
        let mut machine = Machine::new(driver);
        machine.set("PATH", built("vkwarm").parent().unwrap());
        let ran = machine.command(built("examples/two_titles")).arg(shader()).exits(0);
        for (title, count) in [("kart", 12), ("quest", 8)] {
            ran.says(&format!("{title}: loading {count}/{count}"));
            ran.says(&format!("{title}: {count} hits, 0 misses"));
            let status = status(&machine, "--app", title);
            assert_eq!((&status["pipelines"], &status["launches"]), (&count.into(), &1.into()));
            assert_eq!(status["hit_rate"], 1.0);
        }
    }
}

#[test]
fn an_engine_is_served_with_vkwarm_and_its_home_in_a_folder_of_any_name() {
    let mut machine = Machine::new(Driver::Radv25);
    let odd = machine.path("").join(OsStr::from_bytes(b"a:\"b\" \xe9"));
    fs::create_dir(&odd).unwrap();
    for name in ["vkwarm", "vkwarm-worker", "libvkwarm_layer.so", "examples/two_titles"] {
        machine.command("cp").arg(built(name)).arg(&odd).exits(0);
    }
    machine.set("VKWARM_HOME", odd.join("home"));
    machine.set("TMPDIR", machine.path("home"));
    machine.command(odd.join("two_titles")).arg(shader()).exits(0).says("kart: 12 hits, 0 misses");
}

#[test]
fn the_c_example_hits_alone_and_under_run_and_plays_on_when_turned_off() {
    let machine = Machine::new(Driver::Radv25);
    let game = machine.path("game");
    compile_c("examples/loading_screen.c", &game);
    machine.command(&game).arg(shader()).exits(0).says("loading 16/16").says("16 hits, 0 misses");

    let mut run = machine.vkwarm("run --app racer --");
    run.arg(&game).arg(shader()).exits(0).says("16 hits, 0 misses").says("16 pipelines: 16 hit");
    assert_eq!(status(&machine, "--app", "racer")["launches"], 2);

    let ran = machine.command(&game).arg(shader()).env("VKWARM_DISABLE", "1").exits(0);
    ran.says("turned off by VKWARM_DISABLE").says("played with 16 pipelines");
}
