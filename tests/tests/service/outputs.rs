//! Which existing files the commands that write where the user points will replace.

use std::fs;

use vkwarm_bench::Options;
use vkwarm_cache_format::Snapshot;
use vkwarm_tests::{Driver, Machine, Run};

use crate::machine_with;

#[test]
fn a_repro_replaces_an_earlier_one_and_anything_else_only_by_force() {
    let machine = Machine::new(Driver::Radv25);
    let linked = Options { library_percent: 100, compute_percent: 0, ..Options::game(8) };
    machine.generate("a.foz", &Options { shader_steps: 2, ..linked });
    machine.vkwarm("precompile a.foz --device none").exits(3);
    let snapshot = Snapshot::open(machine.cache("default")).unwrap();
    let identities = Vec::from_iter(snapshot.usages().map(|it| it.unwrap().0));
    let repro = |index: usize, rest: &str| {
        machine.vkwarm(&format!("repro {} -o {rest}", identities[index % identities.len()]))
    };
    for index in 0..=identities.len() {
        repro(index, "bug.foz").exits(0);
    }
    fs::write(machine.path("notes.txt"), "mine").unwrap();
    for name in ["a.foz", "notes.txt"] {
        let before = fs::read(machine.path(name)).unwrap();
        repro(0, name).exits(2).says("--force");
        assert_eq!(fs::read(machine.path(name)).unwrap(), before);
        repro(0, &format!("{name} --force")).exits(0);
        assert_eq!(
            fs::read(machine.path(name)).unwrap(),
            fs::read(machine.path("bug.foz")).unwrap()
        );
    }
    repro(0, "vkwarm/apps/default/cache.vkw --force").exits(2).says("is a cache");
}

#[test]
fn no_output_replaces_a_secret_key_and_no_report_replaces_recordings() {
    let machine = machine_with(Driver::Radv25, 2);
    machine.vkwarm("precompile a.foz --cache own.vkw").exits(0);
    machine.vkwarm("seed merge a.foz -o a.seed").exits(0);
    machine.vkwarm("key generate key").exits(0);
    let names = ["a.foz", "a.seed", "own.vkw", "key"];
    let contents = || names.map(|name| fs::read(machine.path(name)).unwrap());
    let before = contents();
    machine.vkwarm("key generate key").exits(2).says("another name");
    for command in ["seed export --cache own.vkw -o key", "seed merge a.seed -o key"] {
        machine.vkwarm(command).exits(2).says("is a secret key");
    }
    for name in names {
        let run = format!("run --no-warmup --report {name} -- /bin/echo started");
        machine.vkwarm(&run).exits(0).says("name another file").says("started");
    }
    assert!(contents() == before);
}

#[test]
fn no_output_replaces_a_backup() {
    let machine = machine_with(Driver::Radv25, 2);
    machine.vkwarm("precompile a.foz").exits(0);
    machine.vkwarm("seed merge a.foz -o vkwarm/apps/default/recorded.seed").exits(2).says("backup");
    for _ in 0..2 {
        machine.vkwarm("seed export -o recorded.seed").exits(0);
    }
}
