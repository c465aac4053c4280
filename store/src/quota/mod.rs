//! Keeping caches within their quotas.
//!
//! [`retention`] says which stamps are stale, and [`eviction`] which results are evicted next. This
//! file turns their answers into compactions.

pub mod eviction;
pub mod retention;

use std::{collections::BTreeSet, slice};

use vkwarm_cache_format::{self as cache, Compaction, Policy, Snapshot, Writer};
use vkwarm_platform::priority;
use vkwarm_recipe::Hash;

use crate::{
    cache::Cache, context::Context, error::Result, free_space, ledger::Ledger, leftovers, lock,
    notice::Notice, time,
};

/// What a compaction is to achieve.
#[derive(Clone, Copy, Debug)]
pub struct Goal {
    /// The one stamp to keep for each pointer width. With `None`, only stale stamps are dropped.
    pub only: Option<[Hash; 2]>,
    /// The most bytes that the file may have afterwards.
    pub max_size: u64,
}

/// What [`compact`] would do.
pub fn plan(cache: &Cache, goal: Goal) -> Result<Compaction> {
    Ok(policy(&Snapshot::open(&cache.path)?, goal)?.1)
}

/// Rewrites `cache`. It stays over the goal's size only if no result is left to evict.
pub fn compact(cache: &Cache, goal: Goal, context: &Context) -> Result<Compaction> {
    let mut writer = lock::required_writer(&cache.path, context)?;
    let _yielding = priority::yield_often();
    writer.merge_all()?;
    let (mut aim, mut sum) = (goal, None::<Compaction>);
    loop {
        let snapshot = writer.snapshot()?;
        let (policy, planned) = policy(&snapshot, aim)?;
        free_space::check_room_for_copy(&cache.path, planned.size_after)?;
        if let Some(record) = eviction::EvictionThresholds::after(&snapshot, &policy.evict)? {
            writer.put(&record)?;
        }
        let done = writer.compact(&policy)?;
        let (size_after, evicted) = (done.size_after, done.evicted);
        let sum = sum.get_or_insert(Compaction { evicted: 0, ..done });
        (sum.size_after, sum.evicted) = (size_after, sum.evicted + evicted);
        if size_after <= goal.max_size || planned.size_after > aim.max_size {
            return Ok(sum.clone());
        }
        // The plan underestimated the file's size, so the next one aims lower by the difference.
        aim.max_size =
            goal.max_size.min(aim.max_size).saturating_sub(size_after - planned.size_after);
    }
}

/// The policy that meets `goal` as nearly as possible, and the estimate of its compaction.
pub(crate) fn policy(snapshot: &Snapshot, goal: Goal) -> cache::Result<(Policy, Compaction)> {
    let mut policy =
        Policy { drop_stamps: stamps_to_drop(snapshot, goal.only)?, ..Policy::default() };
    let mut planned = snapshot.plan_compaction(&policy)?;
    if planned.size_after <= goal.max_size {
        return Ok((policy, planned));
    }
    let mut queue = eviction::candidates(snapshot, &policy.drop_stamps)?.into_iter().peekable();
    // Results that share their bytes with others free less than their size, so each round evicts a
    // larger multiple of the excess.
    let mut factor = 1_u64;
    while planned.size_after > goal.max_size && queue.peek().is_some() {
        let mut wanted = (planned.size_after - goal.max_size).saturating_mul(factor);
        while let Some(result) = queue.next_if(|_| wanted > 0) {
            wanted = wanted.saturating_sub(result.bytes);
            policy.evict.insert((result.variant, result.identity));
        }
        planned = snapshot.plan_compaction(&policy)?;
        factor = factor.saturating_mul(2);
    }
    Ok((policy, planned))
}

/// The stale stamps, or all but the `only` ones.
fn stamps_to_drop(snapshot: &Snapshot, only: Option<[Hash; 2]>) -> cache::Result<BTreeSet<Hash>> {
    let known: Vec<_> = snapshot.stamps()?.into_values().collect();
    let Some(only) = only else {
        let is_stale = |it: &_| retention::staleness(it, &known, time::unix_now()).is_some();
        return Ok(known.iter().filter(|it| is_stale(it)).map(|it| it.stamp.id()).collect());
    };
    let of_variants = snapshot.variants()?.into_values().map(|variant| variant.stamp);
    Ok(known
        .iter()
        .map(|it| it.stamp.id())
        .chain(of_variants)
        .filter(|id| !only.contains(id))
        .collect())
}

