//! A seeded model test of the whole store. `docs/testing.md` says what it checks.

mod copies;
mod disk;
mod end_to_end;
mod expectations;
mod in_process;
mod stand_ins;
mod steps;
mod studio;

use std::{
    collections::BTreeMap,
    env,
    ops::Range,
    panic::{self, AssertUnwindSafe},
    time::Instant,
};

use fastrand::Rng;
use vkwarm_tests::quick_or_long;

use crate::{
    disk::Disk,
    end_to_end::EndToEnd,
    expectations::Model,
    in_process::InProcess,
    steps::{Command, Product, Step},
    studio::Studio,
};

/// The test stops once this many sequences have failed.
const MAX_FAILURES: usize = 20;

#[test]
#[ignore = "needs a user namespace that can mount a tmpfs"]
fn with_namespaces_in_process() {
    disk::with_small_disk("with_namespaces_in_process", |disk| {
        let studio = Studio::new();
        let product = InProcess::new(&studio, disk);
        run_sequences(0..quick_or_long(100, 10_000), &product, &studio, disk);
    });
}

#[test]
#[ignore = "needs a user namespace that can mount a tmpfs"]
fn with_namespaces_end_to_end() {
    disk::with_small_disk("with_namespaces_end_to_end", |disk| {
        let studio = Studio::new();
        let product = EndToEnd::new(&studio, disk);
        run_sequences(0..quick_or_long(4, 300), &product, &studio, disk);
    });
}

fn run_sequences(usual: Range<u64>, product: &dyn Product, studio: &Studio, disk: &mut Disk) {
    let seeds = env::var("VKWARM_MODEL_SEEDS").map_or(usual, |text| {
        let (first, end) = text.split_once("..").expect("VKWARM_MODEL_SEEDS is like 17..18");
        first.parse().unwrap()..end.parse().unwrap()
    });
    let (start, mut counts, mut failed) = (Instant::now(), BTreeMap::new(), Vec::new());
    for seed in seeds.clone() {
        let mut log = Vec::new();
        let run = || run_sequence(seed, product, studio, disk, &mut log, &mut counts);
        if panic::catch_unwind(AssertUnwindSafe(run)).is_err() {
            println!("seed {seed} failed after these steps:\n  {}\n", log.join("\n  "));
            failed.push(seed);
            assert!(failed.len() < MAX_FAILURES, "these seeds failed: {failed:?}");
        }
    }
    println!("seeds {seeds:?} took {:.1?}: {counts:#?}", start.elapsed());
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
}

/// Runs one sequence from an empty home. `counts` has the steps that took effect, by kind.
fn run_sequence(
    seed: u64,
    product: &dyn Product,
    studio: &Studio,
    disk: &mut Disk,
    log: &mut Vec<String>,
    counts: &mut BTreeMap<String, u64>,
) {
    disk.reset();
    let (mut random, mut model) = (Rng::with_seed(seed), Model::new(studio));
    let mut count = |kind: String| *counts.entry(kind).or_default() += 1;
    for step in steps::sequence(&mut random) {
        log.push(format!("{step:?}"));
        match step {
            Step::Run(command) | Step::Kill(command) => {
                let outcome = match step {
                    Step::Kill(_) => product.kill(command, &mut random),
                    _ => product.run(command, &mut random),
                };
                log.push(format!("    {outcome}"));
                model.after_command(command, &outcome, disk);
                count(format!("{}, {}", command.kind(), outcome.kind()));
            }
            Step::Fault(fault) => {
                if let Some(what) = disk.apply(fault, &mut random) {
                    log.push(format!("    {what}"));
                    model.after_fault(fault, disk);
                    count(format!("{fault:?}"));
                }
            }
        }
    }
    disk.remove_obstacles();
    let cure = Command::Precompile { seed: false, retry: model.was_told_to_retry() };
    for command in [cure, Command::Status].into_iter().chain(product.last_launches()) {
        log.push(format!("at the end, {command:?}"));
        let outcome = product.run(command, &mut random);
        log.push(format!("    {outcome}"));
        model.after_command(command, &outcome, disk);
        if command == cure {
            model.assert_fully_warm(disk);
        }
    }
}
