//! Other layers, and other things that surround a program or a worker.

use serde_json::json;
use vkwarm_fault_driver::{Effect, Fault, Point};
use vkwarm_tests::{Driver, Game, Run};

/// Debian 12's is older than pipeline binaries.
const VALIDATION: &str = "VK_LAYER_KHRONOS_validation";
const OLD_LAYER: &str = "a layer beneath does not know pipeline binaries";

fn warm() -> Game {
    let game = Game::new(Driver::Radv25);
    game.launch("compute 4");
    game.precompile();
    game
}

#[test]
fn an_old_validation_layer_hears_nothing_new_and_no_hit_is_claimed() {
    let game = warm();
    let launched = game.launch(&format!("--bare --layer {VALIDATION} compute 4"));
    assert_eq!(json!(launched.counts.pass_reasons), json!({ OLD_LAYER: 4 }));
    assert_eq!(launched.counts.served_rate(), Some(0.0));
    assert!(!launched.ran.stdout.contains("Validation"), "{}", launched.ran.stdout);
}

#[test]
fn a_load_whose_binaries_a_layer_drops_is_no_hit() {
    let mut game = warm();
    vkwarm_test_layers::bind_sink::install(&game.machine.path("layers")).unwrap();
    game.machine.set("VK_ADD_LAYER_PATH", game.machine.path("layers"));
    let arguments = format!("--layer {} compute 4", vkwarm_test_layers::bind_sink::NAME);
    game.machine.set(vkwarm_test_layers::bind_sink::CHAINS, "keep");
    assert_eq!(game.launch(&arguments).counts.hits, 4);
    game.machine.set(vkwarm_test_layers::bind_sink::CHAINS, "drop");
    assert_eq!(json!(game.launch(&arguments).counts.pass_reasons), json!({ OLD_LAYER: 4 }));
    assert_eq!(game.precompile(), 0, "sound results were withdrawn");
}

#[test]
fn the_callers_layers_never_reach_a_worker() {
    let mut game = Game::new(Driver::Radv25);
    game.launch("compute 4");
    game.machine.set("VK_INSTANCE_LAYERS", VALIDATION);
    game.machine.set("VK_LOADER_LAYERS_ENABLE", "*validation");
    assert_eq!(game.precompile(), 4);
}

#[test]
fn a_crash_that_any_pipeline_would_meet_quarantines_none() {
    let mut game = Game::new(Driver::Radv25);
    game.launch("compute 4");
    game.machine.inject(&[Fault::new(Point::Pipeline, Effect::Crash)]);
    assert_eq!(game.vkwarm("precompile").json(3)["crashed"], 0);
    game.machine.inject(&[]);
    assert_eq!(game.precompile(), 4);
}

#[test]
fn a_thread_that_is_ended_inside_a_hook_harms_nothing() {
    let game = Game::new(Driver::Radv25);
    assert_eq!(game.launch("end-threads 300").counts.misses, 4);
    assert_eq!(game.precompile(), 4);
    assert_eq!(game.launch("end-threads 300").counts.hits, 4);
}

#[test]
fn radv_is_not_served_a_custom_border_colour() {
    for (driver, hits) in [(Driver::Radv25, 0), (Driver::LabNvk, 1)] {
        let game = Game::new(driver);
        game.launch("border-colour");
        game.precompile();
        let counts = game.launch("border-colour").counts;
        assert_eq!((counts.hits, counts.passed_through), (hits, 1 - hits), "{counts:#?}");
    }
}
