//! Waiting for a cache's lock, which a compaction can hold for minutes, in a way that Ctrl-C ends.

use std::{path::Path, sync::mpsc, thread};

use vkwarm_cache_format::{Result, Writer};

use crate::control::{Interruption, TICK};

/// The writer of the cache at `path`, or `None` if a signal came and the lock did not follow soon.
pub fn writer(path: &Path, interruption: &Interruption) -> Result<Option<Writer>> {
    if let Some(writer) = Writer::try_open(path)? {
        return Ok(Some(writer));
    }
    let (path, (answer, answered)) = (path.to_owned(), mpsc::channel());
    // It blocks, where trying again and again would miss the moments in which an import lets go.
    thread::spawn(move || drop(answer.send(Writer::open(path))));
    loop {
        match answered.recv_timeout(TICK) {
            Ok(writer) => return writer.map(Some),
            Err(mpsc::RecvTimeoutError::Timeout) if !interruption.is_overdue() => {}
            Err(_) => return Ok(None),
        }
    }
}
