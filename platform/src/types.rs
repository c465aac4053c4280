//! The plain values that are the same on every system. The module of each subject exports them.

use serde::{Deserialize, Serialize};

/// The start of the name of each temporary file and folder.
pub const TEMPORARY_PREFIX: &str = ".tmp-vkwarm-";

/// Which file this is, whatever its path. It tells a file from another that replaces it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileId {
    /// The number of the file system.
    pub device: u64,
    /// The number of the file within the file system.
    pub inode: u64,
}

/// Figures that change whenever a file does, even if its size and modification time are kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileVersion {
    /// The file's number. The device is left out, because some file systems renumber theirs.
    pub inode: u64,
    /// The file's length in bytes.
    pub size: u64,
    /// When the contents and then the inode last changed, each as seconds and nanoseconds.
    pub times: [i64; 4],
}

/// The size of a file system, in bytes.
#[derive(Clone, Copy, Debug)]
pub struct DiskSpace {
    /// The space that this user may still write.
    pub free: u64,
    /// The whole space, used or not.
    pub total: u64,
}

/// A limit on the memory of a group of processes, in bytes.
pub struct MemoryLimit {
    pub limit: u64,
    /// What the group's processes hold.
    pub used: u64,
}

/// What a sandboxed child starts with.
#[cfg(feature = "supervise")]
pub struct ChildSetup<'a> {
    /// The program, which gets no arguments.
    pub executable: &'a std::path::Path,
    /// Its whole environment, apart from what the system needs in every process.
    pub environment: &'a std::collections::BTreeMap<String, std::ffi::OsString>,
    /// The files that it inherits, each under a number from 3 to 15.
    pub files: &'a [(i32, &'a std::fs::File)],
    /// The folders that it will write to, for a system on which the parent must allow that.
    pub writable: &'a [std::path::PathBuf],
}

/// The CPU and I/O priority of a thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Priority {
    /// The priority that the thread has already.
    Normal,
    /// A small share of a busy CPU or disk.
    Low,
    /// The thread runs only when no other wants to.
    Idle,
}

/// A request or notice to a process. A system that lacks one never delivers it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    /// `SIGHUP`: the terminal has closed.
    HangUp,
    /// `SIGINT`: Ctrl-C.
    Interrupt,
    /// `SIGQUIT`: Ctrl-\, or Wine ending a thread.
    Quit,
    /// `SIGTERM`: a request to end.
    Terminate,
    /// `SIGUSR1`, whose meaning is up to the program.
    User1,
    /// `SIGUSR2`, whose meaning is up to the program.
    User2,
    /// `SIGALRM`: a timer has run out.
    Alarm,
    /// `SIGCHLD`: a child process has ended or stopped.
    Child,
    /// `SIGKILL`, which ends the process and cannot be caught.
    Kill,
    /// `SIGSTOP`, which suspends the process and cannot be caught.
    Stop,
    /// `SIGCONT`, which resumes a suspended process.
    Continue,
}

/// A signal that this process received.
#[cfg(feature = "supervise")]
#[derive(Clone, Copy, Debug)]
pub struct Caught {
    /// The signal.
    pub signal: Signal,
    /// Whether a key in the terminal caused it. The whole foreground process group then got it.
    pub from_keyboard: bool,
    /// The id of the process that sent it, if a process did.
    pub sender: Option<u32>,
}

/// A key that was pressed.
pub enum Key {
    /// Ctrl-C.
    Interrupt,
    /// Any other key.
    Other,
}

/// The functions to call when this process forks or exits.
pub struct LifecycleHandlers {
    /// Runs in the forking thread, before the fork.
    pub before_fork: extern "C" fn(),
    /// Runs in the parent, after the fork.
    pub in_parent: extern "C" fn(),
    /// Runs in the child, after the fork.
    pub in_child: extern "C" fn(),
    /// Runs when the process calls `exit` or returns from `main`.
    pub at_exit: extern "C" fn(),
}

/// What a value of the registry holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RegistryData {
    /// A `REG_SZ`.
    Text(String),
    /// A `REG_DWORD`.
    Number(u32),
}
