//! The description of one index segment, as the manifest stores it.

use serde::{Deserialize, Serialize};

use super::page;
use crate::file::{Entry, Table, frame::HEAD_SIZE};

/// The greatest height of a segment. No tree of full pages is taller.
const MAX_HEIGHT: u8 = 8;

/// About how many bytes the pages for this many entries take.
pub fn size_for(entries: u64) -> u64 {
    let pages = entries.div_ceil((page::PAGE_SIZE / page::ENTRY_SIZE) as u64 - 1);
    let page_heads = pages.saturating_mul((HEAD_SIZE + page::ENTRY_SIZE) as u64);
    entries.saturating_mul(page::ENTRY_SIZE as u64).saturating_add(page_heads)
}

/// The position and size of one segment: a tree of index pages for one table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Segment {
    pub table: Table,
    pub(super) root_offset: u64,
    pub(super) root_length: u32,
    /// The number of levels above the leaves.
    pub(super) height: u8,
    pub entries: u64,
}

impl Segment {
    pub fn fits_before(&self, end: u64) -> bool {
        self.table.is_indexed()
            && self.height <= MAX_HEIGHT
            && self.root_offset < end
            && self.entries < end
    }

    /// About how many bytes of the file the segment's pages take.
    pub fn size(&self) -> u64 {
        size_for(self.entries)
    }

    pub(super) fn root(&self) -> Entry {
        page::locate(self.root_offset, self.root_length, self.height)
    }
}
