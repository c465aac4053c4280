//! Walks an archive's entry headers in order, stepping over payloads and damage.

use std::io::{self, Read, Seek, SeekFrom};

use memchr::memmem;

use super::{EntryHeader, FILE_HEADER_SIZE};

const HEADER: u64 = EntryHeader::SIZE as u64;

/// The zeros with which the hex tag of every real entry starts. The format has no sync marker, so
/// these are searched for after damage.
const PADDING: &[u8] = &[b'0'; 23];

pub struct Scanner<R> {
    file: R,
    length: u64,
    read_size: usize,
    window: Vec<u8>,
    window_start: u64,
    /// Where the last payload began, and where its header says that it ends.
    last_payload: u64,
    next: u64,
    gaps: u64,
}

impl<R: Read + Seek> Scanner<R> {
    /// Reads the first `length` bytes of `file`, about `read_size` at a time.
    pub fn new(file: R, length: u64, read_size: usize) -> Self {
        let (last_payload, next) = (FILE_HEADER_SIZE, FILE_HEADER_SIZE);
        let window = Vec::new();
        Self { file, length, read_size, window, window_start: 0, last_payload, next, gaps: 0 }
    }

    /// The end of the last whole entry.
    pub fn reached(&self) -> u64 {
        self.next
    }

    /// How many stretches of damage had an entry after them.
    pub fn gaps(&self) -> u64 {
        self.gaps
    }

    /// The entry that starts where the last one ended, and its offset.
    pub fn adjacent(&mut self) -> io::Result<Option<(u64, EntryHeader)>> {
        let offset = self.next;
        let header = self.header_at(offset)?.filter(|header| self.fits(offset, header));
        Ok(header.map(|header| {
            self.last_payload = offset + HEADER;
            self.next = self.last_payload + u64::from(header.stored);
            (offset, header)
        }))
    }

    /// The next entry, even after damage. Its payload may be damaged, or pass the file's end.
    pub fn next_entry(&mut self) -> io::Result<Option<(u64, EntryHeader)>> {
        loop {
            if let Some(entry) = self.adjacent()? {
                return Ok(Some(entry));
            }
            if self.next >= self.length {
                return Ok(None);
            }
            // If there is no header here, the previous header may have stated a wrong size, so the
            // search starts inside that entry's payload.
            let overlong = self.header_at(self.next)?.map(|header| (self.next, header));
            let from = if overlong.is_some() { self.next + HEADER } else { self.last_payload };
            let Some(found) = self.search(from)? else { return Ok(None) };
            (self.last_payload, self.next) = (found + 1, found);
            if overlong.is_some() {
                return Ok(overlong);
            }
            self.gaps += 1;
        }
    }

    /// Up to `size` of the stored bytes of the entry at `offset`.
    pub fn stored(&mut self, offset: u64, size: usize) -> io::Result<&[u8]> {
        self.bytes(offset + HEADER, size)
    }

    fn fits(&self, offset: u64, header: &EntryHeader) -> bool {
        offset + HEADER + u64::from(header.stored) <= self.length
    }

    fn header_at(&mut self, offset: u64) -> io::Result<Option<EntryHeader>> {
        Ok(EntryHeader::parse(self.bytes(offset, EntryHeader::SIZE)?))
    }

    /// The offset of the first believable entry at or after `from`.
    fn search(&mut self, mut from: u64) -> io::Result<Option<u64>> {
        const STEP: usize = 2048;
        let finder = memmem::Finder::new(PADDING);
        while from + HEADER <= self.length {
            let Some(at) = finder.find(self.bytes(from, STEP + PADDING.len())?) else {
                from += STEP as u64;
                continue;
            };
            from += at as u64;
            let plausible = self.header_at(from)?.is_some_and(|header| {
                matches!(header.compression, EntryHeader::PLAIN | EntryHeader::ZLIB)
                    && self.fits(from, &header)
            });
            if plausible {
                return Ok(Some(from));
            }
            from += 1;
        }
        Ok(None)
    }

    /// `size` bytes from `offset`, or as many as the file has.
    fn bytes(&mut self, offset: u64, size: usize) -> io::Result<&[u8]> {
        let left = self.length.saturating_sub(offset);
        let end = offset + left.min(size as u64);
        if offset < self.window_start || end > self.window_start + self.window.len() as u64 {
            self.window.resize(left.min(size.max(self.read_size) as u64) as usize, 0);
            self.window_start = offset;
            self.file.seek(SeekFrom::Start(offset))?;
            self.file.read_exact(&mut self.window)?;
        }
        Ok(&self.window[(offset - self.window_start) as usize..(end - self.window_start) as usize])
    }
}
