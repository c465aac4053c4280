//! Waiting for a cache's lock, which a compaction can hold for minutes. A signal or a time limit
//! ends the wait.

use std::{
    path::Path,
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

use vkwarm_cache_format::{Folder, Result, Snapshot, Writer};

use crate::{cache::Cache, context::Context, control::POLL_INTERVAL, notice::Notice};

/// After waiting this long for a lock, the user is told what the command waits for.
const WAIT_NOTICE_DELAY: Duration = Duration::from_secs(3);

/// The writer of the cache at `path`, or `None` if the lock is still taken shortly after a signal.
pub fn writer(path: &Path, context: &Context) -> Result<Option<Writer>> {
    wait(path, context, |_| context.control.is_past_interrupt_timeout())
}

/// The writer of the cache at `path`, unless it takes longer than `limit` to get.
pub fn writer_within(path: &Path, limit: Duration, context: &Context) -> Result<Option<Writer>> {
    wait(path, context, |waited| waited > limit)
}

/// Migrates the cache at `path` to the current capture rules, if it follows earlier ones. Otherwise
/// the first writer would do so, and change the identities in a plan that was made from a snapshot.
pub fn migrate(path: &Path, context: &Context) -> Result<()> {
    let is_current = Snapshot::open(path).and_then(|cache| cache.follows_current_rules());
    // If the cache cannot be read, the caller gets and reports that error when it opens the cache.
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
    // The thread blocks on the lock, because polling would miss the short moments in which an
    // import releases it.
    thread::spawn(move || drop(answer.send(Writer::open(owned))));
    let (began, mut has_notified) = (Instant::now(), false);
    loop {
        match answered.recv_timeout(POLL_INTERVAL) {
            Ok(writer) => return writer.map(Some),
            Err(mpsc::RecvTimeoutError::Timeout) if !give_up(began.elapsed()) => {}
            Err(_) => return Ok(None),
        }
        if began.elapsed() > WAIT_NOTICE_DELAY && !std::mem::replace(&mut has_notified, true) {
            context.notify(Notice::WaitingForLock(path.into()));
        }
    }
}
