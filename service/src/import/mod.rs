//! Bringing pipelines from files into a cache.

mod archives;
mod batch;
mod bookmark;

use std::path::PathBuf;

pub use batch::Batch;
pub use bookmark::forget_imports;
use vkwarm_recipe::foz;

use crate::{control::Control, engine::Trouble, error::Result, home::Cache, report::say};

/// Files that have been checked, and not yet imported.
#[derive(Debug, Default)]
pub struct Sources {
    archives: foz::Inputs,
}

impl Sources {
    /// Checks every path, and changes nothing.
    pub fn find(paths: &[PathBuf]) -> Result<Self> {
        Ok(Self { archives: foz::Inputs::find(paths)? })
    }

    /// Imports what `cache` has not seen, and returns the pipelines that no input holds whole.
    pub fn import(self, cache: &Cache, control: &Control) -> Result<Vec<Trouble>> {
        if let [first, more @ ..] = &self.archives.skipped[..] {
            let more =
                if more.is_empty() { String::new() } else { format!(", and {} more", more.len()) };
            say::note(format_args!("skipped {first}{more}"));
        }
        let mut batch = Batch::begin(&cache.path, control)?;
        let broken = archives::import(self.archives, &mut batch)?;
        batch.finish()?;
        Ok(broken)
    }
}
