//! Storing a launch or an engine's session that has ended, without keeping the user waiting.

use std::time::Duration;

use vkwarm_cache_format::Writer;
use vkwarm_protocol::launch::Counts;
use vkwarm_store::{
    Cache, Context, backup, damaged_parts, health, history, ledger::Ledger, lock, quota, repair,
};

use crate::{error::Result, notice::Notice};

/// How long the cache's lock is waited for at the end, while a launcher shows the program as running.
const LOCK_TIMEOUT: Duration = Duration::from_secs(1);

/// Checks the cache, [stores](store) a launch with these `counts`, and does the upkeep that is quick.
/// Returns whether the launch is in the cache now.
pub fn store_with_upkeep(
    entry: &history::Entry,
    counts: &Counts,
    records: bool,
    cache: &Cache,
    context: &Context,
) -> bool {
    let is_sound = repair::within_launch_timeout(cache, context);
    // The lock is kept from here on, so that nothing has to wait for it a second time.
    let Some(Some(mut writer)) = context.or_warn(store(entry, cache, context)) else {
        return false;
    };
    let ledger = Ledger::open(context);
    let is_backed_up = !records
        || context
            .or_warn(backup::update_after_launch(cache, &mut writer, &ledger, context))
            .is_some();
    if is_backed_up && counts.recorded == 0 {
        context.or_warn(quota::remove_slack_after_launch(cache, &mut writer));
    }
    drop(writer);
    damaged_parts::report(cache, context);
    if is_sound {
        // The next launch then need not check the cache before its program starts.
        health::record(cache, &ledger);
    }
    true
}

/// Adds `entry` to the history, merges the parts and returns the cache's writer. If another process
/// keeps the lock, the entry waits in a part like the recordings, and the result is `None`.
pub fn store(entry: &history::Entry, cache: &Cache, context: &Context) -> Result<Option<Writer>> {
    context.or_warn(entry.leave_in_part(&cache.path));
    let Some(mut writer) = lock::writer_within(&cache.path, LOCK_TIMEOUT, context)? else {
        context.notify(Notice::LaunchNotMergedYet);
        return Ok(None);
    };
    writer.merge_all()?;
    history::fold_entries(&mut writer)?;
    Ok(Some(writer))
}
