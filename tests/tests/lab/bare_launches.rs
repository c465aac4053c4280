//! Real clients after `vkwarm setup`, started with no command of vkwarm's.

use std::{thread, time::Duration};

use serde_json::Value;
use vkwarm_tests::{Client, Direct3d, Driver, RealGame, Run, eventually};

/// Plays `client` twice, and returns the line of `vkwarm games` for it.
fn second_launch(driver: Driver, client: Client) -> Value {
    let real = RealGame::new(driver, client);
    let machine = &real.game.machine;
    machine.vkwarm("setup --target lab").exits(0);
    for launches in 1..=2 {
        real.play(&mut real.bare());
        eventually("the daemon has finished", || {
            thread::sleep(Duration::from_millis(200));
            let mut status = machine.vkwarm("status").json(0);
            let app = status["caches"][0].take();
            let is_compiled = app["stamps"][0]["ready"].as_u64() > Some(0)
                && status["daemon"]["queue"][0].is_null();
            app["launches"] == launches && is_compiled
        });
    }
    let mut games = machine.vkwarm("games").json(0)["games"].take();
    assert!(games[1].is_null() && games[0]["last_launch"]["hits"].as_u64() > Some(0), "{games:#}");
    assert_eq!(games[0]["last_launch"]["misses"], 0, "{games:#}");
    games[0].take()
}

#[test]
fn dxvk_under_wine_has_no_miss_at_its_second_launch() {
    assert_eq!(
        second_launch(Driver::LabRadv, Client::DxvkOnWine(Direct3d::V11))["app"],
        "d3d11.exe"
    );
}

#[test]
fn godot_has_no_miss_at_its_second_launch_and_its_frames_are_noted() {
    let game = second_launch(Driver::LabNvk, Client::Godot);
    assert!(game["last_launch"]["frames"]["count"].as_u64() >= Some(4), "{game:#}");
}
