//! The worker's own system calls.
#![allow(unsafe_code)]

use std::{
    ffi::{CStr, OsStr, c_void},
    fs::{self, File},
    io,
    os::{
        fd::{AsFd, FromRawFd, RawFd},
        unix::{ffi::OsStrExt, net::UnixStream},
    },
    path::PathBuf,
};

use rustix::{
    event::{PollFd, PollFlags},
    process::{self, DumpableBehavior, Resource, Rlimit},
};
use vkwarm_protocol::worker::{CACHE_FD, PART_FD};

/// The files that a coordinator hands to a worker.
pub struct Inherited {
    /// The connection.
    pub socket: UnixStream,
    /// The cache, if there is one.
    pub cache: Option<File>,
    /// The part file, if there is one.
    pub part: Option<File>,
}

/// Takes the inherited files and closes any others, which the sandbox could not take away. The
/// connection moves off standard input, where a driver might read from it.
///
/// # Safety
/// Call it once, before the process opens any file.
pub unsafe fn take_inherited(has_preloaded_library: bool) -> io::Result<Inherited> {
    // A preloaded library may have opened files already. An inherited one is not close-on-exec.
    let take = |fd: RawFd| {
        // SAFETY: the descriptor is open, and the caller promises that nothing else owns it.
        unsafe { (libc::fcntl(fd, libc::F_GETFD) == 0).then(|| File::from_raw_fd(fd)) }
    };
    let (cache, part) = (take(CACHE_FD), take(PART_FD));
    // With such a library, it is left to the coordinator to have closed the others.
    if !has_preloaded_library {
        // SAFETY: nothing in this process owns a later descriptor. Kernels without the call have no
        // Landlock either, and that gap is reported.
        unsafe { libc::syscall(libc::SYS_close_range, PART_FD + 1, libc::c_uint::MAX, 0) };
    }
    let socket = UnixStream::from(rustix::io::fcntl_dupfd_cloexec(io::stdin(), PART_FD + 1)?);
    socket.peer_addr()?;
    socket.set_nonblocking(false)?;
    rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
    Ok(Inherited { socket, cache, part })
}

/// The allocator's `mmap`, which goes past any preloaded one. Mesa's drm-shim has its own, which
/// allocates on its first call, and so would enter an allocator that is half set up.
///
/// # Safety
/// As for `mmap`.
#[cfg(target_pointer_width = "64")]
#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_mmap(
    address: *mut c_void,
    length: usize,
    protection: libc::c_int,
    flags: libc::c_int,
    fd: RawFd,
    offset: libc::off_t,
) -> *mut c_void {
    let [protection, flags, fd] = [protection, flags, fd].map(libc::c_long::from);
    // SAFETY: the caller's promise. A failure gives -1 and sets `errno`, as `mmap` does.
    unsafe { libc::syscall(libc::SYS_mmap, address, length, protection, flags, fd, offset) as _ }
}

/// Waits until the other end of `socket` is closed altogether.
pub fn wait_for_hang_up(socket: impl AsFd) {
    let mut watched = [PollFd::new(&socket, PollFlags::empty())];
    while rustix::event::poll(&mut watched, None) == Err(rustix::io::Errno::INTR) {}
}

/// Ends the process without exit handlers, which a stuck driver could block.
pub fn exit_now(code: u8) -> ! {
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(code.into()) }
}

/// Keeps a crash from writing a core file, or from starting a crash reporter.
pub fn forbid_core_dumps() -> io::Result<()> {
    process::setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) })?;
    Ok(process::set_dumpable_behavior(DumpableBehavior::NotDumpable)?)
}

/// The files that the process has mapped, devices and deleted ones aside.
pub fn mapped_files() -> Vec<PathBuf> {
    let maps = fs::read("/proc/self/maps").unwrap_or_default();
    let path_of = |line: &[u8]| {
        let start = line.iter().position(|byte| *byte == b'/')?;
        Some(PathBuf::from(OsStr::from_bytes(&line[start..])))
    };
    let mut paths: Vec<_> = maps.split(|byte| *byte == b'\n').filter_map(path_of).collect();
    paths.sort();
    paths.dedup();
    paths.retain(|path| path.is_file());
    paths
}

/// The shared library that holds `address`.
pub fn library_at(address: *const c_void) -> Option<PathBuf> {
    // SAFETY: `dladdr` accepts any address, and on success gives a name that outlives this call.
    let name = unsafe {
        let mut info = std::mem::zeroed::<libc::Dl_info>();
        let found = libc::dladdr(address, &mut info) != 0 && !info.dli_fname.is_null();
        found.then(|| CStr::from_ptr(info.dli_fname))?
    };
    Some(OsStr::from_bytes(name.to_bytes()).into())
}
