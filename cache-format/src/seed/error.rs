//! Why a seed was not read or written.

use std::{
    io,
    path::{Path, PathBuf},
};

use vkwarm_recipe::Hash;

pub type Result<T> = std::result::Result<T, SeedError>;

/// Why a seed was not read or written. An existing output is then as it was.
#[derive(Debug, thiserror::Error)]
pub enum SeedError {
    /// The file is not a vkwarm seed.
    #[error("{path:?} is not a vkwarm seed")]
    Foreign {
        /// The file.
        path: PathBuf,
    },
    /// A later vkwarm wrote the file.
    #[error(
        "{path:?} has seed format version {version}, which is newer than this vkwarm; update vkwarm"
    )]
    Newer {
        /// The file.
        path: PathBuf,
        /// Its format version.
        version: u32,
    },
    /// The file is not as it was written.
    #[error("the seed {path:?} is damaged: {cause}; get or export it again")]
    Damaged {
        /// The file.
        path: PathBuf,
        /// What is wrong.
        cause: &'static str,
    },
    /// The seed is past a [limit](super::limits).
    #[error(
        "the seed {path:?} is too large: {what} is past the limit of {limit}; split its recordings among several seeds"
    )]
    TooLarge {
        /// The file.
        path: PathBuf,
        /// What was measured.
        what: &'static str,
        /// The most that is allowed.
        limit: u64,
    },
    /// Two inputs have different bytes under one hash.
    #[error("object {hash} of {path:?} differs from another input's with that hash; leave one out")]
    Collision {
        /// One of the two inputs.
        path: PathBuf,
        /// The hash.
        hash: Hash,
    },
    /// The output's name is taken by something that must not be replaced.
    #[error("{path:?} is a cache, or not an ordinary file; name another output")]
    Occupied {
        /// The output.
        path: PathBuf,
    },
    /// A file operation failed, or the cache could not be read.
    #[error(transparent)]
    File(#[from] crate::Error),
}

impl SeedError {
    pub(super) fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| crate::Error::io(action, path)(cause).into()
    }

    pub(super) fn damaged(path: &Path, cause: &'static str) -> Self {
        Self::Damaged { path: path.to_owned(), cause }
    }
}

pub fn within(path: &Path, what: &'static str, size: u64, limit: u64) -> Result<()> {
    if size > limit {
        Err(SeedError::TooLarge { path: path.to_owned(), what, limit })
    } else {
        Ok(())
    }
}
