//! Commands repair a damaged cache.

use std::fs;

use vkwarm_cache_format::Snapshot;
use vkwarm_tests::{Driver, Machine, Run, damage_object};

use crate::{
    launch::{launch, run},
    machine_with,
};

#[test]
fn the_next_precompile_repairs_any_damage_with_no_verify_first() {
    let machine = machine_with(Driver::Radv25, 10);
    machine.vkwarm("precompile a.foz").exits(0);
    machine.vkwarm("compact").exits(0);
    let whole = fs::read(machine.cache("default")).unwrap();
    let flipped = (0..12).map(|twelfth| {
        let mut damaged = whole.clone();
        damaged[whole.len() * twelfth / 12 + 20] ^= 0x10;
        damaged
    });
    let mut recompiled = 0;
    for (case, damaged) in flipped.chain([whole[..whole.len() * 2 / 3].to_vec()]).enumerate() {
        fs::write(machine.cache("default"), damaged).unwrap();
        recompiled += machine.vkwarm("precompile a.foz").json(0)["compiled"].as_u64().unwrap();
        let snapshot = Snapshot::open(machine.cache("default")).unwrap();
        assert!(snapshot.check().unwrap().is_sound(), "in case {case}");
        assert_eq!(snapshot.objects().count(), objects(&machine, &whole), "in case {case}");
        assert_eq!(crate::ready(&machine), 10, "in case {case}");
    }
    assert!(recompiled > 0);
}

fn objects(machine: &Machine, cache: &[u8]) -> usize {
    fs::write(machine.path("whole.vkw"), cache).unwrap();
    Snapshot::open(machine.path("whole.vkw")).unwrap().objects().count()
}

#[test]
fn a_launch_records_a_damaged_shader_again_with_no_backup() {
    let machine = Machine::new(Driver::Radv25);
    launch(&machine, "--app game --no-warmup", "compute 3");
    let cache = machine.cache("game");
    fs::remove_file(cache.with_file_name("recorded.seed")).unwrap();
    let shader = Snapshot::open(&cache).unwrap().shaders().next().unwrap().unwrap();
    let mut bytes = fs::read(&cache).unwrap();
    damage_object(&mut bytes, shader.0);
    fs::write(&cache, bytes).unwrap();
    run(&machine, "--app game --no-warmup", "compute 3").exits(0).says("was damaged");
    assert!(Snapshot::open(&cache).unwrap().object(shader).unwrap().is_some());
}

#[test]
fn every_command_rebuilds_a_zeroed_cache_from_the_backup_that_precompile_keeps() {
    let machine = machine_with(Driver::Radv25, 3);
    machine.vkwarm("precompile a.foz --app game").exits(0);
    for command in ["status", "compact", "verify", "precompile", "run --app game -- true"] {
        fs::write(machine.cache("game"), [0; 20_000]).unwrap();
        machine.vkwarm(command).exits(0).says("set aside");
        let sizes = Snapshot::open(machine.cache("game")).unwrap().sizes().unwrap();
        assert_eq!(sizes.pipelines, 3, "{command}");
    }
    fs::write(machine.cache("game").with_file_name(".tmpAbC123"), "left by a kill").unwrap();
    machine.vkwarm("forget --app game").exits(0);
    assert!(!machine.path("vkwarm/apps/game").exists());
}
