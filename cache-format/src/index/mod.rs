//! The index: for each table a few immutable segments, each a tree of sorted pages. A newer segment
//! hides what an older one says of the same key.

mod build;
mod cursor;
mod page;
mod page_cache;
mod segment;

use std::collections::{BTreeSet, VecDeque};

pub use build::build;
pub use cursor::Run;
use cursor::newest_of;
use page::Page;
use page_cache::PageCache;
pub use segment::{Segment, size_for};

use crate::{
    Result,
    file::{Entry, Key, Log, Table},
};

/// Searches the segments of one file.
pub struct Index {
    log: Log,
    cache: PageCache,
}

impl Index {
    /// An index that keeps at most `memory` bytes of pages.
    pub fn new(log: Log, memory: usize) -> Self {
        Self { log, cache: PageCache::new(memory) }
    }

    /// The newest entry for `key` in `segments`, which are oldest first.
    pub fn find(&self, segments: &[Segment], key: Key) -> Result<Option<Entry>> {
        for segment in segments.iter().rev().filter(|it| it.table == key.table) {
            if let Some(entry) = self.find_in(segment, key)? {
                return Ok(Some(entry));
            }
        }
        Ok(None)
    }

    fn find_in(&self, segment: &Segment, key: Key) -> Result<Option<Entry>> {
        let mut place = segment.root();
        loop {
            let floor = |page: &Page| page.floor(key).and_then(|at| page.entry(at));
            let found = match self.cache.with(place.offset, floor) {
                Some(found) => found,
                None => {
                    let page = Page::read(&self.log, &place)?;
                    let found = floor(&page);
                    self.cache.offer(segment, &place, page);
                    found
                }
            };
            match found {
                Some(child) if place.class > 0 => place = page::child_of(&place, &child),
                found => return Ok(found.filter(|entry| entry.key == key)),
            }
        }
    }

    /// Reads up to `max_pages` of the pages that lookups in `table` share into memory, highest
    /// first: all pages above the leaves, and the leaves of segments with at most `max_entries`
    /// entries.
    pub fn preload(
        &self,
        segments: &[Segment],
        table: Table,
        max_entries: u64,
        max_pages: usize,
    ) -> Result<()> {
        let own = segments.iter().filter(|it| it.table == table);
        let mut queue: VecDeque<_> = own.map(|it| (it, it.root())).collect();
        for _ in 0..max_pages {
            let Some((segment, place)) = queue.pop_front() else { break };
            let page = Page::read(&self.log, &place)?;
            if place.class > u8::from(segment.entries > max_entries) {
                let entries = (0..).map_while(|at| page.entry(at));
                queue.extend(entries.map(|it| (segment, page::child_of(&place, &it))));
            }
            self.cache.offer(segment, &place, page);
        }
        Ok(())
    }

    /// The newest entry of each key of `table`, or else of all tables, in key order.
    pub fn entries(&self, segments: &[Segment], table: Option<Table>) -> Run<'static> {
        let tables = segments.iter().map(|it| it.table);
        let tables: BTreeSet<_> =
            tables.filter(|&it| table.is_none_or(|table| it == table)).collect();
        let of_table = |table| {
            let own = segments.iter().filter(|it| it.table == table);
            let mut runs: Vec<_> = own.map(|segment| cursor::run(&self.log, segment)).collect();
            if runs.len() == 1 { runs.remove(0) } else { newest_of(runs) }
        };
        cursor::chain(tables.into_iter().map(of_table).collect())
    }

    /// As [`entries`](Self::entries), joined with `newer` entries, which must be in key order and
    /// which hide the segments' entries of the same key.
    pub fn entries_with_newer<'a>(
        &self,
        segments: &[Segment],
        table: Option<Table>,
        newer: impl IntoIterator<Item = Entry, IntoIter: Send + 'a>,
    ) -> Run<'a> {
        let newer: Run<'a> = Box::new(newer.into_iter().map(Ok));
        match segments {
            [] => newer,
            _ => newest_of(vec![self.entries(segments, table), newer]),
        }
    }
}
