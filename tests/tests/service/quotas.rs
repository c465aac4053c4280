//! What is evicted, and when work stops, under disk quotas and low free space.

use std::{collections::BTreeSet, fs, thread, time::Duration};

use vkwarm_bench::Options;
use vkwarm_cache_format::{Outcome, Record, Snapshot, Source, Usage, Writer};
use vkwarm_fault_driver::{Effect, Fault, Point};
use vkwarm_tests::{Driver, Machine, Run, assert_counts};

use crate::{budgets::configure, launch::launch, machine_with, ready};

/// Adds to the history of each of an app's pipelines.
pub fn edit_usages(machine: &Machine, app: &str, edit: impl Fn(&mut Usage)) {
    let mut writer = Writer::open(machine.cache(app)).unwrap();
    for (identity, mut usage) in writer.snapshot().unwrap().usages().map(Result::unwrap) {
        edit(&mut usage);
        writer.put(&Record::Usage { identity, usage }).unwrap();
    }
    writer.commit().unwrap();
}

fn size(machine: &Machine, app: &str) -> u64 {
    fs::metadata(machine.cache(app)).unwrap().len()
}

/// The places, in order of first use, of the pipelines whose results were evicted.
fn evicted(machine: &Machine, app: &str) -> BTreeSet<u64> {
    let snapshot = Snapshot::open(machine.cache(app)).unwrap();
    let gone = snapshot.outcomes().map(Result::unwrap).filter(|it| it.2 == Outcome::Evicted);
    gone.map(|it| snapshot.usage(it.1).unwrap().unwrap().first_use).collect()
}

#[test]
fn stale_stamps_go_first_then_derived_pipelines_then_the_least_recently_used() {
    let mut machine = machine_with(Driver::Radv25, 20);
    machine.vkwarm("precompile a.foz --app source").exits(0);
    let source = Snapshot::open(machine.cache("source")).unwrap();
    let mut writer = Writer::open(machine.cache("default")).unwrap();
    for (_, hash) in source.objects().map(Result::unwrap) {
        writer.put(&Record::Object(source.object(hash).unwrap().unwrap())).unwrap();
    }
    for known in source.profiles().unwrap().into_values() {
        writer.put(&Record::Profile(known)).unwrap();
    }
    for (identity, mut usage) in source.usages().map(Result::unwrap) {
        usage.last_use = 1000 + usage.first_use;
        usage.source = if usage.first_use == 19 { Source::Derived } else { Source::Recorded };
        writer.put(&Record::Usage { identity, usage }).unwrap();
    }
    writer.commit().unwrap();
    drop(writer);
    let vkwarm = |machine: &Machine, line: &str| machine.vkwarm(&format!("{line} --app default"));
    for faults in [vec![], vec![Fault::new(Point::Process, Effect::ChangeStamp)]] {
        machine.inject(&faults);
        assert_counts(&vkwarm(&machine, "precompile --full").json(0), &[("compiled", 20)]);
    }
    let cut = |by: u64, flags: &str| {
        let most = size(&machine, "default") - by;
        let report = vkwarm(&machine, &format!("compact --max-size {most} {flags}")).json(0);
        assert!(report["bytes_after"].as_u64().unwrap() <= most, "{report:#}");
        report
    };
    let first = cut(4000, "");
    assert_eq!([&first["stamps_dropped"], &first["evicted"]], [1, 0]);
    assert_ne!(cut(4000, "--dry-run")["evicted"], 0);
    assert_eq!(evicted(&machine, "default"), [].into());
    let count = cut(4000, "")["evicted"].as_u64().unwrap();
    assert!((2..19).contains(&count), "{count} were evicted");
    assert_eq!(evicted(&machine, "default"), (0..count - 1).chain([19]).collect());
    assert_eq!(vkwarm(&machine, "verify").json(0)["loaded"], 20 - count);
}

