//! Several commands at once on one cache.

use std::{thread, time::Duration};

use vkwarm_fault_driver::{Effect, Fault, Point};
use vkwarm_tests::{Driver, Run, assert_counts, eventually};

use crate::{machine_with, ready};

#[test]
fn runs_on_one_cache_do_not_repeat_each_others_work() {
    let machine = machine_with(Driver::Radv25, 40);
    let runs = [(); 3].map(|()| machine.vkwarm("precompile a.foz --json").start());
    let reports = runs.map(|run| run.exits(0).json());
    assert_eq!(reports.iter().map(|report| report["compiled"].as_u64().unwrap()).sum::<u64>(), 40);
    assert!(reports.iter().all(|report| report["pending"] == 0));
    assert_eq!(machine.vkwarm("verify").json(0)["loaded"], 40);
}

#[test]
fn a_pause_holds_the_work_and_is_no_stall() {
    let mut machine = machine_with(Driver::Radv25, 30);
    machine.inject(&[Fault::new(Point::Pipeline, Effect::Delay(100))]);
    let run = machine.vkwarm("precompile a.foz -j 1 --stall-timeout 2 --json").start();
    eventually("work has begun", || ready(&machine) > 0);
    assert_eq!(machine.vkwarm("pause --app other").json(0)["paused"], 0);
    assert_eq!(machine.vkwarm("pause").json(0)["paused"], 1);
    let is_stopped =
        |pid| std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap().contains("stopped");
    eventually("the worker is stopped", || run.children().into_iter().all(is_stopped));
    let workers = run.children();
    thread::sleep(Duration::from_secs(3));
    assert!(ready(&machine) < 30);
    assert_eq!(run.children(), workers);
    assert_eq!(machine.vkwarm("resume").json(0)["resumed"], 1);
    assert_counts(&run.exits(0).json(), &[("compiled", 30)]);
    assert_eq!(machine.vkwarm("pause").json(0)["paused"], 0);
}
