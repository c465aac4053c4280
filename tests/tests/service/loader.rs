//! How the Vulkan loader comes to the layer, and what keeps it away.

use std::fs;

use serde_json::{Value, json};
use vkwarm_tests::{Driver, Machine, Ran, Run, built};

/// Launches the test program from a script that first does `preparation`.
fn from_script(machine: &Machine, preparation: &str) -> Ran {
    let program = built("vkwarm-test-program");
    let script = format!("#!/bin/sh\n{preparation}\nexec {program:?} compute 2 >&2\n");
    fs::write(machine.path("play.sh"), script).unwrap();
    machine.vkwarm("run --no-warmup --json -- sh play.sh").exits(0)
}

#[test]
fn a_script_that_resets_a_search_path_still_gets_the_layer() {
    let machine = Machine::new(Driver::Radv25);
    for reset in ["XDG_DATA_DIRS=/usr/share", "unset XDG_DATA_DIRS", "XDG_CONFIG_DIRS=/etc/xdg"] {
        assert_eq!(from_script(&machine, reset).json()["created"], 2, "{reset}");
    }
}

#[test]
fn a_layer_in_the_users_data_folder_stays_above_ours() {
    let mut machine = Machine::new(Driver::Radv25);
    let folder = machine.path("home/.local/share/vulkan/implicit_layer.d");
    vkwarm_test_layers::bind_sink::install(&folder).unwrap();
    let path = folder.join("bind_sink.json");
    let mut manifest: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    manifest["layer"]["enable_environment"] = json!({ "RECORD": "1" });
    manifest["layer"]["disable_environment"] = json!({ "NO_RECORD": "1" });
    fs::write(path, manifest.to_string()).unwrap();
    machine.set("RECORD", "1");
    machine.set("VK_LOADER_DEBUG", "layer");
    for preparation in ["", "unset XDG_DATA_DIRS"] {
        let log = from_script(&machine, preparation).stderr;
        let (_, from_the_top) = log.split_once("vkCreateInstance layer callstack").unwrap();
        let place = |name| from_the_top.find(name).expect(name);
        assert!(
            place(vkwarm_test_layers::bind_sink::NAME) < place("VK_LAYER_VKWARM_precompile"),
            "{log}"
        );
    }
}

#[test]
fn steams_container_is_left_to_place_the_manifest_itself() {
    let machine = Machine::new(Driver::Radv25);
    let ran = machine.vkwarm("run -- env -u /steam/_v2-entry-point").exits(0);
    assert!(ran.stdout.contains("XDG_DATA_DIRS=") && !ran.stdout.contains("XDG_CONFIG_DIRS="));
}

#[test]
fn the_variable_that_turns_the_layer_off_is_named_and_the_advice_works() {
    let mut machine = Machine::new(Driver::Radv25);
    let names = |ran: Ran, text: &str| {
        assert_eq!(ran.says(text).json()["layer_loaded"], false);
        assert!(!ran.stderr.contains("never loaded"), "{ran:?}");
    };
    let by_script = from_script(&machine, "export VK_LOADER_LAYERS_DISABLE='*vkwarm*'");
    names(by_script, "play.sh sets VK_LOADER_LAYERS_DISABLE=*vkwarm*");
    names(from_script(&machine, "export VKWARM_DISABLE=1"), "play.sh sets VKWARM_DISABLE=1");

    machine.set("VK_LOADER_LAYERS_DISABLE", "~implicit~");
    let ran = from_script(&machine, "");
    ran.says("set VK_LOADER_LAYERS_ENABLE=VK_LAYER_VKWARM_precompile*");
    names(ran, "VK_LOADER_LAYERS_DISABLE=~implicit~ turns the layer off");
    machine.set("VK_LOADER_LAYERS_ENABLE", "VK_LAYER_VKWARM_precompile*");
    assert_eq!(from_script(&machine, "").json()["created"], 2);
}
