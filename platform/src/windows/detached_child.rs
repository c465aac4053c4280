//! Starting a process that inherits no handle, which the standard library cannot do.
#![allow(unsafe_code)]

use std::{io, iter, process::Command, ptr};

use windows_sys::Win32::System::Threading::{
    CREATE_BREAKAWAY_FROM_JOB, CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW, CreateProcessW,
    PROCESS_INFORMATION, STARTUPINFOW,
};

use super::{
    command_line,
    handle::{self, check},
    os_str::wide,
};

/// Starts `command` with a hidden console of its own, and none of this process's streams or files, so
/// that it outlasts the terminal and nobody waits for it at the end of a pipe. It gets this process's
/// variables unchanged. Returns its id.
pub fn spawn_detached(command: Command) -> io::Result<u32> {
    let words = Vec::from_iter(iter::once(command.get_program()).chain(command.get_args()));
    let (path, mut line) = (wide(command.get_program()), wide(command_line::join(&words)));
    let folder = command.get_current_dir().map(wide);
    let startup = STARTUPINFOW { cb: size_of::<STARTUPINFOW>() as u32, ..Default::default() };
    let mut create = |flags| {
        let mut created = PROCESS_INFORMATION::default();
        // SAFETY: each string ends with a zero, all that is pointed at outlives the call, and the two
        // handles are new.
        unsafe {
            check(CreateProcessW(
                path.as_ptr(),
                line.as_mut_ptr(),
                ptr::null(),
                ptr::null(),
                0,
                flags | CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP,
                ptr::null(),
                folder.as_ref().map_or(ptr::null(), |it| it.as_ptr()),
                &startup,
                &mut created,
            ))?;
            drop([handle::owned(created.hProcess), handle::owned(created.hThread)]);
        }
        Ok(created.dwProcessId)
    };
    // A launcher's job may forbid leaving it.
    create(CREATE_BREAKAWAY_FROM_JOB).or_else(|_: io::Error| create(0))
}
