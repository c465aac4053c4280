//! Shader objects are recorded, compiled and served as pipelines are, with the driver's cache off.

use std::fs;

use serde_json::json;
use vkwarm_cache_format::{Compiled, Outcome, Record, Snapshot, Writer};
use vkwarm_recipe::Hash;
use vkwarm_tests::{Driver, Game, Launched, Run, assert_counts, project_file};

const SCENARIO: &str = "shader-objects 1";
/// How many shaders the scenario creates, and how many recipes those are: three share a call that links.
const SHADERS: u64 = 9;
const RECIPES: u64 = 7;

/// A game whose shader objects are compiled, and its first launch.
fn warm(driver: Driver) -> (Game, Launched) {
    let game = Game::new(driver);
    let first = game.launch(SCENARIO);
    assert_eq!((first.counts.created, first.counts.recorded), (SHADERS, RECIPES));
    assert_eq!(game.precompile(), RECIPES);
    (game, first)
}

/// Checks that a launch got the binaries that the driver compiled in the `first`.
#[track_caller]
fn assert_same_code(first: &Launched, later: &Launched) {
    assert_eq!(first.ran.json()["code"], later.ran.json()["code"]);
}

/// Replaces each result with the record that `change` gives for it, if it gives one.
fn change_results(game: &Game, mut change: impl FnMut(Hash, Hash, Compiled) -> Option<Record>) {
    let (cache, mut writer) =
        (Snapshot::open(game.cache()).unwrap(), Writer::open(game.cache()).unwrap());
    for (variant, identity, _) in cache.outcomes().map(Result::unwrap) {
        let mut compiled = Compiled::default();
        assert!(cache.result(variant, identity, &mut compiled).unwrap());
        change(variant, identity, compiled).inspect(|record| _ = writer.put(record).unwrap());
    }
    writer.commit().unwrap();
}

#[test]
fn linked_and_unlinked_shaders_are_served_the_code_that_the_driver_compiles() {
    for driver in [Driver::Radv25, Driver::LabRadv, Driver::LabNvk] {
        let (mut game, first) = warm(driver);
        assert_eq!(json!(first.counts.miss_reasons), json!({ "never-seen": SHADERS }));
        assert_eq!(game.vkwarm("verify").json(0)["loaded"], RECIPES);
        assert_eq!(game.vkwarm("plan").json(0)["by_kind"]["shader-objects"]["done"], RECIPES);
        // Freed memory is overwritten, so a binary that the driver still reads must have been kept.
        game.machine.set("MALLOC_PERTURB_", "165");
        let second = game.launch(SCENARIO);
        assert_eq!((second.counts.hits, second.counts.recorded), (SHADERS, 0), "{driver:?}");
        assert_same_code(&first, &second);
    }
}

#[test]
fn a_call_may_be_served_in_part() {
    let (game, first) = warm(Driver::Radv25);
    for half in [0, 1] {
        let mut is_withdrawn = (0..).map(|place| place % 2 == half);
        change_results(&game, |variant, identity, _| {
            is_withdrawn.next()?.then_some(Record::Outcome {
                variant,
                identity,
                outcome: Outcome::Withdrawn,
            })
        });
        let launched = game.launch(SCENARIO);
        assert!(launched.counts.hits >= 3 && launched.counts.misses >= 3, "{:#?}", launched.counts);
        assert_same_code(&first, &launched);
        assert_eq!(game.precompile(), 4 - half);
    }
}

#[test]
fn a_binary_that_the_driver_calls_incompatible_falls_back_to_spirv_and_is_replaced() {
    for driver in [Driver::Radv25, Driver::LabNvk] {
        let (game, first) = warm(driver);
        // Only the last shader of each is spoilt, so a call that links has made the others by then.
        change_results(&game, |variant, identity, mut compiled| {
            let last = compiled.code().len() - 1;
            compiled.binaries[last].data[0] ^= 1;
            Some(Record::Result { variant, identity, compiled })
        });
        let launched = game.launch(SCENARIO);
        assert_eq!(json!(launched.counts.miss_reasons), json!({ "rejected": SHADERS }));
        assert_same_code(&first, &launched);
        assert_eq!(game.precompile(), RECIPES);
        assert_eq!(game.launch(SCENARIO).counts.hits, SHADERS);
    }
}

