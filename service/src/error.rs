//! Why a command could not do its job.

use std::{io, path::PathBuf};

use vkwarm_cache_format::seed::SeedError;
use vkwarm_store::{free_space::NoRoom, user_file::ConfigError};

/// The result of a step of a command.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a command stopped.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A cache, an input, an output or a file of settings cannot be used.
    #[error(transparent)]
    Store(vkwarm_store::Error),
    /// There is no driver to work with, or its workers fail.
    #[error(transparent)]
    Run(vkwarm_coordinator::Error),
    /// A build is short of what `--max-unsupported` asks for, as described.
    #[error("{0}")]
    Shortfall(String),
    /// The arguments make no sense together, or name nothing.
    #[error("{0}")]
    Usage(String),
    /// A bundle cannot be pushed or pulled.
    #[error(transparent)]
    Bundle(#[from] vkwarm_bundle::Error),
    /// The program has another driver than workers find.
    #[error(
        "the program's driver is not the one that workers find: its {0}. Set the variables that choose a driver before `vkwarm run`"
    )]
    OtherDriver(String),
    /// A push would publish only a part of a stamp's work.
    #[error(
        "the build is incomplete: {0} of its pipelines are pending, which players would have to compile. Merge every shard or `precompile` again, or give --allow-incomplete"
    )]
    Incomplete(u64),
    /// A signal came before there was anything to report.
    #[error("interrupted")]
    Interrupted,
}

impl From<vkwarm_store::Error> for Error {
    fn from(error: vkwarm_store::Error) -> Self {
        vkwarm_coordinator::Error::from(error).into()
    }
}

impl From<vkwarm_coordinator::Error> for Error {
    fn from(error: vkwarm_coordinator::Error) -> Self {
        match error {
            vkwarm_coordinator::Error::Interrupted => Self::Interrupted,
            vkwarm_coordinator::Error::Store(error) => Self::Store(error),
            other => Self::Run(other),
        }
    }
}

impl From<vkwarm_cache_format::Error> for Error {
    fn from(error: vkwarm_cache_format::Error) -> Self {
        Self::Store(error.into())
    }
}

impl From<SeedError> for Error {
    fn from(error: SeedError) -> Self {
        Self::Store(error.into())
    }
}

impl From<ConfigError> for Error {
    fn from(error: ConfigError) -> Self {
        Self::Store(error.into())
    }
}

impl From<NoRoom> for Error {
    fn from(error: NoRoom) -> Self {
        Self::Store(error.into())
    }
}

/// In a report, an error is its message.
impl serde::Serialize for Error {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl Error {
    /// For `map_err` on an operation that does `action` to `path`.
    pub fn file(action: &'static str, path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        move |source| vkwarm_store::Error::file(action, path)(source).into()
    }
}
