//! The user's program, whose signals and exit code stay its own.

use std::{
    ffi::OsString,
    io,
    os::unix::process::{CommandExt, ExitStatusExt},
    path::Path,
    process::{self, Command, ExitStatus},
    thread,
};

use signal_hook::{
    consts::signal::*,
    iterator::{SignalsInfo, exfiltrator::WithOrigin},
    low_level::siginfo::{Cause, Origin},
};

use vkwarm_protocol::launch::variable;

use super::follow::Descendants;
use crate::{control::TICK, report::say, sys};

/// Stopping and continuing are left alone: the terminal does those to both of us.
const FORWARDED: [i32; 7] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM];
/// Those of them that ask a program to end.
const ENDING: [i32; 4] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM];

/// A command line, with what is added to its environment.
pub struct Program {
    name: OsString,
    command: Command,
}

impl Program {
    /// The program `name`, with these arguments.
    pub fn new(name: &OsString, arguments: &[OsString]) -> Self {
        let mut command = Command::new(name);
        sys::start_as_a_shell_would(command.args(arguments));
        Self { name: name.clone(), command }
    }

    /// Adds to its environment.
    pub fn set(&mut self, variables: Vec<(&'static str, OsString)>) {
        // The loader takes any value of the off switch, even 0, to mean off.
        self.command.envs(variables).env_remove(variable::DISABLE);
    }

    /// Turns this process into it.
    pub fn become_it(mut self) -> ! {
        let error = self.command.exec();
        exit_as(self.refusal(&error))
    }

    /// Runs it to its end, passing on the signals that are sent to this process. `started` is
    /// called once it runs, and gives any process that it starts for vkwarm itself.
    pub fn run(mut self, started: impl FnOnce() -> Option<u32>) -> Result<Ended, ExitStatus> {
        // One that is ignored here, as under nohup, must reach the program ignored too.
        let caught = FORWARDED.into_iter().filter(|&signal| !sys::is_ignored(signal));
        let Ok(mut signals) = SignalsInfo::<WithOrigin>::new(caught.chain([SIGCHLD])) else {
            self.become_it()
        };
        let mut descendants = Descendants::track();
        let mut child = self.command.spawn().map_err(|error| self.refusal(&error))?;
        started().into_iter().for_each(|own| descendants.ignore(own));
        let mut was_told_to_end = false;
        loop {
            if let Some(status) = child.try_wait().map_err(|error| self.refusal(&error))? {
                return Ok(Ended { status, descendants, signals, was_told_to_end });
            }
            descendants.reap(Some(child.id()));
            for origin in signals.wait() {
                was_told_to_end |= ENDING.contains(&origin.signal);
                forward(&origin, child.id());
            }
        }
    }

    /// Says why it did not start, and gives the status that a shell would.
    fn refusal(&self, error: &io::Error) -> ExitStatus {
        say::note(format_args!("cannot run {}: {error}", self.name.display()));
        ExitStatus::from_raw(if error.kind() == io::ErrorKind::NotFound { 127 } else { 126 } << 8)
    }
}

/// A command that has ended. Processes that it started may still run.
pub struct Ended {
    /// How it ended.
    pub status: ExitStatus,
    /// Those processes.
    pub descendants: Descendants,
    signals: SignalsInfo<WithOrigin>,
    was_told_to_end: bool,
}

impl Ended {
    /// Waits until the game that reports to the folder `launch` has gone, or a signal asks for the
    /// end. Signals go on to the processes that the command left.
    pub fn follow(&mut self, launch: &Path) {
        while !self.was_told_to_end && self.descendants.is_game_running(launch) {
            thread::sleep(TICK * 5);
            for origin in self.signals.pending() {
                self.was_told_to_end |= ENDING.contains(&origin.signal);
                self.descendants.running().into_iter().for_each(|it| forward(&origin, it));
            }
        }
    }
}

/// Passes a signal on to `process`, unless it has had it or sent it.
fn forward(origin: &Origin, process: u32) {
    // Keys pressed in a terminal go to its whole process group, and so reach it anyway.
    let from_keys = origin.cause == Cause::Kernel && [SIGINT, SIGQUIT].contains(&origin.signal);
    let from_itself = origin.process.is_some_and(|sender| sender.pid as u32 == process);
    if origin.signal != SIGCHLD && !from_keys && !from_itself {
        sys::signal_process(process, origin.signal);
    }
}

/// Ends this process as the program ended: with its code, or by its signal.
pub fn exit_as(status: ExitStatus) -> ! {
    if let Some(signal) = status.signal() {
        sys::die_of(signal);
    }
    process::exit(status.code().unwrap_or(128 + status.signal().unwrap_or(0)))
}
