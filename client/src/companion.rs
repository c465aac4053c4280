//! The `vkwarm` process of a session, and the thread that listens to it.
//!
//! It ends when its socket closes or its parent is gone, and its workers end with it.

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

use vkwarm_protocol::companion::{self, Event, Request};

use crate::{
    Error, Progress, Result,
    os::{self, Socket},
    progress::Tracker,
};

/// How long it may take to start.
const PATIENCE: Duration = Duration::from_secs(30);
/// How long it gets to save its work before it is killed.
const GRACE: Duration = Duration::from_secs(3);

#[derive(Debug, Default)]
struct Heard {
    launch: Option<PathBuf>,
    tracker: Tracker,
    /// The last error that it printed.
    complaint: Option<String>,
    is_gone: bool,
}

#[derive(Debug, Default)]
struct Shared {
    heard: Mutex<Heard>,
    changed: Condvar,
}

#[derive(Debug)]
pub struct Companion {
    child: Child,
    socket: Arc<Socket>,
    shared: Arc<Shared>,
    listener: Option<JoinHandle<()>>,
    /// Held while a request is numbered and sent, so that the two orders agree.
    turn: Mutex<()>,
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
        let (child, socket) =
            os::spawn_connected(command).map_err(Error::system("start", service))?;
        let (socket, shared) = (Arc::new(socket), Arc::<Shared>::default());
        let ends = (Arc::clone(&socket), Arc::clone(&shared));
        let mut this = Self { child, socket, shared, listener: None, turn: Mutex::default() };
        let listener = os::spawn_thread(move || ends.1.listen(&ends.0));
        this.listener = Some(listener.map_err(Error::system("listen to", service))?);

        let heard = this.shared.wait(PATIENCE, |heard| heard.launch.is_some());
        let launch = heard.launch.clone().ok_or_else(|| heard.stopped());
        drop(heard);
        Ok((this, launch?))
    }

    /// Sends the request that `make` gives for the number of the next round.
    pub fn ask(&self, make: impl FnOnce(u64) -> Request) -> Result<()> {
        let _turn = self.turn.lock().unwrap_or_else(PoisonError::into_inner);
        let mut heard = self.shared.lock();
        let request = make(heard.tracker.next_round());
        heard.tracker.ask(request);
        drop(heard);
        companion::send(&*self.socket, &request).map_err(|_| self.shared.lock().stopped())
    }

    /// Waits until nothing is left to do, or at most `limit`.
    pub fn wait(&self, limit: Duration) -> Result<Progress> {
        let heard = self.shared.wait(limit, |heard| limit.is_zero() || !heard.tracker.is_busy());
        if heard.is_gone { Err(heard.stopped()) } else { heard.tracker.progress() }
    }
}

impl Drop for Companion {
    fn drop(&mut self) {
        let _ = self.socket.shutdown(Shutdown::Write);
        // Once its end has closed, the program may have reaped it, and its id may be another's.
        if !self.shared.wait(GRACE, |_| false).is_gone {
            let _ = self.child.kill();
        }
        let _ = self.child.wait();
        let _ = self.socket.shutdown(Shutdown::Both);
        let _ = self.listener.take().map(JoinHandle::join);
    }
}

impl Heard {
    fn stopped(&self) -> Error {
        Error::Stopped(self.complaint.clone().unwrap_or("it gave no reason".into()))
    }

    fn hear(&mut self, line: &[u8]) {
        match serde_json::from_slice(line) {
            Ok(Event::Ready { launch }) => self.launch = Some(launch.into()),
            Ok(event) => self.tracker.hear(event),
            Err(_) => {
                if let Some((_, error)) = String::from_utf8_lossy(line).split_once("error: ") {
                    self.complaint = Some(error.trim().into());
                }
            }
        }
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Heard> {
        self.heard.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits until `is_enough`, the companion is gone, or `limit` is over.
    fn wait(&self, limit: Duration, is_enough: impl Fn(&Heard) -> bool) -> MutexGuard<'_, Heard> {
        let goes_on = |heard: &mut Heard| !heard.is_gone && !is_enough(heard);
        let waited = self.changed.wait_timeout_while(self.lock(), limit, goes_on);
        waited.unwrap_or_else(PoisonError::into_inner).0
    }

    fn listen(&self, socket: &Socket) {
        for line in companion::lines(BufReader::new(socket)) {
            self.lock().hear(&line);
            self.changed.notify_all();
        }
        self.lock().is_gone = true;
        self.changed.notify_all();
    }
}
