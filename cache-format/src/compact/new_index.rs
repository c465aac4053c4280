//! Sorting a new file's entries in bounded memory, into one segment for each table.

use std::{path::Path, sync::Arc};

use crate::{
    Error, Result,
    file::{Appender, Entry, Log},
    index::{self, Index, Segment},
    write::MAX_PENDING,
};

/// The index of the file that a compaction is writing.
pub struct NewIndex {
    entries: Vec<Entry>,
    /// A temporary file for the sorted runs. Written to the new cache, they would remain in it as
    /// garbage.
    scratch: Appender,
    runs: Vec<Segment>,
}

impl NewIndex {
    pub fn new(folder: &Path) -> Result<Self> {
        let file = tempfile::tempfile_in(folder).map_err(Error::io("create a file in", folder))?;
        let scratch = Appender::new(Log::new(Arc::new(file), folder), 0);
        Ok(Self { entries: Vec::new(), scratch, runs: Vec::new() })
    }

    pub fn add(&mut self, entry: Entry) -> Result<()> {
        self.entries.push(entry);
        if self.entries.len() == MAX_PENDING {
            let sorted = drain_sorted(&mut self.entries).map(Ok);
            self.runs.extend(index::build(&mut self.scratch, sorted)?);
            self.scratch.flush()?;
        }
        Ok(())
    }

    pub fn write(mut self, file: &mut Appender) -> Result<Vec<Segment>> {
        let (spilled, rest) = (Index::new(self.scratch.log, 0), drain_sorted(&mut self.entries));
        let segments = index::build(file, spilled.entries_with_newer(&self.runs, None, rest))?;
        file.flush().map(|()| segments)
    }
}

fn drain_sorted(entries: &mut Vec<Entry>) -> std::vec::Drain<'_, Entry> {
    entries.sort_unstable_by_key(|entry| entry.key.rank());
    entries.drain(..)
}
