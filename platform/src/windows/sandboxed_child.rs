//! Starting a process with a restricted token, in a job, and with only the handles that it needs.
//! The standard library can do none of that.
#![allow(unsafe_code)]

use std::{
    collections::BTreeMap,
    env,
    ffi::OsString,
    fs::File,
    io::{self, PipeWriter},
    os::windows::{
        io::{AsHandle, AsRawHandle, BorrowedHandle, OwnedHandle},
        process::ExitStatusExt,
    },
    path::Path,
    process::ExitStatus,
    ptr,
    sync::{Mutex, PoisonError},
    thread,
};

use tokio::sync::watch;
use windows_sys::Win32::{
    Foundation::{HANDLE, HANDLE_FLAG_INHERIT, SetHandleInformation},
    System::{
        JobObjects::{
            JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
        },
        Threading::{
            CREATE_SUSPENDED, CREATE_UNICODE_ENVIRONMENT, CreateProcessAsUserW, DETACHED_PROCESS,
            DeleteProcThreadAttributeList, EXTENDED_STARTUPINFO_PRESENT, GetExitCodeProcess,
            InitializeProcThreadAttributeList, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
            PROC_THREAD_ATTRIBUTE_JOB_LIST, PROCESS_INFORMATION, ResumeThread,
            STARTF_USESTDHANDLES, STARTUPINFOEXW, UpdateProcThreadAttribute,
        },
    },
};

use super::{
    child::file_variable,
    command_line, file_rights,
    handle::{self, check},
    job::Job,
    os_str::wide,
    signal,
    socket::Stream,
    worker_token,
};
use crate::types::{ChildSetup, Signal};

/// The variables without which Windows' own libraries and the GPUs' drivers do not find their files.
const SYSTEM_VARIABLES: [&str; 8] = [
    "APPDATA",
    "LOCALAPPDATA",
    "ProgramData",
    "ProgramFiles",
    "SystemDrive",
    "SystemRoot",
    "USERPROFILE",
    "windir",
];

/// A child that is to run untrusted code. It dies when this is dropped, and with this process.
pub struct SandboxedChild {
    id: u32,
    process: OwnedHandle,
    has_ended: watch::Receiver<bool>,
    /// A file's lock lasts only while the process that took it has the file open.
    files: Vec<File>,
}

impl SandboxedChild {
    /// What confines the child, once it has entered its sandbox.
    pub const MECHANISMS: &str =
        "a restricted token at low integrity, a job, and no child processes";
    /// What the child can do here, and cannot on Linux.
    pub const WEAKER_THAN_LINUX: &[&str] = &[
        "a worker can read the user's files",
        "a worker can read the clipboard and the screen",
        "a worker can use the network, and make any system call",
        "a worker can write to LocalLow, and to drives without permissions such as exFAT",
    ];

    /// Starts the child, with `socket` as its standard input and `output` as its other streams. Call
    /// it on the event loop.
    pub fn spawn(setup: &ChildSetup, socket: Stream, output: PipeWriter) -> io::Result<Self> {
        // Without its private disk cache, a driver only compiles more slowly.
        setup.writable.iter().for_each(|folder| drop(file_rights::allow_writing(folder)));
        let socket = socket.into_pipe()?;
        let numbered = [(0, socket.as_handle()), (1, output.as_handle())].into_iter();
        let numbered =
            numbered.chain(setup.files.iter().map(|(number, file)| (*number, file.as_handle())));
        let inherited: Vec<_> = numbered
            .map(|(number, it)| Ok((number, inheritable(it)?)))
            .collect::<io::Result<_>>()?;
        let handles = Vec::from_iter(inherited.iter().map(|(_, it)| it.as_raw_handle()));
        let files =
            setup.files.iter().map(|(_, file)| file.try_clone()).collect::<io::Result<_>>()?;

        let mut variables = setup.environment.clone();
        variables.extend(
            setup
                .writable
                .first()
                .into_iter()
                .flat_map(|it| ["TEMP", "TMP"].map(|name| (name.into(), it.into()))),
        );
        let environment = environment_block(&variables, &inherited);
        let (id, process, first_thread) =
            create_suspended(setup.executable, &environment, &handles)?;
        let (ended, has_ended) = watch::channel(false);
        let child = Self { id, process, has_ended, files };
        let waited = child.process.try_clone()?;
        thread::Builder::new().spawn(move || ended.send(handle::wait(&waited, None)))?;
        // SAFETY: the handle is open.
        check((unsafe { ResumeThread(first_thread.as_raw_handle()) } != u32::MAX).into())?;
        Ok(child)
    }

    /// The child's process id.
    pub fn id(&self) -> u32 {
        self.id
    }

    /// Waits for the child's end. Cancelling the wait loses nothing.
    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.has_ended.wait_for(|&it| it).await.map_err(io::Error::other)?;
        self.files.clear();
        let mut code = 0;
        // SAFETY: the handle is open, and the value outlives the call.
        check(unsafe { GetExitCodeProcess(self.process.as_raw_handle(), &mut code) })?;
        Ok(ExitStatus::from_raw(code))
    }
}

