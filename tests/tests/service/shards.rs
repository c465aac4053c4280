//! Building in shards, and merging them.

use std::fs;

use serde_json::{Value, json};
use vkwarm_bench::Options;
use vkwarm_cache_format::{KnownStamp, Record, Writer};
use vkwarm_tests::{Driver, Machine, Run, assert_counts};

use crate::machine_with;

fn shard(machine: &Machine, inputs: &str, shard: &str, cache: &str) -> Value {
    machine.vkwarm(&format!("precompile {inputs} --shard {shard} --cache {cache}")).json(0)
}

#[test]
fn shards_add_up_whatever_the_order_of_their_inputs() {
    let machine = machine_with(Driver::Radv25, 7);
    let linked = Options { library_percent: 100, compute_percent: 0, ..Options::game(20) };
    machine.generate("b.foz", &Options { shader_steps: 8, ..linked });
    let first = shard(&machine, "a.foz b.foz", "0/2", "out/0.vkw");
    let second = shard(&machine, "b.foz a.foz", "1/2", "out/1.vkw");
    assert_eq!(second["shard"], json!({ "index": 1, "count": 2 }));
    for report in [&first, &second] {
        assert!((8..=20).contains(&report["compiled"].as_u64().unwrap()), "{report:#}");
    }
    assert_eq!(
        machine.vkwarm("plan --shard 1/2 --cache out/0.vkw").json(0)["total"],
        second["total"]
    );

    let merged = machine.vkwarm("merge --app default out").json(0);
    assert_eq!([&merged["pipelines"], &merged["added"]], [27, 27]);
    let bytes = fs::read(machine.cache("default")).unwrap();
    let again = machine.vkwarm("merge --app default out/1.vkw out/1.vkw.d out/0.vkw").json(0);
    assert_eq!(again["added"], 0);
    assert!(fs::read(machine.cache("default")).unwrap() == bytes);
    assert_counts(&machine.vkwarm("precompile").json(0), &[("from_store", 27)]);
    assert_eq!(machine.vkwarm("verify").json(0)["loaded"], 27);
    for _ in 0..2 {
        assert_eq!(machine.vkwarm("merge out --cache out/all.vkw").json(0)["inputs"], 2);
    }
}

#[test]
fn merge_names_the_shards_that_are_missing_unfinished_or_of_other_work() {
    let machine = machine_with(Driver::Radv25, 8);
    machine.generate("b.foz", &Options::compute(3));
    shard(&machine, "a.foz", "0/4", "0.vkw");
    machine.vkwarm("merge 0.vkw --cache 1.vkw").exits(1).says("missing shards: 1, 2, 3");
    fs::remove_file(machine.path("1.vkw")).unwrap();
    shard(&machine, "a.foz", "1/2", "half.vkw");
    shard(&machine, "b.foz", "2/4", "other.vkw");
    machine.vkwarm("precompile a.foz --cache 1.vkw --device none").exits(3);
    shard(&machine, "--time-budget 0", "1/4", "1.vkw");

    let report = machine.vkwarm("merge --app default half.vkw 0.vkw other.vkw 1.vkw").json(1);
    let stamp = &report["stamps"][0];
    assert_eq!([&stamp["missing"], &stamp["unfinished"]], [&json!([2, 3]), &json!([1])]);
    let mismatched = json!([
        { "cache": "half.vkw", "reason": "is one of 2 shards, not of 4" },
        { "cache": "other.vkw", "reason": "was built from other inputs" },
    ]);
    assert_eq!(stamp["mismatched"], mismatched);

    machine.vkwarm("merge 0.vkw 1.vkw --cache all.vkw").exits(1);
    for index in 1..4 {
        shard(&machine, "a.foz", &format!("{index}/4"), &format!("{index}.vkw"));
        machine.vkwarm(&format!("merge {index}.vkw --cache all.vkw")).exits(i32::from(index < 3));
    }
}

