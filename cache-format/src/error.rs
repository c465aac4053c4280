//! What can go wrong with a cache or a part.

use std::{
    io,
    path::{Path, PathBuf},
};

use vkwarm_recipe::Hash;

/// The result of an operation on a cache or a part.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation on a cache or a part failed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// There is no such file.
    #[error("{path:?} does not exist")]
    Missing {
        /// The file.
        path: PathBuf,
    },
    /// The file is not a vkwarm cache.
    #[error(
        "{path:?} is not a vkwarm cache, and was left as it is; name another file, or move this one away"
    )]
    Foreign {
        /// The file.
        path: PathBuf,
    },
    /// A later vkwarm wrote the file.
    #[error(
        "{path:?} has format version {version}, which is newer than this vkwarm; update vkwarm"
    )]
    Newer {
        /// The file.
        path: PathBuf,
        /// Its format version.
        version: u32,
    },
    /// Something that was asked for is stored, and cannot be read back.
    #[error("{path:?} is damaged at byte {offset}; `vkwarm verify` finds what that costs")]
    Damaged {
        /// The file.
        path: PathBuf,
        /// Where the record starts.
        offset: u64,
    },
    /// A file operation failed.
    #[error("cannot {action} {path:?}: {cause}{}", cure_for(cause))]
    Io {
        /// The operation that failed, as a verb.
        action: &'static str,
        /// The file or folder.
        path: PathBuf,
        /// The operating system's error.
        cause: io::Error,
    },
    /// A write failed earlier, so the changes since the last commit are incomplete.
    #[error("an earlier write to {path:?} failed; it keeps what was last committed, so run again")]
    Abandoned {
        /// The file.
        path: PathBuf,
    },
    /// The record is past a [limit](crate::limits). Nothing was stored, and the writer can go on.
    #[error("{what} is {size}, past the limit of {limit}")]
    TooLarge {
        /// What was measured.
        what: &'static str,
        /// Its size.
        size: usize,
        /// The most that is allowed.
        limit: usize,
    },
    /// Other bytes are stored under this hash. Nothing was stored, and the writer can go on.
    #[error("object {hash} differs from the one that is stored under that hash, and was refused")]
    Collision {
        /// The hash that both have.
        hash: Hash,
    },
}

impl Error {
    /// Whether only one record was refused, so that the file is unharmed and its writer can go on.
    pub fn is_refusal(&self) -> bool {
        matches!(self, Self::TooLarge { .. } | Self::Collision { .. })
    }

    /// Whether stored bytes failed their checks.
    pub fn is_damage(&self) -> bool {
        matches!(self, Self::Damaged { .. })
    }

    /// Whether a write failed because the disk, or the user's share of it, is full.
    pub fn is_disk_full(&self) -> bool {
        use io::ErrorKind::{QuotaExceeded, StorageFull};
        matches!(self, Self::Io { cause, .. } if matches!(cause.kind(), StorageFull | QuotaExceeded))
    }

    pub(crate) fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { action, path: path.to_owned(), cause }
    }
}

/// What a user can do about a failed file operation, as a clause to put after its message. It is
/// empty if no cure is known.
pub fn cure_for(cause: &io::Error) -> &'static str {
    match cause.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
            "; make room on that disk (`vkwarm compact` drops results, and `vkwarm forget` recordings)"
        }
        io::ErrorKind::PermissionDenied => {
            "; check its owner and mode (if `sudo` made it, take it back with `sudo chown -R`)"
        }
        io::ErrorKind::ReadOnlyFilesystem => "; mount it for writing, or use another place",
        io::ErrorKind::AlreadyExists
        | io::ErrorKind::IsADirectory
        | io::ErrorKind::NotADirectory => "; move away what is there, or use another name",
        _ => "",
    }
}

/// Turns damage into `None`, and passes other errors on.
pub(crate) fn intact<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(error) if error.is_damage() => Ok(None),
        Err(error) => Err(error),
    }
}
