//! Adding many records to a cache without keeping others from it for long.

use std::{
    path::Path,
    time::{Duration, Instant},
};

use vkwarm_cache_format::{Record, Snapshot, Writer};
use vkwarm_recipe::Hash;

use crate::{
    control::Control,
    disk::space,
    error::{Error, Result},
    lock,
    report::say,
};

/// How long the cache's lock is held at a stretch.
const STRETCH: Duration = Duration::from_millis(700);
/// How many records are put between looks at the free space.
const SPACE_CHECK: u64 = 256;

/// Why a record was not taken.
#[derive(Debug)]
pub enum Halt {
    /// The work is to end early. What came before is saved.
    Stopped,
    /// The cache cannot be written.
    Failed(Error),
}

impl From<vkwarm_cache_format::Error> for Halt {
    fn from(error: vkwarm_cache_format::Error) -> Self {
        Self::Failed(error.into())
    }
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl Halt {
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
    pub(super) control: &'a Control,
    writer: Option<Writer>,
    since: Instant,
    puts: u64,
}

impl<'a> Batch<'a> {
    /// Creates the cache if need be, and merges the parts that earlier processes left.
    pub fn begin(cache: &'a Path, control: &'a Control) -> Result<Self> {
        let writer = lock::writer(cache, &control.interruption).map_err(Error::BadCache)?;
        let mut writer = writer.ok_or(Error::Interrupted)?;
        writer.merge_all()?;
        for record in super::bookmark::void_after_repairs(&writer.snapshot()?)? {
            writer.put(&record)?;
        }
        Ok(Self { cache, control, writer: Some(writer), since: Instant::now(), puts: 0 })
    }

    /// The cache with all that has been put so far.
    pub fn snapshot(&mut self) -> Result<Snapshot> {
        self.writer.as_mut().map(Writer::commit).transpose()?;
        Ok(Snapshot::open(self.cache)?)
    }

    /// Saves what was put, lets go of the cache, and waits while the work is paused.
    pub fn rest(&mut self) -> Result<(), Halt> {
        self.writer.take().map(|mut writer| writer.commit()).transpose()?;
        self.since = Instant::now();
        if self.control.may_go_on() { Ok(()) } else { Err(Halt::Stopped) }
    }

    /// Rests, if a stretch is over.
    pub fn breathe(&mut self) -> Result<(), Halt> {
        let is_due = self.since.elapsed() > STRETCH || self.control.is_interrupted();
        if is_due { self.rest() } else { Ok(()) }
    }

    /// The cache, locked.
    pub fn writer(&mut self) -> Result<&mut Writer, Halt> {
        self.breathe()?;
        match &mut self.writer {
            Some(writer) => Ok(writer),
            closed => {
                let writer = lock::writer(self.cache, &self.control.interruption)?;
                let writer = closed.insert(writer.ok_or(Halt::Stopped)?);
                self.since = Instant::now();
                Ok(writer)
            }
        }
    }

    /// Adds a record, and says whether that changed the cache. A refused one gives a warning.
    pub fn put(&mut self, record: &Record) -> Result<bool, Halt> {
        if self.puts.is_multiple_of(SPACE_CHECK)
            && let Err(full) = space::to_go_on(self.cache)
        {
            self.rest()?;
            return Err(Halt::Failed(full.into()));
        }
        self.puts += 1;
        match self.writer()?.put(record) {
            Err(refusal) if refusal.is_refusal() => {
                say::warning(refusal);
                Ok(false)
            }
            other => Ok(other?),
        }
    }

    /// Notes that an object has a new name, so that the old one still finds it.
    pub fn put_former_name(&mut self, former: Hash, current: Hash) -> Result<(), Halt> {
        Ok(self.writer()?.put_former_name(former, current).map(drop)?)
    }

    /// Saves the rest.
    pub fn finish(self) -> Result<()> {
        Ok(self.writer.map_or(Ok(()), |mut writer| writer.commit())?)
    }
}
