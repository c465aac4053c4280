//! The current process.
#![allow(unsafe_code)]

use std::{
    ffi::OsString,
    fs, io,
    os::unix::process::{CommandExt, ExitStatusExt},
    path::Path,
    process::{Command, ExitStatus},
};

use rustix::process::{self, DumpableBehavior, Resource, Rlimit};

use crate::types::LifecycleHandlers;

/// The id of this process's parent. It changes when the parent ends.
pub fn parent_id() -> u32 {
    std::os::unix::process::parent_id()
}

/// Makes this process the parent of each descendant whose own parent ends.
pub fn adopt_orphans() {
    let _ = process::set_child_subreaper(Some(process::getpid()));
}

/// Registers `handlers` for the rest of the process's life.
pub fn install_handlers(handlers: &LifecycleHandlers) {
    let LifecycleHandlers { before_fork, in_parent, in_child, at_exit } = *handlers;
    // SAFETY: glibc unregisters a library's functions if that library is unloaded.
    unsafe {
        libc::pthread_atfork(Some(before_fork), Some(in_parent), Some(in_child));
        libc::atexit(at_exit);
    }
}

/// Replaces this process with `command`. It returns only if that fails.
pub fn replace_with(command: &mut Command) -> io::Error {
    command.exec()
}

/// Ends this process as another ended: with the same code, or by the same signal. It dumps no core.
pub fn exit_as(status: ExitStatus) -> ! {
    if let Some(signal) = status.signal() {
        let _ = forbid_core_dumps();
        // SAFETY: the default action runs no code of ours.
        unsafe {
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        }
    }
    std::process::exit(status.code().unwrap_or(128 + status.signal().unwrap_or(0)))
}

/// Ends the process without exit handlers, which a stuck driver could block.
pub fn exit_now(code: u8) -> ! {
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(code.into()) }
}

/// Keeps a crash from writing a core file, or from starting a crash reporter.
pub fn forbid_core_dumps() -> io::Result<()> {
    let limited = process::setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
    Ok(limited.and(process::set_dumpable_behavior(DumpableBehavior::NotDumpable))?)
}

/// Lets any process of this user attach as a debugger, even where Yama allows only an ancestor.
pub fn allow_debugger() {
    let _ = process::set_ptracer(process::PTracer::Any);
}

/// Waits until a debugger has attached, and then stops this thread in it.
pub fn break_into_debugger() {
    let is_traced = |status: String| {
        status.lines().any(|it| it.starts_with("TracerPid:") && !it.ends_with("\t0"))
    };
    while !fs::read_to_string("/proc/self/status").is_ok_and(is_traced) {
        std::thread::sleep(std::time::Duration::from_millis(100));
    }
    // SAFETY: a debugger takes the signal, and does not pass it on.
    unsafe { libc::raise(libc::SIGTRAP) };
}

/// The kernel's `mmap`, past any `mmap` that a preloaded library defines. Only Linux has it.
///
/// # Safety
/// As for `mmap`.
#[cfg(target_pointer_width = "64")]
pub unsafe fn raw_mmap(
    address: *mut std::ffi::c_void,
    length: usize,
    protection: i32,
    flags: i32,
    fd: i32,
    offset: i64,
) -> *mut std::ffi::c_void {
    let [protection, flags, fd] = [protection, flags, fd].map(libc::c_long::from);
    // SAFETY: the caller's promise. A failure gives -1 and sets `errno`, as `mmap` does.
    unsafe { libc::syscall(libc::SYS_mmap, address, length, protection, flags, fd, offset) as _ }
}

/// The command line as it is now. Wine rewrites it to that of the Windows program.
pub fn arguments() -> Vec<OsString> {
    let bytes = fs::read("/proc/self/cmdline").unwrap_or_default();
    let words = bytes.split(|&byte| byte == 0).filter(|word| !word.is_empty());
    words.map(|word| super::os_str::from_vec(word.into())).collect()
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
