//! The program runs on unharmed, and its recordings are kept, whatever it or its cache does.

use std::{
    fs::{self, File},
    process::Command,
};

use vkwarm_cache_format::Snapshot;
use vkwarm_protocol::launch::LAYER_LIBRARY;
use vkwarm_tests::{Driver, Game, Run, built, eventually};

/// Checks that a launch records `count` pipelines, and that the next hits on them all.
#[track_caller]
fn records_and_hits(arguments: &str, count: u64) {
    let game = Game::new(Driver::Radv25);
    let first = game.launch(arguments).counts;
    assert_eq!((first.recorded, first.drops.len()), (count, 0), "{first:#?}");
    assert_eq!(game.precompile(), count);
    assert_eq!(game.launch(arguments).counts.hits, count);
}

/// A game with results for the pipelines 0 to 3.
fn warm() -> Game {
    let game = Game::new(Driver::Radv25);
    game.launch("compute 4");
    game.precompile();
    game
}

#[test]
fn a_program_may_fork() {
    records_and_hits("fork 10", 10);
}

#[test]
fn sixteen_threads_may_create_at_once() {
    records_and_hits("--threads 16 --distinct-shaders compute 400", 400);
}

#[test]
fn several_devices_record_into_one_cache() {
    records_and_hits("devices 4", 12);
}

#[test]
fn a_device_that_is_never_destroyed_is_recorded_at_exit() {
    records_and_hits("--no-destroy compute 5", 5);
}

#[test]
fn several_processes_record_at_once_and_their_uses_add_up() {
    let game = Game::new(Driver::Radv25);
    let commands = [0, 2, 4].map(|first| game.program(&format!("compute 4 --first {first}")));
    for running in commands.map(|mut command| command.start()) {
        running.exits(0);
    }
    assert_eq!(game.precompile(), 8);
    let usages = Snapshot::open(game.cache()).unwrap().usages();
    assert_eq!(usages.map(|it| it.unwrap().1.uses).sum::<u64>(), 12);
}

#[test]
fn a_killed_program_keeps_its_recordings() {
    let game = Game::new(Driver::Radv25);
    let mut program = game.listen();
    program.create(0, 6);
    drop(program);
    assert_eq!(game.precompile(), 6);
}

#[test]
fn the_report_names_the_device_before_any_pipeline() {
    let game = Game::new(Driver::Radv25);
    let program = game.listen();
    eventually("there is a report", || !game.reports().devices.is_empty());
    let report = game.reports().devices.pop_first().unwrap().1;
    assert_eq!(report.profile.executable.as_deref(), Some("vkwarm-test-program"));
    assert!(!report.profile.extensions.contains("VK_KHR_pipeline_binary"), "that one is ours");
    assert_eq!(report.environment["RADV_FORCE_FAMILY"], "navi21");
    assert!(!report.finished);
    program.end();
}

#[test]
fn the_cache_may_be_compacted_under_it() {
    let mut game = warm();
    game.machine.install(Driver::Radv25Navi31);
    game.precompile();
    game.machine.install(Driver::Radv25);
    let mut program = game.listen();
    assert_eq!(program.create(0, 2).hits, 2);
    let before = fs::metadata(game.cache()).unwrap().len();
    game.vkwarm("compact --keep-current").exits(0);
    assert!(fs::metadata(game.cache()).unwrap().len() < before);
    assert_eq!(program.create(2, 4).hits, 4);
    assert_eq!(game.precompile(), 2);
    assert_eq!(program.create(4, 2).hits, 6);
    assert!(program.end().drops.is_empty());
}

/// The shader was in the old cache, so the layer never copied it.
#[test]
fn the_cache_may_be_deleted_with_its_folder_and_a_live_shader_follows() {
    let game = warm();
    let mut program = game.listen();
    assert_eq!(program.create(0, 2).hits, 2);
    fs::remove_dir_all(game.machine.path("game")).unwrap();
    // The layer notices at its next flush, which the next report follows.
    program.create(10, 1);
    program.create(20, 3);
    assert!(game.precompile() >= 3);
    assert_eq!(program.create(20, 3).hits, 5);
    assert!(program.end().drops.is_empty());
}

#[test]
fn the_cache_may_be_cut_short_and_the_next_launch_mends_it() {
    for divisor in [2, u64::MAX] {
        let game = warm();
        let mut program = game.listen();
        assert_eq!(program.create(0, 1).hits, 1);
        let file = File::options().write(true).open(game.cache()).unwrap();
        file.set_len(file.metadata().unwrap().len() / divisor).unwrap();
        assert!(program.create(0, 6).misses >= 2);
        program.end();
        game.vkwarm("precompile").start().wait();
        game.launch("compute 6");
        game.precompile();
        assert_eq!(game.launch("compute 6").counts.hits, 6);
    }
}

#[test]
fn a_cache_that_cannot_be_read_or_written_costs_only_the_recording() {
    let mut game = Game::new(Driver::Radv25);
    fs::write(game.machine.path("file"), "not a cache").unwrap();
    for (cache, is_writable) in [("file", true), ("file/cache.vkw", false)] {
        game.settings.cache = Some(game.machine.path(cache));
        let counts = game.launch("compute 3").counts;
        assert_eq!((counts.misses, counts.drops.is_empty()), (3, is_writable));
    }
    assert_eq!(fs::read(game.machine.path("file")).unwrap(), b"not a cache");
}

#[test]
fn the_library_stays_loaded_and_hooks_no_command_buffer() {
    let dynamic = Command::new("readelf").arg("-d").arg(built(LAYER_LIBRARY)).exits(0);
    dynamic.says("NODELETE");
    let game = Game::new(Driver::Radv25);
    let owners = game.launch("owners vkCmdBindPipeline vkCmdDraw vkQueueSubmit vkCreateSampler");
    let owners = &owners.ran.json()["owners"];
    let is_ours = |owner: &serde_json::Value| owner.as_str().unwrap().ends_with(LAYER_LIBRARY);
    let ours: Vec<_> = owners.as_array().unwrap().iter().map(is_ours).collect();
    assert_eq!(ours, [false, false, false, true]);
}
