//! A counter in a System V segment. Unlike a mapped file, a segment cannot be shortened, needs no
//! disk, and is reachable from a container that has its own user and process ids.
#![allow(unsafe_code)]

use std::{
    io,
    mem::MaybeUninit,
    ptr,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

#[repr(C)]
struct Segment {
    /// Tells the segment from another with the same id, as in another IPC namespace.
    token: AtomicU64,
    count: AtomicU64,
}

/// This process's handle on a counter. The counter lasts until its last handle is gone.
pub struct SharedCounter {
    id: i32,
    segment: *const Segment,
}

// SAFETY: the segment holds only atomics, and is attached for the whole process.
unsafe impl Send for SharedCounter {}
// SAFETY: as above.
unsafe impl Sync for SharedCounter {}

impl SharedCounter {
    /// A new counter at 0, which this user's processes can open by its id and `token`.
    pub fn create(token: u64) -> io::Result<Self> {
        // SAFETY: it takes no pointers.
        let id = unsafe { libc::shmget(libc::IPC_PRIVATE, size_of::<Segment>(), 0o600) };
        if id < 0 {
            return Err(io::Error::last_os_error());
        }
        let counter = Self::attach(id);
        // Linux removes the segment after its last user, and lets others attach it until then.
        // SAFETY: this command reads no buffer.
        unsafe { libc::shmctl(id, libc::IPC_RMID, ptr::null_mut()) };
        counter.inspect(|counter| counter.segment().token.store(token, Relaxed))
    }

    /// The counter with this id and token, unless it is gone or out of this process's reach.
    pub fn open(id: i32, token: u64) -> Option<Self> {
        let mut status = MaybeUninit::<libc::shmid_ds>::zeroed();
        // SAFETY: the buffer has the command's type, for which all zeros are a valid value.
        let size = unsafe {
            libc::shmctl(id, libc::IPC_STAT, status.as_mut_ptr());
            status.assume_init().shm_segsz
        };
        let counter = (size == size_of::<Segment>()).then(|| Self::attach(id).ok())??;
        (counter.token() == token).then_some(counter)
    }

    fn attach(id: i32) -> io::Result<Self> {
        // SAFETY: the kernel chooses an unused address.
        match unsafe { libc::shmat(id, ptr::null(), 0) } {
            failed if failed as isize == -1 => Err(io::Error::last_os_error()),
            address => Ok(Self { id, segment: address.cast() }),
        }
    }

    fn segment(&self) -> &Segment {
        // SAFETY: at least a page stays attached there until `self` is dropped.
        unsafe { &*self.segment }
    }

    /// The id to open it by.
    pub fn id(&self) -> i32 {
        self.id
    }

    /// The token that it was created with.
    pub fn token(&self) -> u64 {
        self.segment().token.load(Relaxed)
    }

    /// Adds to the count.
    pub fn add(&self, count: u64) {
        self.segment().count.fetch_add(count, Relaxed);
    }

    /// All that any process has added.
    pub fn count(&self) -> u64 {
        self.segment().count.load(Relaxed)
    }
}

impl Drop for SharedCounter {
    fn drop(&mut self) {
        // SAFETY: the address came from `shmat`, and no reference to it outlives `self`.
        unsafe { libc::shmdt(self.segment.cast()) };
    }
}
