//! Reading a file from front to back, and finding the next record after damage.

use std::ops::Range;

use memchr::memmem;

use super::{
    Entry, Log,
    frame::{self, HEAD_SIZE},
};
use crate::Result;

const READ_SIZE: usize = 256 << 10;

/// Yields every intact record of a range, in time that is linear whatever the bytes are.
pub struct Scanner {
    log: Log,
    position: u64,
    end: u64,
    /// How many bytes past the last intact record the scanner searches for another.
    max_gap: u64,
    buffer: Vec<u8>,
    /// The part of the file that `buffer` starts with.
    buffered: Range<u64>,
}

impl Scanner {
    pub fn new(log: &Log, range: Range<u64>) -> Self {
        Self {
            log: log.clone(),
            position: range.start,
            end: range.end,
            max_gap: u64::MAX,
            buffer: Vec::new(),
            buffered: 0..0,
        }
    }

    pub fn with_max_gap(self, max_gap: u64) -> Self {
        Self { max_gap, ..self }
    }

    /// The record at `offset`, with its head, if it is intact. `offset` must be no lower than in
    /// the previous call.
    pub fn at(&mut self, offset: u64) -> Result<Option<(Entry, &[u8])>> {
        self.position = offset.max(self.buffered.start);
        let head =
            self.fill(HEAD_SIZE)?.then(|| frame::parse_head(self.log.marker, offset, self.rest()));
        let Some(entry) = head.flatten() else { return Ok(None) };
        let record = self.fill(entry.size())?.then(|| &self.rest()[..entry.size()]);
        Ok(record.filter(|it| frame::value_is_intact(it)).map(|record| (entry, record)))
    }

    /// The next intact record, with its head. What lies between two of them is damage.
    pub fn next(&mut self) -> Result<Option<(Entry, &[u8])>> {
        let last = self.position.saturating_add(self.max_gap);
        while self.position <= last && self.fill(HEAD_SIZE)? {
            let Some(entry) = frame::parse_head(self.log.marker, self.position, self.rest()) else {
                self.skip_to_marker();
                continue;
            };
            if !self.fill(entry.size())? {
                break;
            }
            let start = (self.position - self.buffered.start) as usize;
            let record = start..start + entry.size();
            self.position = entry.end();
            if frame::value_is_intact(&self.buffer[record.clone()]) {
                return Ok(Some((entry, &self.buffer[record])));
            }
        }
        Ok(None)
    }

    fn rest(&self) -> &[u8] {
        let at = |offset: u64| (offset - self.buffered.start) as usize;
        &self.buffer[at(self.position)..at(self.buffered.end)]
    }

    fn skip_to_marker(&mut self) {
        let (rest, marker) = (&self.rest()[1..], &self.log.marker.0);
        let skipped = memmem::find(rest, marker).unwrap_or(rest.len() - marker.len());
        self.position += 1 + skipped as u64;
    }

    /// Buffers `size` bytes from the position on, if the range and the file have as many.
    fn fill(&mut self, size: usize) -> Result<bool> {
        let wanted = self.position.saturating_add(size as u64);
        if wanted > self.end {
            return Ok(false);
        }
        if wanted > self.buffered.end {
            let size = (self.end - self.position).min(size.max(READ_SIZE) as u64) as usize;
            if self.buffer.len() < size {
                self.buffer.resize(size, 0);
            }
            let count = self.log.read_at(&mut self.buffer[..size], self.position)?;
            self.buffered = self.position..self.position + count as u64;
        }
        Ok(wanted <= self.buffered.end)
    }
}
