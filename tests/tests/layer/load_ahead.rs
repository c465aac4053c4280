//! Results that the layer gets ready before the program asks.

use std::{thread, time::Duration};

use vkwarm_cache_format::{Outcome, Record, Snapshot, Writer};
use vkwarm_fault_driver::{Effect, Fault, Point};
use vkwarm_protocol::launch::{MissReason, variable};
use vkwarm_tests::{Driver, Game, eventually};

/// A game whose pipelines for `arguments` are compiled, and which loads ahead however busy the
/// machine is.
fn warm(driver: Driver, arguments: &str) -> Game {
    let mut game = Game::new(driver);
    game.launch(arguments);
    game.precompile();
    game.machine.set(variable::LOAD_AHEAD, "1");
    game
}

#[test]
fn decoded_results_are_served_unless_that_is_turned_off() {
    for driver in [Driver::Radv25, Driver::Radv22] {
        let mut game = warm(driver, "compute 20");
        eventually("all are loaded ahead", || {
            let counts = game.launch("--delay 300 compute 20").counts;
            assert_eq!((counts.hits, counts.driver_cache_hits), (20, 0));
            counts.loaded_ahead == 20
        });
        game.machine.set(variable::LOAD_AHEAD, "0");
        let counts = game.launch("--delay 300 compute 20").counts;
        assert_eq!((counts.hits, counts.loaded_ahead), (20, 0));
    }
}

#[test]
fn a_decoded_result_still_needs_the_key_of_the_programs_call() {
    let mut game = warm(Driver::Radv25, "fingerprints");
    // This changes the keys of ray-tracing pipelines alone, and so not the variant.
    game.machine.set("radv_override_ray_tracing_shader_version", "1");
    eventually("the others are loaded ahead", || {
        let counts = game.launch("--delay 300 fingerprints").counts;
        assert_eq!(counts.miss_reasons, [(MissReason::KeyChanged, 5)].into());
        counts.hits > 0 && counts.loaded_ahead == counts.hits
    });
}

#[test]
fn a_result_that_is_withdrawn_after_it_was_decoded_is_not_served() {
    let game = warm(Driver::Radv25, "compute 1");
    let mut listening = game.listen();
    listening.create(100, 1);
    thread::sleep(Duration::from_millis(300));
    let (variant, identity, _) =
        Snapshot::open(game.cache()).unwrap().outcomes().next().unwrap().unwrap();
    let mut writer = Writer::open(game.cache()).unwrap();
    writer.put(&Record::Outcome { variant, identity, outcome: Outcome::Withdrawn }).unwrap();
    writer.commit().unwrap();
    // A miss has the layer look at the file again.
    listening.create(101, 1);
    assert_eq!(listening.create(0, 1).hits, 0);
}

#[test]
fn a_driver_that_keeps_no_loaded_result_is_served_from_memory_instead() {
    let mut game = warm(Driver::Radv25, "compute 20");
    game.settings.ask_driver_first = Some(true);
    game.machine.set("RADV_DEBUG", "nocache");
    game.launch("compute 20");
    game.precompile();
    eventually("some are loaded ahead", || {
        let counts = game.launch("--delay 300 compute 20").counts;
        assert_eq!((counts.hits, counts.driver_cache_hits), (20, 0));
        counts.loaded_ahead > 0
    });
}

#[test]
fn a_load_that_the_driver_refuses_once_is_tried_again() {
    const COMPILE_REQUIRED: i32 = 1_000_297_000;
    let mut game = Game::new(Driver::Radv25);
    game.machine.inject(&[]);
    game.launch("compute 1");
    game.precompile();
    game.machine.set(variable::LOAD_AHEAD, "0");
    game.settings.ask_driver_first = Some(true);
    // The first call asks the driver's cache, and the second is the load.
    let refusal = Fault::new(Point::Pipeline, Effect::Error(COMPILE_REQUIRED));
    game.machine.inject(&[refusal.schedule("1100").except_probes()]);
    assert_eq!(game.launch("compute 1").counts.hits, 1);
}
