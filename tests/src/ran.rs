//! Running a command, and checking what came of it.

use std::{
    fs::{self, File},
    os::fd::AsRawFd,
    process::{Child, Command, ExitStatus},
};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

/// Ways to run a [`Command`] in a test.
pub trait Run {
    /// Starts it.
    fn start(&mut self) -> Running;

    /// Runs it to its end, and checks its exit code.
    #[track_caller]
    fn exits(&mut self, code: i32) -> Ran {
        self.start().exits(code)
    }

    /// Runs it with `--json`, checks its exit code, and returns what it printed.
    #[track_caller]
    fn json(&mut self, code: i32) -> Value;
}

impl Run for Command {
    fn start(&mut self) -> Running {
        let [stdout, stderr] = [(); 2].map(|()| tempfile::tempfile().unwrap());
        self.stdout(stdout.try_clone().unwrap()).stderr(stderr.try_clone().unwrap());
        Running { child: self.spawn().unwrap(), stdout, stderr }
    }

    #[track_caller]
    fn json(&mut self, code: i32) -> Value {
        self.arg("--json").exits(code).json()
    }
}

/// A command that was started. It is killed if the test ends first.
pub struct Running {
    /// Its process.
    pub child: Child,
    stdout: File,
    stderr: File,
}

impl Running {
    /// Sends it a signal.
    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    /// The processes that it has started and not waited for.
    pub fn children(&self) -> Vec<u32> {
        let threads = fs::read_dir(format!("/proc/{}/task", self.child.id())).unwrap().flatten();
        let lists = threads.filter_map(|t| fs::read_to_string(t.path().join("children")).ok());
        lists.collect::<String>().split_whitespace().map(|pid| pid.parse().unwrap()).collect()
    }

    /// What it has written to standard output so far.
    pub fn stdout(&self) -> String {
        written_to(&self.stdout)
    }

    /// What it has written to standard error so far.
    pub fn stderr(&self) -> String {
        written_to(&self.stderr)
    }

    /// Waits for its end.
    pub fn wait(mut self) -> Ran {
        crate::eventually("the command ended", || self.child.try_wait().unwrap().is_some());
        Ran { status: self.child.wait().unwrap(), stdout: self.stdout(), stderr: self.stderr() }
    }

    /// Waits for its end, and checks its exit code.
    #[track_caller]
    pub fn exits(self, code: i32) -> Ran {
        let ran = self.wait();
        assert_eq!(ran.status.code(), Some(code), "\n{}\n{}", ran.stdout, ran.stderr);
        ran
    }
}

/// Opens the file anew, since the command shares its offset.
fn written_to(file: &File) -> String {
    let bytes = fs::read(format!("/proc/self/fd/{}", file.as_raw_fd())).unwrap();
    String::from_utf8_lossy(&bytes).into()
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

/// The exit status and output of a command that has ended.
#[derive(Debug)]
pub struct Ran {
    /// How it ended.
    pub status: ExitStatus,
    /// Its standard output.
    pub stdout: String,
    /// Its standard error.
    pub stderr: String,
}

impl Ran {
    /// Its standard output, which must be one JSON value.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in {self:?}"))
    }

    /// Checks that it printed `text`, on either stream.
    #[track_caller]
    pub fn says(&self, text: &str) -> &Self {
        let (stdout, stderr) = (&self.stdout, &self.stderr);
        assert!(stdout.contains(text) || stderr.contains(text), "no {text:?} in\n{stdout}{stderr}");
        self
    }
}
