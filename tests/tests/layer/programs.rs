//! Real programs on lavapipe: each is recorded whole, and gives the same output under the layer.

use std::{collections::HashSet, process::Command};

use vkwarm_protocol::launch::variable;
use vkwarm_recipe::Hash;
use vkwarm_tests::{Display, Driver, Game, Run, eventually, project_file, test_tool};

/// A game in the lab, with an X server.
struct Desktop {
    display: Display,
    game: Game,
}

impl Desktop {
    fn new() -> Self {
        let mut game = Game::new(Driver::LabLavapipe);
        Self { display: Display::start(&mut game.machine), game }
    }

    fn picture(&self) -> Option<Hash> {
        self.display.picture().map(|pixels| Hash::of(&pixels))
    }

    /// Runs a program until it has drawn, and `is_enough` says so of a picture.
    fn watch(&self, mut command: Command, mut is_enough: impl FnMut(Hash) -> bool) {
        let running = command.start();
        eventually("the picture appears", || self.picture().is_some_and(&mut is_enough));
        drop(running);
        eventually("the window closes", || self.picture().is_none());
    }

    /// Checks that a program draws, under the layer, a picture that it also draws without.
    fn draws_the_same(&self, program: &str) {
        let (mut seen, mut looks) = (HashSet::new(), 0..100);
        self.watch(self.game.machine.command(program), |picture| {
            seen.insert(picture);
            looks.next().is_none()
        });
        let mut has_matched = false;
        self.watch(self.game.command(program), |picture| {
            has_matched |= seen.contains(&picture);
            has_matched && self.game.counts().created > 0
        });
        assert_recorded_whole(&self.game);
    }
}

#[track_caller]
fn assert_recorded_whole(game: &Game) {
    let counts = game.counts();
    println!("{} pipelines created, {} recorded", counts.created, counts.recorded);
    assert!(counts.recorded > 0 && counts.drops.is_empty(), "{counts:#?}");
    assert_eq!(counts.pass_reasons, [("the driver-cache back end".into(), counts.created)].into());
    // Each device counts the pipelines that were new to it, so a pipeline that several devices
    // created is counted more than once.
    let compiled = game.precompile();
    let most = game.reports().devices.values().map(|it| it.counts.recorded).max().unwrap();
    assert!((most..=counts.recorded).contains(&compiled), "{compiled} compiled");
}

#[track_caller]
fn prints_the_same(game: &Game, mut command: Command) -> String {
    let without = command.env(variable::DISABLE, "1").exits(0).stdout;
    assert!(!game.reports().loaded);
    assert_eq!(command.env_remove(variable::DISABLE).exits(0).stdout, without);
    assert_recorded_whole(game);
    without
}

fn python(script: &str) {
    let python =
        std::env::var_os("VKWARM_PYTHON").map_or(test_tool("python/bin/python"), Into::into);
    let is_missing = python.is_absolute() && !python.exists();
    assert!(!is_missing, "{} is missing: run `scripts/setup test`", python.display());
    let game = Game::new(Driver::Lavapipe);
    let mut command = game.command(python);
    // With VK_DRIVER_FILES set, ncnn opens the driver itself and no layer sees it.
    command.env_remove("VK_DRIVER_FILES").env("VK_LOADER_DRIVERS_SELECT", "lvp_*");
    command
        .env("WGPU_BACKEND_TYPE", "Vulkan")
        .arg(project_file("tests/real-programs").join(script));
    assert_eq!(prints_the_same(&game, command).trim().len(), 64);
}

#[test]
fn vkcube() {
    Desktop::new().draws_the_same("vkcube");
}

#[test]
fn vkd3d_triangle() {
    Desktop::new().draws_the_same("vkd3d-triangle");
}

/// The gears turn with the clock, so no two launches draw one picture.
#[test]
fn vkd3d_gears() {
    let desktop = Desktop::new();
    desktop.watch(desktop.game.command("vkd3d-gears"), |_| desktop.game.counts().created > 0);
    assert_recorded_whole(&desktop.game);
}

#[test]
fn glmark2_on_zink() {
    let desktop = Desktop::new();
    let mut command = desktop.game.command("glmark2");
    command.envs([("MESA_LOADER_DRIVER_OVERRIDE", "zink"), ("GALLIUM_DRIVER", "zink")]);
    command.env("LIBGL_ALWAYS_SOFTWARE", "1").arg("--validate");
    let output = prints_the_same(&desktop.game, command);
    assert!(output.contains("zink") && output.contains("Validation: Success"), "{output}");
}

#[test]
#[ignore = "needs a Python with wgpu and ncnn: scripts/setup test"]
fn with_python_wgpu() {
    python("wgpu_scene.py");
}

#[test]
#[ignore = "needs a Python with wgpu and ncnn: scripts/setup test"]
fn with_python_ncnn() {
    python("ncnn_network.py");
}
