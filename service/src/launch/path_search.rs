//! Finding the file that a word of a command line runs, as a shell would.

use std::{ffi::OsStr, path::PathBuf};

use vkwarm_store::Startup;

/// The executable that `word` names, by the `PATH` and the working folder in `startup`.
pub fn executable(word: &OsStr, startup: &Startup) -> Option<PathBuf> {
    startup.with_environment(|environment| environment.executable(word))
}

/// The executable that `word` names, or else `word` itself as a path.
pub fn file(word: &OsStr, startup: &Startup) -> PathBuf {
    executable(word, startup).unwrap_or_else(|| word.into())
}
