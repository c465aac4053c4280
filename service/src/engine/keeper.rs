//! The thread that writes to the cache during a run, so that a slow disk holds up no worker.

use std::{
    path::Path,
    sync::mpsc::{self, RecvTimeoutError},
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use vkwarm_cache_format::{Folder, Record};

use crate::{
    control::Interruption,
    error::{Error, Result},
    lock,
};

/// How long a result or record waits to be saved. A running program is served from then on.
const INTERVAL: Duration = Duration::from_millis(400);

enum Request {
    Put(Box<Record>),
    /// A part has grown.
    Merge,
    /// Save now, then answer.
    Flush(mpsc::Sender<()>),
}

pub struct Keeper {
    requests: mpsc::Sender<Request>,
    thread: JoinHandle<Result<()>>,
}

impl Keeper {
    /// Merges the parts that are there, then stands by.
    pub fn start(cache: &Path, interruption: Interruption) -> Result<Self> {
        let folder = Folder::of(cache);
        lock::migrate(cache, &interruption)?;
        save(&folder, Vec::new(), &interruption)?;
        let (requests, inbox) = mpsc::channel();
        Ok(Self { requests, thread: thread::spawn(move || keep(&folder, &inbox, &interruption)) })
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

fn keep(
    folder: &Folder,
    inbox: &mpsc::Receiver<Request>,
    interruption: &Interruption,
) -> Result<()> {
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
        save(folder, records, interruption)?;
        let _ = answer.map(|answer| answer.send(()));
    }
    Ok(())
}

fn save(folder: &Folder, records: Vec<Record>, interruption: &Interruption) -> Result<()> {
    if records.is_empty() && folder.parts()?.is_empty() {
        return Ok(());
    }
    // Finished work is in the parts, which the next writer merges.
    let mut writer = lock::writer(folder.cache(), interruption)?.ok_or(Error::Interrupted)?;
    let _giving_way = vkwarm_priority::give_way();
    for record in &records {
        writer.put_unless_refused(record)?;
    }
    Ok(writer.merge_all().map(drop)?)
}
