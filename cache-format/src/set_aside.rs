//! Moving a file that is no longer a cache out of the cache's place.

use std::{fs, path::Path};

use crate::{Error, Folder, Result, Snapshot};

impl Folder {
    /// Renames the cache's file to `destination` if it is [foreign](Error::Foreign), and returns
    /// whether it did. It does nothing while another process has the cache's lock.
    pub fn set_aside_if_foreign(&self, destination: &Path) -> Result<bool> {
        let Some(_lock) = self.lock(false)? else { return Ok(false) };
        let opened = Snapshot::open_without_salvage(self.cache());
        if !matches!(opened, Err(Error::Foreign { .. })) || !self.cache().is_file() {
            return Ok(false);
        }
        fs::rename(self.cache(), destination).map_err(Error::io("set aside", self.cache()))?;
        Ok(true)
    }
}
