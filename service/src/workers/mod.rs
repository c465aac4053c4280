//! Worker processes: where they are installed, what they start with, and how they are heard.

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

impl SpawnError {
    /// The system's answer.
    pub fn cause(&self) -> String {
        self.source.to_string()
    }
}

/// Which build of the worker and the layer. A driver's results suit only programs of its own width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
pub enum Width {
    /// That of this executable.
    Own,
    /// The optional one for 32-bit programs.
    Narrow,
}

impl Width {
    /// Every build.
    pub const ALL: [Self; 2] = [Self::Own, Self::Narrow];

    /// The build for programs whose pointers have this many bits.
    pub fn of(pointer_width: u8) -> Self {
        if pointer_width == 32 && usize::BITS != 32 { Self::Narrow } else { Self::Own }
    }

    /// How many bits its pointers have.
    pub fn bits(self) -> u8 {
        if self == Self::Narrow { 32 } else { usize::BITS as u8 }
    }

    /// Where its file `name` is installed: beside this executable, or in `i686` there. The kernel
    /// names the executable with links followed, so a link in any `bin` folder leads here.
    pub fn file(self, name: &str) -> PathBuf {
        let own = std::env::current_exe().unwrap_or_default();
        match self {
            Self::Own => own.with_file_name(name),
            Self::Narrow => own.with_file_name("i686").join(name),
        }
    }

    /// Its worker's executable.
    pub fn worker(self) -> PathBuf {
        self.file("vkwarm-worker")
    }
}
