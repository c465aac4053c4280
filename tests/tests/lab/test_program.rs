//! The project's own test program on today's drivers.

use vkwarm_tests::{Driver, Game, Run};

fn is_compiled_verified_and_served(driver: Driver, gpu: &str) {
    let game = Game::new(driver);
    assert_eq!(game.launch("compute 3").counts.misses, 3);
    assert_eq!(game.precompile(), 3);
    assert_eq!(game.vkwarm("verify").json(0)["loaded"], 3);
    game.vkwarm("status").exits(0).says(gpu);
    assert_eq!(game.launch("compute 3").counts.hits, 3);
}

#[test]
fn it_is_served_on_radv() {
    is_compiled_verified_and_served(Driver::LabRadv, "RADV");
}

#[test]
fn it_is_served_on_nvk() {
    is_compiled_verified_and_served(Driver::LabNvk, "NVK");
}
