//! Why a command could not do its job, and the exit code for each cause.

use std::{io, path::PathBuf};

use vkwarm_cache_format as cache;
use vkwarm_recipe::foz;

use crate::{driver::ProbeError, home::NoHome, workers::SpawnError};

/// The result of a step of a command.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// How a command ends. Programs rely on the numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// It did its job.
    Done = 0,
    /// It finished, but something was wrong or did not hold.
    Problems = 1,
    /// The usage was wrong or an input cannot be read, and nothing was changed.
    BadInput = 2,
    /// There is no driver that workers can rely on.
    NoDriver = 3,
    /// The place where bundles are kept is unavailable. Trying later may help.
    Outage = 4,
    /// A signal ended it early. Finished work is kept.
    Interrupted = 130,
}

impl Status {
    /// `Done` if all is `sound`.
    pub fn of(sound: bool) -> Self {
        if sound { Self::Done } else { Self::Problems }
    }
}

/// Why a command stopped.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The arguments make no sense together, or name nothing.
    #[error("{0}")]
    Usage(String),
    /// There is nowhere to keep files.
    #[error(transparent)]
    Home(#[from] NoHome),
    /// A file of settings cannot be used.
    #[error(transparent)]
    Config(#[from] crate::user_file::ConfigError),
    /// An archive cannot be used.
    #[error(transparent)]
    Archive(#[from] foz::InputError),
    /// An input is neither a seed nor an archive.
    #[error("{}: is not a vkwarm seed or a Fossilize archive", .0.display())]
    NotAnInput(PathBuf),
    /// A seed cannot be used, or cannot be written.
    #[error(transparent)]
    Seed(#[from] cache::seed::SeedError),
    /// A bundle cannot be pushed or pulled.
    #[error(transparent)]
    Bundle(#[from] vkwarm_bundle::Error),
    /// A folder cannot be scanned.
    #[error(transparent)]
    Scan(#[from] vkwarm_predict::scan::RootError),
    /// An output cannot be written. What was there is as it was.
    #[error("cannot write {}: {source}", path.display())]
    Output {
        /// The file.
        path: PathBuf,
        /// The system's answer.
        source: io::Error,
    },
    /// The cache that was named cannot be used.
    #[error(transparent)]
    BadCache(cache::Error),
    /// Reading or writing a cache failed part-way.
    #[error("{0}; finished work is kept")]
    Cache(#[from] cache::Error),
    /// Another file or folder of ours cannot be used.
    #[error("cannot {action} {}: {source}", path.display())]
    File {
        /// What was tried.
        action: &'static str,
        /// The file or folder.
        path: PathBuf,
        /// The system's answer.
        source: io::Error,
    },
    /// The disk is nearly full.
    #[error(transparent)]
    NoRoom(#[from] crate::disk::space::NoRoom),
    /// A worker cannot read the cache or write its part.
    #[error("a worker could not use its files: {0}; finished work is kept")]
    WorkerStorage(String),
    /// There is no driver to work with.
    #[error(transparent)]
    Probe(#[from] ProbeError),
    /// There is none for 32-bit programs.
    #[error(transparent)]
    Narrow(#[from] crate::driver::narrow::NarrowError),
    /// Workers keep dying, and no item is to blame.
    #[error("three workers in a row finished nothing; the last: {0}. `vkwarm doctor` may say more")]
    WorkersFail(String),
    /// The program has another driver than workers find.
    #[error(
        "the program's driver is not the one that workers find: its {0}. Set the variables that choose a driver before `vkwarm run`"
    )]
    OtherDriver(String),
    /// The driver is not the one that a target was written down for.
    #[error(
        "the driver is not that of target {0:?}: its {1}. Players would get no use of this build; each build of a driver is its own target"
    )]
    NotTheTarget(String, String),
    /// A target's files and variables lead to no driver.
    #[error("{0}")]
    TargetWithoutDriver(String),
    /// A push would publish only a part of a stamp's work.
    #[error(
        "the build is incomplete: {0} of its pipelines are pending, which players would have to compile. Merge every shard or `precompile` again, or give --allow-incomplete"
    )]
    Incomplete(u64),
    /// A signal came before there was anything to report.
    #[error("interrupted")]
    Interrupted,
    /// A worker found another driver than the run began with.
    #[error("a worker reported another stamp ({0}). Was the driver updated? Run vkwarm again")]
    StampChanged(String),
}

impl From<SpawnError> for Error {
    fn from(error: SpawnError) -> Self {
        Self::Probe(error.into())
    }
}

impl Error {
    /// For `map_err` on an operation that does `action` to `path`.
    pub fn file(action: &'static str, path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::File { action, path: path.into(), source }
    }

    /// Whether the cause is only that a folder holds nothing to import.
    pub fn is_empty_folder(&self) -> bool {
        matches!(
            self,
            Self::Archive(foz::InputError { cause: foz::Cause::NothingUsable { .. }, .. })
        )
    }

    /// The exit code for this cause.
    pub fn status(&self) -> Status {
        match self {
            Self::Usage(_)
            | Self::Home(_)
            | Self::Archive(_)
            | Self::BadCache(_)
            | Self::NotAnInput(_)
            | Self::Seed(_)
            | Self::Scan(_)
            | Self::Config(_)
            | Self::Output { .. } => Status::BadInput,
            Self::NoRoom(_)
            | Self::Incomplete(_)
            | Self::Cache(_)
            | Self::File { .. }
            | Self::WorkerStorage(_) => Status::Problems,
            Self::Probe(_)
            | Self::Narrow(_)
            | Self::WorkersFail(_)
            | Self::StampChanged(_)
            | Self::NotTheTarget(..)
            | Self::TargetWithoutDriver(_)
            | Self::OtherDriver(_) => Status::NoDriver,
            Self::Bundle(error) => crate::bundles::outcome::status(error),
            Self::Interrupted => Status::Interrupted,
        }
    }
}
