//! Which recently played programs are due to be warmed.
//!
//! A job's *state hash* covers the driver's files, its disk cache if that holds the results, the GPU,
//! the program's last launch that missed or recorded a pipeline, and any damage to its cache. The
//! ledger keeps the hash of each finished job, so a restart repeats none.

use std::{cmp::Reverse, path::Path};

use vkwarm_cache_format::{self as cache, Backend, Snapshot};
use vkwarm_coordinator::{
    driver::{cache_marker, fingerprint},
    workers::environment,
};
use vkwarm_protocol::daemon::Title;
use vkwarm_recipe::Hash;
use vkwarm_store::{
    CacheSelection, Context, Home, health, history::History, ledger::Ledger, notice::Notice,
    rebuild, repair, time,
};

use super::job_schedule::Job;
use crate::daemon_client;

/// The ledger key of the list of played caches, through which caches outside the home are found.
const PLAYED_KEY: &str = "daemon/played";
const MAX_PLAYED: usize = 100;
const SECONDS_PER_DAY: u64 = 24 * 3600;

/// The due jobs, the last played first. `played` has the caches whose programs ended since the last
/// search.
pub(super) fn due(home: &Home, played: Vec<Title>, context: &Context) -> Vec<Job> {
    let ledger = Ledger::open(context);
    let mut titles: Vec<_> =
        home.caches().unwrap_or_default().iter().map(daemon_client::title).collect();
    titles.extend(all_played(&ledger, played));
    titles.sort_by(|a, b| a.cache.cmp(&b.cache));
    titles.dedup_by(|a, b| a.cache == b.cache);

    let environment = environment::inherited(&context.startup);
    let installation = fingerprint::of_installation(&environment, &context.startup.executable);
    let since = time::unix_now()
        .saturating_sub(u64::from(context.config.daemon.recent_days) * SECONDS_PER_DAY);
    let mut jobs = Vec::new();
    for title in titles {
        let selection = CacheSelection { app: None, file: Some(title.cache.as_ref()), context };
        let Ok(Some(cache)) = selection.flagged() else { continue };
        // Without this, a cache whose history cannot be read would never be due.
        rebuild::if_unusable(&cache, context);
        repair::before_reading(&cache, context);
        let (history, uses_driver_cache, repairs) = match read(&cache.path) {
            Ok(found) => found,
            Err(cache::Error::Missing { .. }) => continue,
            Err(error) => {
                context.notify(Notice::Skipped(error.into()));
                continue;
            }
        };
        let is_recent = history.launches.first().is_some_and(|last| last.ended > since);
        let driver = match uses_driver_cache && is_recent {
            true => Hash::of_value(&(installation, cache_marker::place(&environment))),
            false => installation,
        };
        // A rebuilt cache has no history, so its rebuilding stands in for its last launch.
        let rebuilt = rebuild::last_time(&cache, &ledger).filter(|&time| time > since);
        let inputs = job_inputs(&history, driver, since)
            .or_else(|| rebuilt.map(|time| (time, None, Hash::of_value(&(driver, time)))));
        let Some((ended, gpu, launches)) = inputs else { continue };
        let damage = (repairs, health::suspect_version(&cache, &ledger));
        let state_hash = Hash::of_value(&(launches, damage));
        if ledger.recall(&done_key(title.cache.as_ref())) != Some(state_hash.to_string()) {
            jobs.push((ended, Job { title, gpu, state_hash }));
        }
    }
    jobs.sort_by_key(|&(ended, _)| Reverse(ended));
    jobs.into_iter().map(|(_, job)| job).collect()
}

/// A cache's launches, whether it has a stamp whose results are in the driver's own disk cache, and
/// its count of repairs.
fn read(cache: &Path) -> cache::Result<(History, bool, u64)> {
    let snapshot = Snapshot::open_without_salvage(cache)?;
    let stamps = snapshot.stamps()?;
    let uses_driver_cache = stamps.values().any(|it| it.stamp.backend == Backend::DriverCache);
    Ok((History::read(&snapshot)?, uses_driver_cache, snapshot.revision().repairs))
}

/// The end of a program's last launch, its GPU and most of the job's state hash. `None` if it
/// ended before `since`.
fn job_inputs(history: &History, driver: Hash, since: u64) -> Option<(u64, Option<Hash>, Hash)> {
    let last = history.launches.first().filter(|last| last.ended > since)?;
    let lacking = history.launches.iter().find(|past| past.recorded > 0 || past.misses > 0);
    let lacking = lacking.map(|past| (past.ended, past.felt.timeline, past.recorded, past.misses));
    Some((last.ended, Some(last.gpu?), Hash::of_value(&(driver, last.gpu, lacking))))
}

fn all_played(ledger: &Ledger, latest: Vec<Title>) -> Vec<Title> {
    let mut all: Vec<Title> = ledger.recall(PLAYED_KEY).unwrap_or_default();
    if !latest.is_empty() {
        all.retain(|known| !latest.contains(known));
        all.splice(..0, latest);
        all.truncate(MAX_PLAYED);
        ledger.remember(PLAYED_KEY, &all);
    }
    all
}

/// Stores in the ledger that the job of `cache` with this state hash is done.
pub fn record_done(ledger: &Ledger, cache: &Path, state_hash: &str) {
    ledger.remember(&done_key(cache), &state_hash);
}

fn done_key(cache: &Path) -> String {
    format!("daemon/done/{}", Hash::of(cache.as_os_str().as_encoded_bytes()))
}

#[cfg(test)]
mod tests {
    use vkwarm_store::history::PastLaunch;

    use super::*;

    fn state_hash(launches: &[&PastLaunch], driver: u8) -> Option<Hash> {
        let mut history = History::default();
        launches.iter().for_each(|&past| history.push(past.clone()));
        job_inputs(&history, Hash([driver; 16]), 100).map(|(_, _, state_hash)| state_hash)
    }

    #[test]
    fn the_state_hash_changes_with_the_driver_the_gpu_and_new_recordings_alone() {
        let all_hits =
            PastLaunch { ended: 300, gpu: Some(Hash::default()), hits: 5, ..PastLaunch::default() };
        let first = PastLaunch { ended: 200, recorded: 5, ..all_hits.clone() };
        let learning = PastLaunch { recorded: 5, ..all_hits.clone() };
        let elsewhere = PastLaunch { gpu: Some(Hash([1; 16])), ..all_hits.clone() };
        let usual = state_hash(&[&first], 0);
        assert_eq!(state_hash(&[&first, &all_hits], 0), usual);
        assert_ne!(state_hash(&[&first], 1), usual);
        assert_ne!(state_hash(&[&first, &learning], 0), usual);
        assert_ne!(state_hash(&[&first, &elsewhere], 0), usual);
        assert_eq!(
            [state_hash(&[], 0), state_hash(&[&PastLaunch { ended: 50, ..first }], 0)],
            [None; 2]
        );
    }
}
