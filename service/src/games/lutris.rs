//! Lutris' games. It gives a game no name that vkwarm uses, so each has the app of its program.

use std::path::{Path, PathBuf};

use rusqlite::{Connection, OpenFlags};
use vkwarm_programs::{app_name, command_line::Invocation};
use vkwarm_store::Context;
use yaml_rust2::YamlLoader;

use super::{
    game::{Game, Launcher},
    places::{self, Place},
};

/// A game that Lutris only passes on to Steam is listed as Steam's.
const QUERY: &str = "SELECT name, directory, lastplayed, configpath, runner FROM games
    WHERE installed = 1 AND coalesce(runner, '') != 'steam'";

/// The games of one installation.
pub fn games(place: &Place, context: &Context) -> Vec<Game> {
    let path = place.data.join("pga.db");
    let read = || {
        let database = Connection::open_with_flags(&path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        let mut query = database.prepare(QUERY)?;
        let rows = query.query_map([], |row| {
            // SQLite lets any column hold any type.
            let text = |column| row.get::<_, String>(column).ok().filter(|text| !text.is_empty());
            let folder = text(1).map(PathBuf::from);
            let program =
                text(3).and_then(|config| program(place, &config, folder.as_deref(), context));
            let app = program
                .as_ref()
                .and_then(|it| app(it, text(4).as_deref() == Some("wine"), context));
            Ok(Game {
                folder: folder.or_else(|| Some(program?.parent()?.into())),
                last_played: row.get(2).ok().filter(|&time| time > 0),
                ..Game::new(text(0).as_deref(), Launcher::Lutris, app)
            })
        });
        rows?.collect::<rusqlite::Result<Vec<_>>>()
    };
    path.is_file()
        .then(read)
        .and_then(|games| places::or_skip(games, &path, context))
        .unwrap_or_default()
}

/// The program that the game's settings name. An emulated game has none.
fn program(
    place: &Place,
    config: &str,
    folder: Option<&Path>,
    context: &Context,
) -> Option<PathBuf> {
    let path = place.config.join("games").join(format!("{config}.yml"));
    let documents = places::read(&path, YamlLoader::load_from_str, context)?;
    let game = &documents.first()?["game"];
    let start = folder.or_else(|| game["prefix"].as_str().map(Path::new)).unwrap_or(Path::new(""));
    let in_home = |path: &Path| {
        path.strip_prefix("~").map_or(path.into(), |rest| context.startup.users_home().join(rest))
    };
    Some(in_home(start).join(in_home(Path::new(game["exe"].as_str().filter(|it| !it.is_empty())?))))
}

fn app(program: &Path, is_windows: bool, context: &Context) -> Option<String> {
    let (invocation, home) = (
        Invocation { program: program.into(), is_windows, ..Default::default() },
        context.home.as_ref()?,
    );
    context.startup.with_environment(|it| app_name::of_installed(&invocation, home.folders(), it))
}
