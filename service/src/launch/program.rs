//! Running the user's program, so that it gets its signals and gives its exit code as it would
//! alone.

use std::{
    ffi::OsString,
    io,
    path::Path,
    process::{Command, ExitStatus},
    thread,
};

use vkwarm_platform::{
    child,
    signal::{self, Catcher, Caught, Signal},
    this_process,
};
use vkwarm_protocol::launch::variable;
use vkwarm_store::{Context, control::POLL_INTERVAL};

use super::descendants::Descendants;
use crate::notice::Notice;

/// The signals that are passed on to the program. Stop and continue are not, as the terminal sends
/// those to both processes.
const FORWARDED: [Signal; 7] = [
    Signal::HangUp,
    Signal::Interrupt,
    Signal::Quit,
    Signal::Terminate,
    Signal::User1,
    Signal::User2,
    Signal::Alarm,
];
/// The forwarded signals that ask a program to end.
const ENDING: [Signal; 4] = [Signal::HangUp, Signal::Interrupt, Signal::Quit, Signal::Terminate];

/// A command line, with what is added to its environment.
pub struct Program {
    name: OsString,
    command: Command,
}

impl Program {
    /// The program `name`, with these arguments.
    pub fn new(name: &OsString, arguments: &[OsString]) -> Self {
        let mut command = Command::new(name);
        child::start_as_a_shell_would(command.args(arguments));
        Self { name: name.clone(), command }
    }

    /// Adds `variables` to the program's environment, and removes `VKWARM_DISABLE`.
    pub fn set(&mut self, variables: Vec<(&'static str, OsString)>) {
        // The loader takes any value of the off switch, even 0, to mean off.
        self.command.envs(variables).env_remove(variable::DISABLE);
    }

    /// Removes the variable that has the loader load the layer, which an outer launch may have set.
    pub fn keep_layer_out(&mut self) {
        self.command.env_remove(variable::ENABLE);
    }

    /// Replaces this process with the program. It returns only if that fails, with the status that
    /// a shell would give.
    pub fn replace_this_process(mut self, context: &Context) -> ExitStatus {
        let error = this_process::replace_with(&mut self.command);
        self.report_start_failure(error, context)
    }

    /// Runs the program to its end, passing on the signals that are sent to this process. `started`
    /// is called once the program runs, and returns the id of any process that it starts for vkwarm
    /// itself.
    pub fn run(
        mut self,
        context: &Context,
        started: impl FnOnce() -> Option<u32>,
    ) -> Result<Ended, ExitStatus> {
        // A signal that this process ignores, as under nohup, must stay ignored in the program.
        let wanted = FORWARDED.into_iter().filter(|&signal| !signal::is_ignored(signal));
        let Ok(mut signals) = Catcher::new(wanted.chain([Signal::Child])) else {
            return Err(self.replace_this_process(context));
        };
        let mut descendants = Descendants::track();
        let mut child =
            self.command.spawn().map_err(|error| self.report_start_failure(error, context))?;
        let is_watched = signals.watch(&child).is_ok();
        started().into_iter().for_each(|own| descendants.ignore(own));
        let mut was_told_to_end = false;
        if !is_watched {
            let _ = child.wait();
        }
        loop {
            if let Some(status) =
                child.try_wait().map_err(|error| self.report_start_failure(error, context))?
            {
                return Ok(Ended { status, descendants, signals, was_told_to_end });
            }
            descendants.reap(Some(child.id()));
            for caught in signals.wait() {
                was_told_to_end |= ENDING.contains(&caught.signal);
                forward(&caught, child.id());
            }
        }
    }

    /// Reports why the program did not start, and returns the status that a shell would.
    fn report_start_failure(&self, error: io::Error, context: &Context) -> ExitStatus {
        let code = if error.kind() == io::ErrorKind::NotFound { 127 } else { 126 };
        context.notify(Notice::ProgramNotStarted(self.name.clone(), error));
        child::status_of_code(code)
    }
}

/// A command that has ended. Processes that it started may still run.
pub struct Ended {
    /// The command's exit status.
    pub status: ExitStatus,
    /// The processes that the command started.
    pub descendants: Descendants,
    signals: Catcher,
    was_told_to_end: bool,
}

impl Ended {
    /// Waits until the game that reports to the folder `launch` has gone, or a signal asks for the
    /// end. Signals go on to the processes that the command left.
    pub fn follow(&mut self, launch: &Path) {
        while !self.was_told_to_end && self.descendants.is_game_running(launch) {
            thread::sleep(POLL_INTERVAL * 5);
            for caught in self.signals.pending() {
                self.was_told_to_end |= ENDING.contains(&caught.signal);
                self.descendants.running().into_iter().for_each(|it| forward(&caught, it));
            }
        }
    }
}

/// Passes a signal on to `process`, unless that process has already received it or is its sender.
fn forward(caught: &Caught, process: u32) {
    // Keys pressed in a terminal go to its whole process group, and so reach it anyway.
    if caught.signal != Signal::Child && !caught.from_keyboard && caught.sender != Some(process) {
        signal::send(process, caught.signal);
    }
}
