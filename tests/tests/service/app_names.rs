//! Which app a launch is. A name is settled before the command starts, so a script stands in for Wine.

use std::{collections::BTreeSet, fs, os::unix::fs::PermissionsExt, process::Command};

use vkwarm_tests::{Driver, Machine, Run, built};

/// A machine with a `game.exe` in each of `folders`, all with the same bytes, as one engine's games have.
fn machine_with_games(folders: &[&str]) -> Machine {
    let machine = Machine::new(Driver::Radv25);
    let wine = format!("#!/bin/sh\nexec {:?} compute 2 >&2\n", built("vkwarm-test-program"));
    fs::write(machine.path("wine"), wine).unwrap();
    fs::set_permissions(machine.path("wine"), fs::Permissions::from_mode(0o755)).unwrap();
    for folder in folders {
        fs::create_dir_all(machine.path(folder)).unwrap();
        fs::write(machine.path(folder).join("game.exe"), "MZ").unwrap();
    }
    machine
}

fn wine(machine: &Machine, flags: &str, arguments: &str) -> Command {
    machine.vkwarm(&format!("run --no-warmup --json {flags} -- sh ./wine {arguments}"))
}

fn app(machine: &Machine, arguments: &str) -> String {
    wine(machine, "", arguments).exits(0).json()["app"].as_str().unwrap().into()
}

fn all_apps(machine: &Machine) -> Vec<String> {
    let status = machine.vkwarm("status").json(0);
    status["caches"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["app"].as_str().unwrap().into())
        .collect()
}

#[test]
fn two_games_of_one_name_get_two_caches_and_each_spelling_of_one_gets_its_own() {
    let machine = machine_with_games(&["home/.wine/drive_c/One", "two"]);
    assert_eq!(app(&machine, r"C:\One\game.exe"), "game.exe");
    let second = wine(&machine, "", "two/game.exe").exits(0);
    second.says("the name game.exe is taken by").says("2 never seen before");
    let second = second.json()["app"].as_str().unwrap().to_owned();
    fs::remove_file(machine.path("vkwarm/ledger.sqlite")).ok();

    for arguments in [r"c:\ONE\GAME.EXE", r"cmd.exe /c C:\one\Game.exe", r"start /d C:\One game"] {
        assert_eq!(app(&machine, arguments), "game.exe", "{arguments}");
    }
    assert_eq!(app(&machine, "cmd /c cd TWO && GAME.EXE"), second);
    assert_eq!(all_apps(&machine), ["game.exe".to_owned(), second]);
}

#[test]
fn the_first_game_keeps_an_existing_apps_cache_url_and_trust() {
    let machine = machine_with_games(&["one", "two"]);
    let publisher = |arguments: &str| {
        let mut command = machine.vkwarm(arguments);
        command.env("VKWARM_HOME", machine.path("publisher")).exits(0).stdout
    };
    publisher("run --app Game.exe --no-warmup -- sh ./wine");
    publisher("precompile");
    let key = publisher("key generate secret.key");
    publisher("push site --key secret.key");
    machine.vkwarm(&format!("key trust --app Game.exe {key}")).exits(0);
    machine.vkwarm("remote set site --app Game.exe").exits(0);

    let launch = |game| {
        let mut command = machine.vkwarm(&format!("run --wait 60 --json -- sh ./wine {game}"));
        command.exits(0).json()
    };
    let (first, second) = (launch("one/game.exe"), launch("two/game.exe"));
    assert_eq!((&first["app"], &first["hits"]), (&"Game.exe".into(), &2.into()));
    assert!(second["app"].as_str().unwrap().starts_with("game.exe-") && second["hits"] == 0);

    wine(&machine, "--app Old.exe", "").exits(0);
    fs::write(machine.path("one/old.exe"), "MZ").unwrap();
    wine(&machine, "", "one/OLD.EXE").exits(0).says("Old.exe (named by").says("2 not compiled yet");
}

#[test]
fn a_flags_name_is_exact_and_claims_nothing() {
    let machine = machine_with_games(&["one", "two"]);
    for (name, game) in [("Game.exe", "one"), ("game.exe", "one"), ("game.exe", "two")] {
        wine(&machine, &format!("--app {name}"), &format!("{game}/game.exe")).exits(0);
    }
    assert_eq!(all_apps(&machine), ["Game.exe", "game.exe"]);
    assert_eq!(app(&machine, "two/game.exe"), "game.exe");
}

#[test]
fn a_moved_game_keeps_its_app_and_a_forgotten_one_frees_its_name() {
    let machine = machine_with_games(&["one", "two"]);
    let names = [app(&machine, "one/game.exe"), app(&machine, "two/game.exe")];
    fs::create_dir(machine.path("disk")).unwrap();
    machine.command("cp").args(["-r", "one", "two", "disk"]).exits(0);
    machine.command("rm").args(["-r", "one", "two"]).exits(0);
    assert_eq!(app(&machine, "disk/two/game.exe"), names[1]);
    assert_eq!(app(&machine, "disk/one/game.exe"), names[0]);

    // A folder is known after a rename only on a file system that keeps its time of creation.
    fs::rename(machine.path("disk/one"), machine.path("renamed")).unwrap();
    let is_known = fs::metadata(machine.path("renamed")).unwrap().created().is_ok();
    assert_eq!(app(&machine, "renamed/game.exe") == names[0], is_known);

    machine.vkwarm("forget --app game.exe").exits(0);
    assert!(!machine.path("vkwarm/apps/game.exe").exists());
    assert_eq!(app(&machine, "disk/two/game.exe"), names[1]);
}

#[test]
fn of_first_launches_at_once_exactly_one_gets_the_name() {
    let folders = ["a", "b", "c", "d", "e", "f"];
    let machine = machine_with_games(&folders);
    let launches = folders.map(|it| wine(&machine, "", &format!("{it}/game.exe")).start());
    let names = launches.map(|launch| launch.exits(0).json()["app"].as_str().unwrap().to_owned());
    let distinct = BTreeSet::from_iter(names.iter().map(String::as_str));
    assert!(distinct.len() == folders.len() && distinct.contains("game.exe"), "{names:?}");
    assert_eq!(folders.map(|it| app(&machine, &format!("{it}/game.exe"))), names);
}
