//! Why a push or a pull failed. No message holds a credential.

use std::{io, path::PathBuf};

use vkwarm_cache_format::{self as cache, seed::SeedError};

use crate::PublicKey;

/// The result of a step of a transfer.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a transfer stopped.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The remote cannot be reached, or keeps failing. It may well have a bundle.
    #[error("{place} is unavailable: {cause}")]
    Outage {
        /// The address, without its secrets.
        place: String,
        /// The last failure.
        cause: String,
    },
    /// The remote is reachable, and denies this user access.
    #[error(
        "{place} denied access; check the address, and that the credentials are right and have not expired"
    )]
    Denied {
        /// The address, without its secrets.
        place: String,
    },
    /// The remote is reachable, and has no bundle and no seed for the app.
    #[error("{place} has no bundle and no seed for {app:?}")]
    NoBundle {
        /// The address, without its secrets.
        place: String,
        /// The app.
        app: String,
    },
    /// A file on the remote failed a check, and must not be used.
    #[error("refused {name}: {why}")]
    Refused {
        /// The file's name under the address.
        name: String,
        /// What is wrong with it.
        why: Refusal,
    },
    /// The address or the variables that go with it cannot be used.
    #[error("{0}")]
    Settings(String),
    /// There is more to publish than a bundle may hold.
    #[error("a bundle cannot hold so {0}; try --repack, or `vkwarm forget` old recordings")]
    TooLarge(&'static str),
    /// This many of the cache's recordings cannot be read, so a bundle would lack them.
    #[error("damaged recordings in the cache: {0}; `vkwarm verify` repairs it")]
    DamagedRecordings(u64),
    /// The [`Watcher`](crate::Watcher) said to stop.
    #[error("the transfer was stopped")]
    Stopped,
    /// The cache cannot be read.
    #[error(transparent)]
    Cache(#[from] cache::Error),
    /// The recordings cannot be written out.
    #[error(transparent)]
    Seed(#[from] SeedError),
    /// A file of this machine cannot be used.
    #[error("cannot use {}: {cause}", path.display())]
    File {
        /// The file or folder.
        path: PathBuf,
        /// The operating system's error.
        cause: io::Error,
    },
}

/// What is wrong with a manifest or an object.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    /// The file is not a manifest.
    #[error("it is not a vkwarm manifest")]
    Foreign,
    /// A later vkwarm wrote it.
    #[error("it has format version {0}, which is newer than this vkwarm; update vkwarm")]
    Newer(u32),
    /// It was changed after it was signed.
    #[error("its signature does not hold, so it was changed or damaged")]
    Signature,
    /// Its signer is not trusted.
    #[error(
        "it is signed by {0}, which is not trusted for this app. If its publisher says that this is their key, use `vkwarm key trust`"
    )]
    Untrusted(PublicKey),
    /// A push would replace the manifest with one that another key signs.
    #[error(
        "it is signed by {theirs}, and this push by {ours}. Players who trust only the first would be locked out: push with that key, or give --replace-key"
    )]
    OtherKey {
        /// The key that signed it.
        theirs: PublicKey,
        /// The key of the push.
        ours: PublicKey,
    },
    /// It was signed for another app.
    #[error("it was signed for another app, {0:?}")]
    OtherApp(String),
    /// It was signed for another driver.
    #[error("it was signed for another driver: {0}")]
    OtherDriver(String),
    /// The cache has already pulled a later manifest.
    #[error("it is older than one that was pulled before; `pull --allow-older` takes it")]
    Older,
    /// Its bytes are not those that the manifest names.
    #[error(
        "it does not match its hash in the signed manifest, so it was changed or damaged; if that lasts, its publisher should `vkwarm push --repack`"
    )]
    Changed,
    /// The manifest names it, and it is not there.
    #[error("the manifest names it, and it is missing; its publisher should push again")]
    Missing,
    /// It is past a limit.
    #[error("it is larger than it may be")]
    TooLarge,
    /// Its signature and hash hold, but its contents do not parse.
    #[error("it is malformed")]
    Malformed,
}

impl Refusal {
    pub(crate) fn of(self, name: impl ToString) -> Error {
        Error::Refused { name: name.to_string(), why: self }
    }
}

impl Error {
    pub(crate) fn file(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::File { path: path.into(), cause }
    }
}
