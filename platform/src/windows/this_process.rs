//! The current process.
#![allow(unsafe_code)]

use std::{
    ffi::OsString,
    io, mem,
    os::windows::io::OwnedHandle,
    process::{Command, ExitStatus},
    sync::OnceLock,
    time::Duration,
};

use windows_sys::Win32::System::{
    Console::{CTRL_BREAK_EVENT, CTRL_C_EVENT, SetConsoleCtrlHandler},
    Diagnostics::Debug::{
        DebugBreak, IsDebuggerPresent, SEM_FAILCRITICALERRORS, SEM_NOGPFAULTERRORBOX,
        SEM_NOOPENFILEERRORBOX, SetErrorMode,
    },
    Threading::{GetCurrentProcess, PROCESS_SYNCHRONIZE, TerminateProcess},
};

pub use super::process::adopt_orphans;
use super::{handle, library, ntdll::RtlDllShutdownInProgress, process};
use crate::types::LifecycleHandlers;

/// The id of this process's parent. It changes to 0 when the parent ends.
pub fn parent_id() -> u32 {
    static PARENT: OnceLock<Option<(u32, OwnedHandle)>> = OnceLock::new();
    let open = || {
        let id = process::parent(std::process::id())?;
        Some((id, handle::open_process(id, PROCESS_SYNCHRONIZE).ok()?))
    };
    let parent = PARENT.get_or_init(open).as_ref();
    parent.filter(|(_, it)| !handle::wait(it, Some(Duration::ZERO))).map_or(0, |(id, _)| *id)
}

/// Registers `handlers` for the rest of the process's life, and keeps this library loaded as long.
///
/// A library's own exit handlers run only after Windows has killed every other thread, so the
/// handler goes to the shared C runtimes. It does not run in a program that has a runtime of its own,
/// or that calls `ExitProcess`.
pub fn install_handlers(handlers: &LifecycleHandlers) {
    static AT_EXIT: OnceLock<extern "C" fn()> = OnceLock::new();
    extern "C" fn at_exit() {
        if RtlDllShutdownInProgress() == 0 {
            AT_EXIT.get().inspect(|handler| handler());
        }
    }
    type Register = unsafe extern "C" fn(extern "C" fn()) -> i32;
    library::keep_loaded();
    AT_EXIT.get_or_init(|| handlers.at_exit);
    for (runtime, name) in [("ucrtbase.dll", c"_crt_atexit"), ("msvcrt.dll", c"atexit")] {
        if let Some(register) = library::function(runtime, name) {
            // SAFETY: both functions have that type, and the handler's library stays loaded.
            unsafe {
                mem::transmute::<unsafe extern "system" fn() -> isize, Register>(register)(at_exit)
            };
        }
    }
}

/// Runs `command` and exits as it did, since Windows cannot replace a process. It returns only if
/// the command does not start.
pub fn replace_with(command: &mut Command) -> io::Error {
    /// The command gets these keys too, and decides whether they end it.
    extern "system" fn ignore_keys(event: u32) -> i32 {
        matches!(event, CTRL_C_EVENT | CTRL_BREAK_EVENT).into()
    }
    // SAFETY: the function may run on any thread at any time.
    unsafe { SetConsoleCtrlHandler(Some(ignore_keys), 1) };
    match command.status() {
        Ok(status) => exit_as(status),
        Err(error) => error,
    }
}

/// Ends this process as another ended, with all 32 bits of its code.
pub fn exit_as(status: ExitStatus) -> ! {
    std::process::exit(status.code().expect("every status has a code"))
}

/// Ends the process without exit handlers, which a stuck driver could block.
pub fn exit_now(code: u8) -> ! {
    // SAFETY: it takes no pointers.
    unsafe { TerminateProcess(GetCurrentProcess(), code.into()) };
    std::process::abort()
}

/// Keeps a crash from showing a dialog, or from starting Windows Error Reporting.
pub fn forbid_core_dumps() -> io::Result<()> {
    // SAFETY: it takes no pointers.
    unsafe {
        SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX | SEM_NOOPENFILEERRORBOX)
    };
    Ok(())
}

/// Does nothing: any process of this user may attach as a debugger.
pub fn allow_debugger() {}

/// Waits until a debugger has attached, and then stops this thread in it.
pub fn break_into_debugger() {
    // SAFETY: neither takes a pointer, and the debugger handles the breakpoint.
    unsafe {
        while IsDebuggerPresent() == 0 {
            std::thread::sleep(Duration::from_millis(100));
        }
        DebugBreak();
    }
}

/// The command line, split into words.
pub fn arguments() -> Vec<OsString> {
    std::env::args_os().collect()
}

/// The executable's file name, by which drivers choose their workarounds.
pub fn executable_name() -> Option<String> {
    Some(std::env::current_exe().ok()?.file_name()?.to_string_lossy().into())
}
