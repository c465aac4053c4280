//! Files, through the Unix extensions of the standard library and a few calls that it lacks.
#![allow(unsafe_code)]

use std::{
    fs::{self, File, Metadata, OpenOptions, Permissions},
    io,
    ops::Range,
    os::{
        fd::AsRawFd,
        unix::fs::{FileExt, MetadataExt, OpenOptionsExt, PermissionsExt, fchown},
    },
    path::Path,
};

use rustix::fs::{FallocateFlags, OFlags};

use crate::types::{DiskSpace, FileId, FileVersion};

/// The identity of the file that `metadata` describes.
pub fn id(metadata: &Metadata) -> FileId {
    FileId { device: metadata.dev(), inode: metadata.ino() }
}

/// The identity of the open `file`.
pub fn id_of(file: &File) -> io::Result<FileId> {
    file.metadata().map(|metadata| id(&metadata))
}

/// The identity and the metadata of the file or folder that `path` leads to.
pub fn id_and_metadata(path: &Path) -> io::Result<(FileId, Metadata)> {
    fs::metadata(path).map(|metadata| (id(&metadata), metadata))
}

impl FileVersion {
    /// The present version of the file that `path` leads to.
    pub fn of(path: &Path) -> io::Result<Self> {
        let file = fs::metadata(path)?;
        let times = [file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec()];
        Ok(Self { inode: file.ino(), size: file.size(), times })
    }
}

/// Whether the open `file` no longer has a name in any folder.
pub fn is_deleted(file: &File) -> bool {
    file.metadata().is_ok_and(|metadata| metadata.nlink() == 0)
}

/// Opens a regular file. Anything else gives `None`, and a named pipe does not block.
pub fn open_regular(path: &Path, write: bool) -> io::Result<Option<File>> {
    let flags = OFlags::NONBLOCK.bits().cast_signed();
    match OpenOptions::new().read(true).write(write).custom_flags(flags).open(path) {
        Ok(file) => Ok(file.metadata()?.is_file().then_some(file)),
        Err(error) if error.kind() == io::ErrorKind::IsADirectory => Ok(None),
        Err(error) => Err(error),
    }
}

/// Reads from `offset` until `buffer` is full or the file ends, and returns the number of bytes.
pub fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    let mut filled = 0;
    while filled < buffer.len() {
        match file.read_at(&mut buffer[filled..], offset + filled as u64) {
            Ok(0) => break,
            Ok(count) => filled += count,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(filled)
}

/// Fills `buffer` from `offset`. A file that ends before that is an error.
pub fn read_exact_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    file.read_exact_at(buffer, offset)
}

/// Writes all of `bytes` at `offset`.
pub fn write_all_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    file.write_all_at(bytes, offset)
}

/// Makes the folder's renames and deletions durable.
pub fn sync_folder(path: &Path) -> io::Result<()> {
    File::open(path)?.sync_all()
}

/// Has the system begin to write the range to the disk. An error there shows in the next sync.
pub fn start_sync(file: &File, range: Range<u64>) {
    let (start, size) = (range.start.cast_signed(), (range.end - range.start).cast_signed());
    // SAFETY: it takes no pointers, and the descriptor is open.
    unsafe { libc::sync_file_range(file.as_raw_fd(), start, size, libc::SYNC_FILE_RANGE_WRITE) };
}

/// Frees the range's disk space, where the file system can. The range then reads as zeros.
pub fn punch_hole(file: &File, range: Range<u64>) {
    let mode = FallocateFlags::PUNCH_HOLE | FallocateFlags::KEEP_SIZE;
    let _ = rustix::fs::fallocate(file, mode, range.start, range.end.saturating_sub(range.start));
}

/// Gives `file` the owner of the file that it will replace, where this process may.
pub fn keep_owner(file: &File, old: &Metadata) {
    let _ = fchown(file, Some(old.uid()), Some(old.gid()));
}

/// The permissions to ask for so that a temporary file gets those of any ordinary new file. `None`
/// on a system where it gets them without asking.
pub fn new_file_permissions() -> Option<Permissions> {
    Some(Permissions::from_mode(0o666))
}

/// The absolute `path` with its links followed, in the form that a user would write.
pub fn real_path(path: &Path) -> io::Result<std::path::PathBuf> {
    path.canonicalize()
}

/// `path` in a form that a C library can open, however long it is.
pub fn for_c_library(path: &Path) -> std::path::PathBuf {
    path.into()
}

/// Makes `link` a symbolic link to `target`.
pub fn symlink(target: impl AsRef<Path>, link: impl AsRef<Path>) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

/// The size of the file system that holds `path`, or `None` if the file system reports none.
pub fn disk_space(path: &Path) -> Option<DiskSpace> {
    let disk = rustix::fs::statvfs(path).ok().filter(|disk| disk.f_blocks > 0)?;
    let [free, total] = [disk.f_bavail, disk.f_blocks].map(|it| it.saturating_mul(disk.f_frsize));
    Some(DiskSpace { free, total })
}
