//! Reading single records of a file.

use std::{path::Path, sync::Arc};

use memchr::memmem;

use super::{
    Entry, Key, Marker, Storage,
    frame::{self, HASH_OFFSET, HEAD_SIZE},
};
use crate::{Error, Result, limits::MAX_RECORD};

/// A file of records.
#[derive(Clone)]
pub struct Log {
    pub storage: Arc<dyn Storage>,
    /// The file's name in error messages.
    pub path: Arc<Path>,
    pub marker: Marker,
}

impl Log {
    pub fn new(storage: Arc<dyn Storage>, path: &Path) -> Self {
        Self { storage, path: path.into(), marker: Marker::random() }
    }

    pub fn damaged(&self, offset: u64) -> Error {
        Error::Damaged { path: self.path.to_path_buf(), offset }
    }

    pub fn read_at(&self, buffer: &mut [u8], offset: u64) -> Result<usize> {
        self.storage.read_at(buffer, offset).map_err(Error::io("read", &self.path))
    }

    pub fn write_at(&self, bytes: &[u8], offset: u64) -> Result<()> {
        self.storage.write_at(bytes, offset).map_err(Error::io("write", &self.path))
    }

    pub fn size(&self) -> Result<u64> {
        self.storage.size().map_err(Error::io("read", &self.path))
    }

    pub fn truncate(&self, size: u64) -> Result<()> {
        self.storage.truncate(size).map_err(Error::io("write", &self.path))
    }

    pub fn sync(&self) -> Result<()> {
        self.storage.sync().map_err(Error::io("sync", &self.path))
    }

    /// The checked value of `entry`, in one read. `buffer` only grows, so reuse costs nothing.
    pub fn read<'b>(&self, entry: &Entry, buffer: &'b mut Vec<u8>) -> Result<&'b [u8]> {
        Ok(self.read_with_lead(entry, 0, buffer)?.1)
    }

    /// As [`read`](Self::read), with the `lead` bytes before the record from the same read.
    pub fn read_with_lead<'b>(
        &self,
        entry: &Entry,
        lead: usize,
        buffer: &'b mut Vec<u8>,
    ) -> Result<(&'b [u8], &'b [u8])> {
        if entry.length as usize > MAX_RECORD {
            return Err(self.damaged(entry.offset));
        }
        let lead = entry.offset.min(lead as u64) as usize;
        let size = lead + entry.size();
        if buffer.len() < size {
            buffer.resize(size, 0);
        }
        let is_whole = self.read_at(&mut buffer[..size], entry.offset - lead as u64)? == size;
        let (before, record) = buffer[..size].split_at(lead);
        let intact = is_whole
            && frame::parse_head(self.marker, entry.offset, record) == Some(*entry)
            && frame::value_is_intact(record);
        if intact { Ok((before, &record[HEAD_SIZE..])) } else { Err(self.damaged(entry.offset)) }
    }

    /// The value of the last intact record of `key` in `bytes`, which end at `end` in the file.
    pub fn find_in<'b>(&self, bytes: &'b [u8], end: u64, key: Key) -> Option<&'b [u8]> {
        let value_at = |start: usize| {
            let (offset, rest) = (end - (bytes.len() - start) as u64, &bytes[start..]);
            let entry = frame::parse_head(self.marker, offset, rest).filter(|it| it.key == key)?;
            rest.get(..entry.size())
                .filter(|it| frame::value_is_intact(it))
                .map(|it| &it[HEAD_SIZE..])
        };
        let starts =
            memmem::find_iter(bytes, &key.hash.0).filter_map(|at| at.checked_sub(HASH_OFFSET));
        starts.filter_map(value_at).last()
    }
}
