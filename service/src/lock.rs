//! Waiting for a cache's lock, which a compaction can hold for minutes, in ways that can end.

use std::{
    path::Path,
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

use vkwarm_cache_format::{Result, Snapshot, Writer};

use crate::{
    control::{Interruption, TICK},
    report::say,
};

/// A longer wait is explained.
const SILENCE: Duration = Duration::from_secs(3);

/// The writer of the cache at `path`, or `None` if a signal came and the lock did not follow soon.
pub fn writer(path: &Path, interruption: &Interruption) -> Result<Option<Writer>> {
    wait(path, |_| interruption.is_overdue())
}

/// The writer of the cache at `path`, unless it takes longer than `limit` to get.
pub fn writer_within(path: &Path, limit: Duration) -> Result<Option<Writer>> {
    wait(path, |waited| waited > limit)
}

/// Has the cache at `path` migrated now if it needs that, and not by whichever writer comes first.
/// Work that is planned from a snapshot starts with this, as a migration changes identities.
pub fn migrate(path: &Path, interruption: &Interruption) -> Result<()> {
    let is_current = Snapshot::open(path).and_then(|cache| cache.follows_current_rules());
    // A cache that cannot be read is left for the caller to meet and explain.
    if let Ok(false) = is_current { writer(path, interruption).map(drop) } else { Ok(()) }
}

fn wait(path: &Path, give_up: impl Fn(Duration) -> bool) -> Result<Option<Writer>> {
    if let Some(writer) = Writer::try_open(path)? {
        return Ok(Some(writer));
    }
    let (owned, (answer, answered)) = (path.to_owned(), mpsc::channel());
    // It blocks, where trying again and again would miss the moments in which an import lets go.
    thread::spawn(move || drop(answer.send(Writer::open(owned))));
    let (began, mut told) = (Instant::now(), false);
    loop {
        match answered.recv_timeout(TICK) {
            Ok(writer) => return writer.map(Some),
            Err(mpsc::RecvTimeoutError::Timeout) if !give_up(began.elapsed()) => {}
            Err(_) => return Ok(None),
        }
        if began.elapsed() > SILENCE && !std::mem::replace(&mut told, true) {
            say::note(format_args!("waiting for another vkwarm that writes to {}", path.display()));
        }
    }
}
