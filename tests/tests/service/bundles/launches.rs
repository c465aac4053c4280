//! `run` and the daemon, for an app that has a URL.

use std::fs;

use vkwarm_bench::Reply;
use vkwarm_fault_driver::{Fault, Point};
use vkwarm_tests::{Driver, Run, built, eventually};

use super::{GAME, PIPELINES, Studio};
use crate::{
    launch::{launch, run},
    ready,
};

#[test]
fn a_first_launch_pulls_and_compiles_nothing() {
    let studio = Studio::new();
    let player = studio.player(Driver::Radv25);
    let ran = run(&player, "--app game --wait 60", GAME).exits(0);
    ran.says("pulled 6 results").says("6 hit, 0 missed");

    // Without `--wait`, the pull happens while the program runs.
    let mut player = studio.player(Driver::Radv25);
    player.inject(&[Fault::counter(Point::Pipeline)]);
    let script = format!(
        "until {} status --json | grep -q '\"pipelines\": 6'; do sleep 0.05; done",
        built("vkwarm").display()
    );
    player.vkwarm("run --app game -- sh -c").arg(script).exits(0);
    assert_eq!((ready(&player), player.counted()), (PIPELINES, 0));
}

#[test]
fn shader_objects_are_pulled_with_their_binaries() {
    let (studio, scenario) = (Studio::new(), "shader-objects 1");
    launch(&studio.machine, "--app game --no-warmup", scenario);
    studio.release();
    let player = studio.player(Driver::Radv25);
    player.vkwarm("pull --app game").exits(0);
    assert_eq!(launch(&player, "--app game --no-warmup", scenario)["hits"], 9);
}

#[test]
fn an_outage_holds_up_no_launch_and_the_warm_up_compiles_instead() {
    let studio = Studio::new();
    let player = studio.player(Driver::Radv25);
    studio.answer(|_| Reply::Hang);
    assert_eq!(launch(&player, "--app game", GAME)["misses"], PIPELINES);
    // Were the launch to wait for the server, the test would give up first.
    let ran = run(&player, "--app game --wait 3600", GAME).exits(0);
    ran.says("is unavailable: no answer in 2.0 s").says("6 hit, 0 missed");

    studio.answer(|_| Reply::Status(404));
    run(&player, "--app game --wait 3600", GAME).exits(0).says("has no bundle and no seed");
    fs::write(player.path("vkwarm/bundles.toml"), "apps = 3").unwrap();
    run(&player, "--app game --wait 3600", GAME)
        .exits(0)
        .says("bundles.toml, line 1")
        .says("6 hit");
}

#[test]
fn the_daemon_pulls_before_it_compiles() {
    let studio = Studio::new();
    let player = studio.player(Driver::Radv25);
    assert_eq!(launch(&player, "--app game --no-warmup", GAME)["misses"], PIPELINES);
    fs::write(player.path("vkwarm/config.toml"), "[daemon]\nsettle = 0.1").unwrap();
    let daemon = player.vkwarm("daemon --system-root root").start();
    eventually("the daemon has done the game", || daemon.stderr().contains("game: 6 pipelines"));
    let log = daemon.stderr();
    assert!(log.contains("pulled 6 results") && log.contains("nothing to compile"), "{log}");
}