#[test]
fn a_shard_that_waits_for_shader_code_fails_its_limit_and_is_unfinished() {
    let machine = machine_with(Driver::Radv25, 3);
    machine.vkwarm("precompile a.foz --app whole").exits(0);
    machine.vkwarm("seed export --app whole --no-code --output bare.seed").exits(0);
    let build = |most: u32| {
        machine.vkwarm(&format!(
            "precompile bare.seed --shard 0/1 --cache 0.vkw --max-unsupported {most}"
        ))
    };
    build(2).exits(1).says("3 without shader code is over --max-unsupported 2");
    build(3).exits(1).says("no pipeline has a result");
    let merged = machine.vkwarm("merge 0.vkw --cache all.vkw").json(1);
    let stamp = &merged["stamps"][0];
    assert_eq!([&stamp["unfinished"], &stamp["pending"]], [&json!([0]), &json!(3)]);
}

#[test]
fn finished_shards_are_no_whole_once_there_are_more_pipelines() {
    let machine = machine_with(Driver::Radv25, 2);
    machine.generate("b.foz", &Options { compute_percent: 0, shader_steps: 8, ..Options::game(3) });
    shard(&machine, "a.foz", "0/1", "0.vkw");
    machine.vkwarm("precompile a.foz --cache whole.vkw").exits(0);
    machine.vkwarm("precompile b.foz --cache more.vkw --device none").exits(3);
    machine.vkwarm("merge 0.vkw more.vkw --app a").exits(1).says("3 pipelines pending");
    let unsharded = machine.vkwarm("merge whole.vkw more.vkw --app b").json(0);
    assert_eq!(unsharded["stamps"][0]["pending"], 3);
}

#[test]
fn problems_are_merged_and_a_bad_input_changes_nothing() {
    let machine = Machine::new(Driver::Radv22);
    let options = Options { library_percent: 100, compute_percent: 0, ..Options::game(10) };
    machine.generate("a.foz", &options);
    shard(&machine, "a.foz", "0/1", "good.vkw");
    let bytes = fs::read(machine.path("good.vkw")).unwrap();
    fs::write(machine.path("cut.vkw"), &bytes[..bytes.len() - 100]).unwrap();
    let mut changed = bytes.clone();
    changed[bytes.len() - 100] ^= 1;
    fs::write(machine.path("changed.vkw"), changed).unwrap();
    machine.vkwarm("merge good.vkw").exits(2).says("--cache or --app");
    for bad in ["cut.vkw", "changed.vkw", "a.foz", "absent.vkw", "home"] {
        machine.vkwarm("merge --app default good.vkw").arg(bad).exits(2).says(bad);
        assert!(!machine.cache("default").exists());
    }
    assert_eq!(machine.vkwarm("merge --app default good.vkw").json(0)["stamps"][0]["problems"], 10);
    assert!(fs::read(machine.path("good.vkw")).unwrap() == bytes);
}

#[test]
fn drivers_from_one_path_on_two_builders_both_outlast_a_compaction() {
    let machine = machine_with(Driver::Radv25, 1);
    machine.vkwarm("precompile a.foz --cache old.vkw").exits(0);
    let old = Writer::open(machine.path("old.vkw")).unwrap().snapshot().unwrap();
    let (_, mut known) = old.stamps().unwrap().pop_first().unwrap();
    known.stamp.driver_version += 1;
    let mut new = Writer::open(machine.path("new.vkw")).unwrap();
    new.put(&Record::Stamp(KnownStamp { last_use: known.last_use + 1, ..known })).unwrap();
    new.commit().unwrap();
    machine.vkwarm("merge --app default old.vkw new.vkw").exits(0);
    assert_eq!(machine.vkwarm("compact").json(0)["stamps_dropped"], 0);
}

#[test]
fn a_launch_and_the_daemon_leave_the_shard_record_alone() {
    let machine = machine_with(Driver::Radv25, 4);
    for (cache, command) in [
        ("launch.vkw", "run --cache launch.vkw --wait 100 -- /bin/true"),
        ("daemon.vkw", "catch-up mark --cache daemon.vkw"),
    ] {
        shard(&machine, "a.foz", "0/2", cache);
        machine.vkwarm(command).exits(0);
        assert_eq!(
            machine.vkwarm(&format!("status --cache {cache}")).json(0)["caches"][0]["stamps"][0]["ready"],
            4
        );
        machine
            .vkwarm(&format!("merge {cache} --cache all-{cache}"))
            .exits(1)
            .says("missing shards: 1");
    }
}
