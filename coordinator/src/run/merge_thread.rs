//! The thread that writes to the cache during a run, so that a slow disk holds up no worker.

use std::{
    path::Path,
    sync::mpsc::{self, RecvTimeoutError},
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use vkwarm_cache_format::{Folder, Record};
use vkwarm_platform::priority;
use vkwarm_store::{Context, lock};

use crate::error::{Error, Result};

/// How long results and records are collected before they are saved together. A running program is
/// served a result only once it is saved.
const BATCH_DELAY: Duration = Duration::from_millis(400);

enum Request {
    /// Write this record with the next batch.
    Put(Box<Record>),
    /// A worker's part file has grown, and needs merging.
    Merge,
    /// Save the batch now, then reply on the channel.
    Flush(mpsc::Sender<()>),
}

/// The handle of the thread that merges part files and writes records.
pub struct MergeThread {
    requests: mpsc::Sender<Request>,
    thread: JoinHandle<Result<()>>,
}

impl MergeThread {
    /// Merges the part files that exist already, then starts the thread.
    pub fn start(cache: &Path, context: Context) -> Result<Self> {
        let folder = Folder::of(cache);
        lock::migrate(cache, &context)?;
        unless_out_of_time(save(&folder, Vec::new(), &context))?;
        let (requests, inbox) = mpsc::channel();
        Ok(Self {
            requests,
            thread: thread::spawn(move || save_in_batches(&folder, &inbox, &context)),
        })
    }

    /// Queues a record for the next batch.
    pub fn put(&self, record: Record) {
        let _ = self.requests.send(Request::Put(Box::new(record)));
    }

    /// Has the workers' part files merged with the next batch.
    pub fn merge_soon(&self) {
        let _ = self.requests.send(Request::Merge);
    }

    /// Saves everything so far, and says whether that worked.
    pub fn flush(&self) -> bool {
        let (reply, replied) = mpsc::channel();
        let _ = self.requests.send(Request::Flush(reply));
        replied.recv().is_ok()
    }

    /// Whether a write has failed. [`finish`](Self::finish) returns the error.
    pub fn has_failed(&self) -> bool {
        self.thread.is_finished()
    }

    /// Saves the last batch and ends the thread.
    pub fn finish(self) -> Result<()> {
        drop(self.requests);
        unless_out_of_time(self.thread.join().unwrap_or_else(|it| std::panic::resume_unwind(it)))
    }
}

/// Turns a time budget that was spent in a wait for the lock into success, as it is no failure.
fn unless_out_of_time(saved: Result<()>) -> Result<()> {
    match saved {
        Err(Error::Store(vkwarm_store::Error::Locked { .. })) => Ok(()),
        other => other,
    }
}

/// The thread's loop: collects requests for [`BATCH_DELAY`] or until a flush, then saves them.
fn save_in_batches(
    folder: &Folder,
    inbox: &mpsc::Receiver<Request>,
    context: &Context,
) -> Result<()> {
    while let Ok(first) = inbox.recv() {
        let (mut next, due) = (Ok(first), Instant::now() + BATCH_DELAY);
        let mut records = Vec::new();
        let reply = loop {
            match next {
                Ok(Request::Put(record)) => records.push(*record),
                Ok(Request::Merge) => {}
                Ok(Request::Flush(reply)) => break Some(reply),
                Err(RecvTimeoutError::Timeout | RecvTimeoutError::Disconnected) => break None,
            }
            next = inbox.recv_timeout(due.saturating_duration_since(Instant::now()));
        };
        save(folder, records, context)?;
        let _ = reply.map(|reply| reply.send(()));
    }
    Ok(())
}

fn save(folder: &Folder, records: Vec<Record>, context: &Context) -> Result<()> {
    if records.is_empty() && folder.parts()?.is_empty() {
        return Ok(());
    }
    // If the wait for the lock is given up, results stay in the part files for the next writer.
    let mut writer = lock::required_writer(folder.cache(), context)?;
    let _yielding = priority::yield_often();
    for record in &records {
        writer.put_unless_refused(record)?;
    }
    Ok(writer.merge_all().map(drop)?)
}
