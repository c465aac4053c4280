//! Eight processes at once on one cache.

use std::{
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread,
    time::Duration,
};

use vkwarm_cache_format::{Folder, Snapshot, Source};
use vkwarm_fault_driver::{Effect, Fault, Point};
use vkwarm_tests::*;

use crate::{Saved, tiny};

/// The pipelines in each archive, and in each launch.
const PIPELINES_PER_STEP: u64 = 10;

fn precompile(machine: &Machine, seed: u64) {
    machine.generate(&format!("{seed}.foz"), &tiny(PIPELINES_PER_STEP, seed));
    machine.vkwarm(&format!("precompile {seed}.foz --app game")).exits(0);
}

/// The test program makes the pipelines numbered from `first`. Gives the hits.
fn launch(machine: &Machine, first: u64, count: u64) -> u64 {
    let mut command = machine.vkwarm("run --app game --json --");
    // With the archives' versions, launches do not retire the archives' pipelines.
    command.arg(built("vkwarm-test-program")).args(["--app-version=1", "--engine-version=1"]);
    command.args(["compute", &count.to_string(), "--first"]);
    let ran = command.arg(first.to_string()).exits(0);
    assert!(!ran.stderr.contains("warning"), "{}", ran.stderr);
    let report: serde_json::Value =
        serde_json::from_str(ran.stdout.split_once('\n').unwrap().1).unwrap();
    assert_eq!(report["created"], count);
    report["hits"].as_u64().unwrap()
}

/// Two each of `run` and `precompile` add pipelines, while two each of `compact` and `verify` are
/// repeated, and a reader checks that the cache loses nothing.
fn run_eight_processes(machine: &Machine, rounds: u64) {
    let over = AtomicBool::new(false);
    let repeat = |command| {
        while !over.load(Relaxed) {
            machine.vkwarm(command).exits(0);
        }
    };
    thread::scope(|scope| {
        let mut adders = Vec::new();
        for side in 0..2 {
            let numbers = move || (0..rounds).map(move |round| 2 * round + side);
            adders.push(scope.spawn(move || numbers().for_each(|it| precompile(machine, 1 + it))));
            adders.push(scope.spawn(move || {
                numbers()
                    .for_each(|it| _ = launch(machine, it * PIPELINES_PER_STEP, PIPELINES_PER_STEP))
            }));
            scope.spawn(|| repeat("compact"));
            scope.spawn(|| repeat("verify"));
        }
        scope.spawn(|| {
            let mut saved = Saved::default();
            while !over.load(Relaxed) {
                saved.update(&machine.cache("game"));
                thread::sleep(Duration::from_millis(20));
            }
        });
        let outcomes: Vec<_> = adders.into_iter().map(|adder| adder.join()).collect();
        over.store(true, Relaxed);
        assert!(outcomes.iter().all(Result::is_ok));
    });
}

#[test]
fn eight_processes_leave_one_cache_correct() {
    let (machine, rounds) = (Machine::new(Driver::Radv25), quick_or_long(1, 10));
    precompile(&machine, 0);
    run_eight_processes(&machine, rounds);

    let (launched, imported) =
        (2 * rounds * PIPELINES_PER_STEP, (2 * rounds + 1) * PIPELINES_PER_STEP);
    let report = machine.vkwarm("precompile").json(0);
    assert_eq!([&report["total"], &report["pending"]], [launched + imported, 0]);
    let cache = machine.cache("game");
    let usages = Snapshot::open(&cache).unwrap().usages().map(|it| it.unwrap().1);
    let uses: Vec<_> =
        usages.filter(|it| it.source == Source::Recorded).map(|it| it.uses).collect();
    assert_eq!(uses, vec![1; launched as usize], "each launch is merged exactly once");
    assert_eq!(Folder::of(&cache).parts().unwrap(), []);
    assert!(machine.vkwarm("verify").json(0)["loaded"].as_u64() >= Some(launched + imported));
    assert_eq!(launch(&machine, 0, launched), launched);
}

/// Without the variant, another process could merge the first results, and a compaction would drop
/// them as belonging to no variant.
#[test]
fn a_variant_is_in_the_cache_before_its_first_compile() {
    let mut machine = Machine::new(Driver::Radv25);
    machine.generate("a.foz", &tiny(1, 0));
    machine.inject(&[Fault::counter(Point::Pipeline), Fault::new(Point::Pipeline, Effect::Hang)]);
    let _run = machine.vkwarm("precompile a.foz --app game").start();
    eventually("work has begun", || machine.counted() > 0);
    assert_eq!(Snapshot::open(machine.cache("game")).unwrap().variants().unwrap().len(), 1);
}
