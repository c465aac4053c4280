//! Files, through the Windows extensions of the standard library and a few calls that it lacks.
#![allow(unsafe_code)]

use std::{
    fs::{self, File, Metadata, OpenOptions, Permissions},
    io,
    ops::Range,
    os::windows::{
        fs::{FileExt, OpenOptionsExt, symlink_dir, symlink_file},
        io::AsRawHandle,
    },
    path::{Component, Path, PathBuf, Prefix},
    ptr,
};

use windows_sys::Win32::{
    Storage::FileSystem::{
        BY_HANDLE_FILE_INFORMATION, FILE_BASIC_INFO, FILE_FLAG_BACKUP_SEMANTICS,
        FILE_READ_ATTRIBUTES, FILE_STANDARD_INFO, FILE_TYPE_DISK, FileBasicInfo, FileStandardInfo,
        GetDiskFreeSpaceExW, GetFileInformationByHandle, GetFileInformationByHandleEx, GetFileType,
        GetShortPathNameW,
    },
    System::{
        IO::DeviceIoControl,
        Ioctl::{FSCTL_SET_SPARSE, FSCTL_SET_ZERO_DATA},
    },
};

use super::{
    handle::check,
    os_str::{from_wide, wide},
};
use crate::types::{DiskSpace, FileId, FileVersion};

/// A file's times count in units of 100 ns.
const TICKS_PER_SECOND: i64 = 10_000_000;
/// The seconds from 1601, where a file's times begin, to 1970.
const UNIX_EPOCH_SECONDS: i64 = 11_644_473_600;

/// The identity of the open `file`.
pub fn id_of(file: &File) -> io::Result<FileId> {
    let mut about = BY_HANDLE_FILE_INFORMATION::default();
    // SAFETY: the handle is open, and the struct outlives the call.
    check(unsafe { GetFileInformationByHandle(file.as_raw_handle(), &mut about) })?;
    let inode = u64::from(about.nFileIndexHigh) << 32 | u64::from(about.nFileIndexLow);
    Ok(FileId { device: about.dwVolumeSerialNumber.into(), inode })
}

/// The identity and the metadata of the file or folder that `path` leads to.
pub fn id_and_metadata(path: &Path) -> io::Result<(FileId, Metadata)> {
    let file = open_for_metadata(path)?;
    Ok((id_of(&file)?, file.metadata()?))
}

fn open_for_metadata(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    options.access_mode(FILE_READ_ATTRIBUTES).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(path)
}

/// # Safety
/// `T` is the struct of `class`.
unsafe fn information<T: Default>(file: &File, class: i32) -> io::Result<T> {
    let (mut value, size) = (T::default(), size_of::<T>() as u32);
    // SAFETY: the handle is open, and the caller vouches for the type.
    check(unsafe {
        GetFileInformationByHandleEx(file.as_raw_handle(), class, (&raw mut value).cast(), size)
    })?;
    Ok(value)
}

impl FileVersion {
    /// The present version of the file that `path` leads to.
    pub fn of(path: &Path) -> io::Result<Self> {
        let file = open_for_metadata(path)?;
        // SAFETY: it is the struct of that class.
        let basic: FILE_BASIC_INFO = unsafe { information(&file, FileBasicInfo) }?;
        let [[a, b], [c, d]] = [basic.LastWriteTime, basic.ChangeTime].map(|ticks| {
            [ticks / TICKS_PER_SECOND - UNIX_EPOCH_SECONDS, ticks % TICKS_PER_SECOND * 100]
        });
        Ok(Self { inode: id_of(&file)?.inode, size: file.metadata()?.len(), times: [a, b, c, d] })
    }
}

/// Whether the open `file` no longer has a name in any folder, or loses it once it is closed.
pub fn is_deleted(file: &File) -> bool {
    // SAFETY: it is the struct of that class.
    let about = unsafe { information::<FILE_STANDARD_INFO>(file, FileStandardInfo) };
    about.is_ok_and(|about| about.DeletePending || about.NumberOfLinks == 0)
}

/// Opens a regular file. Anything else, such as a folder or `NUL`, gives `None`.
pub fn open_regular(path: &Path, write: bool) -> io::Result<Option<File>> {
    match OpenOptions::new().read(true).write(write).open(path) {
        // SAFETY: the handle is open.
        Ok(file) if unsafe { GetFileType(file.as_raw_handle()) } == FILE_TYPE_DISK => {
            Ok(Some(file))
        }
        Err(error) if !path.is_dir() => Err(error),
        _ => Ok(None),
    }
}

/// Reads from `offset` until `buffer` is full or the file ends, and returns the number of bytes.
pub fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    let mut filled = 0;
    while filled < buffer.len() {
        match file.seek_read(&mut buffer[filled..], checked_offset(offset, filled)?)? {
            0 => break,
            count => filled += count,
        }
    }
    Ok(filled)
}

/// Fills `buffer` from `offset`. A file that ends before that is an error.
pub fn read_exact_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    let is_full = read_at(file, buffer, offset)? == buffer.len();
    is_full.then_some(()).ok_or(io::ErrorKind::UnexpectedEof.into())
}