#[test]
fn recordings_stay_and_an_evicted_result_comes_back_only_when_it_is_used() {
    let machine = Machine::new(Driver::Radv25);
    launch(&machine, "--no-warmup", "compute 6");
    machine.vkwarm("precompile").exits(0);
    machine.vkwarm("compact --max-size 1KB").exits(1).says("only `vkwarm forget` drops recordings");
    let idle = machine.vkwarm("precompile").json(0);
    assert_counts(&idle, &[("pending", 6)]);
    assert_eq!(idle["evicted"], 6);

    // Uses are timed in seconds.
    thread::sleep(Duration::from_secs(1));
    launch(&machine, "--no-warmup", "compute 2");
    assert_counts(&machine.vkwarm("precompile").json(0), &[("compiled", 2), ("pending", 4)]);
    assert_eq!(launch(&machine, "--no-warmup --no-record", "compute 6")["hits"], 2);
    assert_counts(
        &machine.vkwarm("precompile --retry").json(0),
        &[("compiled", 4), ("from_store", 2)],
    );
}

#[test]
fn a_run_ends_within_the_quota_and_the_next_compiles_nothing() {
    let machine = machine_with(Driver::Radv25, 100);
    machine.vkwarm("precompile a.foz --app measure").exits(0);
    machine.vkwarm("compact").exits(0);
    let quota = size(&machine, "measure") - 1000;
    configure(&machine, &format!("[disk]\ncache_quota = {quota}"));
    machine.vkwarm("precompile a.foz").exits(0).says("to keep a quota");
    assert!(size(&machine, "default") <= quota);
    let gone = evicted(&machine, "default");
    assert!(gone.contains(&99) && !gone.contains(&0), "{gone:?}");
    let again = machine.vkwarm("precompile a.foz").json(0);
    assert_counts(
        &again,
        &[("from_store", 100 - gone.len() as u64), ("pending", gone.len() as u64)],
    );
}

#[test]
fn the_overall_quota_is_taken_from_the_program_played_longest_ago() {
    let machine = machine_with(Driver::Radv25, 100);
    for (app, last_use) in [("new", 2000), ("old", 1000)] {
        machine.vkwarm(&format!("precompile a.foz --app {app}")).exits(0);
        edit_usages(&machine, app, |usage| usage.last_use = last_use);
    }
    machine.vkwarm("compact").exits(0);
    let both = || size(&machine, "new") + size(&machine, "old");
    let quota = both() - 1000;
    configure(&machine, &format!("[disk]\ntotal_quota = {quota}"));
    machine.vkwarm("precompile --app new").exits(0).says("compacted old");
    assert!(both() <= quota);
    assert!(evicted(&machine, "new").is_empty() && !evicted(&machine, "old").is_empty());
}

#[test]
fn work_stops_while_the_disk_still_has_the_room_that_is_to_stay_free() {
    let mut machine = machine_with(Driver::Radv25, 3);
    machine.vkwarm("precompile a.foz").exits(0);
    machine.generate("c.foz", &Options { seed: 2, ..Options::compute(2) });
    configure(&machine, "[disk]\nkeep_free = '1000PB'");
    machine.vkwarm("precompile c.foz").exits(1).says("before the disk is full");
    assert_eq!(ready(&machine), 3);
    machine.install(Driver::Radv25Navi31);
    let ran = machine.vkwarm("precompile --json").exits(1);
    assert_counts(&ran.says("keep_free").json(), &[("pending", 3)]);

    configure(&machine, "");
    machine.vkwarm("precompile c.foz").exits(0);
    configure(&machine, "[disk]\nkeep_free = '1000PB'");
    assert_counts(&machine.vkwarm("precompile c.foz").json(0), &[("from_store", 5)]);
}

#[test]
fn results_that_came_back_only_to_be_evicted_again_stay_away() {
    let machine = machine_with(Driver::Radv25, 4);
    machine.vkwarm("precompile a.foz").exits(0);
    let compiled_after_use_at = |last_use| {
        machine.vkwarm("compact --max-size 1KB").exits(1);
        edit_usages(&machine, "default", |usage| usage.last_use = last_use);
        machine.vkwarm("precompile").json(0)["compiled"].as_u64().unwrap()
    };
    assert_eq!([1000, 2000, 1000 + 8 * 24 * 3600].map(compiled_after_use_at), [4, 0, 4]);
}

#[test]
fn a_spent_time_budget_does_not_lift_the_quota() {
    let machine = machine_with(Driver::Radv25, 4);
    machine.vkwarm("precompile a.foz").exits(0);
    configure(&machine, "[disk]\ncache_quota = '1KB'");
    machine.vkwarm("precompile --time-budget 0").exits(0).says("to keep a quota");
    assert_eq!(evicted(&machine, "default").len(), 4);
}
