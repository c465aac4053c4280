//! Named pipes: making them, and blocking transfers that can time out or be woken.
//!
//! Windows does one thing at a time on an ordinary handle, so a waiting read would hold up a write.
//! These handles are overlapped instead.
#![allow(unsafe_code)]

use std::{
    fs::OpenOptions,
    hash::{BuildHasher, RandomState},
    io,
    os::windows::{
        fs::OpenOptionsExt,
        io::{AsRawHandle, OwnedHandle},
    },
    ptr,
    time::Duration,
};

use windows_sys::Win32::{
    Foundation::{ERROR_IO_PENDING, ERROR_OPERATION_ABORTED, WAIT_OBJECT_0, WAIT_TIMEOUT},
    Storage::FileSystem::{
        FILE_FLAG_FIRST_PIPE_INSTANCE, FILE_FLAG_OVERLAPPED, PIPE_ACCESS_DUPLEX, ReadFile,
        SECURITY_IDENTIFICATION, WriteFile,
    },
    System::{
        IO::{CancelIoEx, GetOverlappedResult, OVERLAPPED},
        Pipes::{CreateNamedPipeW, GetNamedPipeServerProcessId, PIPE_REJECT_REMOTE_CLIENTS},
        Threading::WaitForMultipleObjects,
    },
};

use super::{
    handle::{self, check, has_code},
    os_str::wide,
};

/// How the name of each of our pipes begins.
pub const NAME_PREFIX: &str = r"\\.\pipe\vkwarm-";
const BUFFER_SIZE: u32 = 1 << 16;

/// A name that no other process can guess.
pub fn random_name() -> String {
    let [high, low] = [0, 1].map(|half| RandomState::new().hash_one(half));
    format!("{NAME_PREFIX}{high:016x}{low:016x}")
}

/// The two ends of a new pipe. The first is overlapped, and the second is if `both_overlapped` is set.
pub fn pair(both_overlapped: bool) -> io::Result<(OwnedHandle, OwnedHandle)> {
    let name = random_name();
    let mode = PIPE_ACCESS_DUPLEX | FILE_FLAG_FIRST_PIPE_INSTANCE | FILE_FLAG_OVERLAPPED;
    // SAFETY: the name ends with a zero, and the handle is new.
    let first = unsafe {
        handle::owned(CreateNamedPipeW(
            wide(&name).as_ptr(),
            mode,
            PIPE_REJECT_REMOTE_CLIENTS,
            1,
            BUFFER_SIZE,
            BUFFER_SIZE,
            0,
            ptr::null(),
        ))
    }?;
    Ok((first, open(&name, both_overlapped)?))
}

/// Connects to the pipe `name`, whose server may learn who we are but not act as us.
pub fn open(name: &str, overlapped: bool) -> io::Result<OwnedHandle> {
    let mut options = OpenOptions::new();
    options.read(true).write(true).custom_flags(if overlapped { FILE_FLAG_OVERLAPPED } else { 0 });
    options.security_qos_flags(SECURITY_IDENTIFICATION).open(name).map(Into::into)
}

/// The id of the process that made `pipe`. It fails for any other kind of handle.
pub fn server_process(pipe: &impl AsRawHandle) -> io::Result<u32> {
    let mut id = 0;
    // SAFETY: the value outlives the call. A bad handle only makes it fail.
    check(unsafe { GetNamedPipeServerProcessId(pipe.as_raw_handle(), &mut id) }).map(|()| id)
}

/// The bytes to move through a pipe.
pub enum Transfer<'a> {
    Read(&'a mut [u8]),
    Write(&'a [u8]),
}

/// Moves some of the bytes, and returns how many. It fails with `WouldBlock` after `timeout`, and
/// with `BrokenPipe` once the event `closed` is set or the other end is closed.
pub fn transfer(
    pipe: &OwnedHandle,
    bytes: Transfer,
    timeout: Option<Duration>,
    closed: &OwnedHandle,
) -> io::Result<usize> {
    let (pipe, done) = (pipe.as_raw_handle(), handle::event()?);
    let mut state = OVERLAPPED { hEvent: done.as_raw_handle(), ..Default::default() };
    let state = &raw mut state;
    let length = |bytes: &[u8]| bytes.len().min(BUFFER_SIZE as usize) as u32;
    let (events, mut moved) = ([done.as_raw_handle(), closed.as_raw_handle()], 0);
    // SAFETY: the handles are open. A transfer that has begun is always waited for, so the bytes and
    // the state outlive it.
    unsafe {
        let begun = check(match bytes {
            Transfer::Read(into) => {
                ReadFile(pipe, into.as_mut_ptr(), length(into), ptr::null_mut(), state)
            }
            Transfer::Write(from) => {
                WriteFile(pipe, from.as_ptr(), length(from), ptr::null_mut(), state)
            }
        });
        let woken_by = match begun {
            Ok(()) => WAIT_OBJECT_0,
            Err(error) if !has_code(&error, ERROR_IO_PENDING) => return Err(error),
            Err(_) => WaitForMultipleObjects(2, events.as_ptr(), 0, handle::milliseconds(timeout)),
        };
        if woken_by != WAIT_OBJECT_0 {
            CancelIoEx(pipe, state);
        }
        match check(GetOverlappedResult(pipe, state, &mut moved, 1)) {
            Ok(()) => Ok(moved as usize),
            Err(error) if !has_code(&error, ERROR_OPERATION_ABORTED) => Err(error),
            Err(_) if woken_by == WAIT_TIMEOUT => Err(io::ErrorKind::WouldBlock.into()),
            Err(_) => Err(io::ErrorKind::BrokenPipe.into()),
        }
    }
}
