//! Adding records to the end of a file, through a buffer.

use xxhash_rust::xxh3::xxh3_64;

use super::{
    Entry, Key, Log, Table,
    frame::{self, HEAD},
};
use crate::Result;

/// Small enough to stay in the processor's cache between being filled and written.
const BUFFER: usize = 256 << 10;
const BLOCK: usize = 4096;

pub struct Appender {
    pub log: Log,
    written: u64,
    buffer: Vec<u8>,
}

impl Appender {
    pub fn new(log: Log, end: u64) -> Self {
        Self { log, written: end, buffer: Vec::new() }
    }

    /// Where the next record goes.
    pub fn end(&self) -> u64 {
        self.written + self.buffer.len() as u64
    }

    /// Adds a record whose value is `pieces` joined. After an error it has not been added.
    pub fn append(&mut self, key: Key, class: u8, pieces: &[&[u8]]) -> Result<Entry> {
        self.make_room()?;
        let (offset, start) = (self.end(), self.buffer.len());
        self.buffer.extend_from_slice(&[0; HEAD]);
        pieces.iter().for_each(|piece| self.buffer.extend_from_slice(piece));
        let (head, value) = self.buffer[start..].split_at_mut(HEAD);
        let entry = Entry { key, class, offset, length: value.len() as u32 };
        head.copy_from_slice(&frame::head(self.log.marker, &entry, xxh3_64(value)));
        Ok(entry)
    }

    /// Adds an intact record of another file, head and all, without hashing its value again.
    pub fn copy(&mut self, entry: &Entry, record: &[u8]) -> Result<Entry> {
        self.make_room()?;
        let entry = Entry { offset: self.end(), ..*entry };
        self.buffer.extend(frame::head(self.log.marker, &entry, frame::stated_checksum(record)));
        self.buffer.extend_from_slice(&record[HEAD..]);
        Ok(entry)
    }

    /// Pads the file, if need be, so that the next record shares no disk block with what ends at
    /// `offset`.
    pub fn leave_gap_after(&mut self, offset: u64) -> Result<()> {
        if self.end() < offset + BLOCK as u64 {
            self.append(Table::Padding.unnamed(), 0, &[&[0; BLOCK]])?;
        }
        Ok(())
    }

    fn make_room(&mut self) -> Result<()> {
        if self.buffer.len() >= BUFFER { self.flush() } else { Ok(()) }
    }

    /// Hands the buffer to the system. After an error it can be tried again.
    pub fn flush(&mut self) -> Result<()> {
        if !self.buffer.is_empty() {
            self.log.write_at(&self.buffer, self.written)?;
            self.written = self.end();
            self.buffer.clear();
            self.buffer.shrink_to(4 * BUFFER);
        }
        Ok(())
    }

    /// Reads a record's value into the place where [`Log::read`] puts it, written out or not.
    pub fn read<'b>(&self, entry: &Entry, buffer: &'b mut Vec<u8>) -> Result<&'b [u8]> {
        let Some(start) = entry.offset.checked_sub(self.written) else {
            return self.log.read(entry, buffer);
        };
        let record = usize::try_from(start).ok().and_then(|start| self.buffer.get(start..));
        let record = record.and_then(|rest| rest.get(..entry.size()));
        buffer.clear();
        buffer.extend_from_slice(record.ok_or_else(|| self.log.damaged(entry.offset))?);
        Ok(&buffer[HEAD..])
    }
}