impl Drop for SandboxedChild {
    fn drop(&mut self) {
        // The id cannot be another's while the handle is open.
        signal::send(self.id, Signal::Kill);
    }
}

/// The job that all children share, which is closed only when this process ends.
fn shared_job() -> io::Result<HANDLE> {
    static JOB: Mutex<Option<Job>> = Mutex::new(None);
    let flags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
    Ok(match &mut *JOB.lock().unwrap_or_else(PoisonError::into_inner) {
        Some(job) => job.handle(),
        none => none.insert(Job::new(flags, 0)?).handle(),
    })
}

fn inheritable(handle: BorrowedHandle) -> io::Result<OwnedHandle> {
    let copy = handle.try_clone_to_owned()?;
    // SAFETY: the handle is open.
    check(unsafe {
        SetHandleInformation(copy.as_raw_handle(), HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT)
    })?;
    Ok(copy)
}

/// `variables`, the system's own and those that name the `inherited` handles, sorted as Windows wants.
fn environment_block(
    variables: &BTreeMap<String, OsString>,
    inherited: &[(i32, OwnedHandle)],
) -> Vec<u16> {
    let system =
        SYSTEM_VARIABLES.iter().filter_map(|&name| Some((name.into(), env::var_os(name)?)));
    let handles = inherited
        .iter()
        .map(|(number, it)| (file_variable(*number), it.as_raw_handle().addr().to_string().into()));
    let line = |(name, value): (String, OsString)| {
        (name.to_uppercase(), wide(OsString::from_iter([name.into(), "=".into(), value])))
    };
    let lines = BTreeMap::from_iter(system.chain(variables.clone()).chain(handles).map(line));
    // A zero inside a value would begin another variable.
    let is_whole = |line: &Vec<u16>| !line[..line.len() - 1].contains(&0);
    lines.into_values().filter(is_whole).flatten().chain([0]).collect()
}

/// Creates the process in the shared job. It inherits `handles`: its input, its output, and then any others. Returns
/// its id, its handle and that of its thread.
fn create_suspended(
    executable: &Path,
    environment: &[u16],
    handles: &[HANDLE],
) -> io::Result<(u32, OwnedHandle, OwnedHandle)> {
    let (token, jobs) = (worker_token::create()?, [shared_job()?]);
    let mut line = wide(command_line::join(&[executable]));
    // The working folder is searched for libraries, so it must not be the caller's.
    let (path, folder) = (wide(executable), env::var_os("SystemRoot").map(wide));
    let flags = CREATE_SUSPENDED
        | CREATE_UNICODE_ENVIRONMENT
        | DETACHED_PROCESS
        | EXTENDED_STARTUPINFO_PRESENT;
    let (mut startup, mut created, mut size) =
        (STARTUPINFOEXW::default(), PROCESS_INFORMATION::default(), 0);
    let basic = &mut startup.StartupInfo;
    (basic.cb, basic.dwFlags) = (size_of::<STARTUPINFOEXW>() as u32, STARTF_USESTDHANDLES);
    (basic.hStdInput, basic.hStdOutput, basic.hStdError) = (handles[0], handles[1], handles[1]);
    // SAFETY: the list gets the room that it asks for, and is deleted once. Each string ends with a
    // zero, all that is pointed at outlives the calls, and the two handles are new.
    unsafe {
        InitializeProcThreadAttributeList(ptr::null_mut(), 2, 0, &mut size);
        let mut room = vec![0_usize; size.div_ceil(size_of::<usize>())];
        let list = room.as_mut_ptr().cast();
        check(InitializeProcThreadAttributeList(list, 2, 0, &mut size))?;
        startup.lpAttributeList = list;
        let set = |attribute: u32, handles: &[HANDLE]| {
            let (start, size) = (handles.as_ptr().cast(), size_of_val(handles));
            check(UpdateProcThreadAttribute(
                list,
                0,
                attribute as usize,
                start,
                size,
                ptr::null_mut(),
                ptr::null(),
            ))
        };
        let listed = set(PROC_THREAD_ATTRIBUTE_HANDLE_LIST, handles)
            .and_then(|()| set(PROC_THREAD_ATTRIBUTE_JOB_LIST, &jobs));
        let result = listed.and_then(|()| {
            check(CreateProcessAsUserW(
                token.as_raw_handle(),
                path.as_ptr(),
                line.as_mut_ptr(),
                ptr::null(),
                ptr::null(),
                1,
                flags,
                environment.as_ptr().cast(),
                folder.as_ref().map_or(ptr::null(), |it| it.as_ptr()),
                (&raw const startup).cast(),
                &mut created,
            ))
        });
        DeleteProcThreadAttributeList(list);
        result?;
        Ok((created.dwProcessId, handle::owned(created.hProcess)?, handle::owned(created.hThread)?))
    }
}
