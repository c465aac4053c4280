//! Reading single records of a file.

use std::{path::Path, sync::Arc};

use super::{
    Entry, Marker, Storage,
    frame::{self, HEAD},
};
use crate::{Error, Result, limits::MAX_RECORD};

/// A file of records.
#[derive(Clone)]
pub struct Log {
    pub storage: Arc<dyn Storage>,
    /// What errors call the file.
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
        if entry.length as usize > MAX_RECORD {
            return Err(self.damaged(entry.offset));
        }
        if buffer.len() < entry.size() {
            buffer.resize(entry.size(), 0);
        }
        let record = &mut buffer[..entry.size()];
        let intact = self.read_at(record, entry.offset)? == record.len()
            && frame::parse_head(self.marker, entry.offset, record) == Some(*entry)
            && frame::value_is_intact(record);
        if intact { Ok(&record[HEAD..]) } else { Err(self.damaged(entry.offset)) }
    }
}
