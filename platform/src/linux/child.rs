//! Both sides of starting a child process: what the parent sets up, and what the child takes over.
#![allow(unsafe_code)]

use std::{
    fs::File,
    io,
    os::{
        fd::{AsRawFd, FromRawFd, OwnedFd, RawFd},
        unix::{
            net::UnixStream,
            process::{CommandExt, ExitStatusExt},
        },
    },
    process::{Child, Command, ExitStatus, Stdio},
};

use rustix::process::{Signal, getpid, getppid, set_parent_process_death_signal};

use super::socket::Stream;

/// A descriptor number above every one that a child is given.
const SPARE_DESCRIPTORS: RawFd = 16;

/// Makes `command` start in a process group of its own, die with the thread that starts it, and
/// inherit its standard streams and `files`, but nothing else. Each file has a number from 3 to
/// 15, by which the child asks [`take_inherited`] for it.
pub fn isolate(command: &mut Command, files: &[(i32, &File)]) -> io::Result<()> {
    // Moved out of the way first, so that placing one cannot close another.
    let moved =
        |&(number, file)| Ok((number, rustix::io::fcntl_dupfd_cloexec(file, SPARE_DESCRIPTORS)?));
    let files: Vec<(RawFd, OwnedFd)> = files.iter().map(moved).collect::<io::Result<_>>()?;
    let parent = getpid();
    let prepare = move || {
        set_parent_process_death_signal(Some(Signal::KILL))?;
        if getppid() != Some(parent) {
            return Err(io::ErrorKind::BrokenPipe.into());
        }
        // SAFETY: it takes no pointers, and only marks descriptors. Where the kernel is too old
        // for it, the child keeps what our own caller left open.
        unsafe { libc::syscall(libc::SYS_close_range, 3, u32::MAX, libc::CLOSE_RANGE_CLOEXEC) };
        for (number, file) in &files {
            // SAFETY: `file` is open, and nothing in the child uses what `number` was before.
            if unsafe { libc::dup2(file.as_raw_fd(), *number) } < 0 {
                return Err(io::Error::last_os_error());
            }
        }
        Ok(())
    };
    // SAFETY: `prepare` makes only async-signal-safe system calls, and does not allocate.
    unsafe { command.process_group(0).pre_exec(prepare) };
    Ok(())
}

/// Makes sure that an [isolated](isolate) child, which has just started, dies with this process. On
/// Linux it does so already.
pub fn end_with_this_process(_child: u32) {}

/// What a parent handed to this process.
pub struct Inherited<const N: usize> {
    /// The connection to the parent, which came as standard input.
    pub socket: Stream,
    /// The file for each number that was asked for, where the parent gave one.
    pub files: [Option<File>; N],
}

/// Takes the files that [`isolate`] passed under `numbers`, and closes any with a higher number,
/// which a sandbox could not take away. The connection moves off standard input, where a library
/// might read from it. It fails if standard input is no connection.
///
/// # Safety
/// Call it once, before the process opens any file. The numbers must be distinct, and above 2.
pub unsafe fn take_inherited<const N: usize>(numbers: [i32; N]) -> io::Result<Inherited<N>> {
    // A preloaded library may have opened files already. An inherited one is not close-on-exec.
    let files = numbers.map(|fd| {
        // SAFETY: the descriptor is open, and the caller promises that nothing else owns it.
        unsafe { (libc::fcntl(fd, libc::F_GETFD) == 0).then(|| File::from_raw_fd(fd)) }
    });
    let first_unused = numbers.into_iter().fold(libc::STDERR_FILENO, RawFd::max) + 1;
    // A preloaded library's own files must stay open, so then only the parent closes the others.
    if std::env::var_os("LD_PRELOAD").is_none() {
        // SAFETY: nothing in this process owns a later descriptor. A kernel that lacks the call
        // also lacks Landlock, so it has no file sandbox that an open file could get around.
        unsafe { libc::syscall(libc::SYS_close_range, first_unused, libc::c_uint::MAX, 0) };
    }
    let socket = UnixStream::from(rustix::io::fcntl_dupfd_cloexec(io::stdin(), first_unused)?);
    socket.peer_addr()?;
    socket.set_nonblocking(false)?;
    rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
    Ok(Inherited { socket: Stream(socket), files })
}

/// Starts `command` with a socket as its standard input and error, and returns the other end.
///
/// It gets a process group of its own, so that Ctrl-C is the program's alone. It gets no
/// parent-death signal, which would come as soon as the calling *thread* ends. Nor does any code
/// run in the child, which lets the standard library spawn without copying a game's page tables.
pub fn spawn_connected(mut command: Command) -> io::Result<(Child, Stream)> {
    let (ours, theirs) = Stream::pair()?;
    let theirs = OwnedFd::from(theirs.0);
    command.stdin(theirs.try_clone()?).stdout(Stdio::null()).stderr(theirs).process_group(0);
    Ok((command.spawn()?, ours))
}

/// Starts `command` in a session of its own, with none of this process's streams or files, so that it
/// outlasts the terminal and nobody waits for it at the end of a pipe. Returns its id.
pub fn spawn_detached(mut command: Command) -> io::Result<u32> {
    let prepare = || {
        // SAFETY: it takes no pointers, and only marks descriptors.
        unsafe { libc::syscall(libc::SYS_close_range, 3, u32::MAX, libc::CLOSE_RANGE_CLOEXEC) };
        Ok(rustix::process::setsid().map(drop)?)
    };
    // SAFETY: `prepare` makes only async-signal-safe system calls, and does not allocate.
    unsafe { command.pre_exec(prepare) };
    Ok(command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?.id())
}

/// Makes `command` start through `execvp`, which also runs a script that has no `#!` line.
pub fn start_as_a_shell_would(command: &mut Command) {
    // SAFETY: the closure does nothing. Having one keeps `posix_spawn` from being used.
    unsafe { command.pre_exec(|| Ok(())) };
}

/// The number of the signal that ended a process, if a signal did.
pub fn exit_signal(status: ExitStatus) -> Option<i32> {
    status.signal()
}

/// The code that a process exited with, unless it crashed or was killed.
pub fn exit_code(status: ExitStatus) -> Option<i32> {
    status.code()
}

/// Whether a process was killed from outside with `SIGKILL`, as opposed to exiting or crashing.
pub fn was_killed(status: ExitStatus) -> bool {
    status.signal() == Some(libc::SIGKILL)
}

/// The status of a process that exited with `code`.
pub fn status_of_code(code: u8) -> ExitStatus {
    ExitStatus::from_raw(i32::from(code) << 8)
}
