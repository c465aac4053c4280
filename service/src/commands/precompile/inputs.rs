//! Which input goes into which cache, and importing it.

use vkwarm_cache_format::{Snapshot, seed::Seed};

use super::Arguments;
use crate::{
    cli::Common,
    control::Control,
    engine::Trouble,
    error::{Error, Result},
    home::{Cache, DEFAULT_APP, Home},
    import::{Extras, Sources},
    launch::steam,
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
    let (mut jobs, mut rest) = (Vec::new(), Vec::new());
    let is_named = common.named()?.is_some();
    for input in inputs {
        let Some(games) = steam::games_in(input).filter(|_| !is_named) else {
            rest.push(input.clone());
            continue;
        };
        let before = jobs.len();
        for (app, folder) in games {
            // Most of Steam's folders hold only a driver's cache.
            match Sources::find(&[folder]) {
                Err(error) if error.is_empty_folder() => {}
                sources => jobs.push((Home::find()?.cache_of(&app).checked()?, sources?)),
            }
        }
        if jobs.len() == before {
            return Err(Error::Usage(format!(
                "{}: no game there has any pipelines",
                input.display()
            )));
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
