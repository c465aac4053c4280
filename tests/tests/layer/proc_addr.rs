//! `vkGetInstanceProcAddr` and `vkGetDeviceProcAddr` answer under the layer as they do without it.

use std::{collections::BTreeSet, fs};

use vkwarm_cache_format::Backend;
use vkwarm_recipe::needs;
use vkwarm_tests::{Driver, Game, Run, built};

/// Each version, with nothing enabled and with some of what the layer would add by itself.
const DEVICES: [&str; 9] = [
    "",
    "--minor 0",
    "--minor 0 --extensions VK_KHR_maintenance1",
    "--minor 1",
    "--minor 1 --extensions VK_KHR_create_renderpass2",
    "--minor 2",
    "--minor 3",
    "--minor 3 --extensions VK_KHR_maintenance5,VK_KHR_pipeline_binary",
    "--minor 4",
];

fn assert_same_commands(driver: Driver, backend: Backend) {
    let game = Game::new(driver);
    let hooked = ["vkCreateComputePipelines", "vkCmdBindPipeline", "vkCreateDevice", "vkNothing"];
    let names: Vec<_> = needs::commands().map(|it| it.0).chain(hooked).collect();
    fs::write(game.machine.path("names"), names.join("\n")).unwrap();
    let program = built("vkwarm-test-commands");
    for device in DEVICES {
        let [without, with] =
            [game.machine.command(&program), game.command(&program)].map(|mut it| {
                let ran = it.arg("names").args(device.split_whitespace()).exits(0);
                ran.stdout.lines().map(str::to_owned).collect::<BTreeSet<_>>()
            });
        assert!(without.contains("device vkCreateComputePipelines"), "{without:?}");
        let (gained, lost) = (&with - &without, &without - &with);
        assert!(gained.is_empty() && lost.is_empty(), "{device}: gained {gained:?}, lost {lost:?}");
        let reports = game.reports().devices.into_values();
        assert!(reports.map(|it| it.variant.seen.backend).eq([backend]), "{device}");
    }
}

#[test]
fn on_binaries() {
    assert_same_commands(Driver::Radv25, Backend::Binary);
}

#[test]
fn on_pipeline_cache_data() {
    assert_same_commands(Driver::Radv22, Backend::PipelineCache);
}

#[test]
fn on_the_drivers_own_cache() {
    assert_same_commands(Driver::Lavapipe, Backend::DriverCache);
}

#[test]
fn on_todays_loader_and_radv() {
    assert_same_commands(Driver::LabRadv, Backend::Binary);
}

#[test]
fn on_todays_loader_and_nvk() {
    assert_same_commands(Driver::LabNvk, Backend::Binary);
}
