//! Steam's archives reach the cache that their game is launched with.

use std::{fs, os::unix::fs::symlink};

use vkwarm_bench::Options;
use vkwarm_tests::{Driver, Machine, Run};

fn add_archive(machine: &Machine, game_folder: &str, name: &str) {
    let folder = format!("{game_folder}/fozpipelinesv6");
    fs::create_dir_all(machine.path(&folder)).unwrap();
    machine.generate(&format!("{folder}/{name}"), &Options::compute(2));
}

/// The apps that `precompile INPUTS` fills, from a shell in `folder`.
fn apps_filled(machine: &Machine, folder: &str, inputs: &str) -> Vec<String> {
    let mut command = machine.vkwarm(&format!("precompile --time-budget 60 {inputs}"));
    let report = command.current_dir(machine.path(folder)).env("PWD", machine.path(folder)).json(0);
    report["caches"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["app"].as_str().unwrap().into())
        .collect()
}

#[test]
fn links_to_other_disks_lead_to_each_games_own_cache() {
    let machine = Machine::new(Driver::Radv25);
    add_archive(&machine, "disk/shaders/10", "a.foz");
    add_archive(&machine, "disk/shaders/10", "b.foz");
    add_archive(&machine, "disk/twenty", "a.foz");
    symlink("disk/shaders", machine.path("shadercache")).unwrap();
    symlink("../twenty", machine.path("disk/shaders/20")).unwrap();
    symlink("/unplugged", machine.path("disk/shaders/30")).unwrap();
    let (both, ten, twenty) = (["steam-10", "steam-20"], ["steam-10"], ["steam-20"]);
    let cases: &[(&str, &str, &[&str])] = &[
        ("", "shadercache/", &both),
        ("", "disk/shaders", &both),
        ("shadercache", ".", &both),
        ("", "shadercache/20", &twenty),
        ("shadercache/20", "fozpipelinesv6", &twenty),
        ("shadercache/10", "../20", &twenty),
        ("shadercache/10/fozpipelinesv6", "a.foz b.foz", &ten),
        ("", "disk/twenty", &["default"]),
        ("", "shadercache --app mine", &["mine"]),
    ];
    for (folder, inputs, expected) in cases {
        assert_eq!(apps_filled(&machine, folder, inputs), *expected, "{inputs} in {folder}");
    }
    assert_eq!(
        machine.vkwarm("plan shadercache/10/fozpipelinesv6/a.foz").json(0)["app"],
        "steam-10"
    );
    machine.vkwarm("plan shadercache").exits(2).says("a plan is for one cache");
}

#[test]
fn a_shortcut_is_launched_with_the_cache_that_its_folder_fills() {
    const GAME_ID: u64 = 3_000_000_001 << 32 | 0x0200_0000;
    let mut machine = Machine::new(Driver::Radv25);
    add_archive(&machine, "shadercache/3000000001", "a.foz");
    machine.set("SteamAppId", "0");
    machine.set("SteamGameId", GAME_ID.to_string());
    let both_ways = |expected: &str| {
        assert_eq!(machine.vkwarm("run --json -- true").exits(0).json()["app"], expected);
        assert_eq!(apps_filled(&machine, "", "shadercache"), [expected]);
    };
    both_ways("steam-3000000001");

    let existing = format!("steam-{GAME_ID}");
    machine.vkwarm(&format!("run --app {existing} -- true")).exits(0);
    both_ways(&existing);
}
