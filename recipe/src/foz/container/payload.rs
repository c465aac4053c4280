//! Checks and inflates an entry's stored bytes.

use std::cell::RefCell;

use flate2::{Decompress, FlushDecompress, Status};

use super::EntryHeader;
use crate::foz::limits;

/// The best compression ratio that deflate can reach. An entry that claims more is refused before
/// any memory is allocated for it.
const MAX_DEFLATE_RATIO: u64 = 1032;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum PayloadError {
    #[error("it claims {0} bytes, and the limit is {limit}", limit = limits::ENTRY_SIZE)]
    TooLarge(u32),
    #[error("its checksum is wrong")]
    Checksum,
    #[error("it uses the unknown compression {0}")]
    Compression(u32),
    #[error("it does not unpack to its stated size")]
    Size,
}

/// Keeps the inflater and its buffer from one entry to the next.
pub struct Inflater {
    inflater: Decompress,
    buffer: Vec<u8>,
}

impl Default for Inflater {
    fn default() -> Self {
        Self { inflater: Decompress::new(true), buffer: Vec::new() }
    }
}

impl Inflater {
    /// Checks an entry's stated sizes against the limits. Call it before reading the stored bytes.
    pub fn check_sizes(stored: u32, size: u32) -> Result<(), PayloadError> {
        match stored.max(size) {
            size if size > limits::ENTRY_SIZE => Err(PayloadError::TooLarge(size)),
            _ if u64::from(size) > u64::from(stored) * MAX_DEFLATE_RATIO => Err(PayloadError::Size),
            _ => Ok(()),
        }
    }

    pub fn check_and_inflate<'a>(
        &'a mut self,
        header: &EntryHeader,
        stored: &'a [u8],
    ) -> Result<&'a [u8], PayloadError> {
        Self::check_sizes(header.stored, header.size)?;
        if header.crc != 0 && header.crc != crc32fast::hash(stored) {
            return Err(PayloadError::Checksum);
        }
        let size = header.size as usize;
        match header.compression {
            EntryHeader::PLAIN if stored.len() == size => Ok(stored),
            EntryHeader::PLAIN => Err(PayloadError::Size),
            EntryHeader::ZLIB => self.inflate(stored, size).ok_or(PayloadError::Size),
            other => Err(PayloadError::Compression(other)),
        }
    }

    fn inflate(&mut self, stored: &[u8], size: usize) -> Option<&[u8]> {
        // The buffer has spare room, because the inflater leaves its fast loop when less than one
        // longest match fits.
        let room = size + 512;
        if self.buffer.len() < room {
            self.buffer = vec![0; room];
        }
        self.inflater.reset(true);
        let output = &mut self.buffer[..room];
        let status = self.inflater.decompress(stored, output, FlushDecompress::Finish).ok()?;
        let whole = status == Status::StreamEnd && self.inflater.total_out() == size as u64;
        whole.then(|| &self.buffer[..size])
    }

    /// The payload's first byte, unchecked, from the start of its stored bytes.
    pub fn first_byte(header: &EntryHeader, start: &[u8]) -> Option<u8> {
        match header.compression {
            EntryHeader::PLAIN => start.first().copied(),
            EntryHeader::ZLIB => {
                // Making an inflater for each archive took a tenth of a run with nothing to do.
                thread_local!(static INFLATER: RefCell<Decompress> = RefCell::new(Decompress::new(true)));
                INFLATER.with_borrow_mut(|inflater| {
                    let mut byte = [0];
                    inflater.reset(true);
                    inflater.decompress(start, &mut byte, FlushDecompress::None).ok()?;
                    (inflater.total_out() == 1).then_some(byte[0])
                })
            }
            _ => None,
        }
    }
}
