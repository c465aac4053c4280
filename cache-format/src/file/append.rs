//! Adding records to the end of a file, through a buffer.

use xxhash_rust::xxh3::xxh3_64;

use super::{
    Entry, Key, Log, Table,
    background_write::BackgroundWrite,
    frame::{self, HEAD_SIZE},
};
use crate::Result;

/// How many bytes are buffered before a write: few enough to stay in the processor's cache between
/// being filled and written.
const BUFFER_SIZE: usize = 256 << 10;
/// How many bytes are buffered before a background write: enough to be worth starting a thread.
/// Tests use less, to get many such writes.
const BACKGROUND_BUFFER_SIZE: usize = if cfg!(test) { 32 << 10 } else { 2 << 20 };
const BLOCK_SIZE: usize = 4096;

/// Adds records to the end of a file.
pub struct Appender {
    pub log: Log,
    written: u64,
    buffer: Vec<u8>,
    writes_in_background: bool,
    /// The write of the bytes just before `written`, which may not have reached the file yet.
    background_write: Option<BackgroundWrite>,
}

impl Appender {
    pub fn new(log: Log, end: u64) -> Self {
        Self {
            log,
            written: end,
            buffer: Vec::new(),
            writes_in_background: false,
            background_write: None,
        }
    }

    /// An appender that writes full buffers on another thread. After an error it has lost records,
    /// and the file must not be committed.
    pub fn writing_in_background(log: Log, end: u64) -> Self {
        Self { writes_in_background: true, ..Self::new(log, end) }
    }

    /// Where the next record goes.
    pub fn end(&self) -> u64 {
        self.written + self.buffer.len() as u64
    }

    /// Adds a record whose value is `pieces` joined. After an error it has not been added.
    pub fn append(&mut self, key: Key, class: u8, pieces: &[&[u8]]) -> Result<Entry> {
        self.make_room()?;
        let (offset, start) = (self.end(), self.buffer.len());
        self.buffer.extend_from_slice(&[0; HEAD_SIZE]);
        pieces.iter().for_each(|piece| self.buffer.extend_from_slice(piece));
        let (head, value) = self.buffer[start..].split_at_mut(HEAD_SIZE);
        let entry = Entry { key, class, offset, length: value.len() as u32 };
        head.copy_from_slice(&frame::head(self.log.marker, &entry, xxh3_64(value)));
        Ok(entry)
    }

    /// Adds an intact record of another file, head and all, without hashing its value again.
    pub fn copy(&mut self, entry: &Entry, record: &[u8]) -> Result<Entry> {
        self.make_room()?;
        let entry = Entry { offset: self.end(), ..*entry };
        self.buffer.extend(frame::head(self.log.marker, &entry, frame::stated_checksum(record)));
        self.buffer.extend_from_slice(&record[HEAD_SIZE..]);
        Ok(entry)
    }

    /// Pads the file, if need be, so that the next record shares no disk block with what ends at
    /// `offset`.
    pub fn leave_gap_after(&mut self, offset: u64) -> Result<()> {
        if self.end() < offset + BLOCK_SIZE as u64 {
            self.append(Table::Padding.unnamed(), 0, &[&[0; BLOCK_SIZE]])?;
        }
        Ok(())
    }

    fn make_room(&mut self) -> Result<()> {
        match self.writes_in_background {
            true if self.buffer.len() >= BACKGROUND_BUFFER_SIZE => self.start_background_write(),
            false if self.buffer.len() >= BUFFER_SIZE => self.flush(),
            _ => Ok(()),
        }
    }

    fn start_background_write(&mut self) -> Result<()> {
        let mut spare = self
            .background_write
            .take()
            .map(BackgroundWrite::finish)
            .transpose()?
            .unwrap_or_default();
        spare.clear();
        spare.shrink_to(2 * BACKGROUND_BUFFER_SIZE);
        let (offset, end) = (self.written, self.end());
        let full = std::mem::replace(&mut self.buffer, spare);
        self.written = end;
        self.background_write = Some(BackgroundWrite::start(&self.log, full, offset)?);
        Ok(())
    }

    /// Writes the buffered records to the file, without syncing. After an error it can be tried
    /// again.
    pub fn flush(&mut self) -> Result<()> {
        self.background_write.take().map(BackgroundWrite::finish).transpose()?;
        if !self.buffer.is_empty() {
            self.log.write_at(&self.buffer, self.written)?;
            self.written = self.end();
            self.buffer.clear();
            self.buffer.shrink_to(4 * BUFFER_SIZE);
        }
        Ok(())
    }

    /// Reads a record's value into `buffer` as [`Log::read`] does, also if the record is still
    /// buffered.
    pub fn read<'b>(&self, entry: &Entry, buffer: &'b mut Vec<u8>) -> Result<&'b [u8]> {
        let (start, held) = match &self.background_write {
            _ if entry.offset >= self.written => (self.written, &self.buffer),
            Some(background_write) if entry.offset >= background_write.offset => {
                (background_write.offset, &*background_write.bytes)
            }
            _ => return self.log.read(entry, buffer),
        };
        let record = usize::try_from(entry.offset - start).ok().and_then(|at| held.get(at..));
        let record = record.and_then(|rest| rest.get(..entry.size()));
        buffer.clear();
        buffer.extend_from_slice(record.ok_or_else(|| self.log.damaged(entry.offset))?);
        Ok(&buffer[HEAD_SIZE..])
    }
}
