//! The forms of a public key, and the key files and settings that the first release wrote.

use std::fs;

use serde_json::json;
use vkwarm_tests::{Driver, Machine, Run, project_file};

fn golden(name: &str) -> String {
    fs::read_to_string(project_file("tests/golden/settings-1").join(name)).unwrap()
}

/// A machine with the first release's `secret.key`, `public.key` and settings.
fn machine_with_the_old_files() -> Machine {
    let machine = Machine::new(Driver::Lavapipe);
    fs::create_dir_all(machine.path("vkwarm")).unwrap();
    for path in ["secret.key", "public.key", "vkwarm/bundles.toml", "vkwarm/config.toml"] {
        fs::write(machine.path(path), golden(path.trim_start_matches("vkwarm/"))).unwrap();
    }
    machine
}

#[test]
fn the_first_releases_keys_and_settings_read_and_print_as_they_did() {
    let (machine, key) = (machine_with_the_old_files(), golden("public.key"));
    assert_eq!(machine.vkwarm("key show secret.key").exits(0).stdout, key);
    let trusted = json!([{ "key": key.trim(), "app": null }, { "key": key.trim(), "app": "game" }]);
    assert_eq!(machine.vkwarm("key list").json(0)["trusted"], trusted);
    let remotes = machine.vkwarm("remote list").json(0);
    assert_eq!(remotes["remotes"], json!([{ "app": "game", "url": "/srv/bundles" }]));
    assert_eq!(machine.vkwarm("status").exits(0).stderr, "");

    let checked = machine.vkwarm("key show secret.key --checked").exits(0).stdout;
    assert_eq!(
        checked.trim(),
        "vkwarm-key-9d7aeab837e950a5fb81f1f5a7be24ee9d8f3dab32f82af704d2ed9565b4092eea44db18"
    );
    for same in ["public.key", &key, &checked] {
        machine.vkwarm(&format!("key trust --app game {same}")).exits(0);
    }
    let rewritten = fs::read_to_string(machine.path("vkwarm/bundles.toml")).unwrap();
    assert_eq!(rewritten, golden("bundles.toml"));
}

#[test]
fn a_mistyped_key_is_refused_and_one_that_is_trusted_already_can_be_removed() {
    let (machine, key) = (machine_with_the_old_files(), golden("public.key"));
    let generated = machine.vkwarm("key generate new.key --json").exits(0);
    let checked = generated.json()["checked_key"].as_str().unwrap().to_owned();
    generated.says(&checked);
    let mistype = |key: &str| {
        let digit = if &key[20..21] == "0" { '1' } else { '0' };
        format!("{}{digit}{}", &key[..20], key[21..].trim())
    };
    let plain = mistype(&key);
    for wrong in [&mistype(&checked), &checked[..checked.len() - 8], &plain] {
        machine.vkwarm("key trust --app game").arg(wrong).exits(2).says("mistyped");
        machine.vkwarm("pull site --app game --trust").arg(wrong).exits(2).says("mistyped");
    }
    let settings = machine.path("vkwarm/bundles.toml");
    fs::write(&settings, format!("trusted = ['{}']", mistype(&checked))).unwrap();
    machine.vkwarm("key list").exits(2).says("line 1").says("typing mistake");
    fs::write(&settings, format!("trusted = ['{plain}', '{checked}']")).unwrap();
    machine.vkwarm("key list").exits(0).says(&format!("{plain} is mistyped"));
    assert_eq!(machine.vkwarm("key distrust").arg(plain).exits(0).stderr, "");
}
