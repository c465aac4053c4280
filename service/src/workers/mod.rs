//! Worker processes: what they start with, and how they are heard.

mod death;
pub mod environment;
mod process;

use std::{io, path::PathBuf};

pub use death::Death;
pub use process::{Files, Heard, Process};

/// Why no worker could be started.
#[derive(Debug, thiserror::Error)]
#[error("cannot start {}: {source}; it must be installed beside vkwarm", path.display())]
pub struct SpawnError {
    path: PathBuf,
    source: io::Error,
}

/// The file `name`, of those that are installed beside this executable.
pub fn sibling(name: &str) -> PathBuf {
    std::env::current_exe().unwrap_or_default().with_file_name(name)
}

/// The worker's executable.
pub fn executable() -> PathBuf {
    sibling("vkwarm-worker")
}
