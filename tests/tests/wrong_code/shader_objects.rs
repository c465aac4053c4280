//! A shader object has no key of its own. These show that the keys of probe pipelines stand in for
//! one; `differential` does the same for every driver option.

use std::io::{self, Write};

use serde_json::json;
use vkwarm_tests::{Driver, Game, Run, built};

use crate::subject::{Subject, code_of};

/// It changes what RADV writes into a sampler, and so the code of a shader with an immutable one.
const SAMPLER_OPTION: (&str, &str) = ("radv_disable_aniso_single_level", "true");

#[test]
fn an_option_that_changes_only_an_immutable_sampler_has_only_its_shader_compiled_again() {
    let subject = Subject::warm(Driver::Radv25);
    let [plain, wanted] =
        [&[][..], &[SAMPLER_OPTION]].map(|it| code_of(&subject.bare(it)).unwrap());
    assert_ne!(plain["shader objects"], wanted["shader objects"]);

    let missed = subject.launch(&[SAMPLER_OPTION]);
    assert_eq!(missed.report["miss_reasons"], json!({ "key-changed": 1 }));
    assert_eq!(subject.precompile()["compiled"], 1);
    let healed = subject.launch(&[SAMPLER_OPTION]);
    assert!(healed.is_served(), "{:#}", healed.report);
    assert_eq!([missed.code, healed.code], [wanted.clone(), wanted]);
}

fn toggle_features(driver: Driver) {
    let game = Game::new(driver);
    game.launch("shader-objects 1");
    game.precompile();
    let mut toggle = game.machine.command(built("examples/toggle_features"));
    let found = toggle.arg(game.cache()).exits(0).json();
    // Written past the test harness, which hides what a passing test prints.
    let _ = writeln!(io::stderr(), "{driver:?}: {found}");
    assert!(found["tried"].as_u64() > Some(200), "{found}");
    assert_eq!(found["unnoticed"], json!([]));
}

#[test]
fn no_feature_of_radv_25_changes_a_shader_object_unnoticed() {
    toggle_features(Driver::Radv25);
}

#[test]
fn no_feature_of_todays_radv_changes_a_shader_object_unnoticed() {
    toggle_features(Driver::LabRadv);
}

#[test]
fn no_feature_of_todays_nvk_changes_a_shader_object_unnoticed() {
    toggle_features(Driver::LabNvk);
}
