//! Steam's libraries, their games, and the user's shortcuts.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use keyvalues_parser::{Obj, Value};
use vkwarm_platform::{file::real_path, temporary::entries};
use vkwarm_programs::app_name::steam_id;
use vkwarm_store::Context;

use super::{
    game::{Game, Launcher},
    places::{self, Place},
};

/// Steamworks' redistributables, which are installed as an app and are none.
const REDISTRIBUTABLES: &str = "228980";
/// The bit of a manifest's `StateFlags` that is set once a game has been downloaded.
const FULLY_INSTALLED: u32 = 4;
/// The deepest nesting of a file, which the parser follows by recursion. Steam's have four levels.
const MAX_DEPTH: usize = 64;

/// The games and shortcuts of one installation.
pub fn games(place: &Place, context: &Context) -> Vec<Game> {
    let mut games = Vec::new();
    for library in libraries(&place.data, context) {
        let is_manifest = |name: &str| name.starts_with("appmanifest_") && name.ends_with(".acf");
        let manifests = entries(&library, is_manifest);
        let read = |path: &PathBuf| places::read(path, |text| game(text, &library), context)?;
        games.extend(manifests.iter().filter_map(read));
    }
    games.extend(shortcuts(&place.data, context));
    games
}

/// The `steamapps` folder of each library that is there. One on a missing drive gives a warning.
pub fn libraries(root: &Path, context: &Context) -> Vec<PathBuf> {
    let folders = |text: &str| {
        with_object(text, |libraries| {
            let numbered = libraries.iter().filter(|(key, _)| key.parse::<u32>().is_ok());
            // Before 2021 a library was only its path.
            let path = |library: &Value| {
                library.get_str().or_else(|| field(library.get_obj()?, "path")).map(PathBuf::from)
            };
            Vec::from_iter(numbered.flat_map(|(_, values)| values).filter_map(path))
        })
    };
    let listed = places::read(&root.join("steamapps/libraryfolders.vdf"), folders, context);
    let real = |library: PathBuf| {
        let found = real_path(&library.join("steamapps"));
        let found =
            found.map_err(|_| "this library of Steam's is missing; its drive may not be mounted");
        places::or_skip(found, &library, context)
    };
    let mut seen = HashSet::new();
    let all = [root.into()].into_iter().chain(listed.into_iter().flatten());
    all.filter_map(real).filter(|library| seen.insert(library.clone())).collect()
}

/// The folder in `library` that has the archives of the game `id`, if there is one.
pub fn archives(library: &Path, id: &str) -> Option<PathBuf> {
    let folder = library.join("shadercache").join(id);
    (!entries(&folder, |name| name.starts_with("fozpipelines")).is_empty()).then_some(folder)
}

/// The game that a manifest in `library` describes. `None` for Proton, a runtime or the like.
fn game(manifest: &str, library: &Path) -> Result<Option<Game>, String> {
    let described = with_object(manifest, |state| {
        let id = field(state, "appid")?;
        let folder = library.join("common").join(field(state, "installdir")?);
        let is_tool = id == REDISTRIBUTABLES || folder.join("toolmanifest.vdf").exists();
        let flags = field(state, "StateFlags").and_then(|it| it.parse::<u32>().ok());
        let is_only_queued = flags.is_some_and(|it| it & FULLY_INSTALLED == 0) && !folder.exists();
        let game = Game {
            folder: Some(folder),
            last_played: field(state, "LastPlayed")
                .and_then(|it| it.parse().ok())
                .filter(|&it| it > 0),
            archives: archives(library, id),
            ..Game::new(field(state, "name"), Launcher::Steam, Some(steam_id::app_name(id)?))
        };
        Some((!is_tool && !is_only_queued).then_some(game))
    });
    described?.ok_or_else(|| {
        "it has no appid or no installdir; have Steam verify the game's files".into()
    })
}

fn shortcuts(root: &Path, context: &Context) -> Vec<Game> {
    let all = steamlocate::SteamDir::from_dir(root).and_then(|steam| steam.shortcuts());
    let readable = all
        .into_iter()
        .flatten()
        .filter_map(|it| places::or_skip(it, &root.join("userdata"), context));
    let game = |shortcut: steamlocate::Shortcut| {
        let id = shortcut.app_id.to_string();
        Game {
            folder: Path::new(shortcut.executable.trim_matches('"')).parent().map(Into::into),
            archives: archives(&root.join("steamapps"), &id),
            ..Game::new(Some(&shortcut.app_name), Launcher::Steam, steam_id::app_name(&id))
        }
    };
    readable.map(game).collect()
}

/// What `read` makes of the top object in `text`, which is in Valve's KeyValues format.
fn with_object<T>(text: &str, read: impl FnOnce(&Obj) -> T) -> Result<T, String> {
    let step = |depth: &mut usize, byte| {
        *depth = (*depth + usize::from(byte == b'{')).saturating_sub(usize::from(byte == b'}'));
        Some(*depth)
    };
    let is_shallow = text.bytes().scan(0, step).all(|depth| depth <= MAX_DEPTH);
    let parsed = is_shallow.then(|| keyvalues_parser::parse(text).ok()).flatten();
    let object = parsed.as_ref().and_then(|parsed| parsed.value.get_obj());
    object
        .map(read)
        .ok_or_else(|| "it is damaged; Steam writes it again when it verifies or updates".into())
}

/// The text under `key`. Steam's keys ignore letter case.
fn field<'a>(object: &'a Obj, key: &str) -> Option<&'a str> {
    object.iter().find(|(name, _)| name.eq_ignore_ascii_case(key))?.1.first()?.get_str()
}
