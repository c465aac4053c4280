//! The traits through which a cache reaches the disk. Tests implement them to simulate power cuts
//! and full disks.

use std::{
    fs::{self, File, OpenOptions},
    io,
    ops::Range,
    path::Path,
    sync::Arc,
};

use vkwarm_platform::file as platform_file;

use crate::{Error, Folder, Result, folder::parent_folder};

/// One file. Until `sync` returns, any part of any change may be lost.
pub trait Storage: Send + Sync {
    /// Fills as much of `buffer` as the file has, and says how much that was.
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize>;
    fn write_at(&self, bytes: &[u8], offset: u64) -> io::Result<()>;
    fn size(&self) -> io::Result<u64>;
    fn truncate(&self, size: u64) -> io::Result<()>;
    fn sync(&self) -> io::Result<()>;
    /// Asks the system to start writing a range to the disk, so that `sync` has less to wait for.
    /// The range is not durable until `sync` returns.
    fn start_sync(&self, _range: Range<u64>) {}
    /// Gives a range's disk space back, where the system can. The range then reads as zeros.
    fn free(&self, _range: Range<u64>) {}
}

/// The place where a cache file is kept, and where a new file can replace it atomically.
pub trait CacheLocation: Send {
    /// The cache, for writing, if there is one.
    fn open(&self) -> Result<Option<Arc<dyn Storage>>>;
    /// An empty file that can become the cache.
    fn stage(&self) -> Result<Arc<dyn Storage>>;
    /// Makes the staged file the cache, atomically and durably.
    fn publish(&self) -> Result<()>;
    /// Removes the staged file, if there is one.
    fn discard(&self);
}

impl Storage for File {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        platform_file::read_at(self, buffer, offset)
    }

    fn write_at(&self, bytes: &[u8], offset: u64) -> io::Result<()> {
        platform_file::write_all_at(self, bytes, offset)
    }

    fn size(&self) -> io::Result<u64> {
        Ok(self.metadata()?.len())
    }

    fn truncate(&self, size: u64) -> io::Result<()> {
        self.set_len(size)
    }

    fn sync(&self) -> io::Result<()> {
        self.sync_data()
    }

    fn start_sync(&self, range: Range<u64>) {
        platform_file::start_sync(self, range);
    }

    fn free(&self, range: Range<u64>) {
        platform_file::punch_hole(self, range);
    }
}

/// Opens the file at `path`, if there is one.
pub fn open_cache(path: &Path, write: bool) -> Result<Option<File>> {
    match platform_file::open_regular(path, write) {
        Ok(Some(file)) => Ok(Some(file)),
        Ok(None) => Err(Error::Foreign { path: path.to_owned() }),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(cause) => Err(Error::io("open", path)(cause)),
    }
}

impl CacheLocation for Folder {
    fn open(&self) -> Result<Option<Arc<dyn Storage>>> {
        Ok(open_cache(self.cache(), true)?.map(|file| Arc::new(file) as _))
    }

    fn stage(&self) -> Result<Arc<dyn Storage>> {
        let path = self.staged_path();
        self.discard();
        let file = OpenOptions::new().read(true).write(true).create_new(true).open(&path);
        let file = file.map_err(Error::io("create", &path))?;
        if let Ok(old) = fs::metadata(self.cache()) {
            // Some file systems have no permissions to keep.
            let _ = file.set_permissions(old.permissions());
            platform_file::keep_owner(&file, &old);
        }
        Ok(Arc::new(file))
    }

    fn publish(&self) -> Result<()> {
        platform_file::replace(&self.staged_path(), self.cache())
            .map_err(Error::io("replace", self.cache()))?;
        let parent = parent_folder(self.cache());
        platform_file::sync_folder(parent).map_err(Error::io("sync", parent))
    }

    fn discard(&self) {
        let _ = fs::remove_file(self.staged_path());
    }
}
