//! What launches do to a cache over time, and pausing their warm-up.

use std::{fs, process::Stdio};

use vkwarm_cache_format::{KnownStamp, Policy, Record, Snapshot, Usage, Writer};
use vkwarm_tests::{Driver, Machine, Run, eventually};

use crate::{
    launch::{launch, run},
    ready,
};

/// A machine whose app `g` has four pipelines and their results.
fn warm() -> Machine {
    let machine = Machine::new(Driver::Radv25);
    launch(&machine, "--app g --no-warmup", "compute 4");
    machine.vkwarm("precompile").exits(0);
    machine
}

#[test]
fn launches_that_learn_nothing_hardly_grow_the_cache_and_all_are_counted() {
    let machine = warm();
    let size = || fs::metadata(machine.cache("g")).unwrap().len();
    let before = size();
    (0..10).for_each(|_| drop(launch(&machine, "--app g --no-warmup", "compute 4")));
    assert!(size() < before + 10_000, "from {before} to {} bytes", size());
    assert_eq!(machine.vkwarm("status").json(0)["caches"][0]["launches"], 11);
    let mut usages = Snapshot::open(machine.cache("g")).unwrap().usages();
    assert!(usages.all(|it| it.unwrap().1.uses == 11));
}

#[test]
fn a_hit_counts_as_a_use_of_its_pipeline_and_stamp_with_no_warm_up() {
    for flags in ["", "--no-record"] {
        let machine = warm();
        let path = machine.cache("g");
        let (old, mut writer) = (Snapshot::open(&path).unwrap(), Writer::open(&path).unwrap());
        // Usages unite, so one gets an earlier time only once it has been forgotten.
        let forget = old.usages().map(|it| it.unwrap().0).collect();
        writer.compact(&Policy { forget, ..Policy::default() }).unwrap();
        for (_, hash) in old.objects().map(Result::unwrap) {
            writer.put(&Record::Object(old.object(hash).unwrap().unwrap())).unwrap();
        }
        for (identity, usage) in old.usages().map(Result::unwrap) {
            writer.put(&Record::Usage { identity, usage: Usage { last_use: 1, ..usage } }).unwrap();
        }
        for (variant, identity, _) in old.outcomes().map(Result::unwrap) {
            let mut compiled = Default::default();
            assert!(old.result(variant, identity, &mut compiled).unwrap());
            writer.put(&Record::Result { variant, identity, compiled }).unwrap();
        }
        for known in old.variants().unwrap().into_values() {
            writer.put(&Record::Variant(known)).unwrap();
        }
        for known in old.stamps().unwrap().into_values() {
            writer.put(&Record::Stamp(KnownStamp { last_use: 1, ..known })).unwrap();
        }
        writer.commit().unwrap();
        drop(writer);

        let flags = format!("--app g --no-warmup {flags}");
        assert_eq!(launch(&machine, &flags, "compute 3")["hits"], 3);
        assert_eq!(machine.vkwarm("compact").json(0)["stamps_dropped"], 0);
        assert_eq!(ready(&machine), 4);
        let usages = Snapshot::open(&path).unwrap().usages();
        assert_eq!(usages.filter(|it| it.as_ref().unwrap().1.last_use > 1).count(), 3, "{flags}");
    }
}

#[test]
fn a_pause_during_the_wait_holds_on_beside_the_program() {
    let machine = Machine::new(Driver::Radv25);
    launch(&machine, "--app g --no-warmup", "compute 4");
    // The lock keeps the warm-up from storing anything before it is paused.
    let writer = Writer::open(machine.cache("g")).unwrap();
    let mut game = run(&machine, "--app g --wait 1", "listen").stdin(Stdio::piped()).start();
    eventually("it is paused", || machine.vkwarm("pause").json(0)["paused"] == 1);
    drop(writer);
    eventually("the program has started", || game.children().len() == 2);
    let is_pause = |file: fs::DirEntry| file.path().extension().is_some_and(|it| it == "paused");
    assert!(fs::read_dir(machine.path("vkwarm/running")).unwrap().flatten().any(is_pause));
    assert_eq!(ready(&machine), 0);
    assert_eq!(machine.vkwarm("resume").json(0)["resumed"], 1);
    eventually("the warm-up has gone on", || ready(&machine) == 4);
    drop(game.child.stdin.take());
    game.exits(0);
}