#[test]
fn shaders_from_the_programs_own_binaries_are_left_alone() {
    let counts = warm(Driver::Radv25).0.launch("shader-objects 1 --own-binaries").counts;
    let reason = "the pipeline is made from the program's own binaries";
    assert_eq!((counts.hits, json!(counts.pass_reasons)), (SHADERS, json!({ reason: SHADERS })));
}

#[test]
fn on_lavapipe_they_are_recorded_and_compute_the_same() {
    let (game, _) = warm(Driver::LabLavapipe);
    let arguments = "shader-objects 1 --execute";
    let launched = game.launch(arguments);
    assert_eq!(
        json!(launched.counts.pass_reasons),
        json!({ "the driver-cache back end": SHADERS })
    );
    let alone = game.program(arguments).env("VKWARM_DISABLE", "1").exits(0).json();
    assert_eq!(alone["outputs"].as_object().unwrap().len(), 2);
    assert_eq!(launched.ran.json()["outputs"], alone["outputs"]);
}

#[test]
fn they_travel_in_a_seed_to_another_driver() {
    let ((maker, _), player) = (warm(Driver::Radv25), Game::new(Driver::LabNvk));
    maker.vkwarm("seed export").arg("--output").arg(player.machine.path("game.seed")).exits(0);
    assert_counts(&player.vkwarm("precompile game.seed").json(0), &[("compiled", RECIPES)]);
    assert_eq!(player.launch(SCENARIO).counts.hits, SHADERS);

    let older = Game::new(Driver::Radv22);
    let mut precompile = older.vkwarm("precompile");
    assert_counts(
        &precompile.arg(player.machine.path("game.seed")).json(0),
        &[("unsupported", RECIPES)],
    );
}

#[test]
fn a_foz_leaves_them_out_and_says_so() {
    let (game, _) = warm(Driver::Radv25);
    game.launch("compute 2");
    game.precompile();
    let export = "seed export --output game.foz";
    let said = game.vkwarm(export).exits(0).stdout;
    assert!(said.contains("left out 7 recipes of shader objects"), "{said}");
    // An archive that exists is replaced, as nothing that it could hold is missing.
    let report = game.vkwarm(export).json(0);
    assert_eq!([&report["pipelines"], &report["shader_objects_left_out"]], [2, RECIPES]);
    assert_eq!(game.machine.vkwarm("seed show game.foz").json(0)["pipelines"], 2);

    let usages = Snapshot::open(game.cache()).unwrap().usages().map(Result::unwrap);
    let (identity, _) = { usages }.find(|(_, it)| !it.kind.is_vk_pipeline()).unwrap();
    game.vkwarm(&format!("repro {identity} --output one.foz")).exits(2).says("a .foz cannot carry");
}

#[test]
fn they_are_inspected_and_timed_and_have_no_statistics() {
    let (game, _) = warm(Driver::Radv25);
    let stats = game.vkwarm("stats --output stats.csv").json(0);
    assert_eq!([&stats["compiled"], &stats["rows"]], [RECIPES, 0]);

    let identities = Snapshot::open(game.cache()).unwrap().usages().map(|it| it.unwrap().0);
    let shaders = identities.map(|identity| {
        let report = game.vkwarm(&format!("inspect {identity}")).json(0);
        assert!(report["compiled"]["micros"].as_u64() > Some(0), "{report:#}");
        report["shaders"].as_array().unwrap().len() as u64
    });
    assert_eq!(shaders.sum::<u64>(), SHADERS);
}

/// The file was exported after the scenario, and is never written again.
#[test]
fn a_version_2_seed_gives_the_identities_that_the_program_has() {
    let (game, seed) = (Game::new(Driver::Radv25), project_file("tests/golden/version-2.seed"));
    assert_counts(&game.vkwarm("precompile").arg(seed).json(0), &[("compiled", RECIPES)]);
    assert_eq!(game.launch(SCENARIO).counts.hits, SHADERS);

    let version = |game: &Game| {
        game.precompile();
        game.vkwarm("seed export --output game.seed").exits(0);
        fs::read(game.machine.path("game.seed")).unwrap()[8]
    };
    let without = Game::new(Driver::Radv25);
    without.launch("compute 1");
    assert_eq!([version(&game), version(&without)], [2, 1]);
}
