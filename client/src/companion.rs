//! The `vkwarm` process of a session, and the thread that listens to it.
//!
//! The process ends when its socket closes or its parent is gone, and its workers end with it.

use std::{
    ffi::OsString,
    io::BufReader,
    net::Shutdown,
    path::{Path, PathBuf},
    process::{Child, Command},
    sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError},
    thread::JoinHandle,
    time::Duration,
};

use vkwarm_platform::{child::spawn_connected, signal, socket::Stream};
use vkwarm_protocol::companion::{self, Event, Request};

use crate::{Error, Progress, Result, progress::ProgressTracker};

/// How long the companion may take to say that it is ready.
const START_TIMEOUT: Duration = Duration::from_secs(30);
/// How long the companion gets to save its work before it is killed.
const EXIT_TIMEOUT: Duration = Duration::from_secs(3);

/// What the companion has said so far.
#[derive(Debug, Default)]
struct CompanionState {
    /// The launch folder, which the companion names once it is ready.
    launch: Option<PathBuf>,
    tracker: ProgressTracker,
    /// The last error message that the companion printed.
    last_error: Option<String>,
    /// Whether the companion's end of the socket has closed.
    is_gone: bool,
}

#[derive(Debug, Default)]
struct Shared {
    state: Mutex<CompanionState>,
    changed: Condvar,
}

#[derive(Debug)]
pub struct Companion {
    child: Child,
    socket: Arc<Stream>,
    shared: Arc<Shared>,
    listener: Option<JoinHandle<()>>,
    /// Held while a request is numbered and sent, so that requests are sent in the order of their
    /// numbers.
    send_lock: Mutex<()>,
}

impl Companion {
    /// Starts the executable `service` for `cache`, and returns it with its launch folder.
    pub fn start(service: &Path, cache: &Path) -> Result<(Self, PathBuf)> {
        let mut flag = OsString::from("--cache=");
        flag.push(cache);
        let mut command = Command::new(service);
        command.arg(companion::COMMAND).arg(companion::VERSION.to_string()).arg(flag);
        // A launcher's overlay belongs in the game, not here.
        command.env_remove("LD_PRELOAD");
        let (child, socket) = spawn_connected(command).map_err(Error::system("start", service))?;
        let (socket, shared) = (Arc::new(socket), Arc::<Shared>::default());
        let ends = (Arc::clone(&socket), Arc::clone(&shared));
        let mut this = Self { child, socket, shared, listener: None, send_lock: Mutex::default() };
        let listener =
            signal::spawn_thread_without_signals("vkwarm-client", move || ends.1.listen(&ends.0));
        this.listener = Some(listener.map_err(Error::system("listen to", service))?);

        let state = this.shared.wait(START_TIMEOUT, |state| state.launch.is_some());
        let launch = state.launch.clone().ok_or_else(|| state.stopped());
        drop(state);
        Ok((this, launch?))
    }

    /// Sends the request that `make` gives for the number of the next round.
    pub fn send(&self, make: impl FnOnce(u64) -> Request) -> Result<()> {
        let _sending = self.send_lock.lock().unwrap_or_else(PoisonError::into_inner);
        let mut state = self.shared.lock();
        let request = make(state.tracker.next_round());
        state.tracker.note_request(request);
        drop(state);
        companion::send(&*self.socket, &request).map_err(|_| self.shared.lock().stopped())
    }

    /// Waits until nothing is left to do, or at most `limit`.
    pub fn wait(&self, limit: Duration) -> Result<Progress> {
        let state = self.shared.wait(limit, |state| limit.is_zero() || !state.tracker.is_busy());
        if state.is_gone { Err(state.stopped()) } else { state.tracker.progress() }
    }
}

impl Drop for Companion {
    fn drop(&mut self) {
        let _ = self.socket.shutdown(Shutdown::Write);
        // Kill it only while its end of the socket is open. After that the program may have reaped
        // it, and its process id may be another's.
        if !self.shared.wait(EXIT_TIMEOUT, |_| false).is_gone {
            let _ = self.child.kill();
        }
        let _ = self.child.wait();
        let _ = self.socket.shutdown(Shutdown::Both);
        let _ = self.listener.take().map(JoinHandle::join);
    }
}

impl CompanionState {
    fn stopped(&self) -> Error {
        Error::Stopped(self.last_error.clone().unwrap_or("it gave no reason".into()))
    }

    fn receive(&mut self, line: &[u8]) {
        match serde_json::from_slice(line) {
            Ok(Event::Ready { launch }) => self.launch = Some(launch.into()),
            Ok(event) => self.tracker.receive(event),
            Err(_) => {
                if let Some((_, error)) = String::from_utf8_lossy(line).split_once("error: ") {
                    self.last_error = Some(error.trim().into());
                }
            }
        }
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, CompanionState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits until `is_enough` holds for the state, the companion is gone, or `limit` is over.
    fn wait(
        &self,
        limit: Duration,
        is_enough: impl Fn(&CompanionState) -> bool,
    ) -> MutexGuard<'_, CompanionState> {
        let goes_on = |state: &mut CompanionState| !state.is_gone && !is_enough(state);
        let waited = self.changed.wait_timeout_while(self.lock(), limit, goes_on);
        waited.unwrap_or_else(PoisonError::into_inner).0
    }

    fn listen(&self, socket: &Stream) {
        for line in companion::lines(BufReader::new(socket)) {
            self.lock().receive(&line);
            self.changed.notify_all();
        }
        self.lock().is_gone = true;
        self.changed.notify_all();
    }
}
