//! Why a step in the store failed.

use std::{io, path::PathBuf};

use vkwarm_cache_format as cache;
use vkwarm_protocol::home::NoHome;
use vkwarm_recipe::foz;

use crate::{free_space::NoRoom, lock_holder::LockHolder, user_file::ConfigError};

/// The result of a step in the store.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a step in the store failed.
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
    Config(#[from] ConfigError),
    /// An archive cannot be used.
    #[error(transparent)]
    Archive(#[from] foz::InputError),
    /// An input is neither a seed nor an archive.
    #[error("{}: is not a vkwarm seed or a Fossilize archive", .0.display())]
    NotAnInput(PathBuf),
    /// A seed cannot be used, or cannot be written.
    #[error(transparent)]
    Seed(#[from] cache::seed::SeedError),
    /// A folder cannot be scanned.
    #[error(transparent)]
    Scan(#[from] vkwarm_predict::scan::RootError),
    /// An output cannot be written. Any earlier file at its path is unchanged.
    #[error("cannot write {}: {source}{}", path.display(), cache::cure_for(source))]
    Output {
        /// The file.
        path: PathBuf,
        /// The operating system's error.
        source: io::Error,
    },
    /// The cache that was named cannot be used.
    #[error(transparent)]
    BadCache(cache::Error),
    /// Reading or writing a cache failed part-way.
    #[error("{0}; finished work is kept")]
    Cache(#[from] cache::Error),
    /// A file or folder that is not a cache or an output cannot be used.
    #[error("cannot {action} {}: {source}{}", path.display(), cache::cure_for(source))]
    File {
        /// The verb for the operation that failed, such as "read".
        action: &'static str,
        /// The file or folder.
        path: PathBuf,
        /// The operating system's error.
        source: io::Error,
    },
    /// The disk is nearly full.
    #[error(transparent)]
    NoRoom(#[from] NoRoom),
    /// The time to wait for a lock is over.
    #[error("{holder} holds the lock of {}; run again when it has ended, or end it", path.display())]
    Locked {
        /// The cache, file or folder.
        path: PathBuf,
        /// Who has the lock.
        holder: LockHolder,
    },
    /// A signal came before there was anything to report.
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    /// For `map_err` on an operation that does `action` to `path`.
    pub fn file(action: &'static str, path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::File { action, path: path.into(), source }
    }

    /// Whether the cause is too little room on a disk.
    pub fn is_lack_of_room(&self) -> bool {
        match self {
            Self::Cache(error) | Self::BadCache(error) => error.is_disk_full(),
            other => matches!(other, Self::NoRoom(_)),
        }
    }

    /// Whether the cause is only that a folder holds nothing to import.
    pub fn is_empty_folder(&self) -> bool {
        matches!(
            self,
            Self::Archive(foz::InputError { cause: foz::Cause::NothingUsable { .. }, .. })
        )
    }
}
