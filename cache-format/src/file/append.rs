//! Adding records to the end of a file, through a buffer.

use xxhash_rust::xxh3::xxh3_64;

use super::{
    Entry, Key, Log, Table,
    behind::Behind,
    frame::{self, HEAD},
};
use crate::Result;

/// Small enough to stay in the processor's cache between being filled and written.
const BUFFER: usize = 256 << 10;
/// Large enough to be worth a thread. Tests want many such writes.
const BUFFER_BEHIND: usize = if cfg!(test) { 32 << 10 } else { 2 << 20 };
const BLOCK: usize = 4096;

pub struct Appender {
    pub log: Log,
    written: u64,
    buffer: Vec<u8>,
    writes_behind: bool,
    /// What lies just before `written`, and may not be in the file yet.
    behind: Option<Behind>,
}

impl Appender {
    pub fn new(log: Log, end: u64) -> Self {
        Self { log, written: end, buffer: Vec::new(), writes_behind: false, behind: None }
    }

    /// One that writes full buffers on another thread. After an error it has lost records, and the
    /// file must not be committed.
    pub fn writing_behind(log: Log, end: u64) -> Self {
        Self { writes_behind: true, ..Self::new(log, end) }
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
        match self.writes_behind {
            true if self.buffer.len() >= BUFFER_BEHIND => self.write_behind(),
            false if self.buffer.len() >= BUFFER => self.flush(),
            _ => Ok(()),
        }
    }

    fn write_behind(&mut self) -> Result<()> {
        let mut spare = self.behind.take().map(Behind::finish).transpose()?.unwrap_or_default();
        spare.clear();
        spare.shrink_to(2 * BUFFER_BEHIND);
        let (offset, end) = (self.written, self.end());
        let full = std::mem::replace(&mut self.buffer, spare);
        self.written = end;
        self.behind = Some(Behind::start(&self.log, full, offset)?);
        Ok(())
    }

    /// Hands the buffer to the system. After an error it can be tried again.
    pub fn flush(&mut self) -> Result<()> {
        self.behind.take().map(Behind::finish).transpose()?;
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
        let (start, held) = match &self.behind {
            _ if entry.offset >= self.written => (self.written, &self.buffer),
            Some(behind) if entry.offset >= behind.offset => (behind.offset, &*behind.bytes),
            _ => return self.log.read(entry, buffer),
        };
        let record = usize::try_from(entry.offset - start).ok().and_then(|at| held.get(at..));
        let record = record.and_then(|rest| rest.get(..entry.size()));
        buffer.clear();
        buffer.extend_from_slice(record.ok_or_else(|| self.log.damaged(entry.offset))?);
        Ok(&buffer[HEAD..])
    }
}
