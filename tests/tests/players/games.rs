//! `vkwarm games`, titles in place of apps, and `precompile --all-games`.

use std::fs;

use serde_json::{Value, json};
use vkwarm_bench::Options;
use vkwarm_tests::{Run, assert_counts};

use crate::{
    Desktop,
    launchers::{self, ODD_TITLE, STEAM},
};

fn with_launchers() -> Desktop {
    let desktop = Desktop::new();
    launchers::install_steam(&desktop);
    launchers::install_heroic(&desktop);
    launchers::install_lutris(&desktop);
    desktop
}

fn game(desktop: &Desktop, app: &str) -> Value {
    desktop.vkwarm(&format!("games --app {app}")).json(0)["games"][0].take()
}

#[test]
fn every_launchers_games_are_listed_and_what_cannot_be_read_is_named() {
    let desktop = with_launchers();
    desktop.install_game("Quake/quake");
    desktop.vkwarm("run --no-warmup -- Quake/quake compute 4").exits(0);
    desktop
        .vkwarm("run --no-warmup --app mine -- Quake/quake compute 1")
        .env("SteamAppId", "1")
        .exits(0);
    desktop.vkwarm("run --no-warmup -- Quake/quake compute 4").exits(0);
    desktop.vkwarm("precompile --app quake").exits(0);

    let listed = desktop.vkwarm("games --json").exits(0);
    listed.says("unplugged: this library of Steam's is missing");
    listed.says("appmanifest_50.acf: it is damaged").says("appmanifest_51.acf: it is damaged");
    let games = listed.json()["games"].take();
    let brief = |it: &Value| json!([it["title"], it["launcher"], it["app"]]);
    let expected = json!([
        [ODD_TITLE, "steam", "steam-20"],
        ["Added", "heroic", "k9"],
        ["Cartridge", "lutris", null],
        ["Celeste", "steam", "steam-60"],
        ["Emulator", "steam", "steam-3501819989"],
        ["Lake", "heroic", "amzn1.a"],
        ["Portal", "heroic", "Quail"],
        ["Portal", "steam", "steam-10"],
        ["Quake's End", "lutris", "quake"],
        ["Shooter", "steam", "steam-30"],
        ["Wiedźmin", "heroic", "1207"],
        ["mine", null, "mine"],
    ]);
    assert_eq!(Value::from_iter(games.as_array().unwrap().iter().map(brief)), expected);
    let quake = game(&desktop, "quake");
    assert_eq!(
        (&quake["pipelines"], &quake["ready"], &quake["last_launch"]["misses"]),
        (&json!(4), &json!(4), &json!(4))
    );
    assert_eq!(game(&desktop, "celeste")["flatpak"], true);
    assert_eq!(game(&desktop, "1207")["last_played"], 1_767_323_045);

    let table = desktop.vkwarm("games").exits(0);
    table.says("left alone: a game with anti-cheat files").says("100%").says(r"\u{1b}[31m");
    desktop.vkwarm("setup --cover Shooter").exits(0).says("steam-30 is covered");
    assert_eq!(game(&desktop, "shooter")["left_alone"], Value::Null);
}

#[test]
fn a_title_names_an_app_unless_an_app_has_that_name_or_two_games_have_the_title() {
    let desktop = with_launchers();
    desktop.generate("a.foz", &Options::compute(2));
    let app = |name: &str| {
        desktop.vkwarm("precompile a.foz --app").arg(name).json(0)["caches"][0]["app"].take()
    };
    desktop.vkwarm("report --app wiedźmin").exits(0).says("no launch has been recorded");
    desktop.vkwarm("games --app Portl").exits(2).says("no game or app is called");
    assert_eq!(app("wiedźmin"), "1207");
    desktop
        .vkwarm("precompile a.foz --app Portal")
        .exits(2)
        .says("Quail of Heroic, steam-10 of Steam");
    desktop.vkwarm("precompile a.foz").env("VKWARM_APP", "Portal").exits(0);
    assert_eq!(app("Portal"), "Portal");
}

#[test]
fn all_games_takes_in_steams_archives_the_last_played_first_and_a_catalogue_adds_the_rest() {
    let desktop = with_launchers();
    desktop.vkwarm("precompile --all-games").exits(2).says("no installed game has any pipelines");
    for (library, id, pipelines) in [(STEAM, 10, 2), ("second disk", 20, 3)] {
        let archive =
            format!("{library}/steamapps/shadercache/{id}/fozpipelinesv6/steam_pipeline_cache.foz");
        desktop.write(&archive, "");
        desktop.generate(&archive, &Options::compute(pipelines));
    }
    desktop.write(
        "second disk/steamapps/shadercache/30/fozpipelinesv6/steam_pipeline_cache.foz",
        "damaged",
    );
    let listing = || {
        desktop
            .command("find")
            .args([STEAM, "second disk", "-printf", "%p %s %T@\n"])
            .exits(0)
            .stdout
    };
    let before = listing();
    let report = desktop.vkwarm("precompile --all-games").json(0);
    assert_counts(&report, &[("compiled", 5)]);
    assert_eq!(
        (&report["caches"][0]["app"], &report["caches"][1]["app"]),
        (&json!("steam-20"), &json!("steam-10"))
    );
    assert_eq!(listing(), before);

    let publisher = |arguments: &str| {
        desktop.vkwarm(arguments).env("VKWARM_HOME", desktop.path("publisher")).exits(0).stdout
    };
    desktop.generate("a.foz", &Options::compute(7));
    let key = publisher("key generate secret.key");
    publisher("precompile a.foz --app k9");
    publisher("push site --key secret.key");
    desktop
        .vkwarm("remote set site --all-apps")
        .exits(0)
        .says("no key may sign")
        .says("every app pulls from");
    assert_counts(&desktop.vkwarm("precompile --all-games").json(0), &[("from_store", 5)]);
    desktop.vkwarm(&format!("key trust --all-apps {key}")).exits(0);
    let pulled = desktop.vkwarm("precompile --all-games --json").exits(0);
    assert_counts(&pulled.json(), &[("from_store", 12)]);
    assert!(!pulled.stderr.contains("nothing was pulled"), "{pulled:?}");
    assert_eq!(desktop.vkwarm("status").json(0)["caches"].as_array().unwrap().len(), 3);
    desktop.vkwarm("remote unset --all-apps").exits(0).says("no app has a URL");
    assert!(
        !fs::read_to_string(desktop.path("home/.config/vkwarm/bundles.toml"))
            .unwrap()
            .contains("url")
    );
}
