//! The system calls that the standard library does not make portable.
#![allow(unsafe_code)]

use std::{
    ffi::{CStr, OsStr, c_void},
    fs::{self, File},
    io,
    mem::MaybeUninit,
    os::unix::{
        ffi::OsStrExt,
        fs::{FileExt, MetadataExt},
    },
    path::{Path, PathBuf},
    ptr, slice, thread,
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

/// The path of the shared library that holds `function`.
pub fn library_of(function: *const c_void) -> Option<PathBuf> {
    let mut info = MaybeUninit::<libc::Dl_info>::zeroed();
    // SAFETY: `dladdr` accepts any address, and the name that it gives outlives this call.
    unsafe {
        libc::dladdr(function, info.as_mut_ptr());
        let name = info.assume_init().dli_fname;
        (!name.is_null()).then(|| path_of(CStr::from_ptr(name)))
    }
}

/// Whether `test` holds for a read-only segment of a loaded library whose name has this `prefix`.
pub fn any_library_constants(prefix: &str, test: impl Fn(&[u8]) -> bool) -> bool {
    type Search<'a> = (&'a str, &'a dyn Fn(&[u8]) -> bool);
    unsafe extern "C" fn visit(info: *mut libc::dl_phdr_info, _: usize, data: *mut c_void) -> i32 {
        // SAFETY: `data` is the search below. The linker describes a library that it keeps loaded
        // during the call, and each of its loadable segments is mapped as far as the file has it.
        unsafe {
            let (info, &(prefix, test)) = (&*info, &*data.cast::<Search>());
            let path = path_of(CStr::from_ptr(info.dlpi_name));
            let name = path.file_name().unwrap_or_default();
            let found = name.as_bytes().starts_with(prefix.as_bytes())
                && slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into())
                    .iter()
                    .filter(|it| it.p_type == libc::PT_LOAD && it.p_flags & libc::PF_R != 0)
                    .filter(|it| it.p_flags & libc::PF_W == 0)
                    .any(|it| {
                        let start = info.dlpi_addr.wrapping_add(it.p_vaddr) as *const u8;
                        test(slice::from_raw_parts(start, it.p_filesz as usize))
                    });
            found.into()
        }
    }
    let mut search: Search = (prefix, &test);
    // SAFETY: the search outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut search).cast()) != 0 }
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
