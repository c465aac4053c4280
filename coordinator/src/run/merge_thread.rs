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

/// How long a result or record waits to be saved. A running program is served from then on.
const INTERVAL: Duration = Duration::from_millis(400);

enum Request {
    Put(Box<Record>),
    /// A part has grown.
    Merge,
    /// Save now, then answer.
    Flush(mpsc::Sender<()>),
}

pub struct MergeThread {
    requests: mpsc::Sender<Request>,
    thread: JoinHandle<Result<()>>,
}

impl MergeThread {
    /// Merges the parts that are there, then stands by.
    pub fn start(cache: &Path, context: Context) -> Result<Self> {
        let folder = Folder::of(cache);
        lock::migrate(cache, &context)?;
        save(&folder, Vec::new(), &context)?;
        let (requests, inbox) = mpsc::channel();
        Ok(Self { requests, thread: thread::spawn(move || keep(&folder, &inbox, &context)) })
    }

    pub fn put(&self, record: Record) {
        let _ = self.requests.send(Request::Put(Box::new(record)));
    }

    pub fn merge_soon(&self) {
        let _ = self.requests.send(Request::Merge);
    }

    /// Saves everything so far, and says whether that worked.
    pub fn flush(&self) -> bool {
        let (answer, answered) = mpsc::channel();
        let _ = self.requests.send(Request::Flush(answer));
        answered.recv().is_ok()
    }

    /// Whether a write has failed. [`finish`](Self::finish) says how.
    pub fn has_failed(&self) -> bool {
        self.thread.is_finished()
    }

    pub fn finish(self) -> Result<()> {
        drop(self.requests);
        self.thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

fn keep(folder: &Folder, inbox: &mpsc::Receiver<Request>, context: &Context) -> Result<()> {
    while let Ok(first) = inbox.recv() {
        let (mut next, due) = (Ok(first), Instant::now() + INTERVAL);
        let mut records = Vec::new();
        let answer = loop {
            match next {
                Ok(Request::Put(record)) => records.push(*record),
                Ok(Request::Merge) => {}
                Ok(Request::Flush(answer)) => break Some(answer),
                Err(RecvTimeoutError::Timeout | RecvTimeoutError::Disconnected) => break None,
            }
            next = inbox.recv_timeout(due.saturating_duration_since(Instant::now()));
        };
        save(folder, records, context)?;
        let _ = answer.map(|answer| answer.send(()));
    }
    Ok(())
}

fn save(folder: &Folder, records: Vec<Record>, context: &Context) -> Result<()> {
    if records.is_empty() && folder.parts()?.is_empty() {
        return Ok(());
    }
    // Finished work is in the parts, which the next writer merges.
    let mut writer = lock::writer(folder.cache(), context)?.ok_or(Error::Interrupted)?;
    let _yielding = priority::yield_often();
    for record in &records {
        writer.put_unless_refused(record)?;
    }
    Ok(writer.merge_all().map(drop)?)
}
