//! What differs between systems.
#![allow(unsafe_code)]

pub use std::os::unix::net::UnixStream as Socket;
use std::{
    ffi::{CStr, OsStr},
    io,
    os::{
        fd::OwnedFd,
        unix::{ffi::OsStrExt, process::CommandExt},
    },
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    ptr,
    thread::{self, JoinHandle},
};

/// The path that a C string names.
pub fn path_of(text: &CStr) -> &Path {
    Path::new(OsStr::from_bytes(text.to_bytes()))
}

/// The file that holds this code: the program, or a shared library.
pub fn own_file() -> Option<PathBuf> {
    // SAFETY: all zeros is a valid `Dl_info`. The name lives as long as this code is loaded.
    unsafe {
        let mut found: libc::Dl_info = std::mem::zeroed();
        libc::dladdr(own_file as *const libc::c_void, &mut found);
        (!found.dli_fname.is_null()).then(|| path_of(CStr::from_ptr(found.dli_fname)).into())
    }
}

/// Starts `command` with a socket as its standard input and error, and returns the other end.
///
/// It gets a process group of its own, so that Ctrl-C is the program's alone. It gets no
/// parent-death signal, which would come as soon as the calling *thread* ends. Nor does any code
/// run in the child, which lets the standard library spawn without copying a game's page tables.
pub fn spawn_connected(mut command: Command) -> io::Result<(Child, Socket)> {
    let (ours, theirs) = Socket::pair()?;
    let theirs = OwnedFd::from(theirs);
    command.stdin(theirs.try_clone()?).stdout(Stdio::null()).stderr(theirs).process_group(0);
    Ok((command.spawn()?, ours))
}

/// Starts a thread that takes none of the program's signals.
pub fn spawn_thread(work: impl FnOnce() + Send + 'static) -> io::Result<JoinHandle<()>> {
    // SAFETY: all zeros is a valid set, and this thread's own mask is put back at once.
    unsafe {
        let (mut all, mut before) = (std::mem::zeroed(), std::mem::zeroed());
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut before);
        let thread = thread::Builder::new().name("vkwarm-client".into()).spawn(work);
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, ptr::null_mut());
        thread
    }
}
