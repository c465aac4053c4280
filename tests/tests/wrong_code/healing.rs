//! What a mismatch of keys is called, how it heals, and what is said where it cannot.

use std::fs;

use serde_json::json;
use vkwarm_cache_format::Snapshot;
use vkwarm_tests::{Driver, Machine, Run, assert_counts, built};

use crate::subject::{Setting, Subject, code_of};

const NAN_FIXUP: &str = "radv_enable_mrt_output_nan_fixup";
/// It changes the keys of ray-tracing pipelines alone, and so not the variant.
const RAY_VERSION: &str = "radv_override_ray_tracing_shader_version";

fn driconf(option: &str, value: &str) -> String {
    format!(
        r#"<driconf><device driver="radv"><application name="game" executable="vkwarm-test-program">
        <option name="{option}" value="{value}"/></application></device></driconf>"#
    )
}

/// Checks that a launch misses for its keys alone, and that the next after a precompile does not.
#[track_caller]
fn heals(subject: &Subject, setting: Setting) -> u64 {
    let (wanted, missed) = (code_of(&subject.bare(setting)).unwrap(), subject.launch(setting));
    assert_eq!(missed.report["miss_reasons"], json!({ "key-changed": missed.report["misses"] }));
    let summary = subject.precompile();
    assert_eq!(summary["unreproduced"], 0);
    let healed = subject.launch(setting);
    assert!(healed.is_served(), "{:#}", healed.report);
    assert_eq!([missed.code, healed.code], [wanted.clone(), wanted]);
    summary["compiled"].as_u64().unwrap()
}

#[test]
fn a_workaround_in_the_users_drirc_is_compiled_for() {
    let subject = Subject::warm(Driver::Radv25);
    let plain = subject.launch(&[]).code;
    fs::write(subject.machine.path("home/.drirc"), driconf(NAN_FIXUP, "true")).unwrap();
    heals(&subject, &[]);
    assert_ne!(subject.launch(&[]).code, plain);
}

#[test]
fn an_option_that_changes_some_keys_has_only_those_pipelines_compiled_again() {
    let subject = Subject::warm(Driver::Radv25);
    // One whole pipeline, two libraries and two links.
    assert_eq!(heals(&subject, &[(RAY_VERSION, "1")]), 5);
    assert_eq!(heals(&subject, &[]), 5);
}

#[test]
fn the_steam_decks_file_of_shading_rates_is_compiled_for_and_not_learned() {
    let subject = Subject::warm(Driver::Radv25);
    fs::write(subject.machine.path("rates"), "1x1\n").unwrap();
    let setting = [("RADV_FORCE_VRS_CONFIG_FILE", "rates")];
    assert_eq!(subject.launch(&setting).report["hits"], 0);
    subject.precompile();
    let healed = subject.launch(&setting);
    assert!(healed.is_served(), "{:#}", healed.report);
    assert_eq!(Some(healed.code), code_of(&subject.bare(&setting)));
}

#[test]
fn what_workers_cannot_reproduce_is_said_and_not_compiled_again() {
    for (option, value) in [(NAN_FIXUP, "true"), (RAY_VERSION, "1")] {
        let subject = Subject::warm(Driver::Radv25);
        fs::create_dir(subject.machine.path("own")).unwrap();
        fs::write(subject.machine.path("own/game.conf"), driconf(option, value)).unwrap();
        let setting = [("DRIRC_CONFIGDIR", "own")];
        for _ in 0..2 {
            let launched = subject.launch(&setting);
            assert_eq!(Some(launched.code), code_of(&subject.bare(&setting)));
            assert_ne!(launched.report["miss_reasons"]["key-changed"], json!(null));
            let summary = subject.precompile();
            assert_eq!((&summary["compiled"], &summary["unreproduced"]), (&json!(0), &json!(1)));
        }
        subject.machine.vkwarm("precompile").exits(0).says("workers cannot reproduce");
    }
}

#[test]
fn only_declared_options_are_learned_and_a_seed_keeps_the_allowlist() {
    let subject = Subject { machine: Machine::new(Driver::Radv25) };
    subject.launch(&[
        (NAN_FIXUP, "true"),
        ("launch_number", "7"),
        ("RADV_NO_SUCH_OPTION", "1"),
        ("RADV_DEBUG", "nongg,nobinning,no_such_word"),
    ]);
    subject.machine.vkwarm("seed export --output game.seed").exits(0);
    subject.machine.vkwarm("precompile game.seed --app other").exits(0);
    let options = |app| {
        let profiles = Snapshot::open(subject.machine.cache(app)).unwrap().profiles().unwrap();
        json!(Vec::from_iter(profiles.into_values().map(|known| known.profile.options)))
    };
    assert_eq!(options("game"), json!([{ NAN_FIXUP: "true", "RADV_DEBUG": "nongg,nobinning" }]));
    assert_eq!(options("other"), json!([{ "RADV_DEBUG": "nongg" }]));
}

#[test]
fn what_the_programs_own_device_accepted_is_never_refused() {
    let launch = |machine: &Machine| {
        let mut run = machine.vkwarm("run --app game --no-warmup --json --");
        let ran = run.arg(built("vkwarm-test-program")).arg("over-limit").exits(0);
        let report = ran.stdout.split_once('\n').unwrap().1;
        (serde_json::from_str::<serde_json::Value>(report).unwrap(), ran)
    };
    let (maker, player) = (Machine::new(Driver::Radv25), Machine::new(Driver::Radv25));
    launch(&maker);
    assert_counts(&maker.vkwarm("precompile").json(0), &[("compiled", 1)]);
    maker.vkwarm("seed export --output").arg(player.path("game.seed")).exits(0);
    assert_counts(&player.vkwarm("precompile game.seed --app game").json(0), &[("unsupported", 1)]);

    let (report, ran) = launch(&player);
    assert_eq!(report["miss_reasons"], json!({ "quarantined": 1 }));
    assert!(!ran.says("misses: 1 unsupported").stderr.contains("quarantined"));
    assert_counts(&player.vkwarm("precompile").json(0), &[("compiled", 1)]);
    assert_eq!(player.vkwarm("verify").json(0)["loaded"], 1);
    assert_eq!(launch(&player).0["served_rate"], 1.0);

    // Another GPU has not shown that it takes the pipeline.
    let mut player = player;
    player.install(Driver::Radv25Navi31);
    assert_counts(&player.vkwarm("precompile").json(0), &[("unsupported", 1)]);
}
