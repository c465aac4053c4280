//! Games' titles in place of apps' names.

use std::collections::BTreeSet;

use vkwarm_programs::app_name;
use vkwarm_store::Context;

use super::{
    game::Game,
    library::{installed, silent},
};
use crate::error::{Error, Result};

/// The app that the user means by `name`: an existing one of that name, else the installed game with
/// that title, else a new one of that name.
pub fn app_of(name: &str, context: &Context) -> Result<String> {
    let Some(home) = &context.home else { return Ok(name.into()) };
    let apps = app_name::existing(home.folders());
    // On Windows an app's name ignores letter case, as its folder's does.
    let is_same = |app: &&String| cfg!(windows) && app.to_lowercase() == name.to_lowercase();
    if let Some(app) = apps.get(name).or_else(|| apps.iter().find(is_same)) {
        return Ok(app.clone());
    }
    if home.cache_of(name).has_anything() {
        return Ok(name.into());
    }
    choose(name, &installed(&silent(context)))
}

/// The title of the installed game whose app is `app`, or else `app`.
pub fn title_of(app: &str, context: &Context) -> String {
    game_of(app, context).map_or_else(|| app.into(), |game| game.title)
}

/// Whether `app` is an installed game's.
pub fn is_installed(app: &str, context: &Context) -> bool {
    game_of(app, context).is_some()
}

fn game_of(app: &str, context: &Context) -> Option<Game> {
    installed(&silent(context)).into_iter().find(|game| game.app.as_deref() == Some(app))
}

fn choose(name: &str, games: &[Game]) -> Result<String> {
    if games.iter().any(|game| game.app.as_deref() == Some(name)) {
        return Ok(name.into());
    }
    let mut matches =
        Vec::from_iter(games.iter().filter(|game| as_typed(&game.title) == as_typed(name)));
    if matches.iter().any(|game| game.title == name) {
        matches.retain(|game| game.title == name);
    }
    let apps = Vec::from_iter(BTreeSet::from_iter(matches.iter().map(|game| game.app.as_deref())));
    match apps[..] {
        [] => Ok(name.into()),
        // A game that has no app of its own yet gets its title as one.
        [None] => Ok(matches[0].title.clone()),
        [Some(app)] => Ok(app.into()),
        _ => {
            let describe = |it: &&Game| {
                format!("{} of {}", it.app.as_deref().unwrap_or("one with no app"), it.launcher)
            };
            let all = Vec::from_iter(matches.iter().map(describe)).join(", ");
            Err(Error::Usage(format!(
                "several games are called {name:?}: {all}; give one's app to --app"
            )))
        }
    }
}

/// `title` without what a keyboard lacks or a person would not repeat: trademark signs, typographic
/// apostrophes, capitals and further spaces.
fn as_typed(title: &str) -> String {
    let plain = title.replace(['™', '®', '©'], "").replace('’', "'").to_lowercase();
    Vec::from_iter(plain.split_whitespace()).join(" ")
}

#[cfg(test)]
mod tests {
    use super::{super::game::Launcher, *};

    #[test]
    fn a_title_is_found_as_people_type_it_and_an_ambiguous_one_is_refused() {
        let games = [
            ("Baldur’s  Gate™", "steam-1"),
            ("DOOM", "steam-2"),
            ("Doom", "steam-3"),
            ("steam-2", "x"),
        ]
        .map(|(title, app)| Game::new(Some(title), Launcher::Steam, Some(app.into())));
        let app = |name| choose(name, &games).map_err(|error| error.to_string());
        assert_eq!(app("baldur's gate").unwrap(), "steam-1");
        assert_eq!(app("Doom").unwrap(), "steam-3");
        assert_eq!(app("steam-2").unwrap(), "steam-2");
        assert_eq!(app("Quake").unwrap(), "Quake");
        assert!(app("doom").unwrap_err().contains("steam-2 of Steam, steam-3 of Steam"));
    }
}
