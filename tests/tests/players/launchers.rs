//! The files of Steam, Heroic and Lutris, laid out as those programs write them.

use serde_json::json;

use crate::Desktop;

pub const STEAM: &str = "home/.local/share/Steam";
pub const ODD_TITLE: &str = "\"Ōkami\" \\ <b>大神</b>™ \u{1b}[31m";

/// Adds a game to the Steam library in the folder `library`.
pub fn add_steam_game(desktop: &Desktop, library: &str, id: u32, title: &str, last_played: u64) {
    let title = title.replace('\\', "\\\\").replace('"', "\\\"");
    let manifest = format!(
        "\"AppState\"\n{{\n\t\"appid\"\t\t\"{id}\"\n\t\"name\"\t\t\"{title}\"\n\t\"StateFlags\"\t\t\"4\"\n\
         \t\"installdir\"\t\t\"Game {id}\"\n\t\"LastPlayed\"\t\t\"{last_played}\"\n\
         \t\"UserConfig\"\n\t{{\n\t\t\"language\"\t\t\"english\"\n\t}}\n}}\n"
    );
    desktop.write(&format!("{library}/steamapps/appmanifest_{id}.acf"), manifest);
}

/// A native Steam with a second library, a third on a missing drive, a tool, a damaged manifest and a
/// shortcut; and a Flatpak Steam.
pub fn install_steam(desktop: &Desktop) {
    let library = |(number, folder): (usize, &str)| {
        format!(
            "\t\"{number}\"\n\t{{\n\t\t\"path\"\t\t{:?}\n\t\t\"apps\"\n\t\t{{\n\t\t}}\n\t}}\n",
            desktop.path(folder)
        )
    };
    let libraries =
        String::from_iter([STEAM, "second disk", "unplugged"].into_iter().enumerate().map(library));
    desktop.write(
        &format!("{STEAM}/steamapps/libraryfolders.vdf"),
        format!("\u{feff}\"libraryfolders\"\n{{\n{libraries}}}\n"),
    );
    desktop.write("home/.steam/registry.vdf", "");
    std::os::unix::fs::symlink(desktop.path(STEAM), desktop.path("home/.steam/steam")).unwrap();

    add_steam_game(desktop, STEAM, 10, "Portal", 1_700_000_000);
    add_steam_game(desktop, "second disk", 20, ODD_TITLE, 1_750_000_000);
    add_steam_game(desktop, "second disk", 30, "Shooter", 0);
    desktop.write("second disk/steamapps/common/Game 30/BattlEye/BEClient_x64.dll", "");
    add_steam_game(desktop, STEAM, 40, "Proton 10.0", 0);
    desktop.write(&format!("{STEAM}/steamapps/common/Game 40/toolmanifest.vdf"), "");
    desktop.write(
        &format!("{STEAM}/steamapps/appmanifest_50.acf"),
        "\"AppState\"\n{\n\t\"appid\"\t\t\"5",
    );
    desktop.write(&format!("{STEAM}/steamapps/appmanifest_51.acf"), "\"a\" {".repeat(100_000));
    add_steam_game(
        desktop,
        "home/.var/app/com.valvesoftware.Steam/.local/share/Steam",
        60,
        "Celeste",
        0,
    );

    let fields = b"\x01AppName\0Emulator\0\x01Exe\0\"/opt/emulator/run\"\0\x01StartDir\0\"/opt/emulator/\"\0\0tags\0\x08\x08\x08\x08";
    let shortcuts =
        [&b"\0shortcuts\0\x000\0\x02appid\0"[..], &3_501_819_989_u32.to_le_bytes(), fields]
            .concat();
    desktop.write(&format!("{STEAM}/userdata/1/config/shortcuts.vdf"), shortcuts);
}

/// Heroic, with a game of each store and an add-on.
pub fn install_heroic(desktop: &Desktop) {
    let files = [
        (
            "legendaryConfig/legendary/installed.json",
            json!({
                "Quail": { "app_name": "Quail", "title": "Portal", "install_path": "/games/quail", "is_dlc": false },
                "QuailHats": { "app_name": "QuailHats", "title": "Hats", "install_path": "/games/quail", "is_dlc": true },
            }),
        ),
        (
            "gog_store/installed.json",
            json!({ "installed": [{ "appName": "1207", "install_path": "/games/w" }] }),
        ),
        (
            "store_cache/gog_library.json",
            json!({ "games": [{ "app_name": "1207", "title": "Wiedźmin" }, { "app_name": "9", "title": "Not installed" }] }),
        ),
        ("nile_config/nile/installed.json", json!([{ "id": "amzn1.a", "path": "/games/a" }])),
        (
            "nile_config/nile/library.json",
            json!([{ "id": "x", "product": { "id": "amzn1.a", "title": "Lake" } }]),
        ),
        (
            "sideload_apps/library.json",
            json!({ "games": [{ "app_name": "k9", "title": "Added", "is_installed": true }] }),
        ),
        ("store/timestamp.json", json!({ "1207": { "lastPlayed": "2026-01-02T03:04:05.678Z" } })),
    ];
    for (file, content) in files {
        desktop.write(&format!("home/.config/heroic/{file}"), content.to_string());
    }
}

/// Lutris, with a native game at `Quake/quake`, an emulated one, one of Steam's and one that is gone.
pub fn install_lutris(desktop: &Desktop) {
    let settings =
        format!("game:\n  exe: {}\nsystem: {{}}\n", desktop.path("Quake/quake").display());
    desktop.write("home/.local/share/lutris/games/quake-1.yml", settings);
    let rows = "CREATE TABLE games (id INTEGER PRIMARY KEY, name TEXT, slug TEXT, runner TEXT, directory TEXT,
            lastplayed INTEGER, installed INTEGER, configpath TEXT);
        INSERT INTO games VALUES (1, 'Quake''s End', 'quake', 'linux', '', 0, 1, 'quake-1'),
            (2, 'Cartridge', 'c', 'snes9x', NULL, NULL, 1, 'c-1'), (3, 'Portal', 'p', 'steam', NULL, 5, 1, 'p-1'),
            (4, 'Removed', 'r', 'linux', NULL, 5, 0, NULL);";
    rusqlite::Connection::open(desktop.path("home/.local/share/lutris/pga.db"))
        .unwrap()
        .execute_batch(rows)
        .unwrap();
}
