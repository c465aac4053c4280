//! Both sides of starting a child process: what the parent sets up, and what the child takes over.
#![allow(unsafe_code)]

use std::{
    env,
    fs::File,
    io,
    os::windows::{
        io::{AsRawHandle, FromRawHandle, OwnedHandle},
        process::{CommandExt, ExitStatusExt},
    },
    path::{Path, PathBuf},
    process::{Child, Command, ExitStatus, Stdio},
    ptr,
    sync::{Mutex, PoisonError},
};

use windows_sys::Win32::System::{
    Console::{GetConsoleCP, STD_INPUT_HANDLE, SetStdHandle},
    JobObjects::JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    Threading::{CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW},
};

pub use super::detached_child::spawn_detached;
use super::{command_line, job::Job, library, pipe, signal::KILLED_EXIT_CODE, socket::Stream};

/// The lowest exit code that is an error status, as a crash leaves.
const FIRST_ERROR_STATUS: u32 = 0xC000_0000;
/// The extensions that a command's name may leave out, in the order in which they are tried.
const PROGRAM_EXTENSIONS: [&str; 4] = ["com", "exe", "bat", "cmd"];

/// The variable that holds the handle of the inherited file `number`.
pub(super) fn file_variable(number: i32) -> String {
    format!("VKWARM_INHERITED_{number}")
}

/// Makes `command` start out of the reach of Ctrl-C, and with no window of its own. Only a
/// sandboxed child can inherit `files`.
pub fn isolate(command: &mut Command, files: &[(i32, &File)]) -> io::Result<()> {
    // SAFETY: it has no preconditions.
    let has_console = unsafe { GetConsoleCP() } != 0;
    command
        .creation_flags(CREATE_NEW_PROCESS_GROUP | if has_console { 0 } else { CREATE_NO_WINDOW });
    files.is_empty().then_some(()).ok_or(io::ErrorKind::Unsupported.into())
}

/// Makes sure that an [isolated](isolate) child, which has just started, dies with this process.
pub fn end_with_this_process(child: u32) {
    // Each child has its own job, since a job takes only processes whose other jobs are the same.
    static JOBS: Mutex<Vec<Job>> = Mutex::new(Vec::new());
    let mut jobs = JOBS.lock().unwrap_or_else(PoisonError::into_inner);
    jobs.retain(|job| !job.processes().is_empty());
    jobs.extend(
        Job::new(JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE, 0).ok().filter(|job| job.add(child).is_ok()),
    );
}

/// What a parent handed to this process.
pub struct Inherited<const N: usize> {
    /// The connection to the parent, which came as standard input.
    pub socket: Stream,
    /// The file for each number that was asked for, where the parent gave one.
    pub files: [Option<File>; N],
}

/// Takes the files that a sandboxed child was given under `numbers`. The connection moves off
/// standard input, where a library might read from it. It fails if standard input is no connection.
///
/// # Safety
/// Call it once, before the process opens any file. The numbers must be distinct.
pub unsafe fn take_inherited<const N: usize>(numbers: [i32; N]) -> io::Result<Inherited<N>> {
    // A shell's pipe would pass for a connection, so the parent names the handle.
    let take = |number| {
        let handle = env::var(file_variable(number)).ok()?.parse().ok().filter(|&it| it != 0)?;
        // SAFETY: the parent opened it for this process, and the caller takes it only once.
        Some(unsafe { OwnedHandle::from_raw_handle(ptr::without_provenance_mut(handle)) })
    };
    let pipe = take(0).filter(|it| it.as_raw_handle() == io::stdin().as_raw_handle());
    let pipe = pipe.ok_or(io::ErrorKind::NotConnected)?;
    // SAFETY: a null handle means that there is no standard input.
    unsafe { SetStdHandle(STD_INPUT_HANDLE, ptr::null_mut()) };
    Ok(Inherited {
        socket: Stream::on_one_pipe(pipe)?,
        files: numbers.map(|it| take(it).map(File::from)),
    })
}

/// Starts `command` with pipes as its standard input and error, and returns their other ends. It
/// has no window, and Ctrl-C is the program's alone.
pub fn spawn_connected(mut command: Command) -> io::Result<(Child, Stream)> {
    // The caller's thread that reads the stream must not outlive its code.
    library::keep_loaded();
    let ((outgoing, input), (incoming, errors)) = (pipe::pair(false)?, pipe::pair(false)?);
    command.stdin(input).stdout(Stdio::null()).stderr(errors).creation_flags(CREATE_NO_WINDOW);
    let stream = Stream::on_two_pipes(incoming.into(), outgoing.into())?;
    Ok((command.spawn()?, stream))
}

/// The file that `cmd.exe` would run for `name` without searching `PATH`.
fn in_working_folder(name: &Path) -> Option<PathBuf> {
    let as_written = name.extension().map(|_| name.to_owned());
    let mut files =
        as_written.into_iter().chain(PROGRAM_EXTENSIONS.map(|it| name.with_added_extension(it)));
    std::path::absolute(files.find(|file| file.is_file())?).ok()
}

/// Makes `command`, which has only its arguments so far, start as from `cmd.exe`. Its program may be
/// in the working folder. Arguments that end this process's own command line keep their quoting.
pub fn start_as_a_shell_would(command: &mut Command) {
    let name = Path::new(command.get_program());
    let mut exact = Command::new(in_working_folder(name).unwrap_or_else(|| name.into()));
    let arguments = Vec::from_iter(command.get_args());
    match command_line::own_ending_with(&arguments) {
        Some(as_written) => exact.raw_arg(as_written),
        None => exact.args(arguments),
    };
    *command = exact;
}

/// `None`: no signal ends a process on Windows.
pub fn exit_signal(_status: ExitStatus) -> Option<i32> {
    None
}

/// The code that a process exited with, unless it crashed or was killed.
pub fn exit_code(status: ExitStatus) -> Option<i32> {
    status.code().filter(|code| code.cast_unsigned() < FIRST_ERROR_STATUS)
}

/// Whether a process was killed with [`Signal::Kill`](crate::signal::Signal::Kill). One that Task
/// Manager ends looks as if it had exited.
pub fn was_killed(status: ExitStatus) -> bool {
    status == ExitStatus::from_raw(KILLED_EXIT_CODE)
}

/// The status of a process that exited with `code`.
pub fn status_of_code(code: u8) -> ExitStatus {
    ExitStatus::from_raw(code.into())
}
