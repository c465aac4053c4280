//! SIGKILLs at random moments.
//!
//! Three workers in a row that finish nothing stop a run, however they died. So the random kills
//! take a third worker only once an item has been finished, and one test takes it sooner.

use std::{fs, thread, time::Duration};

use fastrand::Rng;
use rustix::process::{Pid, Signal, kill_process};
use vkwarm_cache_format::Folder;
use vkwarm_fault_driver::{Effect, Fault, Point};
use vkwarm_tests::*;

use crate::{Saved, tiny};

const JOBS: u64 = 2;
const PRECOMPILE: &str = "precompile a.foz --app game --jobs 2 --json";
/// The daemon reads power and memory from a folder that does not exist, so it sees no battery and
/// no memory pressure.
const DAEMON: &str = "daemon --system-root root";
/// More compiles than all workers have threads. Once this many have started, some thread has
/// finished an item and reported it.
const COMPILES_UNTIL_ONE_FINISHED: u64 = 2 * JOBS + 2;

/// A `vkwarm` in a session of its own, by which its descendants are known even as orphans.
struct Leader {
    process: Running,
    arguments: &'static str,
}

impl Leader {
    fn start(machine: &Machine, arguments: &'static str) -> Self {
        let mut command = machine.command("setsid");
        Self { process: command.arg(built("vkwarm")).args(arguments.split(' ')).start(), arguments }
    }

    fn has_ended(&mut self) -> bool {
        self.process.child.try_wait().unwrap().is_some()
    }

    fn descendants(&self) -> Vec<u32> {
        let leader = self.process.child.id();
        let session = |pid: u32| {
            let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
            stat.rsplit_once(") ")?.1.split(' ').nth(3)?.parse().ok()
        };
        let names = fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.file_name());
        let pids = names.filter_map(|name| name.to_str()?.parse().ok());
        pids.filter(|&pid| pid != leader && session(pid) == Some(leader) && is_alive(pid)).collect()
    }

    fn workers(&self) -> Vec<u32> {
        let name = |pid| fs::read_to_string(format!("/proc/{pid}/comm")).unwrap_or_default();
        self.descendants().into_iter().filter(|&pid| name(pid) == "vkwarm-worker\n").collect()
    }

    /// Kills it, and starts it again. Says whether it was still running.
    fn replace(&mut self, machine: &Machine) -> bool {
        self.process.child.kill().unwrap();
        let hit = self.process.child.wait().unwrap().code().is_none();
        eventually("nothing is left of it", || self.descendants().is_empty());
        if hit {
            *self = Self::start(machine, self.arguments);
        }
        hit
    }
}

fn kill(pid: u32) -> bool {
    let hit = kill_process(Pid::from_raw(pid as i32).unwrap(), Signal::KILL).is_ok();
    eventually("it is dead", || !is_alive(pid));
    hit
}

#[derive(Debug, Default)]
struct Figures {
    workers: u64,
    coordinators: u64,
    daemons: u64,
    runs: u64,
    pipelines: u64,
    compiled_again: u64,
}

impl Figures {
    fn kills(&self) -> u64 {
        self.workers + self.coordinators + self.daemons
    }
}

/// The compilation of one cache, from empty to complete, during which processes are killed.
struct Round<'a> {
    machine: Machine,
    pipelines: u64,
    daemon: Leader,
    /// `None` when it is the daemon that starts the coordinator.
    precompile: Option<Leader>,
    saved: Saved,
    /// How many workers were killed since one was last seen to finish an item.
    strikes: u32,
    chores_killed: u32,
    compiles_at_last_kill: u64,
    figures: &'a mut Figures,
}

impl<'a> Round<'a> {
    fn start(pipelines: u64, by_hand: bool, figures: &'a mut Figures) -> Self {
        let mut machine = Machine::new(Driver::Radv25);
        if by_hand {
            machine.generate("a.foz", &tiny(pipelines, figures.runs));
        } else {
            let mut launch = machine.vkwarm("run --app game --no-warmup --");
            launch.arg(built("vkwarm-test-program")).args(["compute", &pipelines.to_string()]);
            launch.exits(0);
        }
        fs::create_dir_all(machine.path("vkwarm")).unwrap();
        let settings = format!("jobs = {JOBS}\n[daemon]\nsettle = 0.01");
        fs::write(machine.path("vkwarm/config.toml"), settings).unwrap();
        // The delay keeps a fast machine from finishing between two kills.
        let delay = Fault::new(Point::Pipeline, Effect::Delay(5));
        machine.inject(&[Fault::counter(Point::Pipeline).except_probes(), delay]);
        Self {
            daemon: Leader::start(&machine, DAEMON),
            precompile: by_hand.then(|| Leader::start(&machine, PRECOMPILE)),
            machine,
            pipelines,
            saved: Saved::default(),
            strikes: 0,
            chores_killed: 0,
            compiles_at_last_kill: 0,
            figures,
        }
    }

    fn is_over(&mut self) -> bool {
        assert!(!self.daemon.has_ended(), "{}", self.daemon.process.stderr());
        self.saved.update(&self.machine.cache("game"));
        match &mut self.precompile {
            Some(precompile) => precompile.has_ended(),
            None => self.saved.results.len() as u64 == self.pipelines,
        }
    }

