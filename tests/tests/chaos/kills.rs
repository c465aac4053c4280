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
/// More compiles than all workers have threads, so one thread has finished one and said so.
const PROOF_OF_WORK: u64 = 2 * JOBS + 2;

#[derive(Debug, Default)]
struct Figures {
    workers: u64,
    coordinators: u64,
    runs: u64,
    pipelines: u64,
    compiled_again: u64,
}

impl Figures {
    fn kills(&self) -> u64 {
        self.workers + self.coordinators
    }
}

/// One archive's way from nothing to complete.
struct Round<'a> {
    machine: Machine,
    run: Running,
    saved: Saved,
    /// How many workers were killed since one was last seen to finish an item.
    strikes: u32,
    compiles_at_last_kill: u64,
    figures: &'a mut Figures,
}

/// Starts `vkwarm` in a session of its own, by which its descendants are known even as orphans.
fn start(machine: &Machine, arguments: &str) -> Running {
    machine.command("setsid").arg(built("vkwarm")).args(arguments.split(' ')).start()
}

/// The living processes that descend from one that [`start`] gave.
fn descendants(leader: u32) -> Vec<u32> {
    let session = |pid: u32| {
        let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
        stat.rsplit_once(") ")?.1.split(' ').nth(3)?.parse().ok()
    };
    let names = fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.file_name());
    let pids = names.filter_map(|name| name.to_str()?.parse().ok());
    pids.filter(|&pid| pid != leader && session(pid) == Some(leader) && is_alive(pid)).collect()
}

fn kill(pid: u32) -> bool {
    let hit = kill_process(Pid::from_raw(pid as i32).unwrap(), Signal::KILL).is_ok();
    eventually("it is dead", || !is_alive(pid));
    hit
}

impl<'a> Round<'a> {
    fn start(pipelines: u64, figures: &'a mut Figures) -> Self {
        let mut machine = Machine::new(Driver::Radv25);
        machine.generate("a.foz", &tiny(pipelines, figures.runs));
        // The delay keeps a fast machine from finishing between two kills.
        let delay = Fault::new(Point::Pipeline, Effect::Delay(5));
        machine.inject(&[Fault::counter(Point::Pipeline), delay]);
        let run = start(&machine, PRECOMPILE);
        Self {
            machine,
            run,
            saved: Saved::default(),
            strikes: 0,
            compiles_at_last_kill: 0,
            figures,
        }
    }

    fn is_over(&mut self) -> bool {
        self.run.child.try_wait().unwrap().is_some()
    }

    fn await_compiles(&mut self, count: u64) {
        let goal = self.compiles_at_last_kill + count;
        eventually("work goes on", || self.machine.counted() >= goal || self.is_over());
    }

    /// A wait by the clock ends in imports, probes and starts. The others end in merges and compiles.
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
            self.await_compiles(PROOF_OF_WORK);
        }
        if self.machine.counted() >= self.compiles_at_last_kill + PROOF_OF_WORK {
            self.strikes = 0;
        }
        if random.choice(descendants(self.run.child.id())).is_some_and(kill) {
            self.strikes += 1;
            self.figures.workers += 1;
            self.compiles_at_last_kill = self.machine.counted();
        }
    }

    fn kill_coordinator(&mut self) {
        self.run.child.kill().unwrap();
        if self.run.child.wait().unwrap().code().is_none() {
            eventually("no worker is left", || descendants(self.run.child.id()).is_empty());
            self.figures.coordinators += 1;
            (self.strikes, self.compiles_at_last_kill) = (0, self.machine.counted());
            self.run = start(&self.machine, PRECOMPILE);
        }
    }

    fn play(mut self, pipelines: u64, most_kills: u64, random: &mut Rng) {
        let (cache, before) = (self.machine.cache("game"), self.figures.kills());
        while self.figures.kills() < most_kills && !self.is_over() {
            self.await_random_moment(random);
            match random.u8(..3) {
                0 => self.kill_coordinator(),
                _ => self.kill_worker(random),
            }
            self.saved.update(&cache);
        }
        let leader = self.run.child.id();
        let report = self.run.exits(0).json();
        let count = |name: &str| report[name].as_u64().unwrap();
        assert_eq!(count("compiled") + count("from_store"), pipelines, "{report:#}");
        assert_eq!(descendants(leader), [0; 0]);
        self.saved.update(&cache);

        let (again, kills) = (self.machine.counted() - pipelines, self.figures.kills() - before);
        assert!(again <= JOBS * kills, "{kills} kills cost {again} compiles");
        let verified = self.machine.vkwarm("verify").json(0);
        assert_eq!(verified["loaded"], pipelines);
        assert_eq!(Folder::of(&cache).parts().unwrap(), []);
        self.figures.runs += 1;
        self.figures.pipelines += pipelines;
        self.figures.compiled_again += again;
    }
}

#[test]
fn random_kills_cost_only_the_items_in_flight() {
    let (kills, pipelines) = quick_or_long((14, 150), (1000, 400));
    let (mut random, mut figures) = (Rng::with_seed(5), Figures::default());
    while figures.kills() < kills {
        Round::start(pipelines, &mut figures).play(pipelines, kills, &mut random);
    }
    println!("{figures:?}");
    assert!(figures.workers > 0 && figures.coordinators > 0);
}

#[test]
fn killing_every_worker_stops_the_run_and_blames_nothing() {
    let mut machine = Machine::new(Driver::Radv25);
    machine.generate("a.foz", &tiny(4, 0));
    machine.inject(&[Fault::counter(Point::Pipeline), Fault::new(Point::Pipeline, Effect::Hang)]);
    let mut run = start(&machine, PRECOMPILE);
    let mut compiles = 0;
    eventually("the run gives up", || {
        if machine.counted() > compiles {
            compiles = machine.counted();
            descendants(run.child.id()).into_iter().for_each(|pid| _ = kill(pid));
        }
        run.child.try_wait().unwrap().is_some()
    });
    let ran = run.exits(3);
    ran.says("three workers in a row").says("killed from outside");
    assert_counts(&ran.json(), &[("pending", 4)]);
    machine.inject(&[]);
    assert_counts(&machine.vkwarm(PRECOMPILE).exits(0).json(), &[("compiled", 4)]);
}
