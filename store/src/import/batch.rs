//! Adding many records to a cache without keeping others from it for long.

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

/// How long the cache's lock is held at a stretch.
const STRETCH: Duration = Duration::from_millis(700);
/// How many records are put between looks at the free space.
const SPACE_CHECK: u64 = 256;

/// Why a record was not taken.
#[derive(Debug)]
pub enum BatchStop {
    /// The work is to end early. What came before is saved.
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
    /// An early end is no error.
    pub fn into_result(self) -> Result<()> {
        match self {
            Self::Stopped => Ok(()),
            Self::Failed(error) => Err(error),
        }
    }
}

/// A cache that is being added to. Between stretches it commits, lets go, and may pause or stop.
pub struct Batch<'a> {
    cache: &'a Path,
    pub(super) context: &'a Context,
    writer: Option<Writer>,
    since: Instant,
    puts: u64,
}

impl<'a> Batch<'a> {
    /// Creates the cache if need be, and merges the parts that earlier processes left.
    pub fn begin(cache: &'a Path, context: &'a Context) -> Result<Self> {
        let writer = lock::writer(cache, context).map_err(Error::BadCache)?;
        let mut writer = writer.ok_or(Error::Interrupted)?;
        writer.merge_all()?;
        for record in super::bookmark::void_after_repairs(&writer.snapshot()?)? {
            writer.put(&record)?;
        }
        Ok(Self { cache, context, writer: Some(writer), since: Instant::now(), puts: 0 })
    }

    /// The cache with all that has been put so far.
    pub fn snapshot(&mut self) -> Result<Snapshot> {
        self.writer.as_mut().map(Writer::commit).transpose()?;
        Ok(Snapshot::open(self.cache)?)
    }

    /// Saves what was put, lets go of the cache, and waits while the work is paused.
    pub fn rest(&mut self) -> Result<(), BatchStop> {
        self.writer.take().map(|mut writer| writer.commit()).transpose()?;
        self.since = Instant::now();
        if self.context.control.may_go_on() { Ok(()) } else { Err(BatchStop::Stopped) }
    }

    /// Rests, if a stretch is over.
    pub fn breathe(&mut self) -> Result<(), BatchStop> {
        let is_due = self.since.elapsed() > STRETCH || self.context.control.is_interrupted();
        if is_due { self.rest() } else { Ok(()) }
    }

    /// The cache, locked.
    pub fn writer(&mut self) -> Result<&mut Writer, BatchStop> {
        self.breathe()?;
        match &mut self.writer {
            Some(writer) => Ok(writer),
            closed => {
                let writer = lock::writer(self.cache, self.context)?;
                let writer = closed.insert(writer.ok_or(BatchStop::Stopped)?);
                self.since = Instant::now();
                Ok(writer)
            }
        }
    }

    /// Adds a record, and says whether that changed the cache. A refused one gives a warning.
    pub fn put(&mut self, record: &Record) -> Result<bool, BatchStop> {
        if self.puts.is_multiple_of(SPACE_CHECK)
            && let Err(full) = free_space::to_go_on(self.cache, &self.context.config)
        {
            self.rest()?;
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

    /// Saves the rest.
    pub fn finish(self) -> Result<()> {
        Ok(self.writer.map_or(Ok(()), |mut writer| writer.commit())?)
    }
}
