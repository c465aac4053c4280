//! `run --finish`: compiling after the game, with no launcher waiting for it.

use std::process::Stdio;

use vkwarm_tests::{Run, eventually};

use crate::{Desktop, finished};

#[test]
fn only_with_the_flag_is_anything_left_running_and_it_holds_no_stream_open() {
    let desktop = Desktop::new();
    desktop.install_game("quake");
    desktop.vkwarm("run -- ./quake compute 4").exits(0);
    assert_eq!(desktop.processes(), [0; 0]);

    // `output` returns only once every process has closed the streams.
    let mut run = desktop.vkwarm("run --no-warmup --finish -- ./quake compute 60 --heavy");
    assert!(run.stdout(Stdio::piped()).stderr(Stdio::piped()).output().unwrap().status.success());
    assert_ne!(desktop.processes(), [0; 0]);
    assert_eq!(finished(&desktop, 2)["pipelines"], 64);
    eventually("the work has ended", || desktop.processes().is_empty());
}

#[test]
fn under_a_launcher_that_adopts_orphans_only_the_daemon_finishes() {
    let mut desktop = Desktop::new();
    desktop.install_game("quake");
    desktop.0.set("SteamAppId", "7");
    let run = || desktop.vkwarm("run --no-warmup --finish -- ./quake compute 4").exits(0);
    run().says("the launcher would wait");
    assert_eq!(desktop.processes(), [0; 0]);

    let daemon = desktop.vkwarm("daemon").start();
    eventually("the daemon listens", || daemon.stderr().contains("listens"));
    assert!(!run().stderr.contains("would wait"));
    finished(&desktop, 2);
}
