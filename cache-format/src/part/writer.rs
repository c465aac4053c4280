//! Writing a part.

use std::{fs::File, path::Path, sync::Arc};

use vkwarm_platform::file as platform_file;

use super::{MAGIC, START, VERSION, part_record};
use crate::{
    Record, Result,
    file::{Appender, Log},
};

/// Adds records to a part. The part is live until this is dropped.
///
/// Dropping it writes nothing, so that a forked child can drop its copy: [`flush`](Self::flush)
/// first.
pub struct PartWriter {
    file: Appender,
    handle: Arc<File>,
}

impl PartWriter {
    /// Starts a part in the empty file that [`Folder::create_worker_part`] gave.
    ///
    /// [`Folder::create_worker_part`]: crate::Folder::create_worker_part
    pub fn from_file(file: File) -> Result<Self> {
        Self::start(file, Path::new("the worker's part"))
    }

    pub(super) fn start(file: File, path: &Path) -> Result<Self> {
        let handle = Arc::new(file);
        let log = Log::new(handle.clone(), path);
        log.write_at(&[&MAGIC[..], &VERSION.to_le_bytes(), &log.marker.0].concat(), 0)?;
        Ok(Self { file: Appender::new(log, START), handle })
    }

    /// Adds a record to the buffer, which is written when it is full. After an error the record
    /// has not been added, and the part is still sound.
    pub fn put(&mut self, record: &Record) -> Result<()> {
        part_record::append(&mut self.file, record).map(|_| ())
    }

    /// Writes the buffer. Its records can then be merged, and outlive this process.
    pub fn flush(&mut self) -> Result<()> {
        self.file.flush()
    }

    /// The size that the file has once all the records put so far are written.
    pub fn end(&self) -> u64 {
        self.file.end()
    }

    /// The size that the file has now. A write that failed may have added some of its records.
    pub fn written_size(&self) -> Result<u64> {
        self.file.log.size()
    }

    /// Whether someone has deleted the file, so that nothing more in it will be merged.
    pub fn is_deleted(&self) -> bool {
        platform_file::is_deleted(&self.handle)
    }

    /// As [`flush`](Self::flush), and waits for the disk, so that they outlive a power cut too.
    pub fn sync(&mut self) -> Result<()> {
        self.file.flush()?;
        self.file.log.sync()
    }
}
