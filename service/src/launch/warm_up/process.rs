//! The warm-up process of a launch. It is a process of its own so that nothing that goes wrong in
//! it can touch the one that waits for the program.

use std::{
    ffi::OsString,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::{Duration, Instant},
};

use vkwarm_platform::{
    child,
    signal::{self, Signal},
    terminal::{Key, Keyboard},
};
use vkwarm_store::{Context, control::POLL_INTERVAL};

use crate::notice::Notice;

/// How long it gets to save its work before it is killed.
const GRACE: Duration = Duration::from_millis(1500);
const MAX_REMARKS: usize = 5;

/// A running `vkwarm warm-up`. Dropping it ends the process, and with it its workers.
pub struct WarmUpProcess {
    child: Child,
    log: Option<PathBuf>,
}

/// The user pressed Ctrl-C.
pub struct CalledOff;

impl WarmUpProcess {
    /// Starts it. What it says goes to the file `log`, or else to standard error.
    pub fn start(vkwarm: &Path, arguments: &[OsString], log: Option<&Path>) -> io::Result<Self> {
        let mut command = Command::new(vkwarm);
        // A launcher's overlay belongs in the game, not here.
        command.args(arguments).env_remove("LD_PRELOAD").stdin(Stdio::null()).stdout(Stdio::null());
        if let Some(log) = log {
            command.stderr(File::create(log)?);
        }
        child::isolate(&mut command, &[])?;
        Ok(Self { child: command.spawn()?, log: log.map(Path::to_owned) })
    }

    /// Its process.
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Waits until it is done, `limit` is over, or a key is pressed in the terminal.
    pub fn wait_for(mut self, limit: Duration, context: &Context) -> Result<(), CalledOff> {
        // Dying of one of these would leave the terminal raw.
        let signalled = Arc::new(AtomicBool::new(false));
        for ending in [Signal::HangUp, Signal::Interrupt, Signal::Terminate] {
            if !signal::is_ignored(ending) {
                let _ = signal::set_flag_on(ending, signalled.clone());
            }
        }
        let (began, keyboard) = (Instant::now(), Keyboard::listen());
        if keyboard.is_some() {
            context.notify(Notice::WaitingForKey);
        }
        while began.elapsed() < limit && self.is_running() && !signalled.load(Ordering::Relaxed) {
            match keyboard.as_ref().and_then(Keyboard::pressed) {
                Some(Key::Interrupt) => return Err(CalledOff),
                Some(Key::Other) => break,
                None => thread::sleep(POLL_INTERVAL / 5),
            }
        }
        drop(keyboard);
        self.stop();
        if signalled.load(Ordering::Relaxed) { Err(CalledOff) } else { Ok(()) }
    }

    /// Gives it up to `limit` to end by itself.
    pub fn let_finish(&mut self, limit: Duration) {
        let began = Instant::now();
        while self.is_running() && began.elapsed() < limit {
            thread::sleep(POLL_INTERVAL / 10);
        }
    }

    /// Ends it, and returns the last things that it said.
    pub fn end(mut self) -> Vec<String> {
        self.stop();
        let said = self.log.take().and_then(|log| fs::read(log).ok()).unwrap_or_default();
        let said = String::from_utf8_lossy(&said);
        let mut remarks: Vec<_> =
            said.lines().map(|line| line.replacen("vkwarm: ", "warm-up: ", 1)).collect();
        remarks.dedup();
        remarks.split_off(remarks.len().saturating_sub(MAX_REMARKS))
    }

    fn is_running(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }

    fn stop(&mut self) {
        if self.is_running() {
            signal::send_to_group(self.child.id(), Signal::Terminate);
        }
        self.let_finish(GRACE);
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

impl Drop for WarmUpProcess {
    fn drop(&mut self) {
        self.stop();
    }
}
