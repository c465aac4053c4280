//! Heroic's games: those of Epic, GOG, Amazon and ZOOM, and those that the user has added.

use std::{collections::HashMap, time::UNIX_EPOCH};

use serde_json::Value;
use vkwarm_store::Context;

use super::{
    game::{Game, Launcher},
    places::{self, Place},
};

/// Where one store's installed games are listed. The texts that begin with a slash are JSON pointers.
struct Store {
    file: &'static str,
    list: &'static str,
    /// The name that Heroic gives a game in `HEROIC_APP_NAME`.
    app: &'static str,
    folder: &'static str,
    /// The file, the list and the two fields that give each name its title.
    titles: [&'static str; 4],
}

const EPIC: &str = "legendaryConfig/legendary/installed.json";
const ADDED: &str = "sideload_apps/library.json";
const STORES: [Store; 5] = [
    Store {
        file: EPIC,
        list: "",
        app: "/app_name",
        folder: "/install_path",
        titles: [EPIC, "", "/app_name", "/title"],
    },
    Store {
        file: "gog_store/installed.json",
        list: "/installed",
        app: "/appName",
        folder: "/install_path",
        titles: ["store_cache/gog_library.json", "/games", "/app_name", "/title"],
    },
    Store {
        file: "zoom_store/installed.json",
        list: "/installed",
        app: "/appName",
        folder: "/install_path",
        titles: ["store_cache/zoom_library.json", "/games", "/app_name", "/title"],
    },
    Store {
        file: "nile_config/nile/installed.json",
        list: "",
        app: "/id",
        folder: "/path",
        titles: ["nile_config/nile/library.json", "", "/product/id", "/product/title"],
    },
    Store {
        file: ADDED,
        list: "/games",
        app: "/app_name",
        folder: "/folder_name",
        titles: [ADDED, "/games", "/app_name", "/title"],
    },
];

/// The games of one installation.
pub fn games(place: &Place, context: &Context) -> Vec<Game> {
    let read = |file: &str| {
        places::read(&place.config.join(file), |text| serde_json::from_str::<Value>(text), context)
            .unwrap_or_default()
    };
    let played = read("store/timestamp.json");
    let mut games = Vec::new();
    for store in &STORES {
        let installed = read(store.file);
        let [file, list, app, title] = store.titles;
        let library = if installed.is_null() { Value::Null } else { read(file) };
        let titles: HashMap<_, _> =
            items(&library, list).filter_map(|it| text(it, app).zip(text(it, title))).collect();
        let is_game = |it: &&Value| it["is_dlc"] != true && it["is_installed"] != false;
        for item in items(&installed, store.list).filter(is_game) {
            let Some(app) = text(item, store.app).filter(|app| !app.is_empty()) else { continue };
            let time =
                played[app]["lastPlayed"].as_str().and_then(|it| humantime::parse_rfc3339(it).ok());
            games.push(Game {
                folder: text(item, store.folder).map(Into::into),
                last_played: time
                    .and_then(|it| it.duration_since(UNIX_EPOCH).ok())
                    .map(|it| it.as_secs()),
                ..Game::new(titles.get(app).copied(), Launcher::Heroic, Some(app.into()))
            });
        }
    }
    games
}

/// The elements of the array at `pointer`, or the values of the object there.
fn items<'a>(value: &'a Value, pointer: &str) -> impl Iterator<Item = &'a Value> {
    let list = value.pointer(pointer).unwrap_or(&Value::Null);
    list.as_array()
        .into_iter()
        .flatten()
        .chain(list.as_object().into_iter().flat_map(|it| it.values()))
}

fn text<'a>(value: &'a Value, pointer: &str) -> Option<&'a str> {
    value.pointer(pointer)?.as_str()
}
