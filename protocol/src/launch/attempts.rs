//! A second count of a launch's [attempts](super::Counts::attempts), by which lost reports show.
//!
//! Reports are written now and then, to a disk that may be full. This count is in memory that the
//! launch's processes share, so it outlives any of them. An empty file `attempts-ID-TOKEN` in the
//! launch folder names it.

use std::{
    fs::{self, File},
    hash::{BuildHasher, RandomState},
    io,
    path::Path,
};

use vkwarm_platform::shared_counter::SharedCounter;

const PREFIX: &str = "attempts-";

/// A handle on the count of one launch's attempts.
pub struct AttemptCounter(SharedCounter);

/// An [`AttemptCounter`] at one moment.
#[derive(Clone, Copy, Debug)]
pub struct Attempts {
    /// The counter's [token](AttemptCounter::token).
    pub counter: u64,
    /// The attempts of all the devices that have the counter.
    pub count: u64,
}

impl AttemptCounter {
    /// Starts the counter of the launch that reports to `folder`.
    pub fn create(folder: &Path) -> io::Result<Self> {
        let counter = SharedCounter::create(RandomState::new().hash_one(folder))?;
        File::create(folder.join(format!("{PREFIX}{}-{}", counter.id(), counter.token())))?;
        Ok(Self(counter))
    }

    /// The counter that `folder` names, if there is one and this process can reach it.
    pub fn open(folder: &Path) -> Option<Self> {
        fs::read_dir(folder).ok()?.flatten().find_map(|entry| {
            let name = entry.file_name();
            let (id, token) = name.to_str()?.strip_prefix(PREFIX)?.split_once('-')?;
            SharedCounter::open(id.parse().ok()?, token.parse().ok()?).map(Self)
        })
    }

    /// The random number that tells this counter from those of other launches.
    pub fn token(&self) -> u64 {
        self.0.token()
    }

    /// Counts attempts, with one atomic addition.
    pub fn add(&self, count: u64) {
        self.0.add(count);
    }

    /// The count so far.
    pub fn read(&self) -> Attempts {
        Attempts { counter: self.token(), count: self.0.count() }
    }
}
