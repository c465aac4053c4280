//! Storing a launch or an engine's session that has ended, without keeping the user waiting.

use std::time::Duration;

use vkwarm_cache_format::Writer;
use vkwarm_store::{Cache, Context, history, lock};

use crate::{error::Result, notice::Notice};

/// How long the cache's lock is waited for at the end, while a launcher shows the program as running.
const LOCK_TIMEOUT: Duration = Duration::from_secs(1);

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
