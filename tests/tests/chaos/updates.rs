//! One real driver takes another's place on disk, while a run is under way.

use std::{fs, path::PathBuf};

use rustix::process::{Pid, Signal, kill_process};
use vkwarm_fault_driver::{Effect, Fault, Point};
use vkwarm_tests::*;

use crate::{Saved, tiny};

const PIPELINES: u64 = 20;
const LIBRARY: &str = "libvulkan_radeon.so";
const PRECOMPILE: &str = "precompile a.foz --app game --jobs 1 --json";

fn mesa_25() -> PathBuf {
    let mut variables = Driver::Radv25.variables().into_iter();
    variables.find(|(name, _)| name == "LD_LIBRARY_PATH").unwrap().1.into()
}

/// Installs a driver as a package manager does, by renaming a new file over the old one.
fn install(machine: &Machine, folder: PathBuf) {
    fs::copy(folder.join(LIBRARY), machine.path("new")).unwrap();
    fs::rename(machine.path("new"), machine.path("lib").join(LIBRARY)).unwrap();
}

/// A run on Mesa 25 that has finished some items, and is stopped. Mesa 22 has been installed.
fn updated_midway() -> (Machine, Running) {
    let mut machine = Machine::new(Driver::Radv25);
    machine.generate("a.foz", &tiny(PIPELINES, 0));
    fs::create_dir(machine.path("lib")).unwrap();
    install(&machine, mesa_25());
    machine.set("LD_LIBRARY_PATH", std::env::join_paths([machine.path("lib"), mesa_25()]).unwrap());
    let delay = Fault::new(Point::Pipeline, Effect::Delay(40));
    machine.inject(&[Fault::counter(Point::Pipeline), delay]);
    let run = machine.vkwarm(PRECOMPILE).start();
    eventually("work has begun", || machine.counted() > 3);
    run.signal(Signal::STOP);
    install(&machine, "/usr/lib/x86_64-linux-gnu".into());
    (machine, run)
}

#[test]
fn a_worker_that_lives_through_an_update_finishes_and_the_next_run_sees_the_new_driver() {
    let (machine, run) = updated_midway();
    run.signal(Signal::CONT);
    let old = run.exits(0).json();
    assert_counts(&old, &[("compiled", PIPELINES)]);
    let new = machine.vkwarm(PRECOMPILE).exits(0).json();
    assert_counts(&new, &[("compiled", PIPELINES)]);
    assert_eq!([&old["backend"], &new["backend"]], ["binary", "pipeline-cache"]);
}

#[test]
fn a_worker_that_starts_after_an_update_stops_the_run_and_nothing_is_lost_or_mixed() {
    let (machine, run) = updated_midway();
    for worker in run.children() {
        kill_process(Pid::from_raw(worker as i32).unwrap(), Signal::KILL).unwrap();
    }
    run.signal(Signal::CONT);
    let report = run.exits(3).says("Was the driver updated?").json();
    let done = report["compiled"].as_u64().unwrap();
    assert!(done >= 3);
    assert_counts(&report, &[("compiled", done), ("pending", PIPELINES - done)]);
    let mut saved = Saved::default();
    saved.update(&machine.cache("game"));

    install(&machine, mesa_25());
    let kept = saved.results.len() as u64;
    let report = machine.vkwarm(PRECOMPILE).exits(0).json();
    assert!(kept >= done);
    assert_counts(&report, &[("from_store", kept), ("compiled", PIPELINES - kept)]);
    assert_eq!(machine.vkwarm("verify").json(0)["loaded"], PIPELINES);
}