/// The size to which caches over `quota` are reduced: a tenth less, so that the next run need not
/// compact again.
fn size_below_quota(quota: u64) -> u64 {
    quota - quota / 10
}

/// The size to compact each of `caches` to, if any, for them to fit in `total` together.
pub fn allowances(caches: &[Cache], total: u64) -> Result<Vec<Option<u64>>> {
    if caches.iter().map(Cache::size).sum::<u64>() <= total {
        return Ok(vec![None; caches.len()]);
    }
    let footprint = |cache: &Cache| {
        let snapshot = Snapshot::open(&cache.path)?;
        eviction::Footprint::of(&snapshot, &stamps_to_drop(&snapshot, None)?)
    };
    // A cache that cannot be read counts towards the total, and nothing in it can be freed.
    let fixed = |cache: &Cache| eviction::Footprint::fixed(cache.size());
    let footprints: Vec<_> = caches.iter().map(|it| footprint(it).unwrap_or(fixed(it))).collect();
    Ok(eviction::divide_quota(&footprints, size_below_quota(total)))
}

/// Applies the quota of one cache, and compacts it if much of it is garbage. A failure leaves the
/// cache as it was, and is only a warning.
pub fn apply_to_cache(cache: &Cache, context: &Context) {
    let cache = cache.clone();
    attempt(context, move |context| apply_cache_quota(&cache, context));
}

/// Applies the quota of all apps together. It looks at every app, so a command calls it once.
/// Returns the bytes that the apps then take.
pub fn apply_to_all_apps(context: &Context) -> Option<u64> {
    attempt(context, apply_total_quota)
}

/// As [`apply_to_all_apps`], for one of many processes in a row that each work on one app, whose
/// cache has grown by `growth` bytes. The apps are looked at only if their last count is old, or
/// with the growth since then is over the quota.
pub fn apply_to_all_apps_if_due(growth: u64, ledger: &Ledger, context: &Context) {
    let (now, quota) = (time::unix_now(), context.config.disk.total_quota);
    let estimate =
        ledger.recall::<Estimate>(ESTIMATE_KEY).and_then(|it| it.grown(growth, quota, now));
    let counted = || Some(Estimate { counted_at: now, bytes: apply_to_all_apps(context)? });
    ledger.remember(ESTIMATE_KEY, &estimate.or_else(counted));
}

/// The ledger's key for the [`Estimate`].
const ESTIMATE_KEY: &str = "quota/total";
const RECOUNT_INTERVAL_SECONDS: u64 = 600;

/// The bytes of all apps at their last count, plus the growth that was reported since.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
struct Estimate {
    counted_at: u64,
    bytes: u64,
}

impl Estimate {
    /// The estimate after `growth`, or `None` if the apps must be counted again.
    fn grown(self, growth: u64, quota: u64, now: u64) -> Option<Self> {
        let bytes = self.bytes.saturating_add(growth);
        let is_recent = now.abs_diff(self.counted_at) < RECOUNT_INTERVAL_SECONDS;
        (is_recent && bytes <= quota).then_some(Self { bytes, ..self })
    }
}

fn attempt<T: Send + 'static>(
    context: &Context,
    apply: impl FnOnce(&Context) -> Result<T> + Send + 'static,
) -> Option<T> {
    // The quotas in the unusable file may be larger than the defaults, which would evict too much.
    if context.is_config_unusable {
        return None;
    }
    let owned = context.clone();
    let applied = context.control.unless_stopped(move || apply(&owned))?;
    applied.map_err(|error| context.notify(Notice::NotCompacted(error))).ok()
}

/// The part of `quota` that the leftovers of `caches` leave to the caches themselves. Leftovers are
/// removed before any result is evicted for them.
fn without_leftovers(quota: u64, caches: &[Cache]) -> u64 {
    let rest = quota.saturating_sub(caches.iter().map(leftovers::sweep).sum());
    match caches.iter().map(Cache::size).sum::<u64>() <= rest {
        true => rest,
        false => quota.saturating_sub(caches.iter().map(leftovers::remove_all).sum()),
    }
}

