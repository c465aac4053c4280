//! The part file, shared by the compile threads.

use std::{
    fs::File,
    sync::{Mutex, MutexGuard, PoisonError},
};

use vkwarm_cache_format::{PartWriter, Record, Result};

pub struct PartFile(Mutex<PartWriter>);

impl PartFile {
    pub fn new(file: File) -> Result<Self> {
        PartWriter::from_file(file).map(Mutex::new).map(Self)
    }

    pub fn put(&self, record: &Record) -> Result<()> {
        self.writer().put(record)
    }

    /// Writes out the buffered records, so that they survive a crash of this process.
    pub fn flush(&self) -> Result<()> {
        self.writer().flush()
    }

    fn writer(&self) -> MutexGuard<'_, PartWriter> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
