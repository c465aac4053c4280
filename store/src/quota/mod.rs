//! Keeping caches within their quotas.
//!
//! [`retention`] says which stamps are stale, and [`eviction`] which results are evicted next. This
//! file turns their answers into compactions.

pub mod eviction;
pub mod retention;

use std::collections::BTreeSet;

use vkwarm_cache_format::{self as cache, Compaction, Policy, Snapshot, Writer};
use vkwarm_platform::priority;
use vkwarm_recipe::Hash;

use crate::{
    cache::Cache, config, context::Context, error::Result, free_space, lock, notice::Notice, time,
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

/// Applies the quotas after a run on `cache`, and compacts it if much of it is garbage. A failure
/// leaves a cache as it was, and is only a warning.
pub fn apply_after_run(cache: &Cache, context: &Context) {
    // The quotas in the unusable file may be larger than the defaults, which would evict too much.
    if context.is_config_unusable {
        return;
    }
    let (cache, owned) = (cache.clone(), context.clone());
    if let Some(Err(error)) = context.control.unless_stopped(move || apply_quotas(&cache, &owned)) {
        context.notify(Notice::NotCompacted(error));
    }
}

fn apply_quotas(cache: &Cache, context: &Context) -> Result<()> {
    let config::Disk { cache_quota, total_quota, .. } = context.config.disk;
    let max_size =
        if cache.size() > cache_quota { size_below_quota(cache_quota) } else { u64::MAX };
    if is_worth_compacting(cache, max_size)? {
        compact_and_notify(cache, max_size, context)?;
    } else {
        remove_slack(cache)?;
    }
    if cache.size() > cache_quota {
        context.notify(Notice::OnlyRecordingsLeft(Some(cache.clone())));
    }
    let apps = context.home.as_ref().and_then(|home| home.caches().ok()).unwrap_or_default();
    if apps.iter().any(|app| app.path == cache.path) {
        for (app, allowance) in apps.iter().zip(allowances(&apps, total_quota)?) {
            if let Some(Err(error)) = allowance.map(|size| compact_and_notify(app, size, context)) {
                context.notify(Notice::NotCompacted(error));
            }
        }
        if apps.iter().map(Cache::size).sum::<u64>() > total_quota {
            context.notify(Notice::OnlyRecordingsLeft(None));
        }
    }
    Ok(())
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
