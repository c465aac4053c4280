//! Adding many records to a cache without holding its lock for long.

use std::{
    path::Path,
    time::{Duration, Instant},
};

use vkwarm_cache_format::{Record, Snapshot, Writer};
use vkwarm_recipe::Hash;

use crate::{
    context::Context,
    error::{Error, Result},
    free_space, lock,
};

/// How long the cache's lock is held before it is released for other processes.
const LOCK_RELEASE_INTERVAL: Duration = Duration::from_millis(700);
/// How many records are put between checks of the disk's free space.
const RECORDS_PER_SPACE_CHECK: u64 = 256;

/// Why a record was not taken.
#[derive(Debug)]
pub enum BatchStop {
    /// The work was asked to end. The records put earlier are saved.
    Stopped,
    /// The cache cannot be written.
    Failed(Error),
}

impl From<vkwarm_cache_format::Error> for BatchStop {
    fn from(error: vkwarm_cache_format::Error) -> Self {
        Self::Failed(error.into())
    }
}

impl From<Error> for BatchStop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl BatchStop {
    /// Turns a requested end into success, and a failure into its error.
    pub fn into_result(self) -> Result<()> {
        match self {
            Self::Stopped => Ok(()),
            Self::Failed(error) => Err(error),
        }
    }
}

/// A cache that is being added to. At intervals the batch commits, releases the lock, and may pause
/// or stop.
pub struct Batch<'a> {
    cache: &'a Path,
    pub(super) context: &'a Context,
    writer: Option<Writer>,
    /// When the lock was last taken or released.
    since: Instant,
    puts: u64,
    /// The note that says how far the records put so far go. It is saved with the next commit.
    checkpoint: Option<Record>,
    /// Whether only a signal may stop the batch, because a later run could not use what was put.
    awaits_checkpoint: bool,
    has_stopped: bool,
}

impl<'a> Batch<'a> {
    /// Creates the cache if need be, and merges the parts that earlier processes left.
    pub fn begin(cache: &'a Path, context: &'a Context) -> Result<Self> {
        let writer = lock::writer(cache, context).map_err(Error::BadCache)?;
        let mut writer = writer.ok_or_else(|| lock::why_not_locked(cache, context))?;
        writer.merge_all()?;
        for record in super::bookmark::void_after_repairs(&writer.snapshot()?)? {
            writer.put(&record)?;
        }
        Ok(Self {
            cache,
            context,
            writer: Some(writer),
            since: Instant::now(),
            puts: 0,
            checkpoint: None,
            awaits_checkpoint: false,
            has_stopped: false,
        })
    }

    /// Lets only a signal stop the batch before its next checkpoint, so that a run whose time budget
    /// went into reading its inputs still gets further than the last one.
    pub(super) fn continue_to_checkpoint(&mut self) {
        self.awaits_checkpoint = true;
    }

    /// Has `note` saved with the records that have been put so far. `None` ends the checkpoints.
    pub(super) fn set_checkpoint(&mut self, note: Option<Record>) {
        if std::mem::take(&mut self.awaits_checkpoint) && note.is_some() {
            self.since = Instant::now();
        }
        self.checkpoint = note;
    }

    /// Whether the batch has refused a record because the work was asked to end.
    pub(super) fn has_stopped(&self) -> bool {
        self.has_stopped
    }

    fn commit(&mut self) -> Result<()> {
        let Some(writer) = &mut self.writer else { return Ok(()) };
        self.checkpoint.take().map(|note| writer.put_unless_refused(&note)).transpose()?;
        Ok(writer.commit()?)
    }

    /// The cache with all that has been put so far.
    pub fn snapshot(&mut self) -> Result<Snapshot> {
        self.commit()?;
        Ok(Snapshot::open(self.cache)?)
    }

    /// Commits what was put, releases the cache's lock, and waits while the work is paused.
    pub(super) fn release_lock(&mut self) -> Result<(), BatchStop> {
        self.commit()?;
        (self.writer, self.since) = (None, Instant::now());
        self.has_stopped = !self.context.control.wait_until_resumed();
        if self.has_stopped { Err(BatchStop::Stopped) } else { Ok(()) }
    }

    /// Calls `release_lock` if the lock has been held for its interval, or a signal has
    /// come.
    pub(super) fn release_lock_if_due(&mut self) -> Result<(), BatchStop> {
        let is_due = !self.awaits_checkpoint && self.since.elapsed() > LOCK_RELEASE_INTERVAL
            || self.context.control.is_interrupted();
        if is_due { self.release_lock() } else { Ok(()) }
    }

    /// The cache's writer. It takes the lock again if that was released.
    pub fn writer(&mut self) -> Result<&mut Writer, BatchStop> {
        self.release_lock_if_due()?;
        match &mut self.writer {
            Some(writer) => Ok(writer),
            closed => {
                let writer = lock::writer(self.cache, self.context)?;
                self.has_stopped = writer.is_none();
                let writer = closed.insert(writer.ok_or(BatchStop::Stopped)?);
                self.since = Instant::now();
                Ok(writer)
            }
        }
    }

    /// Adds a record, and says whether that changed the cache. A refused one gives a warning.
    pub fn put(&mut self, record: &Record) -> Result<bool, BatchStop> {
        if self.puts.is_multiple_of(RECORDS_PER_SPACE_CHECK)
            && let Err(full) = free_space::check_reserve(self.cache, &self.context.config)
        {
            self.release_lock()?;
            return Err(BatchStop::Failed(full.into()));
        }
        self.puts += 1;
        match self.writer()?.put(record) {
            Err(refusal) if refusal.is_refusal() => {
                self.context.warn(refusal);
                Ok(false)
            }
            other => Ok(other?),
        }
    }

    /// Notes that an object has a new name, so that the old one still finds it.
    pub fn put_former_name(&mut self, former: Hash, current: Hash) -> Result<(), BatchStop> {
        Ok(self.writer()?.put_former_name(former, current).map(drop)?)
    }

    /// Commits the records that were put since the last commit.
    pub fn finish(mut self) -> Result<()> {
        self.commit()
    }
}
