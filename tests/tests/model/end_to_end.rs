//! Commands as runs of the real executables, on RADV.

use std::{
    fs,
    io::Write,
    process::{self, Stdio},
    thread,
    time::Duration,
};

use fastrand::Rng;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use vkwarm_tests::{Driver, Machine, Run, Running, built, eventually};

use crate::{
    disk::Disk,
    steps::{Command, End, Launch, Outcome, Product},
    studio::{self, NEW, OLD, Studio},
};

const REPORT: &str = "report.json";
const STATUS_INTERVAL: Duration = Duration::from_millis(50);

pub struct EndToEnd<'a> {
    studio: &'a Studio,
    machine: Machine,
}

impl<'a> EndToEnd<'a> {
    pub fn new(studio: &'a Studio, disk: &Disk) -> Self {
        let mut machine = Machine::new(Driver::Radv25);
        machine.set("VKWARM_HOME", disk.home());
        Self { studio, machine }
    }

    fn start(&self, command: Command) -> Running {
        let on_game = |words: &str| self.machine.vkwarm(&format!("{words} --app game --json"));
        let in_studio = |name| self.studio.machine.path(name);
        match command {
            Command::Launch(launch) => self.launch(launch).start(),
            Command::Precompile { seed, retry } => on_game("precompile")
                .args(seed.then(|| in_studio("game.seed")))
                .args(retry.then_some("--retry"))
                .start(),
            // The daemon reads power and memory from a folder that does not exist.
            Command::DaemonTurn => self.machine.vkwarm("daemon --system-root root").start(),
            Command::Pull => on_game("pull")
                .arg(in_studio("site"))
                .args(["--trust", &self.studio.public_key])
                .start(),
            Command::Compact => on_game("compact").start(),
            Command::ForgetOld => on_game("forget --before-version 2").start(),
            Command::ForgetApp => on_game("forget").start(),
            Command::Status => on_game("status").start(),
        }
    }

    fn launch(&self, launch: Launch) -> process::Command {
        let _ = fs::remove_file(self.machine.path(REPORT));
        let mut run = self.machine.vkwarm(&format!("run --app game --report {REPORT}"));
        run.args((!launch.warms_up).then_some("--no-warmup"));
        if launch.program_dies {
            run.args(["--app-version", "1", "--", "sh", "-c", "echo $$; exec \"$0\" listen"]);
            run.arg(built("vkwarm-test-program")).stdin(Stdio::piped());
        } else {
            studio::add_program(&mut run, launch.first..launch.end);
        }
        run
    }

    /// Has a listening program create its pipelines, and kills it before or after the layer's next write.
    fn kill_program(&self, run: &Running, launch: Launch, random: &mut Rng) {
        let mut orders = run.child.stdin.as_ref().unwrap();
        writeln!(orders, "{} {}", launch.first, launch.end - launch.first).unwrap();
        eventually("the program has its pipelines", || run.stdout().contains("created"));
        thread::sleep(Duration::from_millis(if random.bool() { 0 } else { random.u64(..400) }));
        let pid = run.stdout().lines().next().unwrap().parse().unwrap();
        kill_process(Pid::from_raw(pid).unwrap(), Signal::KILL).unwrap();
    }

    fn stop_when_idle(&self, daemon: &mut Running) {
        eventually("the daemon is idle", || {
            thread::sleep(STATUS_INTERVAL);
            let status = self.machine.vkwarm("status --json").start().wait();
            let status: Value = serde_json::from_str(&status.stdout).unwrap_or_default();
            let state = &status["daemon"];
            let is_idle = state["looking"] == false && state["due"] == json!([]);
            is_idle && state["warming"].is_null() || daemon.child.try_wait().unwrap().is_some()
        });
        assert!(daemon.child.try_wait().unwrap().is_none(), "it ended: {}", daemon.stderr());
        daemon.signal(Signal::TERM);
    }

    fn outcome(&self, command: Command, running: Running) -> Outcome {
        let ran = running.wait();
        assert!(!ran.stderr.contains("panicked"), "{}", ran.stderr);
        let report = match command {
            Command::Launch(_) => fs::read_to_string(self.machine.path(REPORT)).unwrap_or_default(),
            _ => ran.stdout,
        };
        // Exit code 1 without an error says that some pipelines were invalid.
        let is_done = ran.status.success() || !ran.stderr.contains("error:");
        let end = match serde_json::from_str(&report) {
            _ if command == Command::DaemonTurn => End::Stopped,
            Ok(report) if is_done => End::Done(report),
            _ => End::Failed,
        };
        Outcome { end, messages: ran.stderr }
    }
}

impl Product for EndToEnd<'_> {
    fn run(&self, command: Command, random: &mut Rng) -> Outcome {
        let mut running = self.start(command);
        match command {
            Command::Launch(launch) if launch.program_dies => {
                self.kill_program(&running, launch, random)
            }
            Command::DaemonTurn => self.stop_when_idle(&mut running),
            _ => {}
        }
        let outcome = self.outcome(command, running);
        self.machine.kill_processes();
        outcome
    }

    fn kill(&self, command: Command, random: &mut Rng) -> Outcome {
        let command = match command {
            Command::Launch(launch) => Command::Launch(Launch { program_dies: false, ..launch }),
            other => other,
        };
        let usual_micros = match command {
            Command::Launch(_) | Command::Precompile { .. } | Command::DaemonTurn => 150_000,
            Command::Pull => 60_000,
            _ => 20_000,
        };
        let mut running = self.start(command);
        thread::sleep(Duration::from_micros(random.u64(..usual_micros)));
        running.child.kill().unwrap();
        self.machine.kill_processes();
        match running.child.wait().unwrap().code() {
            Some(_) => self.outcome(command, running),
            None => Outcome { end: End::Killed, messages: running.stderr() },
        }
    }

    fn last_launches(&self) -> Vec<Command> {
        let of_all = |numbers: std::ops::Range<usize>| {
            let (first, end) = (numbers.start, numbers.end);
            Command::Launch(Launch { first, end, warms_up: false, program_dies: false })
        };
        vec![of_all(OLD), of_all(NEW)]
    }
}
