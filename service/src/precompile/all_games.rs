//! The work of `precompile --all-games`.

use std::{cmp::Reverse, collections::BTreeMap, path::PathBuf, slice};

use vkwarm_coordinator::driver::{Choice, Driver};
use vkwarm_programs::coverage::Rules;
use vkwarm_store::{Cache, Context, history, import::Sources, ledger::Ledger, rebuild, unreadable};

use crate::{
    bundles::{Subscription, Urgency},
    error::{Error, Result},
    games,
};

/// The cache of each installed game that has anything to compile, with Steam's archives for it. The most
/// recently played comes first. What a game's URL offers for `choices` is pulled now.
pub fn find(choices: &[Choice], context: &Context) -> Result<Vec<(Cache, Sources)>> {
    let home = context.home()?;
    let rules = context.or_warn(Rules::load(home.folders()));
    let mut by_app = BTreeMap::<String, (Option<u64>, Vec<PathBuf>)>::new();
    for game in games::installed(context) {
        // A Flatpak's games have its driver. One that is left alone has a cache only if `run` plays it.
        let Some(app) = game.app.filter(|_| !game.is_in_flatpak) else { continue };
        let is_left_alone = |rules| {
            games::why_left_alone(Some(&app), game.folder.as_deref(), rules, context).is_some()
        };
        if !home.cache_of(&app).has_anything() && rules.as_ref().is_some_and(is_left_alone) {
            continue;
        }
        let (last_played, archives) = by_app.entry(app).or_default();
        *last_played = game.last_played.max(*last_played);
        archives.extend(game.archives.filter(|folder| is_usable(folder, context)));
    }
    let mut all =
        Vec::from_iter(by_app.into_iter().map(|(app, (time, it))| (home.cache_of(&app), time, it)));
    all.sort_by_cached_key(|(cache, time, _)| {
        Reverse(history::last_played(&cache.path).max(*time))
    });

    let (ledger, mut drivers, mut jobs) = (Ledger::open(context), Vec::new(), Vec::new());
    let mut is_catalogue_down = false;
    for (cache, _, archives) in all {
        let subscription = Subscription::of(&cache, Urgency::WarmUp, context);
        if subscription.is_active()
            && !(is_catalogue_down && subscription.is_default())
            && !context.control.must_stop()
        {
            for choice in &choices[drivers.len()..] {
                drivers.push(Driver::find(choice.clone(), &ledger, &context.control)?);
            }
            drivers.iter().for_each(|driver| subscription.pull(&cache, driver, context));
            is_catalogue_down |= subscription.is_default() && subscription.has_met_outage();
        }
        if cache.has_anything() || !archives.is_empty() {
            jobs.push((cache, archives));
        }
    }
    if jobs.is_empty() {
        let advice = "no installed game has any pipelines yet; `vkwarm games` lists what was found";
        return Err(Error::Usage(advice.into()));
    }
    let archives: BTreeMap<_, _> =
        jobs.iter().map(|(cache, it)| (cache.path.clone(), it.clone())).collect();
    let caches = jobs.into_iter().map(|(cache, _)| cache).collect();
    Ok(unreadable::skip_failing(caches, context, |cache| {
        let sources = Sources::find(&archives[&cache.path])?;
        Ok((rebuild::checked(cache, context)?, sources))
    })?)
}

/// Whether `folder` has pipelines that can be imported. One game's damage must not stop the others.
fn is_usable(folder: &PathBuf, context: &Context) -> bool {
    match Sources::find(slice::from_ref(folder)) {
        Err(error) if error.is_empty_folder() => false,
        found => context.or_warn(found).is_some(),
    }
}
