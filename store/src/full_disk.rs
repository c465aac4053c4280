//! Rewriting a cache on a disk that has no room for the new file. Room is made from results, which
//! can be compiled again, and never from a recording or from the backup.

use std::path::Path;

use bytesize::ByteSize;
use vkwarm_cache_format::{Compaction, Folder, Policy, Writer};
use vkwarm_platform::file;

use crate::{
    cache::Cache,
    context::Context,
    error::{Error, Result},
    free_space::{self, NoRoom},
    lock,
    notice::Notice,
    quota::{self, Goal, eviction},
    repair,
};

/// A disk with fewer bytes free than this is full, whatever `keep_free` is.
const MIN_FREE_BYTES: u64 = 1 << 20;

/// As [`quota::compact`], after that has failed for lack of room. If the disk is full, it drops as
/// many results beyond `goal` as it takes.
pub fn compact(cache: &Cache, goal: Goal, context: &Context) -> Result<Compaction> {
    let mut writer = mended_writer(cache, context)?;
    let (policy, _) = quota::policy(&writer.snapshot()?, goal)?;
    rewrite(&mut writer, cache, &policy, context)
}

/// The writer of `cache`, which has been [mended](repair::mend). If that lacks room, all results
/// make room for it.
fn mended_writer(cache: &Cache, context: &Context) -> Result<Writer> {
    let folder = Folder::of(&cache.path);
    let mended = || -> Result<Writer> {
        let mut writer = lock::required_writer(&cache.path, context)?;
        folder.delete_finished_worker_parts();
        repair::mend(cache, &mut writer, context).map(|()| writer)
    };
    match mended() {
        Err(error) if error.is_lack_of_room() => {
            folder.free_space_of_results()?;
            context.notify(Notice::ResultsDroppedForRoom(cache.clone()));
            mended()
        }
        other => other,
    }
}

/// The writer of `cache`, which has been [mended](repair::mend) and has its parts merged. On a full
/// disk, results make room for both.
pub fn merged_writer(cache: &Cache, context: &Context) -> Result<Writer> {
    let merged = || -> Result<Writer> {
        let mut writer = lock::required_writer(&cache.path, context)?;
        writer.merge_all()?;
        repair::mend(cache, &mut writer, context).map(|()| writer)
    };
    // With half of the size gone and then all results, each try has more room than the last.
    for max_size in [cache.size() / 2, 0] {
        match merged() {
            Err(error) if error.is_lack_of_room() => {
                if compact(cache, Goal { only: None, max_size }, context)?.evicted > 0 {
                    context.notify(Notice::ResultsDroppedForRoom(cache.clone()));
                }
            }
            other => return other,
        }
    }
    merged()
}

/// Compacts `cache` by `policy`. Where the new file does not fit, the results that the policy drops
/// make room for it, and on a full disk further results do.
pub fn rewrite(
    writer: &mut Writer,
    cache: &Cache,
    policy: &Policy,
    context: &Context,
) -> Result<Compaction> {
    let free = free_bytes(&cache.path);
    if let Some(done) = compact_within(writer, policy, free)? {
        return Ok(done);
    }
    if free >= MIN_FREE_BYTES && free_space::check_reserve(&cache.path, &context.config).is_ok() {
        let needed = writer.snapshot()?.plan_compaction(policy)?.size_after;
        free_space::check_room_for_copy(&cache.path, needed)?;
        return Ok(writer.compact(policy)?);
    }
    let (candidates, stamps) = {
        let snapshot = writer.snapshot()?;
        (eviction::candidates(&snapshot, &policy.drop_stamps)?, snapshot.stamps()?)
    };
    let evicting = |quarters: usize| {
        let first = candidates.iter().take((candidates.len() * quarters).div_ceil(4));
        let more = first.map(|it| (it.variant, it.identity));
        Policy { evict: policy.evict.iter().copied().chain(more).collect(), ..policy.clone() }
    };
    // An evicted result leaves a record behind, and the result of a dropped stamp leaves none.
    let without_stamps = Policy { drop_stamps: stamps.into_keys().collect(), ..policy.clone() };
    for harsher in (1..=4).map(evicting).chain([without_stamps.clone()]) {
        if let Some(done) = compact_within(writer, &harsher, free)? {
            context.notify(Notice::ResultsDroppedForRoom(cache.clone()));
            return Ok(done);
        }
    }
    let needed = ByteSize(writer.snapshot()?.plan_compaction(&without_stamps)?.size_after);
    let (cache, free) = (cache.path.clone(), ByteSize(free));
    Err(Error::NoRoom(NoRoom::Recordings { cache, free, needed }))
}

/// Compacts by `policy`, unless the new file would not fit in `free` bytes and those of the dropped
/// results.
fn compact_within(writer: &mut Writer, policy: &Policy, free: u64) -> Result<Option<Compaction>> {
    // The snapshot is closed at once, since an open file keeps its space after it is replaced.
    let thresholds = eviction::EvictionThresholds::after(&writer.snapshot()?, &policy.evict)?;
    let done = writer.compact_on_full_disk(policy, free)?;
    if let Some(record) = thresholds.filter(|_| done.is_some()) {
        writer.put(&record)?;
        writer.commit()?;
    }
    Ok(done)
}

fn free_bytes(path: &Path) -> u64 {
    file::disk_space(path).map_or(0, |space| space.free)
}
