//! Starting and ending a launch's warm-up process. It is separate so that its failure cannot affect
//! the process that waits for the program.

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

/// How long the warm-up has to save its work after SIGTERM, before it is killed.
const STOP_TIMEOUT: Duration = Duration::from_millis(1500);
const MAX_REMARKS: usize = 5;

/// A running `vkwarm warm-up`. Dropping it ends the process, and with it its workers.
pub struct WarmUpProcess {
    child: Child,
    log: Option<PathBuf>,
}

/// The user pressed Ctrl-C.
pub struct Cancelled;

impl WarmUpProcess {
    /// Starts the warm-up. Its messages go to the file `log`, or else to standard error.
    pub fn start(vkwarm: &Path, arguments: &[OsString], log: Option<&Path>) -> io::Result<Self> {
        let mut command = Command::new(vkwarm);
        // A launcher preloads its overlay for the game, and the warm-up must not load it.
        command.args(arguments).env_remove("LD_PRELOAD").stdin(Stdio::null()).stdout(Stdio::null());
        if let Some(log) = log {
            command.stderr(File::create(log)?);
        }
        child::isolate(&mut command, &[])?;
        let child = command.spawn()?;
        child::end_with_this_process(child.id());
        Ok(Self { child, log: log.map(Path::to_owned) })
    }

    /// The id of the warm-up's process.
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Waits until the warm-up is done, `limit` is over, or a key is pressed in the terminal.
    pub fn wait_for(mut self, limit: Duration, context: &Context) -> Result<(), Cancelled> {
        // These signals are caught because dying of one would leave the terminal in raw mode.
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
                Some(Key::Interrupt) => return Err(Cancelled),
                Some(Key::Other) => break,
                None => thread::sleep(POLL_INTERVAL / 5),
            }
        }
        drop(keyboard);
        self.stop();
        if signalled.load(Ordering::Relaxed) { Err(Cancelled) } else { Ok(()) }
    }

    /// Waits up to `limit` for the warm-up to end by itself.
    pub fn let_finish(&mut self, limit: Duration) {
        let began = Instant::now();
        while self.is_running() && began.elapsed() < limit {
            thread::sleep(POLL_INTERVAL / 10);
        }
    }

    /// Ends the warm-up, and returns the last few lines of its log.
    pub fn end(mut self) -> Vec<String> {
        self.stop();
        let messages = self.log.take().and_then(|log| fs::read(log).ok()).unwrap_or_default();
        let messages = String::from_utf8_lossy(&messages);
        // The signal that it reports is the one that `stop` has sent.
        let lines = messages.lines().filter(|line| *line != "vkwarm: error: interrupted");
        let mut remarks: Vec<_> =
            lines.map(|line| line.replacen("vkwarm: ", "warm-up: ", 1)).collect();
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
        self.let_finish(STOP_TIMEOUT);
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

impl Drop for WarmUpProcess {
    fn drop(&mut self) {
        self.stop();
    }
}
