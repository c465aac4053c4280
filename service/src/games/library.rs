//! The games of all launchers together.

use std::{collections::HashSet, path::PathBuf, sync::Arc};

use vkwarm_programs::app_name::{self, steam_id};
use vkwarm_store::{Context, events::Discard};

use super::{
    game::{Game, Launcher},
    heroic, lutris, places, steam,
};

/// Every installed game, by title. What cannot be read gives a warning, and costs only its own games.
pub fn installed(context: &Context) -> Vec<Game> {
    let apps =
        context.home.as_ref().map(|home| app_name::existing(home.folders())).unwrap_or_default();
    let mut games = Vec::new();
    for launcher in [Launcher::Steam, Launcher::Heroic, Launcher::Lutris] {
        for place in places::of(launcher, &context.startup) {
            let found = match launcher {
                Launcher::Steam => steam::games(&place, context),
                Launcher::Heroic => heroic::games(&place, context),
                Launcher::Lutris => lutris::games(&place, context),
            };
            games.extend(found.into_iter().map(|game| {
                Game {
                    app: game
                        .app
                        .map(|app| steam_id::existing_name(app, &apps))
                        .or_else(|| apps.get(&game.title).cloned()),
                    is_in_flatpak: place.is_flatpak,
                    ..game
                }
            }));
        }
    }
    games.sort_by_cached_key(|game| {
        (game.title.to_lowercase(), game.app.clone(), game.is_in_flatpak)
    });
    // Two installations of Steam can share a library, and two users a shortcut.
    let mut seen = HashSet::new();
    games.retain(|game| seen.insert((game.title.clone(), game.app.clone(), game.folder.clone())));
    games
}

/// The folder of the archives that Steam has for `app`, if there is one.
pub fn steam_archives(app: &str, context: &Context) -> Option<PathBuf> {
    let id = steam_id::app_name(app.strip_prefix("steam-")?)?.split_off("steam-".len());
    let context = &silent(context);
    let places = places::of(Launcher::Steam, &context.startup);
    let mut libraries = places.iter().flat_map(|place| steam::libraries(&place.data, context));
    libraries.find_map(|library| steam::archives(&library, &id))
}

/// `context` for a look-up that is not about the launchers' files, and so does not warn of them.
pub(super) fn silent(context: &Context) -> Context {
    Context { events: Arc::new(Discard), ..context.clone() }
}
