//! Freeing the disk space of a part whose records have been committed to the cache.

use std::{fs, fs::File, path::PathBuf, sync::Arc};

use vkwarm_platform::file as platform_file;

use crate::part;

/// A part whose records have been merged up to the offset `merged`, and whose space can be freed
/// after the next commit.
pub struct MergedPart {
    pub path: PathBuf,
    pub file: Arc<File>,
    pub merged: u64,
    pub finished: bool,
}

impl MergedPart {
    /// Deletes the part if it is finished, and otherwise frees the disk space of its merged
    /// records. A failure loses nothing: the cache remembers how far the part has been merged.
    pub fn release(self) {
        if self.finished {
            let _ = fs::remove_file(&self.path);
        } else {
            platform_file::punch_hole(&self.file, part::START..self.merged);
        }
    }
}
