//! Connections through named pipes. A listener's pipe has a random name, which a file in its folder
//! gives.

use std::{
    fs::{self, File, TryLockError},
    io::{self, Read, Write},
    net::Shutdown,
    os::windows::io::OwnedHandle,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    thread,
    time::{Duration, Instant},
};

use windows_sys::Win32::Foundation::ERROR_PIPE_BUSY;

use super::{
    file_lock,
    handle::{self, has_code},
    pipe::{self, Transfer},
    token, user,
};

/// The file that holds the name of the listener's pipe.
const NAME_FILE: &str = "pipe";
/// How long a listener may take to get ready for its next client.
const BUSY_TIMEOUT: Duration = Duration::from_millis(100);

/// The sole right to listen in a folder. Dropping it removes the pipe's name.
pub struct SocketFolder {
    name_file: PathBuf,
    _lock: File,
}

impl SocketFolder {
    /// Takes the folder, unless another process has it.
    pub fn claim(path: &Path) -> io::Result<Option<Self>> {
        user::create_private_folder(path)?;
        let lock = file_lock::open(path)?;
        match file_lock::try_exclusive(&lock) {
            Ok(()) => Ok(Some(Self { name_file: path.join(NAME_FILE), _lock: lock })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    /// Tells clients the `name` of the pipe, in place of any that a killed process left.
    #[cfg(feature = "supervise")]
    pub(super) fn publish(&self, name: &str) -> io::Result<()> {
        fs::write(&self.name_file, name)
    }
}

impl Drop for SocketFolder {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.name_file);
    }
}

/// One end of a blocking, two-way connection between processes.
#[derive(Debug)]
pub struct Stream {
    incoming: Direction,
    outgoing: Direction,
}

/// One direction of a stream. The other end sees it close once no direction uses its pipe.
#[derive(Debug)]
struct Direction {
    state: Mutex<DirectionState>,
    /// An event that is set when the direction is shut down.
    closed: OwnedHandle,
}

#[derive(Clone, Debug)]
struct DirectionState {
    /// `None` once the direction is shut down.
    pipe: Option<Arc<OwnedHandle>>,
    timeout: Option<Duration>,
}

impl Direction {
    fn new(pipe: Arc<OwnedHandle>) -> io::Result<Self> {
        Ok(Self {
            state: DirectionState { pipe: Some(pipe), timeout: None }.into(),
            closed: handle::event()?,
        })
    }

    fn state(&self) -> MutexGuard<'_, DirectionState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn transfer(&self, bytes: Transfer) -> io::Result<usize> {
        let DirectionState { pipe, timeout } = self.state().clone();
        pipe::transfer(&*pipe.ok_or(io::ErrorKind::BrokenPipe)?, bytes, timeout, &self.closed)
    }

    fn close(&self) {
        self.state().pipe = None;
        handle::set_event(&self.closed);
    }
}

impl Stream {
    /// Two ends that are connected to each other.
    pub fn pair() -> io::Result<(Self, Self)> {
        let (one, other) = pipe::pair(true)?;
        Ok((Self::on_one_pipe(one)?, Self::on_one_pipe(other)?))
    }

    /// The stream on an overlapped `pipe`. The other end notices a shutdown only of both directions.
    pub(super) fn on_one_pipe(pipe: OwnedHandle) -> io::Result<Self> {
        let pipe = Arc::new(pipe);
        Self::on_two_pipes(pipe.clone(), pipe)
    }

    /// The stream that has an overlapped pipe for each direction.
    pub(super) fn on_two_pipes(
        incoming: Arc<OwnedHandle>,
        outgoing: Arc<OwnedHandle>,
    ) -> io::Result<Self> {
        Ok(Self { incoming: Direction::new(incoming)?, outgoing: Direction::new(outgoing)? })
    }

    /// The pipe of a stream that has only one.
    #[cfg(feature = "supervise")]
    pub(super) fn into_pipe(self) -> io::Result<OwnedHandle> {
        drop(self.outgoing);
        let pipe = self.incoming.state().pipe.take().and_then(Arc::into_inner);
        pipe.ok_or(io::ErrorKind::BrokenPipe.into())
    }

    /// Connects to the pipe of `folder`, if this user listens there. It waits a moment at most.
    pub fn connect(folder: &Path) -> io::Result<Self> {
        let name = fs::read_to_string(folder.join(NAME_FILE))?;
        if !name
            .strip_prefix(pipe::NAME_PREFIX)
            .is_some_and(|it| it.bytes().all(|it| it.is_ascii_hexdigit()))
        {
            return Err(io::ErrorKind::InvalidData.into());
        }
        let began = Instant::now();
        let pipe = loop {
            match pipe::open(&name, true) {
                Err(error)
                    if has_code(&error, ERROR_PIPE_BUSY) && began.elapsed() < BUSY_TIMEOUT =>
                {
                    thread::sleep(BUSY_TIMEOUT / 20);
                }
                opened => break opened?,
            }
        };
        if !is_own_user(pipe::server_process(&pipe)?) {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        Self::on_one_pipe(pipe)
    }

    /// Makes a read fail once it has waited for `timeout`.
    pub fn set_read_timeout(&self, timeout: Option<Duration>) -> io::Result<()> {
        self.incoming.state().timeout = timeout;
        Ok(())
    }

    /// Makes a write fail once it has waited for `timeout`.
    pub fn set_write_timeout(&self, timeout: Option<Duration>) -> io::Result<()> {
        self.outgoing.state().timeout = timeout;
        Ok(())
    }

    /// Closes one or both directions, which also wakes a thread that waits on them.
    pub fn shutdown(&self, directions: Shutdown) -> io::Result<()> {
        if directions != Shutdown::Write {
            self.incoming.close();
        }
        if directions != Shutdown::Read {
            self.outgoing.close();
        }
        Ok(())
    }

    /// Waits until the other end is closed, and discards what it sends until then.
    pub fn wait_for_hang_up(&self) {
        let _ = io::copy(&mut &*self, &mut io::sink());
    }
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (&*self).read(buffer)
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        (&*self).write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Read for &Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.incoming.transfer(Transfer::Read(buffer)) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(0),
            read => read,
        }
    }
}

impl Write for &Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.outgoing.transfer(Transfer::Write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Whether `process` belongs to the same user as this one.
pub(super) fn is_own_user(process: u32) -> bool {
    token::user_of(process).is_ok_and(|theirs| theirs == user::id())
}
