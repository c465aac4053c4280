//! Seeds, and scanning a program's files for the code that they lack.

use std::{collections::BTreeSet, fs, os::unix::fs::symlink, path::Path};

use vkwarm_bench::Options;
use vkwarm_cache_format::Snapshot;
use vkwarm_tests::{Driver, Machine, Run, assert_counts, built, corpus};

use crate::{launch::launch, machine_with};

fn identities(cache: &Path) -> BTreeSet<String> {
    Snapshot::open(cache).unwrap().usages().map(|entry| entry.unwrap().0.to_string()).collect()
}

#[test]
fn a_seed_without_code_from_one_driver_and_the_programs_files_are_enough_for_another() {
    let player = Machine::new(Driver::Lavapipe);
    launch(&player, "", "cases");
    let seed = player.vkwarm("seed export --no-code --output game.seed").json(0);
    let pipelines = seed["pipelines"].as_u64().unwrap();
    assert!(pipelines > 10 && seed["shaders"] == 0);

    let other = Machine::new(Driver::Radv25);
    let waiting = other.vkwarm("precompile --app game").arg(player.path("game.seed")).json(0);
    // Libraries of vertex input or of fragment output have no shaders to wait for.
    assert_counts(&waiting, &[("compiled", 4), ("pending", pipelines - 4)]);
    assert_eq!(waiting["missing_shaders"], seed["missing_shaders"]);
    other.vkwarm("precompile").exits(0).says("missing shaders");

    fs::create_dir(other.path("files")).unwrap();
    symlink(built("vkwarm-test-program"), other.path("files/game")).unwrap();
    symlink("..", other.path("files/loop")).unwrap();
    let (first, second) = (other.vkwarm("scan files").json(0), other.vkwarm("scan files").json(0));
    assert!(first["new_shaders"].as_u64() >= seed["missing_shaders"].as_u64());
    assert_eq!([&second["bytes_read"], &second["unchanged"], &second["new_shaders"]], [0, 1, 0]);
    assert_eq!(second["shaders"], first["shaders"]);
    assert_counts(
        &other.vkwarm("precompile").json(0),
        &[("compiled", pipelines - 4), ("from_store", 4)],
    );
}

#[test]
fn the_seed_that_a_launch_keeps_starts_another_machine_warm() {
    let player = Machine::new(Driver::Radv25);
    launch(&player, "--app game --app-version 1.0", "compute 3");
    launch(&player, "--app game --app-version 1.0", "compute 5");
    let seed = player.cache("game").with_file_name("recorded.seed");
    player.vkwarm("seed show").arg(&seed).exits(0).says("5 pipelines").says("game, version 1.0");

    let other = Machine::new(Driver::Radv25Navi31);
    fs::copy(&seed, other.path("s")).unwrap();
    assert_eq!(launch(&other, "--seed s --wait 60 --app-version 1.0", "compute 5")["hits"], 5);
    crate::launch::run(&other, "--seed s --app-version 2.0", "compute 5")
        .exits(0)
        .says("5 hit")
        .says("1.0, not 2.0");
    other.vkwarm("precompile s --app-version 3.0").exits(0).says("1.0, not 3.0");
    assert!(!other.vkwarm("precompile s --app-version 1.0").exits(0).stderr.contains("warning"));
}

#[test]
fn recordings_that_a_cache_loses_come_back_from_its_seed() {
    for launches_first in [false, true] {
        let machine = Machine::new(Driver::Radv25);
        launch(&machine, "--app game", "compute 20 --distinct-shaders");
        let cache = fs::File::options().write(true).open(machine.cache("game")).unwrap();
        cache.set_len(cache.metadata().unwrap().len() / 2).unwrap();
        if launches_first {
            launch(&machine, "--app game --no-warmup", "compute 1 --distinct-shaders");
        }
        assert_counts(&machine.vkwarm("precompile").json(0), &[("compiled", 20)]);
    }
}