    fn await_compiles(&mut self, count: u64) {
        let goal = self.compiles_at_last_kill + count;
        eventually("work goes on", || self.machine.counted() >= goal || self.is_over());
    }

    /// After a timed wait, the kill lands in an import, a probe or a worker's start. After the
    /// other waits, it lands in a merge or a compile.
    fn await_random_moment(&mut self, random: &mut Rng) {
        match random.u8(..20) {
            0..8 => thread::sleep(Duration::from_micros(random.u64(..150_000))),
            8 => {
                let cache = self.machine.cache("game");
                let size = || cache.metadata().map_or(0, |it| it.len());
                let before = size();
                eventually("a merge begins", || size() != before || self.is_over());
            }
            _ => self.await_compiles(random.u64(1..30)),
        }
    }

    fn kill_worker(&mut self, random: &mut Rng) {
        if self.strikes == 2 {
            self.await_compiles(COMPILES_UNTIL_ONE_FINISHED);
        }
        if self.machine.counted() >= self.compiles_at_last_kill + COMPILES_UNTIL_ONE_FINISHED {
            self.strikes = 0;
        }
        let workers = self.precompile.as_ref().unwrap_or(&self.daemon).workers();
        if random.choice(workers).is_some_and(kill) {
            self.strikes += 1;
            self.figures.workers += 1;
            self.compiles_at_last_kill = self.machine.counted();
        }
    }

    fn kill_coordinator(&mut self) {
        let hit = match &mut self.precompile {
            Some(precompile) => precompile.replace(&self.machine),
            None => {
                let workers = self.daemon.workers();
                let Some(coordinator) = self.daemon.process.children().pop() else { return };
                let hit = kill(coordinator);
                eventually("no worker is left", || !workers.iter().copied().any(is_alive));
                // A daemon starts its work again twice, and after that only at its next start.
                self.chores_killed += 1;
                if self.chores_killed.is_multiple_of(3) {
                    self.daemon.replace(&self.machine);
                }
                hit
            }
        };
        self.figures.coordinators += u64::from(hit);
        (self.strikes, self.compiles_at_last_kill) = (0, self.machine.counted());
    }

    fn kill_daemon(&mut self) {
        assert!(self.daemon.replace(&self.machine), "{}", self.daemon.process.stderr());
        self.figures.daemons += 1;
        self.compiles_at_last_kill = self.machine.counted();
    }

    fn play(mut self, most_kills: u64, random: &mut Rng) {
        let before = self.figures.kills();
        while self.figures.kills() < most_kills && !self.is_over() {
            self.await_random_moment(random);
            match random.u8(..5) {
                0 => self.kill_coordinator(),
                1 => self.kill_daemon(),
                _ => self.kill_worker(random),
            }
        }
        eventually("the work is complete", || self.is_over());
        let (again, kills) = (self.conclude(), self.figures.kills() - before);
        assert!(again <= JOBS * kills, "{kills} kills cost {again} compiles");
        self.figures.runs += 1;
        self.figures.pipelines += self.pipelines;
        self.figures.compiled_again += again;
    }

    /// Checks what is left, and says how many more compiles there were than pipelines.
    fn conclude(&mut self) -> u64 {
        if let Some(precompile) = self.precompile.take() {
            assert_eq!(precompile.descendants(), [0; 0]);
            assert_eq!(precompile.process.exits(0).json()["pending"], 0);
        }
        eventually("the daemon is idle", || self.daemon.descendants().is_empty());
        let compiles = self.machine.counted();
        assert_eq!(self.machine.vkwarm("verify").json(0)["loaded"], self.pipelines);
        self.saved.update(&self.machine.cache("game"));
        assert_eq!(Folder::of(self.machine.cache("game")).parts().unwrap(), []);
        compiles - self.pipelines
    }
}

fn kill_at_random(by_hand: bool, seed: u64) {
    let (kills, pipelines) = quick_or_long((12, 150), (500, 400));
    let (mut random, mut figures) = (Rng::with_seed(seed), Figures::default());
    while figures.kills() < kills {
        Round::start(pipelines, by_hand, &mut figures).play(kills, &mut random);
    }
    println!("{figures:?}");
}

#[test]
fn random_kills_cost_a_precompile_only_the_items_in_flight() {
    kill_at_random(true, 5);
}

#[test]
fn random_kills_cost_the_daemons_own_work_only_the_items_in_flight() {
    kill_at_random(false, 6);
}

#[test]
fn killing_every_worker_stops_the_run_and_blames_nothing() {
    let mut machine = Machine::new(Driver::Radv25);
    machine.generate("a.foz", &tiny(4, 0));
    machine.inject(&[Fault::counter(Point::Pipeline), Fault::new(Point::Pipeline, Effect::Hang)]);
    let (mut run, mut compiles) = (Leader::start(&machine, PRECOMPILE), 0);
    eventually("the run gives up", || {
        if machine.counted() > compiles {
            compiles = machine.counted();
            run.workers().into_iter().for_each(|pid| _ = kill(pid));
        }
        run.has_ended()
    });
    let ran = run.process.exits(3);
    ran.says("three workers in a row").says("killed from outside");
    assert_counts(&ran.json(), &[("pending", 4)]);
    machine.inject(&[]);
    assert_counts(&machine.vkwarm(PRECOMPILE).exits(0).json(), &[("compiled", 4)]);
}
