//! Starting, signalling and watching processes.
#![allow(unsafe_code)]

use std::{
    fs, io,
    os::{
        fd::{AsRawFd, BorrowedFd, OwnedFd, RawFd},
        unix::process::CommandExt,
    },
    process::Command,
    time::Duration,
};

use rustix::process::{
    Pid, Resource, Rlimit, Signal, getpid, getppid, kill_process, kill_process_group,
    set_parent_process_death_signal, setrlimit,
};

/// Above every descriptor number that a child is given.
const SPARE_DESCRIPTORS: RawFd = 16;

/// Makes `command` start in a process group of its own, die with the thread that starts it, and
/// inherit its standard streams and `files`, each under the number given, but nothing else.
pub fn isolate(command: &mut Command, files: &[(RawFd, BorrowedFd)]) -> io::Result<()> {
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
        // for it, the worker keeps what our own caller left open.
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

/// Signals the process group that `leader` leads. One that is already gone is no error.
pub fn signal_group(leader: u32, signal: Signal) {
    if let Some(leader) = Pid::from_raw(leader as i32) {
        let _ = kill_process_group(leader, signal);
    }
}

/// The longest that any one thread of `process` has spent waiting for a CPU.
pub fn time_starved(process: u32) -> Duration {
    let threads = fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten();
    let waits = threads.filter_map(|thread| {
        let figures = fs::read_to_string(thread.path().join("schedstat")).ok()?;
        figures.split(' ').nth(1)?.parse().ok()
    });
    Duration::from_nanos(waits.max().unwrap_or(0))
}

/// The bytes of `process` that are resident or swapped out; 0 if it is gone.
pub fn memory_held(process: u32) -> u64 {
    let status = fs::read(format!("/proc/{process}/status")).unwrap_or_default();
    let kibibytes = |line: &str| {
        let figure = line.strip_prefix("VmRSS:").or(line.strip_prefix("VmSwap:"))?;
        figure.trim().strip_suffix(" kB")?.parse::<u64>().ok()
    };
    String::from_utf8_lossy(&status).lines().filter_map(kibibytes).sum::<u64>() << 10
}

/// Sends the signal numbered `signal` to one process.
pub fn signal_process(process: u32, signal: i32) {
    if let Some((process, signal)) =
        Pid::from_raw(process as i32).zip(Signal::from_named_raw(signal))
    {
        let _ = kill_process(process, signal);
    }
}

/// Whether this process ignores `signal`.
pub fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

/// Ends this process by `signal`, without a core dump. It returns if that signal ends nothing.
pub fn die_of(signal: i32) {
    let _ = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
    let _ = rustix::process::set_dumpable_behavior(rustix::process::DumpableBehavior::NotDumpable);
    // SAFETY: the default action runs no code of ours.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
}

/// Makes `command` start through `execvp`, which also runs a script that has no `#!` line.
pub fn start_as_a_shell_would(command: &mut Command) {
    // SAFETY: the closure does nothing. Having one keeps `posix_spawn` from being used.
    unsafe { command.pre_exec(|| Ok(())) };
}
