//! Which input goes into which cache.

use std::{collections::BTreeMap, path::PathBuf, slice};

use vkwarm_cache_format::Folder;
use vkwarm_programs::app_name::{self, steam_id};
use vkwarm_store::{
    Cache, CacheSelection,
    import::{Extras, Sources},
    rebuild, unreadable,
};

use crate::{
    error::{Error, Result},
    steam,
};

/// Each cache to work on, with what is to be imported into it. Nothing is changed yet.
pub fn find(
    inputs: &[PathBuf],
    extras: &Extras,
    caches: CacheSelection,
) -> Result<Vec<(Cache, Sources)>> {
    if inputs.is_empty() && !extras.scans.is_empty() {
        return Ok(vec![(caches.only_existing()?, Sources::default())]);
    }
    if inputs.is_empty() {
        return Ok(unreadable::skip_unwritable(caches.some_existing()?, caches.context)?
            .into_iter()
            .map(|it| (it, Sources::default()))
            .collect());
    }
    let (mut by_game, mut rest) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
    let is_named = caches.named()?.is_some();
    for input in inputs {
        let Some(mut games) = steam::games_in(input, &caches.context.startup).filter(|_| !is_named)
        else {
            rest.push(input.clone());
            continue;
        };
        // Most of Steam's folders hold only a driver's cache.
        games.retain(|(_, path)| {
            !Sources::find(slice::from_ref(path)).is_err_and(|error| error.is_empty_folder())
        });
        if games.is_empty() {
            return Err(Error::Usage(format!(
                "{}: no game there has any pipelines",
                input.display()
            )));
        }
        games.into_iter().for_each(|(app, path)| by_game.entry(app).or_default().push(path));
    }
    let mut jobs = Vec::new();
    if !by_game.is_empty() {
        let home = caches.context.home()?;
        let apps = app_name::existing(home.folders());
        let mut paths_of = BTreeMap::<_, Vec<_>>::new();
        let mut games = Vec::new();
        for (name, paths) in by_game {
            let cache = home.cache_of(&steam_id::existing_name(name, &apps));
            paths_of.entry(cache.path.clone()).or_default().extend(paths);
            games.push(cache);
        }
        let usable = |cache: Cache| {
            let cache = rebuild::checked(cache, caches.context)?;
            if cache.path.exists() {
                Folder::of(&cache.path).check_writable().map_err(vkwarm_store::Error::BadCache)?;
            }
            Ok(cache)
        };
        for cache in unreadable::skip_failing(games, caches.context, usable)? {
            let sources = Sources::find(&paths_of[&cache.path])?;
            jobs.push((cache, sources));
        }
    }
    if !rest.is_empty() {
        jobs.push((caches.destination()?, Sources::find(&rest)?));
    }
    Ok(jobs)
}
