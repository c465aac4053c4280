//! Finding damage in a cache, dropping what is damaged, and restoring it from the backup.
//!
//! A command that writes to a cache calls [`before_writing`] first. A launch, which must not keep
//! its program or its launcher waiting, calls [`within_launch_timeout`].

use std::time::Duration;

use vkwarm_cache_format::{Policy, Snapshot, Writer};

use crate::{
    backup, cache::Cache, context::Context, error::Result, free_space, health, ledger::Ledger,
    leftovers, lock, notice::Notice, rebuild,
};

/// How long a launch waits for a check and a repair, before its program and again after it.
const LAUNCH_TIMEOUT: Duration = Duration::from_secs(2);

/// Gets `cache` ready to be written to. It removes what killed processes left, rebuilds an app's
/// cache that is unusable, verifies every checksum if the cache is small or may be damaged, repairs
/// any damage, and restores what is lost. A failure is a warning.
///
/// Returns false if that failed or was stopped.
pub fn before_writing(cache: &Cache, ledger: &Ledger, context: &Context) -> bool {
    leftovers::sweep(cache);
    rebuild::if_unusable(cache, context);
    let Ok(snapshot) = Snapshot::open(&cache.path) else { return true };
    let is_check_due = health::is_check_due(cache, &snapshot, ledger);
    if !is_check_due && !may_have_lost_records(cache) {
        return true;
    }
    let (owned, shared) = (cache.clone(), context.clone());
    let work = move || {
        if is_check_due && !snapshot.is_intact()? {
            repair(&owned, &shared)
        } else if may_have_lost_records(&owned) {
            recover(&owned, || lock::required_writer(&owned.path, &shared).map(Some), &shared)
        } else {
            Ok(())
        }
    };
    match context.control.unless_stopped(work) {
        None => return false,
        Some(Err(error)) => {
            // Otherwise the end of this command would note the damaged file as one that needs no check.
            health::request_check(cache, ledger);
            context.notify(Notice::NotRepaired(cache.clone(), error));
            return false;
        }
        Some(Ok(())) if is_check_due => health::clear(cache, ledger),
        Some(Ok(())) => {}
    }
    true
}

/// As [`before_writing`], as far as that is quick. The rest is left to the launch's warm-up.
///
/// Returns whether the cache is now known to be sound.
pub fn within_launch_timeout(cache: &Cache, context: &Context) -> bool {
    let limited = context.with_own_control();
    limited.control.set_time_budget(LAUNCH_TIMEOUT);
    rebuild::if_unusable(cache, &limited);
    if !cache.path.exists() || cache.size() > health::MAX_ROUTINE_CHECK_SIZE {
        leftovers::sweep(cache);
        return false;
    }
    before_writing(cache, &Ledger::open(context), &limited)
}

/// For a command that only reads: recovers a cache that was cut short or has lost its header, and
/// restores what is lost, unless another process is writing.
pub fn before_reading(cache: &Cache, context: &Context) {
    if may_have_lost_records(cache)
        && let Err(error) = recover(cache, || Ok(Writer::try_open(&cache.path)?), context)
    {
        context.notify(Notice::NotRepaired(cache.clone(), error));
    }
}

/// Repairs a cache that is known to be damaged, and restores lost recordings from its backup.
pub fn repair(cache: &Cache, context: &Context) -> Result<()> {
    let mut writer = lock::required_writer(&cache.path, context)?;
    drop_damaged_and_restore(cache, &mut writer, context)?;
    // Only compaction removes the damaged bytes, which every later check would find again.
    free_space::check_room_for_copy(&cache.path, writer.snapshot()?.sizes()?.file)?;
    writer.compact(&Policy::default())?;
    Ok(())
}

/// Makes sure that the cache has an intact copy of all that its backup has, whatever its size. It
/// writes nothing if that is so already.
pub fn mend(cache: &Cache, writer: &mut Writer, context: &Context) -> Result<()> {
    if writer.snapshot()?.is_intact()? {
        return backup::restore_and_notify(cache, writer, context);
    }
    drop_damaged_and_restore(cache, writer, context)?;
    // The damaged bytes go only if there is room to spare, because the caller may be freeing a disk.
    if free_space::check_room_for_copy(&cache.path, 2 * cache.size()).is_ok() {
        writer.compact(&Policy::default())?;
    }
    Ok(())
}

fn drop_damaged_and_restore(cache: &Cache, writer: &mut Writer, context: &Context) -> Result<()> {
    let found = writer.repair()?;
    let restored = backup::restore(cache, writer);
    context.notify(Notice::Repaired {
        cache: cache.clone(),
        results: found.lost_results.len() as u64,
        recordings: found.lost_pipelines.len() as u64,
        restored: restored.as_ref().map_or(0, |count| *count),
    });
    restored.map(drop)
}

/// Whether the cache's last commit is gone, or a writer has dropped damaged records since the cache
/// was compared with its backup. It reads only a few records.
fn may_have_lost_records(cache: &Cache) -> bool {
    Snapshot::open_without_salvage(&cache.path)
        .is_ok_and(|it| has_lost_its_commit(&it) || backup::is_restore_due(cache, &it))
}

fn has_lost_its_commit(snapshot: &Snapshot) -> bool {
    snapshot.sizes().is_err_and(|error| error.is_damage())
}

/// Opens the cache for writing, which keeps every intact record, and restores the others.
fn recover(
    cache: &Cache,
    open: impl FnOnce() -> Result<Option<Writer>>,
    context: &Context,
) -> Result<()> {
    let was_damaged = has_lost_its_commit(&Snapshot::open_without_salvage(&cache.path)?);
    match open()? {
        Some(mut writer) if was_damaged => drop_damaged_and_restore(cache, &mut writer, context),
        Some(mut writer) => backup::restore_and_notify(cache, &mut writer, context),
        None => Ok(()),
    }
}
