//! What a push needs of a cache's recordings or results to publish them as a section.

use super::{packer::Packer, reuse::Inventory};
use crate::{Remote, Result};

/// The entries of one section of a bundle. They must be the same each time that they are read.
pub trait SectionSource {
    /// Reads the entries, and collects their marks and their count.
    fn inventory(&self, remote: &Remote) -> Result<Inventory>;

    /// Adds the entries to `packer`, except those whose element of `kept` is true.
    fn pack(&self, kept: &[bool], packer: &mut Packer) -> Result<()>;
}
