//! `precompile` repairs a damaged cache.

use std::fs;

use vkwarm_cache_format::Snapshot;
use vkwarm_tests::{Driver, Machine, Run};

use crate::machine_with;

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
