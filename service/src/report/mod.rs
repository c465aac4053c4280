//! What commands show. Results go to standard output; progress and warnings to standard error.

pub mod daemon;
pub mod execution;
pub mod narrow;
pub mod progress;
pub mod say;
pub mod summary;

use std::path::Path;

use serde::Serializer;

/// Writes a path in JSON, which has no way to hold one that is not Unicode.
pub fn lossy_path<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}