fn apply_cache_quota(cache: &Cache, context: &Context) -> Result<()> {
    let quota = without_leftovers(context.config.disk.cache_quota, slice::from_ref(cache));
    let max_size = if cache.size() > quota { size_below_quota(quota) } else { u64::MAX };
    if is_worth_compacting(cache, max_size)? {
        compact_and_notify(cache, max_size, context)?;
    } else {
        remove_slack(cache)?;
    }
    if cache.size() > quota {
        context.notify(Notice::OnlyRecordingsLeft(Some(cache.clone())));
    }
    Ok(())
}

fn apply_total_quota(context: &Context) -> Result<u64> {
    context.home.iter().for_each(leftovers::sweep_home);
    let apps = context.home.as_ref().and_then(|home| home.caches().ok()).unwrap_or_default();
    let whole_quota = context.config.disk.total_quota;
    let quota = without_leftovers(whole_quota, &apps);
    for (app, allowance) in apps.iter().zip(allowances(&apps, quota)?) {
        allowance.map_or(Ok(()), |max_size| compact_and_notify(app, max_size, context))?;
    }
    let size = apps.iter().map(Cache::size).sum::<u64>();
    if size > quota {
        context.notify(Notice::OnlyRecordingsLeft(None));
    }
    Ok(size.saturating_add(whole_quota - quota))
}

/// Whether compacting `cache` would save much, or bring it nearer to `max_size`.
fn is_worth_compacting(cache: &Cache, max_size: u64) -> Result<bool> {
    let snapshot = Snapshot::open(&cache.path)?;
    let sizes = snapshot.sizes()?;
    let helps = sizes.file > max_size && {
        let planned = policy(&snapshot, Goal { only: None, max_size })?.1;
        planned.evicted + planned.dropped_stamps > 0 || planned.size_after <= max_size
    };
    let saving = sizes.savings(&stamps_to_drop(&snapshot, None)?);
    Ok(helps || retention::worth_compacting(sizes.file, saving))
}

/// Compacts a small cache that has much slack. Nothing that is in use is dropped, so no event is
/// sent. It does nothing if the lock is taken or the disk lacks room.
fn remove_slack(cache: &Cache) -> Result<()> {
    let sizes = Snapshot::open(&cache.path)?.sizes()?;
    if retention::worth_removing_slack(sizes.file, sizes.slack)
        && free_space::check_room_for_copy(&cache.path, sizes.file).is_ok()
        && let Some(mut writer) = Writer::try_open(&cache.path)?
    {
        let _yielding = priority::yield_often();
        writer.compact(&Policy::default())?;
    }
    Ok(())
}

/// Gives a small cache back the room of the records that launches have superseded. A damaged cache
/// is left for a repair.
pub fn remove_slack_after_launch(cache: &Cache, writer: &mut Writer) -> Result<()> {
    let snapshot = writer.snapshot()?;
    let sizes = snapshot.sizes()?;
    if retention::worth_removing_slack_after_launch(sizes.file, sizes.slack)
        && free_space::check_room_for_copy(&cache.path, sizes.file).is_ok()
        && snapshot.is_intact()?
    {
        writer.compact(&Policy::default())?;
    }
    Ok(())
}

fn compact_and_notify(cache: &Cache, max_size: u64, context: &Context) -> Result<()> {
    let done = compact(cache, Goal { only: None, max_size }, context)?;
    let saved = done.size_before.saturating_sub(done.size_after);
    context.notify(Notice::Compacted { cache: cache.clone(), saved, evicted: done.evicted });
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_apps_are_counted_again_only_when_the_count_is_old_or_may_be_over_the_quota() {
        let estimate = Estimate { counted_at: 1000, bytes: 70 };
        assert_eq!(estimate.grown(30, 100, 1001), Some(Estimate { bytes: 100, ..estimate }));
        assert_eq!(estimate.grown(31, 100, 1001), None);
        assert_eq!(estimate.grown(0, 100, 1000 + RECOUNT_INTERVAL_SECONDS), None);
    }
}
