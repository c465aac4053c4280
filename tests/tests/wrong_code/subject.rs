//! The test program that prints the statistics of its code, with and without vkwarm.

use std::{fs, process::Command};

use serde_json::Value;
use vkwarm_tests::{Driver, Machine, Ran, Run, built};

/// Variables that are set for the program alone, as a launch option sets them.
pub type Setting<'a> = &'a [(&'a str, &'a str)];

pub struct Subject {
    pub machine: Machine,
}

/// What a launch under vkwarm came to.
pub struct Launched {
    pub code: Value,
    pub report: Value,
}

impl Launched {
    /// Whether everything that was looked up was a hit.
    pub fn is_served(&self) -> bool {
        self.report["misses"] == 0 && self.report["hits"] != 0
    }
}

pub fn code_of(ran: &Ran) -> Option<Value> {
    let mut summary: Value = serde_json::from_str(ran.stdout.lines().last()?).ok()?;
    Some(summary["code"].take()).filter(Value::is_object)
}

impl Subject {
    /// A machine on which the program has been launched with no setting, and precompiled.
    pub fn warm(driver: Driver) -> Self {
        let subject = Self { machine: Machine::new(driver) };
        subject.launch(&[]);
        subject.precompile();
        subject
    }

    /// Runs the program without vkwarm. Some settings keep it from working, or from ever ending.
    pub fn bare(&self, setting: Setting) -> Ran {
        let mut limited = self.machine.command("timeout");
        limited.args(["--signal=KILL", "30", "env"]);
        with_program(limited, setting).start().wait()
    }

    #[track_caller]
    pub fn launch(&self, setting: Setting) -> Launched {
        let run = self.machine.vkwarm("run --app game --no-warmup --report report.json -- env");
        let code = code_of(&with_program(run, setting).exits(0)).unwrap();
        let report = fs::read(self.machine.path("report.json")).unwrap();
        Launched { code, report: serde_json::from_slice(&report).unwrap() }
    }

    /// Precompiles with none of the program's settings in the environment.
    #[track_caller]
    pub fn precompile(&self) -> Value {
        self.machine.vkwarm("precompile").json(0)
    }
}

fn with_program(mut env: Command, setting: Setting) -> Command {
    env.args(setting.iter().map(|(name, value)| format!("{name}={value}")));
    env.arg(built("vkwarm-test-program")).arg("fingerprints");
    env
}
