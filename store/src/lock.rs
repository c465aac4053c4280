//! Waiting for a cache's lock, which a compaction can hold for minutes. The user is told who holds
//! it, and a signal or the time budget ends the wait.

use std::{
    fs::{File, TryLockError},
    path::Path,
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

use vkwarm_cache_format::{Folder, Lock, Result, Snapshot, Writer};

use crate::{
    cache::Cache,
    context::Context,
    control::POLL_INTERVAL,
    error::{self, Error},
    lock_holder::LockHolder,
    notice::Notice,
};

/// After waiting this long for a lock, the user is told what the command waits for.
const WAIT_NOTICE_DELAY: Duration = Duration::from_secs(3);

/// How long a lock is still waited for once the time budget is spent, so that finished work is saved
/// if another process writes only briefly.
const OVERDUE_WAIT_TIMEOUT: Duration = Duration::from_secs(1);
/// How long a lock is waited for that its holders keep only for a moment.
const BRIEF_LOCK_TIMEOUT: Duration = Duration::from_secs(2);

/// The writer of the cache at `path`, or `None` if the lock is still taken shortly after a signal or
/// the end of the time budget.
pub fn writer(path: &Path, context: &Context) -> Result<Option<Writer>> {
    let control = &context.control;
    if control.has_given_up_on_lock() {
        return Writer::try_open(path);
    }
    let writer = wait(path, context, |waited| {
        control.is_past_interrupt_timeout()
            || control.is_past_deadline() && waited > OVERDUE_WAIT_TIMEOUT
    })?;
    if writer.is_none() {
        control.give_up_on_lock();
    }
    Ok(writer)
}

/// As [`writer`], with an error that says why the wait ended.
pub fn required_writer(path: &Path, context: &Context) -> error::Result<Writer> {
    writer(path, context)?.ok_or_else(|| why_not_locked(path, context))
}

/// The error for a wait for the lock of the cache at `path` that has been given up.
pub fn why_not_locked(path: &Path, context: &Context) -> Error {
    match context.control.is_interrupted() {
        true => Error::Interrupted,
        false => Error::Locked { path: path.into(), holder: holder(path) },
    }
}

/// The writer of the cache at `path`, unless it takes longer than `limit` to get.
pub fn writer_within(path: &Path, limit: Duration, context: &Context) -> Result<Option<Writer>> {
    wait(path, context, |waited| waited > limit)
}

/// The lock of the cache at `path`, taken without reading or writing the cache.
pub fn without_opening(path: &Path, context: &Context) -> error::Result<Lock> {
    let (folder, began, mut has_notified) = (Folder::of(path), Instant::now(), false);
    loop {
        if let Some(lock) = folder.try_lock()? {
            return Ok(lock);
        }
        if context.control.must_stop() {
            return Err(why_not_locked(path, context));
        }
        if began.elapsed() > WAIT_NOTICE_DELAY && !std::mem::replace(&mut has_notified, true) {
            context.notify(Notice::WaitingForLock(path.into(), holder(path)));
        }
        thread::sleep(POLL_INTERVAL);
    }
}

/// Locks `file`, which is the file or folder at `path` and which its holders keep only for a moment.
/// The error names a holder that keeps it longer.
pub fn briefly_held(file: &File, path: &Path) -> error::Result<()> {
    let began = Instant::now();
    loop {
        match vkwarm_platform::lock::try_exclusive(file) {
            Ok(()) => return Ok(()),
            Err(TryLockError::Error(source)) => return Err(Error::file("lock", path)(source)),
            Err(TryLockError::WouldBlock) if began.elapsed() > BRIEF_LOCK_TIMEOUT => {
                return Err(Error::Locked { path: path.into(), holder: LockHolder::of(path) });
            }
            Err(TryLockError::WouldBlock) => thread::sleep(POLL_INTERVAL / 10),
        }
    }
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

fn holder(cache: &Path) -> LockHolder {
    LockHolder::of(&Folder::of(cache).lock_path())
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
        let is_over = match answered.recv_timeout(POLL_INTERVAL) {
            Ok(writer) => return writer.map(Some),
            Err(mpsc::RecvTimeoutError::Timeout) => give_up(began.elapsed()),
            Err(mpsc::RecvTimeoutError::Disconnected) => true,
        };
        if (is_over || began.elapsed() > WAIT_NOTICE_DELAY)
            && !std::mem::replace(&mut has_notified, true)
        {
            context.notify(Notice::WaitingForLock(path.into(), holder(path)));
        }
        if is_over {
            return Ok(None);
        }
    }
}
