//! `vkwarm run`. What the layer does inside the program has tests of its own.

use std::{
    fs,
    io::Write,
    os::unix::process::ExitStatusExt,
    process::{Command, Stdio},
};

use rustix::process::Signal;
use serde_json::{Value, json};
use vkwarm_bench::Options;
use vkwarm_tests::{Driver, Machine, Run, assert_counts, built, eventually, is_alive};

use crate::ready;

/// `vkwarm run FLAGS -- vkwarm-test-program ARGUMENTS`.
pub fn run(machine: &Machine, flags: &str, arguments: &str) -> Command {
    let mut command = machine.vkwarm(&format!("run --report report.json {flags} --"));
    command.arg(built("vkwarm-test-program")).args(arguments.split_whitespace());
    command
}

pub fn report(machine: &Machine) -> Value {
    let report: Value =
        serde_json::from_slice(&fs::read(machine.path("report.json")).unwrap()).unwrap();
    let parts = ["hits", "misses", "passed_through"].map(|name| report[name].as_u64().unwrap());
    assert_eq!(report["created"], parts.iter().sum::<u64>());
    report
}

/// Launches the test program, and returns the report.
pub fn launch(machine: &Machine, flags: &str, arguments: &str) -> Value {
    run(machine, flags, arguments).exits(0);
    report(machine)
}

fn shell(machine: &Machine, flags: &str, script: &str) -> Command {
    let mut command = machine.vkwarm(&format!("run {flags} -- sh -c"));
    command.arg(script);
    command
}

#[test]
fn the_first_launch_learns_and_the_next_one_hits() {
    let machine = Machine::new(Driver::Radv25);
    run(&machine, "", "compute 6")
        .exits(0)
        .says("named by the command")
        .says("6 never seen before");
    assert_eq!(report(&machine)["app"], "vkwarm-test-program");
    assert_eq!(report(&machine)["miss_reasons"], json!({ "never-seen": 6 }));
    assert_eq!(ready(&machine), 0);

    assert_eq!(
        launch(&machine, "--no-warmup", "compute 6")["miss_reasons"],
        json!({ "not-compiled-yet": 6 })
    );
    assert_eq!(launch(&machine, "--wait 60", "compute 6")["hits"], 6);
    machine.vkwarm("status").exits(0).says("6 hit, 0 missed").says("hit rate: 33.3%");
}

#[test]
fn the_warm_up_beside_a_program_is_for_the_profile_that_it_has_now() {
    let machine = Machine::new(Driver::Radv25);
    launch(&machine, "", "compute 6");
    machine.vkwarm("precompile").exits(0);
    run(&machine, "--no-warmup --no-record", "compute 6 --robust")
        .exits(0)
        .says("robustBufferAccess");

    let mut game = run(&machine, "", "listen --robust").stdin(Stdio::piped()).start();
    let mut input = game.child.stdin.take().unwrap();
    let results = || {
        let snapshot = vkwarm_cache_format::Snapshot::open(machine.cache("vkwarm-test-program"));
        snapshot.unwrap().outcomes().count()
    };
    eventually("the new profile is warm", || results() == 12);
    writeln!(input, "0 6").unwrap();
    let helpers = game.children();
    drop(input);
    game.exits(0);
    assert_eq!(report(&machine)["hits"], 6);
    assert!(helpers.len() == 2 && !helpers.into_iter().any(is_alive));
}

#[test]
fn the_streams_and_the_exit_code_are_the_programs() {
    let machine = Machine::new(Driver::Radv25);
    fs::write(machine.path("input"), "typed").unwrap();
    let mut command = shell(&machine, "", "cat; echo complaint >&2; exit 7");
    let ran = command.stdin(fs::File::open(machine.path("input")).unwrap()).exits(7);
    assert_eq!(ran.says("never loaded").stdout, "typed");
    assert!(ran.stderr.starts_with("complaint\n"));
    fs::write(machine.path("script"), "exit 9").unwrap();
    machine.command("chmod").args(["+x", "script"]).exits(0);
    machine.vkwarm("run -- ./script").exits(9);
    machine.vkwarm("run -- no-such-program").exits(127).says("no-such-program");
}

#[test]
fn signals_are_the_programs() {
    let machine = Machine::new(Driver::Radv25);
    let crashed = shell(&machine, "", "kill -SEGV $$").start().wait();
    assert_eq!(crashed.status.signal(), Some(Signal::SEGV.as_raw()));
    for signal in [Signal::TERM, Signal::INT, Signal::USR1] {
        let script = "trap 'exit 42' TERM INT USR1; echo waiting >&2; while :; do sleep 0.05; done";
        // A shell's background job ignores SIGINT, and `run` would rightly pass that on.
        let mut command = machine.command("env");
        command.arg("--default-signal").arg(built("vkwarm"));
        let game = command.args(["run", "--", "sh", "-c", script]).start();
        eventually("the program has started", || game.stderr().contains("waiting"));
        game.signal(signal);
        game.exits(42);
    }
}

#[test]
fn whatever_of_ours_fails_the_program_starts() {
    let mut machine = Machine::new(Driver::Radv25);
    fs::write(machine.path("diary"), "Dear diary").unwrap();
    shell(&machine, "--cache diary", "exit 5").exits(5).says("not a vkwarm cache");
    assert_eq!(fs::read(machine.path("diary")).unwrap(), b"Dear diary");
    shell(&machine, "--seed missing.foz --wait 30", "exit 5").exits(5).says("missing.foz");
    shell(&machine, "--report home", "exit 5").exits(5).says("cannot write");
    fs::copy(built("vkwarm"), machine.path("alone")).unwrap();
    let mut alone = machine.command("sh");
    alone.args(["-c", "./alone run -- sh -c 'exit 5'"]).exits(5).says("libvkwarm_layer.so");
    machine.set("VKWARM_HOME", machine.path("diary/below"));
    shell(&machine, "", "exit 5").exits(5).says("without vkwarm");
}

