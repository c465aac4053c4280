//! Waiting for a cache's lock, which a compaction can hold for minutes, in ways that can end.

use std::{
    path::Path,
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

use vkwarm_cache_format::{Folder, Result, Snapshot, Writer};

use crate::{cache::Cache, context::Context, control::POLL_INTERVAL, notice::Notice};

/// A longer wait is explained.
const SILENCE: Duration = Duration::from_secs(3);

/// The writer of the cache at `path`, or `None` if a signal came and the lock did not follow soon.
pub fn writer(path: &Path, context: &Context) -> Result<Option<Writer>> {
    wait(path, context, |_| context.control.is_overdue())
}

/// The writer of the cache at `path`, unless it takes longer than `limit` to get.
pub fn writer_within(path: &Path, limit: Duration, context: &Context) -> Result<Option<Writer>> {
    wait(path, context, |waited| waited > limit)
}

/// Has the cache at `path` migrated now if it needs that, and not by whichever writer comes first.
/// Work that is planned from a snapshot starts with this, as a migration changes identities.
pub fn migrate(path: &Path, context: &Context) -> Result<()> {
    let is_current = Snapshot::open(path).and_then(|cache| cache.follows_current_rules());
    // A cache that cannot be read is left for the caller to meet and explain.
    if let Ok(false) = is_current { writer(path, context).map(drop) } else { Ok(()) }
}

/// Merges the parts that a running or killed program has recorded, unless another process is writing.
pub fn merge_parts_unless_busy(cache: &Cache, context: &Context) {
    if Folder::of(&cache.path).parts().is_ok_and(|parts| !parts.is_empty())
        && let Ok(Some(mut writer)) = Writer::try_open(&cache.path)
    {
        context.or_warn(writer.merge_all());
    }
}

fn wait(
    path: &Path,
    context: &Context,
    give_up: impl Fn(Duration) -> bool,
) -> Result<Option<Writer>> {
    if let Some(writer) = Writer::try_open(path)? {
        return Ok(Some(writer));
    }
    let (owned, (answer, answered)) = (path.to_owned(), mpsc::channel());
    // It blocks, where trying again and again would miss the moments in which an import lets go.
    thread::spawn(move || drop(answer.send(Writer::open(owned))));
    let (began, mut told) = (Instant::now(), false);
    loop {
        match answered.recv_timeout(POLL_INTERVAL) {
            Ok(writer) => return writer.map(Some),
            Err(mpsc::RecvTimeoutError::Timeout) if !give_up(began.elapsed()) => {}
            Err(_) => return Ok(None),
        }
        if began.elapsed() > SILENCE && !std::mem::replace(&mut told, true) {
            context.notify(Notice::WaitingForLock(path.into()));
        }
    }
}
