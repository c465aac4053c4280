//! Which recently played programs are due to be warmed.
//!
//! A chore's *mark* stands for the driver's files and for the program's last launch that lacked
//! something. The ledger keeps the mark of each finished chore, so a restart repeats none.

use std::{cmp::Reverse, path::Path};

use vkwarm_cache_format::Snapshot;
use vkwarm_coordinator::{driver::fingerprint, workers::environment};
use vkwarm_protocol::daemon::Title;
use vkwarm_recipe::Hash;
use vkwarm_store::{Context, Home, history::History, ledger::Ledger, time};

use super::agenda::Chore;
use crate::daemon_client;

/// The ledger's list of played caches, which finds those that lie outside the home.
const PLAYED: &str = "daemon/played";
const PLAYED_KEPT: usize = 100;
const DAY: u64 = 24 * 3600;

/// The chores that are due, the last played first. `played` is what ended since the last survey.
pub(super) fn due(home: &Home, played: Vec<Title>, context: &Context) -> Vec<Chore> {
    let ledger = Ledger::open(context);
    let mut titles: Vec<_> =
        home.caches().unwrap_or_default().iter().map(daemon_client::title).collect();
    titles.extend(all_played(&ledger, played));
    titles.sort_by(|a, b| a.cache.cmp(&b.cache));
    titles.dedup_by(|a, b| a.cache == b.cache);

    let driver = fingerprint::of_installation(
        &environment::inherited(&context.startup),
        &context.startup.executable,
    );
    let since = time::unix_now().saturating_sub(u64::from(context.config.daemon.recent_days) * DAY);
    let mut chores = Vec::new();
    for title in titles {
        let snapshot = Snapshot::open_without_salvage(Path::new(&title.cache));
        let Ok(history) = snapshot.and_then(|it| History::read(&it)) else { continue };
        let Some((ended, gpu, mark)) = assess(&history, driver, since) else { continue };
        if ledger.recall(&done_key(title.cache.as_ref())) != Some(mark.to_string()) {
            chores.push((ended, Chore { title, gpu, mark }));
        }
    }
    chores.sort_by_key(|&(ended, _)| Reverse(ended));
    chores.into_iter().map(|(_, chore)| chore).collect()
}

/// When a program was last played, on which GPU, and its mark; unless that was before `since`.
fn assess(history: &History, driver: Hash, since: u64) -> Option<(u64, Hash, Hash)> {
    let last = history.launches.first().filter(|last| last.ended > since)?;
    let lacking = history.launches.iter().find(|past| past.recorded > 0 || past.misses > 0);
    Some((last.ended, last.gpu?, Hash::of_value(&(driver, last.gpu, lacking))))
}

fn all_played(ledger: &Ledger, latest: Vec<Title>) -> Vec<Title> {
    let mut all: Vec<Title> = ledger.recall(PLAYED).unwrap_or_default();
    if !latest.is_empty() {
        all.retain(|known| !latest.contains(known));
        all.splice(..0, latest);
        all.truncate(PLAYED_KEPT);
        ledger.remember(PLAYED, &all);
    }
    all
}

/// Notes that the chore with this mark is done.
pub fn mark_done(ledger: &Ledger, cache: &Path, mark: &str) {
    ledger.remember(&done_key(cache), &mark);
}

fn done_key(cache: &Path) -> String {
    format!("daemon/done/{}", Hash::of(cache.as_os_str().as_encoded_bytes()))
}

#[cfg(test)]
mod tests {
    use vkwarm_store::history::Past;

    use super::*;

    fn mark(launches: &[&Past], driver: u8) -> Option<Hash> {
        let mut history = History::default();
        launches.iter().for_each(|&past| history.push(past.clone()));
        assess(&history, Hash([driver; 16]), 100).map(|(_, _, mark)| mark)
    }

    #[test]
    fn the_mark_changes_with_the_driver_the_gpu_and_new_recordings_alone() {
        let all_hits = Past { ended: 300, gpu: Some(Hash::default()), hits: 5, ..Past::default() };
        let first = Past { ended: 200, recorded: 5, ..all_hits.clone() };
        let learning = Past { recorded: 5, ..all_hits.clone() };
        let elsewhere = Past { gpu: Some(Hash([1; 16])), ..all_hits.clone() };
        let usual = mark(&[&first], 0);
        assert_eq!(mark(&[&first, &all_hits], 0), usual);
        assert_ne!(mark(&[&first], 1), usual);
        assert_ne!(mark(&[&first, &learning], 0), usual);
        assert_ne!(mark(&[&first, &elsewhere], 0), usual);
        assert_eq!([mark(&[], 0), mark(&[&Past { ended: 50, ..first }], 0)], [None; 2]);
    }
}