#[test]
fn the_off_switch_leaves_no_trace() {
    let mut machine = Machine::new(Driver::Radv25);
    machine.set("VKWARM_DISABLE", "1");
    assert!(!run(&machine, "--wait 9", "compute 2").exits(0).stderr.contains("vkwarm:"));
    assert!(!machine.path("vkwarm").exists());
    machine.set("VKWARM_DISABLE", "0");
    assert_eq!(launch(&machine, "", "compute 2")["created"], 2);
}

#[test]
fn under_steam_its_archives_are_imported_and_the_container_is_shown_our_folder() {
    let mut machine = Machine::new(Driver::Radv25);
    fs::create_dir(machine.path("steam")).unwrap();
    machine.generate("steam/dump.00ff.1.foz", &Options::compute(3));
    machine.generate("steam/shared.foz", &Options { seed: 1, ..Options::compute(2) });
    machine.set("SteamAppId", "570");
    machine.set("STEAM_FOSSILIZE_DUMP_PATH", machine.path("steam/dump"));
    machine.set("STEAM_FOSSILIZE_DUMP_PATH_READ_ONLY", "$bucketdir/shared.foz;/gone.foz");
    machine.set("PRESSURE_VESSEL_FILESYSTEMS_RW", "/mine");
    let ran = shell(&machine, "--wait 60", "printf %s $PRESSURE_VESSEL_FILESYSTEMS_RW").exits(0);
    let folders: Vec<_> = ran.says("steam-570 (named by its Steam id)").stdout.split(':').collect();
    assert!(machine.cache("steam-570").parent().unwrap().starts_with(folders[0]));
    assert_eq!(folders.last(), Some(&"/mine"));
    assert_eq!(ready(&machine), 5);
}

#[test]
fn unknown_identifiers_earn_one_learning_launch() {
    let machine = Machine::new(Driver::Radv25);
    machine.command(built("vkwarm-test-program")).args(["identifiers", "known", "3"]).exits(0);
    let script = format!(
        "echo \"[$VKD3D_CONFIG]\"; exec {:?} identifiers known 3",
        built("vkwarm-test-program")
    );
    let settings = [(); 3].map(|()| {
        let ran =
            shell(&machine, "--app game --no-warmup", &script).env("VKD3D_CONFIG", "dxr").exits(0);
        ran.stdout.lines().next().unwrap().to_owned()
    });
    assert_eq!(settings, ["[dxr]", "[dxr,pipeline_library_ignore_spirv]", "[dxr]"]);
}

#[test]
fn a_generation_retires_when_its_shaders_have_gone_and_not_for_its_number() {
    let machine = Machine::new(Driver::Radv25);
    let play = |version: u32, first: u32, count: u32| {
        let arguments = format!(
            "compute {count} --first {first} --distinct-shaders --engine-version {version}"
        );
        launch(&machine, "--no-warmup", &arguments);
    };
    let dormant = || machine.vkwarm("precompile --time-budget 0").json(0)["dormant"].clone();
    play(1, 1, 8);
    (0..3).for_each(|_| play(2, 1, 2));
    assert_eq!(dormant(), 0);

    play(3, 100, 4);
    assert_eq!(dormant(), 0);
    play(3, 100, 4);
    assert_eq!(dormant(), 8);
    assert_counts(&machine.vkwarm("precompile").json(0), &[("compiled", 4)]);

    play(1, 1, 1);
    assert_eq!(dormant(), 0);
}

#[test]
fn driver_settings_for_one_executable_or_from_a_variable_reach_the_workers() {
    let rule = r#"<driconf><device><application name="x" executable="vkwarm-test-program">
        <option name="radv_invariant_geom" value="true"/></application></device></driconf>"#;
    let (by_file, mut by_variable) = (Machine::new(Driver::Radv25), Machine::new(Driver::Radv25));
    fs::write(by_file.path("home/.drirc"), rule).unwrap();
    by_variable.set("radv_invariant_geom", "true");
    for machine in [by_file, by_variable] {
        launch(&machine, "--no-warmup", "compute 2");
        machine.vkwarm("precompile").exits(0);
        assert_eq!(launch(&machine, "--no-warmup", "compute 2")["hits"], 2);
    }
}

#[test]
fn a_launch_ends_though_the_cache_is_held_and_is_kept_with_its_recordings() {
    let machine = Machine::new(Driver::Radv25);
    launch(&machine, "--app g --no-warmup", "compute 1");
    let compacting = vkwarm_cache_format::Writer::open(machine.cache("g")).unwrap();
    run(&machine, "--app g", "compute 3").exits(0).says("added to it later");
    drop(compacting);
    assert_eq!(machine.vkwarm("status").json(0)["caches"][0]["launches"], 2);
    assert_counts(&machine.vkwarm("precompile").json(0), &[("compiled", 3)]);
}

#[test]
fn the_explanation_says_when_a_signal_cut_the_program_short() {
    let machine = Machine::new(Driver::Radv25);
    shell(&machine, "", "kill -KILL $$").start().wait().says("died of signal 9");
}
