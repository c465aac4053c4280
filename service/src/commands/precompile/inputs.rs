//! Which input goes into which cache, and importing it.

use std::{collections::BTreeMap, slice};

use vkwarm_cache_format::{Snapshot, seed::Seed};

use super::Arguments;
use crate::{
    cli::Common,
    control::Control,
    engine::Trouble,
    error::{Error, Result},
    home::{Cache, DEFAULT_APP, Home},
    import::{Extras, Sources},
    launch::{app, steam},
    report::say,
    seeds::versions,
};

/// A cache, with the pipelines that no input holds whole.
pub type Imported = (Vec<Trouble>, Cache);

/// Each cache to work on, with what is to be imported into it. Nothing is changed yet.
pub fn find(arguments: &Arguments, common: &Common) -> Result<Vec<(Cache, Sources)>> {
    let inputs = &arguments.inputs;
    if inputs.is_empty() && !arguments.extras.scans.is_empty() {
        return Ok(vec![(common.only_existing()?, Sources::default())]);
    }
    if inputs.is_empty() {
        return Ok(common
            .some_existing()?
            .into_iter()
            .map(|it| (it, Sources::default()))
            .collect());
    }
    let (mut by_game, mut rest) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
    let is_named = common.named()?.is_some();
    for input in inputs {
        let Some(mut games) = steam::games_in(input).filter(|_| !is_named) else {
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
        let home = Home::find()?;
        let apps = app::existing(&home);
        for (name, paths) in by_game {
            let cache = home.cache_of(&steam::existing_name(name, &apps));
            jobs.push((cache.checked()?, Sources::find(&paths)?));
        }
    }
    if !rest.is_empty() {
        jobs.push((common.destination()?, Sources::find(&rest)?));
    }
    Ok(jobs)
}

pub fn import(
    cache: Cache,
    sources: Sources,
    extras: &Extras,
    control: &Control,
) -> Result<Imported> {
    let named = sources.seeds().iter().flat_map(Seed::programs).next().map(|it| it.name.clone());
    let broken = sources.import(&cache, control)?;
    if let Some(name) = named {
        let snapshot = Snapshot::open(&cache.path)?;
        versions::mismatch(&snapshot, extras.app_version.as_deref())?
            .into_iter()
            .for_each(say::warning);
        if cache.app.as_deref() == Some(DEFAULT_APP) {
            say::note(format_args!(
                "the seed is of {name:?}; give that as --app for `vkwarm run` to find it"
            ));
        }
    }
    Ok((broken, cache))
}
