//! The system calls that the standard library does not make portable.
#![allow(unsafe_code)]

use std::{
    ffi::{CStr, OsStr},
    fs::{self, File},
    io,
    mem::MaybeUninit,
    os::unix::{
        ffi::OsStrExt,
        fs::{FileExt, MetadataExt},
    },
    path::{Path, PathBuf},
    ptr, thread,
};

/// Which file a path names now, and how long it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileState {
    pub id: (u64, u64),
    pub size: u64,
}

pub fn file_state(path: &Path) -> Option<FileState> {
    let found = fs::metadata(path).ok()?;
    Some(FileState { id: (found.dev(), found.ino()), size: found.len() })
}

pub fn path_of(text: &CStr) -> PathBuf {
    OsStr::from_bytes(text.to_bytes()).into()
}

pub fn write_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    file.write_all_at(bytes, offset)
}

pub fn read_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    file.read_exact_at(bytes, offset)
}

/// Starts a thread with every signal blocked, so that the program's handlers never run on it.
pub fn spawn_without_signals(name: &str, work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    let (mut all, mut before) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: each set is written before it is read, and the caller's mask is put back.
    unsafe {
        libc::sigfillset(all.as_mut_ptr());
        libc::pthread_sigmask(libc::SIG_SETMASK, all.as_ptr(), before.as_mut_ptr());
        let spawned = thread::Builder::new().name(name.into()).spawn(work);
        libc::pthread_sigmask(libc::SIG_SETMASK, before.as_ptr(), ptr::null_mut());
        spawned.map(drop)
    }
}

/// What to call as the process forks and ends.
pub struct Handlers {
    pub before_fork: extern "C" fn(),
    pub in_parent: extern "C" fn(),
    pub in_child: extern "C" fn(),
    pub at_exit: extern "C" fn(),
}

pub fn install(handlers: &Handlers) {
    let Handlers { before_fork, in_parent, in_child, at_exit } = *handlers;
    // SAFETY: the library is never unloaded, so the functions outlive the process.
    unsafe {
        libc::pthread_atfork(Some(before_fork), Some(in_parent), Some(in_child));
        libc::atexit(at_exit);
    }
}

/// The executable's name as Mesa's driconf matches it. Wine sets the first argument to the
/// Windows path of the game, which is more telling than its own loader's file.
pub fn executable_name() -> Option<String> {
    let arguments = fs::read("/proc/self/cmdline").ok()?;
    let first = String::from_utf8_lossy(arguments.split(|&byte| byte == 0).next()?);
    let real = std::env::current_exe().ok();
    Some(name_from(&first, real.as_deref().and_then(Path::to_str)).to_owned())
}

/// Some programs append their arguments to the first, so the real path wins where it is a prefix.
fn name_from<'a>(first: &'a str, real: Option<&'a str>) -> &'a str {
    let path = real.filter(|real| first.starts_with(real)).unwrap_or(first);
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_game_under_wine_has_its_own_name() {
        let wine = Some("/usr/bin/wine64-preloader");
        assert_eq!(name_from(r"Z:\games\My Game\game.exe", wine), "game.exe");
        assert_eq!(name_from("/opt/game --data=/a/b", Some("/opt/game")), "game");
        assert_eq!(name_from("./game", Some("/opt/game")), "game");
    }
}
