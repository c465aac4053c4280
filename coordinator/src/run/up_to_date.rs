//! Knowing that a run has nothing to do, in a time that does not grow with the cache.
//!
//! A run that leaves no work behind stores its totals in the ledger, with a hash of all their
//! inputs. The next run returns those totals if none of the inputs has changed. If pipelines were only
//! added, it plans just those.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use vkwarm_cache_format::{Position, Problem, Result, Revision, Snapshot};
use vkwarm_recipe::Hash;
use vkwarm_store::{Cache, history::History, ledger::Ledger};

use crate::{
    driver::Driver,
    options::{Options, Validation},
    plan::{Focus, Retry, generations, key_review},
    totals::{Counts, Totals},
};

/// What the ledger remembers of the last run that left no work behind.
#[derive(Serialize, Deserialize)]
struct Memo {
    setting: Hash,
    revision: Revision,
    totals: Totals,
    /// Where the cache ended then.
    #[serde(default)]
    position: Option<Position>,
}

/// The most new pipelines that are planned by themselves. Past that, a full plan adds little.
const MAX_ADDED: usize = 50_000;

/// The difference between a cache and its last run that left no work behind.
pub struct Update {
    /// The pipelines that are new. There is at least one.
    pub added: BTreeSet<Hash>,
    /// The totals of all the others.
    pub earlier: Totals,
}

/// A summary of a cache's contents that takes only a few reads.
#[derive(Clone, Copy, Debug)]
struct State {
    revision: Revision,
    /// How many results the stamp has.
    results: u64,
}

impl State {
    fn of(snapshot: &Snapshot, stamp: Hash) -> Result<Self> {
        let variants = snapshot.sizes()?.stamps.remove(&stamp).unwrap_or_default().variants;
        let results = variants.values().map(|counts| counts.compiled).sum();
        Ok(Self { revision: snapshot.revision(), results })
    }

    /// Whether a run's own `results` are the only change from this state to `later`. If they are
    /// not, another process has added pipelines or removed results, and there is work again.
    fn leads_to(self, later: Self, results: u64) -> bool {
        later.revision == Revision { outcomes: later.revision.outcomes, ..self.revision }
            && later.results == self.results + results
    }
}

/// The inputs of one run, to compare with those of the last run that left no work behind.
pub struct UpToDateCheck {
    key: String,
    stamp: Hash,
    /// A hash of the driver, the options and the launches: every input of a plan but the cache's
    /// records.
    setting: Hash,
    before: State,
    /// Whether a plan of only some pipelines gives each of them the work that a full plan would.
    may_plan_a_part: bool,
}

impl UpToDateCheck {
    /// The check for a run that compiles `cache`. `None` if the options require a full plan.
    pub fn of(
        driver: &Driver,
        options: &Options,
        cache: &Cache,
        snapshot: &Snapshot,
    ) -> Result<Option<Self>> {
        // Each field is named, so that a new one cannot be overlooked here.
        let Options {
            strict,
            validation,
            retry,
            focus,
            derived,
            shard,
            jobs: _,
            is_order_free: _,
            memory_limit: _,
            priority: _,
            waits_for_debugger: _,
        } = options;
        if *strict
            || *validation == Validation::OfAll
            || *retry == Retry::Everything
            || shard.is_some()
        {
            return Ok(None);
        }
        let (stamp, launches) =
            (driver.stamp().id(), Focus::of_each_launch(&History::read(snapshot)?));
        let release = (driver.identity(), env!("CARGO_PKG_VERSION"));
        let layer_notes = key_review::layer_notes(snapshot, driver.stamp())?;
        Ok(Some(Self {
            key: key(cache, stamp),
            may_plan_a_part: *focus == Focus::default()
                && !generations::may_have_dormant(snapshot, &launches)?,
            stamp,
            setting: Hash::of_value(&(release, focus, launches, derived, layer_notes)),
            before: State::of(snapshot, stamp)?,
        }))
    }

    /// The totals of the last run, if it had the same inputs and left nothing to do.
    pub fn recall_totals(&self, ledger: &Ledger) -> Option<Totals> {
        let memo: Memo = ledger.recall(&self.key)?;
        ((memo.setting, memo.revision) == (self.setting, self.before.revision))
            .then_some(memo.totals)
    }

    /// The update since the last run, if that run left no work behind and pipelines were only added.
    pub fn recall_update(&self, ledger: &Ledger, snapshot: &Snapshot) -> Result<Option<Update>> {
        let Some(Memo { setting, revision, totals, position: Some(position) }) =
            ledger.recall(&self.key)
        else {
            return Ok(None);
        };
        let now = self.before.revision;
        // A new shader may be one that a pending pipeline waits for, and a new link may be over a
        // quarantined library.
        let is_independent = totals.counts.pending == 0
            && totals.problems.iter().all(|it| it.outcome < Problem::Crashed);
        let is_same =
            setting == self.setting && now == Revision { recordings: now.recordings, ..revision };
        if !(self.may_plan_a_part && is_independent && is_same) {
            return Ok(None);
        }
        let added = snapshot.only_additions_since(position, MAX_ADDED)?;
        Ok(added.filter(|it| !it.is_empty()).map(|added| Update { added, earlier: totals }))
    }

    /// Stores the totals of a run that completed its plan and added `results` to `snapshot`, unless
    /// work is left.
    pub fn remember(
        self,
        ledger: &Ledger,
        snapshot: &Snapshot,
        totals: &Totals,
        results: u64,
    ) -> Result<()> {
        let after = State::of(snapshot, self.stamp)?;
        if let Some(totals) = repeated(totals).filter(|_| self.before.leads_to(after, results)) {
            let position = Some(snapshot.position());
            let memo = Memo { setting: self.setting, revision: after.revision, totals, position };
            ledger.remember(&self.key, &memo);
        }
        Ok(())
    }
}

/// Moves the last run's position to the file that a compaction has made of `cache` since, provided
/// that the contents are the same.
pub fn follow_compaction(cache: &Cache, stamp: Hash, ledger: &Ledger) {
    let key = key(cache, stamp);
    if let (Some(memo), Ok(snapshot)) = (ledger.recall::<Memo>(&key), Snapshot::open(&cache.path))
        && memo.revision == snapshot.revision()
    {
        ledger.remember(&key, &Memo { position: Some(snapshot.position()), ..memo });
    }
}

fn key(cache: &Cache, stamp: Hash) -> String {
    format!("settled/{}/{stamp}", Hash::of(cache.path.as_os_str().as_encoded_bytes()))
}

/// The totals that repeating a run would give. `None` if the repeat would try some pipeline again.
fn repeated(totals: &Totals) -> Option<Totals> {
    let Counts { compiled, from_store, invalid, failed, .. } = totals.counts;
    let counts = Counts { compiled: 0, from_store: from_store + compiled, ..totals.counts };
    (invalid + failed == 0).then(|| Totals { counts, warnings: 0, unkeyed: 0, ..totals.clone() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_runs_own_results_may_have_changed_the_cache() {
        let state = |recordings, outcomes, results| State {
            revision: Revision { recordings, outcomes, repairs: 0 },
            results,
        };
        assert!(state(1, 1, 10).leads_to(state(1, 6, 15), 5));
        assert!(!state(1, 1, 10).leads_to(state(1, 7, 14), 5));
        assert!(!state(1, 1, 10).leads_to(state(2, 6, 15), 5));
    }
}
