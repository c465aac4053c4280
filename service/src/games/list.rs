//! `vkwarm games`: each installed game, beside what vkwarm has for it.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

use serde::Serialize;
use vkwarm_programs::coverage::{Rules, Subject};
use vkwarm_store::{
    Context,
    history::{Felt, PastLaunch},
};

use super::{
    game::{Game, Launcher},
    library::installed,
};
use crate::{
    error::{Error, Result},
    status::{self, CacheReport},
};

#[derive(Serialize)]
pub struct Report {
    /// Whether `vkwarm setup` is in force.
    pub set_up: bool,
    pub games: Vec<Listed>,
}

/// An installed game, or an app that no launcher has.
#[derive(Serialize)]
pub struct Listed {
    pub title: String,
    pub app: Option<String>,
    pub launcher: Option<Launcher>,
    pub flatpak: bool,
    /// Why its bare launches are left alone, if the rules say so of its top folders or its app.
    pub left_alone: Option<String>,
    /// Whether Steam has downloaded or recorded pipelines for it.
    pub has_archives: bool,
    pub pipelines: u64,
    /// The pipelines that have a result for the driver that was last used.
    pub ready: u64,
    pub bytes: u64,
    /// When its launcher or vkwarm last saw it played, in Unix seconds.
    pub last_played: Option<u64>,
    pub last_launch: Option<LastLaunch>,
}

/// The last launch that vkwarm has seen.
#[derive(Serialize)]
pub struct LastLaunch {
    pub ended: u64,
    pub hits: u64,
    pub misses: u64,
    #[serde(flatten)]
    pub felt: Felt,
}

/// Lists the installed games by title, and then the other apps. With `only`, it lists that app.
pub fn list(only: Option<&str>, context: &Context) -> Result<Report> {
    let home = context.home()?;
    let all = vkwarm_store::CacheSelection { app: None, file: None, context }.existing()?;
    let described = status::status(all, context)?.caches;
    let caches: BTreeMap<_, _> =
        described.iter().filter_map(|it| Some((it.cache.app.as_deref()?, it))).collect();
    let rules = context.or_warn(Rules::load(home.folders()));
    let why_not = |app: Option<&str>, folder: Option<&Path>| match &rules {
        Some(rules) => why_left_alone(app, folder, rules, context),
        None => Some("programs.toml cannot be read".into()),
    };

    let games = installed(context);
    let with_game = BTreeSet::from_iter(games.iter().filter_map(|game| game.app.as_deref()));
    let of_game = |game: &Game| {
        let bare = listed(
            &game.title,
            game.app.as_deref(),
            game.app.as_deref().and_then(|app| caches.get(app).copied()),
        );
        Listed {
            launcher: Some(game.launcher),
            flatpak: game.is_in_flatpak,
            left_alone: why_not(game.app.as_deref(), game.folder.as_deref()),
            has_archives: game.archives.is_some(),
            last_played: game.last_played.max(bare.last_played),
            ..bare
        }
    };
    let others = caches.iter().filter(|(app, _)| !with_game.contains(*app));
    let mut games = Vec::from_iter(games.iter().map(of_game).chain(others.map(|(app, it)| {
        Listed { left_alone: why_not(Some(app), None), ..listed(app, Some(app), Some(it)) }
    })));
    games.retain(|game| only.is_none() || game.app.as_deref() == only);
    if let Some(name) = only.filter(|_| games.is_empty()) {
        return Err(Error::Usage(format!(
            "no game or app is called {name:?}; `vkwarm games` lists them"
        )));
    }
    Ok(Report { set_up: home.folders().setup_receipt().exists(), games })
}

fn listed(title: &str, app: Option<&str>, cache: Option<&CacheReport>) -> Listed {
    let last_launch = cache.and_then(|cache| cache.last_launch.as_ref());
    Listed {
        title: title.into(),
        app: app.map(String::from),
        launcher: None,
        flatpak: false,
        left_alone: None,
        has_archives: false,
        pipelines: cache.map_or(0, |cache| cache.pipelines),
        ready: cache.and_then(|cache| cache.stamps.first()).map_or(0, |stamp| stamp.ready),
        bytes: cache.map_or(0, |cache| cache.bytes),
        last_played: last_launch.map(|launch| launch.ended),
        last_launch: last_launch.map(|&PastLaunch { ended, hits, misses, felt, .. }| LastLaunch {
            ended,
            hits,
            misses,
            felt,
        }),
    }
}

/// The launcher does not say which program will draw, so the rules are asked about one in the game's
/// `folder`, and one in each of the first folders in that.
pub fn why_left_alone(
    app: Option<&str>,
    folder: Option<&Path>,
    rules: &Rules,
    context: &Context,
) -> Option<String> {
    const MAX_FOLDERS: usize = 32;
    let entries = folder.into_iter().flat_map(fs::read_dir).flatten().flatten().map(|it| it.path());
    let inner = entries.filter(|it| it.is_dir()).take(MAX_FOLDERS);
    [folder.unwrap_or(Path::new("")).into()].into_iter().chain(inner).find_map(|folder| {
        let names = Vec::from_iter(app.map(String::from));
        let subject =
            Subject::new(folder.join("(its program)"), names, context.startup.users_home());
        rules.why_left_alone(&subject).map(String::from)
    })
}