/// Writes all of `bytes` at `offset`.
pub fn write_all_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    let mut written = 0;
    while written < bytes.len() {
        match file.seek_write(&bytes[written..], checked_offset(offset, written)?)? {
            0 => return Err(io::ErrorKind::WriteZero.into()),
            count => written += count,
        }
    }
    Ok(())
}

/// The sum, unless it is negative as a signed number. Windows takes some of those for the file's
/// end or its current position.
fn checked_offset(start: u64, done: usize) -> io::Result<u64> {
    let offset = start.checked_add(done as u64).filter(|&it| i64::try_from(it).is_ok());
    offset.ok_or(io::ErrorKind::InvalidInput.into())
}

/// Makes the folder's renames and deletions durable, where the file system can sync a folder.
pub fn sync_folder(path: &Path) -> io::Result<()> {
    let folder = OpenOptions::new().write(true).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(path);
    folder.and_then(|folder| folder.sync_all()).or_else(|_| fs::metadata(path).map(drop))
}

/// Does nothing: Windows writes to the disk in the background without being asked.
pub fn start_sync(_file: &File, _range: Range<u64>) {}

/// Frees the range's disk space, where the file system can. The range then reads as zeros.
pub fn punch_hole(file: &File, range: Range<u64>) {
    let control = |code, input: &[u64]| {
        let (start, size) = (input.first().map_or(ptr::null(), ptr::from_ref), size_of_val(input));
        // SAFETY: the handle is open and synchronous, and the input has the size that is given.
        unsafe {
            DeviceIoControl(
                file.as_raw_handle(),
                code,
                start.cast(),
                size as u32,
                ptr::null_mut(),
                0,
                &mut 0,
                ptr::null_mut(),
            ) != 0
        }
    };
    // In a file that is not sparse the zeros would be written, and free nothing.
    if !range.is_empty() && control(FSCTL_SET_SPARSE, &[]) {
        control(FSCTL_SET_ZERO_DATA, &[range.start, range.end]);
    }
}

/// Does nothing: who may use a new file is decided by its folder.
pub fn keep_owner(_file: &File, _old: &Metadata) {}

/// The permissions to ask for so that a temporary file gets those of any ordinary new file. `None`
/// on a system where it gets them without asking.
pub fn new_file_permissions() -> Option<Permissions> {
    None
}

/// `path` in a form that a C library can open, however long it is.
pub fn for_c_library(path: &Path) -> PathBuf {
    // Windows takes 260 characters, or any number in the form that `canonicalize` gives. Some are left
    // for an ending that the library may add.
    let real = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    (path.as_os_str().len() > 240).then(real).flatten().unwrap_or_else(|| path.into())
}

/// The absolute `path` with its links followed, in the form that a user would write.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    let real = path.canonicalize()?;
    let Some(Component::Prefix(prefix)) = real.components().next() else { return Ok(real) };
    let plain = real.to_str().and_then(|text| match prefix.kind() {
        Prefix::VerbatimDisk(_) => text.strip_prefix(r"\\?\").map(PathBuf::from),
        _ => text.strip_prefix(r"\\?\UNC").map(|rest| format!(r"\{rest}").into()),
    });
    // A name such as `NUL` or `a.` means another file in the plain form.
    Ok(plain.filter(|plain| plain.canonicalize().is_ok_and(|it| it == real)).unwrap_or(real))
}

/// `path` with the short names of its folders, up to the last whose own name is not ASCII. It is
/// unchanged if that folder is missing, or its drive keeps no short names.
pub(super) fn with_ascii_names(path: &Path) -> PathBuf {
    let shorten = || {
        let folder = path.ancestors().find(|it| it.file_name().is_some_and(|it| !it.is_ascii()))?;
        let mut short = vec![0; 1 << 15];
        // SAFETY: the name ends with a zero, and the buffer has the size that is given.
        let length = unsafe {
            GetShortPathNameW(wide(folder).as_ptr(), short.as_mut_ptr(), short.len() as u32)
        };
        let rest = path.strip_prefix(folder).ok().filter(|_| length > 0)?;
        Some(PathBuf::from_iter(Path::new(&from_wide(&short)).iter().chain(rest)))
    };
    shorten().unwrap_or_else(|| path.into())
}

/// Makes `link` a symbolic link to `target`. That takes an administrator, or Developer Mode.
pub fn symlink(target: impl AsRef<Path>, link: impl AsRef<Path>) -> io::Result<()> {
    match link.as_ref().with_file_name("").join(&target).is_dir() {
        true => symlink_dir(target, link),
        false => symlink_file(target, link),
    }
}

/// The size of the file system that holds `path`, or `None` if the file system reports none.
pub fn disk_space(path: &Path) -> Option<DiskSpace> {
    let real = path.canonicalize().ok()?;
    // The root of a network share must end with a separator.
    let folder = wide(real.ancestors().find(|it| it.is_dir())?.join(""));
    let (mut free, mut total) = (0, 0);
    // SAFETY: the name ends with a zero, and the last figure is optional.
    check(unsafe { GetDiskFreeSpaceExW(folder.as_ptr(), &mut free, &mut total, ptr::null_mut()) })
        .ok()?;
    (total > 0).then_some(DiskSpace { free, total })
}