#[test]
fn merging_gives_the_same_bytes_in_any_order_and_any_number_of_times() {
    let machine = machine_with(Driver::Radv25, 3);
    machine.generate(
        "b.foz",
        &Options { seed: 1, application: "other".into(), ..Options::portable(4) },
    );
    launch(&machine, "", "compute 5");
    machine.vkwarm("seed export -o played").exits(0);
    assert_eq!(machine.vkwarm("seed merge played a.foz b.foz -o all").json(0)["pipelines"], 12);
    for inputs in ["b.foz played a.foz", "all b.foz", "all played all", "all"] {
        machine.vkwarm(&format!("seed merge {inputs} -o again")).exits(0);
        assert_eq!(
            fs::read(machine.path("again")).unwrap(),
            fs::read(machine.path("all")).unwrap(),
            "{inputs}"
        );
    }
    machine.vkwarm("seed merge all -o all.FOZ").exits(0).says("cannot carry");
    assert_eq!(machine.vkwarm("seed show all.FOZ").json(0)["pipelines"], 12);
}

#[test]
fn a_damaged_or_foreign_seed_is_refused_by_name_and_the_output_is_left() {
    let machine = machine_with(Driver::Radv25, 3);
    machine.vkwarm("seed merge a.foz -o good").exits(0);
    let good = fs::read(machine.path("good")).unwrap();
    let changed = |at: usize| [&good[..at], &[good[at] ^ 4], &good[at + 1..]].concat();
    for (bytes, cause) in [
        (changed(good.len() / 2), "damaged"),
        (good[..good.len() - 3].into(), "damaged"),
        (changed(0), "not a vkwarm seed"),
    ] {
        fs::write(machine.path("bad"), bytes).unwrap();
        for command in
            ["seed merge a.foz bad -o good", "seed show bad", "precompile bad", "plan bad"]
        {
            machine.vkwarm(command).exits(2).says("bad").says(cause);
        }
        assert_eq!(fs::read(machine.path("good")).unwrap(), good);
        assert!(!machine.path("vkwarm").exists());
    }
    fs::write(machine.path("home/page.seed"), "<html>").unwrap();
    machine.vkwarm("seed merge a.foz home -o good").exits(2).says("page.seed");
    let archive = fs::read(machine.path("a.foz")).unwrap();
    machine.vkwarm("seed merge good -o bare --no-code").exits(0);
    machine.vkwarm("seed merge bare -o a.foz").exits(2).says("scan");
    assert_eq!(fs::read(machine.path("a.foz")).unwrap(), archive);
    machine.vkwarm("precompile good --cache mine.foz").exits(0);
    machine.vkwarm("seed merge good -o mine.foz").exits(2).says("is a cache");
    machine.vkwarm("seed merge good -o b.foz --no-code").exits(2);
}

#[test]
fn a_game_without_spir_v_is_told_so() {
    let machine = Machine::new(Driver::Radv25);
    fs::write(machine.path("home/game.exe"), b"MZ DXBC").unwrap();
    machine.vkwarm("scan home --app game").exits(0).says("holds no SPIR-V").says("Direct3D");
    machine.vkwarm("scan nowhere --app game").exits(2).says("nowhere");
    assert_eq!(fs::read_dir(machine.path("home")).unwrap().count(), 1);
}

#[test]
#[ignore = "needs real captures in VKWARM_CORPUS"]
fn with_corpus_each_capture_keeps_its_identities_through_a_foz() {
    let corpus = corpus();
    let machine = Machine::new(Driver::Radv25);
    for name in
        ["sascha-willems", "pyrowave.foz", "piglit.foz", "ncnn.foz", "glmark2.foz", "vkcube.foz"]
    {
        let import = |app: &str, input: &Path| {
            // With no such GPU, the import is all that happens.
            machine.vkwarm("precompile --device none --app").arg(app).arg(input).exits(3);
            identities(&machine.cache(app))
        };
        let original = import(name, &corpus.join(name));
        machine.vkwarm("seed export -o out.foz --app").arg(name).exits(0);
        assert!(!original.is_empty());
        assert_eq!(import(&format!("{name}-again"), &machine.path("out.foz")), original, "{name}");
    }
}
