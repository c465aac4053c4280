//! What a player does: setting up once, listing games, and reading a launch's report.

mod finish;
mod games;
mod launchers;
mod notification;
mod report;
mod setup;

use std::{ops::Deref, process::Command, thread, time::Duration};

use serde_json::Value;
use vkwarm_tests::{Driver, Machine, Run, built, eventually};

/// A machine whose files are in the XDG folders. Whatever runs on it is killed when this is dropped.
struct Desktop(Machine);

impl Desktop {
    fn new() -> Self {
        let mut machine = Machine::new(Driver::Radv25);
        machine.unset("VKWARM_HOME");
        Self(machine)
    }

    /// Puts a copy of the test program at `path`.
    fn install_game(&self, path: &str) {
        // Not copied here, since another test's child could inherit a file that is open for writing.
        self.command("install").arg("-D").arg(built("vkwarm-test-program")).arg(path).exits(0);
    }

    fn write_script(&self, path: &str, text: &str) {
        self.write("draft", format!("#!/bin/sh\n{text}\n"));
        self.command("install").args(["-D", "draft", path]).exits(0);
    }

    /// The command that starts the game at `path`, which creates four pipelines.
    fn game(&self, path: &str) -> Command {
        let mut command = self.command(self.path(path));
        command.args(["compute", "4"]);
        command
    }
}

impl Deref for Desktop {
    type Target = Machine;

    fn deref(&self) -> &Machine {
        &self.0
    }
}

impl Drop for Desktop {
    fn drop(&mut self) {
        self.kill_processes();
    }
}

/// Waits until the only app has this many launches and every pipeline ready, and returns its status.
#[track_caller]
fn finished(machine: &Machine, launches: u64) -> Value {
    let mut app = Value::Null;
    eventually("the launch is stored and compiled", || {
        thread::sleep(Duration::from_millis(50));
        let mut status = machine.vkwarm("status").json(0);
        assert!(status["caches"][1].is_null(), "{status:#}");
        app = status["caches"][0].take();
        app["launches"].as_u64() >= Some(launches) && app["stamps"][0]["ready"] == app["pipelines"]
    });
    assert_eq!(app["launches"], launches);
    app
}
