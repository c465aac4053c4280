//! A counter in a named section of the page file, which the processes of one session can open.
#![allow(unsafe_code)]

use std::{
    io,
    os::windows::io::{AsRawHandle, OwnedHandle},
    ptr,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

use windows_sys::Win32::{
    Foundation::INVALID_HANDLE_VALUE,
    System::Memory::{
        CreateFileMappingW, FILE_MAP_WRITE, MEMORY_MAPPED_VIEW_ADDRESS, MapViewOfFile,
        OpenFileMappingW, PAGE_READWRITE, UnmapViewOfFile,
    },
};

use super::{handle, os_str::wide};

const SIZE: usize = size_of::<AtomicU64>();

/// This process's handle on a counter. The counter lasts until its last handle is gone.
pub struct SharedCounter {
    id: i32,
    token: u64,
    view: MEMORY_MAPPED_VIEW_ADDRESS,
    /// The section keeps its name only while a handle is open.
    _section: OwnedHandle,
}

// SAFETY: the view holds only an atomic, and is mapped for the whole process.
unsafe impl Send for SharedCounter {}
// SAFETY: as above.
unsafe impl Sync for SharedCounter {}

impl SharedCounter {
    /// A new counter at 0, which this user's processes can open by its id and `token`.
    pub fn create(token: u64) -> io::Result<Self> {
        let id = (std::process::id() >> 1).cast_signed();
        let name = name(id, token);
        // SAFETY: the name ends with a zero, and the handle is new.
        let section = unsafe {
            handle::owned(CreateFileMappingW(
                INVALID_HANDLE_VALUE,
                ptr::null(),
                PAGE_READWRITE,
                0,
                SIZE as u32,
                name.as_ptr(),
            ))
        };
        Self::map(id, token, section?)
    }

    /// The counter with this id and token, unless it is gone or out of this process's reach.
    pub fn open(id: i32, token: u64) -> Option<Self> {
        // SAFETY: the name ends with a zero, and the handle is new.
        let section =
            unsafe { handle::owned(OpenFileMappingW(FILE_MAP_WRITE, 0, name(id, token).as_ptr())) };
        Self::map(id, token, section.ok()?).ok()
    }

    fn map(id: i32, token: u64, section: OwnedHandle) -> io::Result<Self> {
        // SAFETY: the handle is open, and Windows chooses an unused address.
        let view = unsafe { MapViewOfFile(section.as_raw_handle(), FILE_MAP_WRITE, 0, 0, SIZE) };
        match view.Value.is_null() {
            true => Err(io::Error::last_os_error()),
            false => Ok(Self { id, token, view, _section: section }),
        }
    }

    fn value(&self) -> &AtomicU64 {
        // SAFETY: a page stays mapped there until `self` is dropped.
        unsafe { &*self.view.Value.cast() }
    }

    /// The id to open it by.
    pub fn id(&self) -> i32 {
        self.id
    }

    /// The token that it was created with.
    pub fn token(&self) -> u64 {
        self.token
    }

    /// Adds to the count.
    pub fn add(&self, count: u64) {
        self.value().fetch_add(count, Relaxed);
    }

    /// All that any process has added.
    pub fn count(&self) -> u64 {
        self.value().load(Relaxed)
    }
}

impl Drop for SharedCounter {
    fn drop(&mut self) {
        // SAFETY: the view came from `MapViewOfFile`, and no reference to it outlives `self`.
        unsafe { UnmapViewOfFile(self.view) };
    }
}

fn name(id: i32, token: u64) -> Vec<u16> {
    wide(format!(r"Local\vkwarm-counter-{id}-{token}"))
}
