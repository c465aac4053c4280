//! A seed that was pushed after the bundle which fits.

use std::fs;

use vkwarm_cache_format::Snapshot;

use crate::support::{Build, World, key};

fn pipelines(world: &World, cache: &str) -> u64 {
    Snapshot::open(world.path(cache)).unwrap().sizes().unwrap().pipelines
}

/// A build for a GPU that no player here has, so that its push reaches them only as the seed.
fn for_another_gpu(pipelines: std::ops::Range<u64>) -> Build {
    Build { device: 2, ..Build::of(pipelines) }
}

#[test]
fn its_recordings_are_pulled_once_beside_the_whole_bundle() {
    for repack in [false, true] {
        let (mut world, bundle) = (World::new(), Build::of(0..20));
        world.push(&bundle).unwrap();
        world.pull("player").unwrap();
        world.repack = repack;
        world.push(&for_another_gpu(3..25)).unwrap();
        for cache in ["player", "newcomer"] {
            assert!(world.pull(cache).unwrap());
            bundle.assert_in(&world.path(cache));
            assert_eq!(pipelines(&world, cache), 25);
            assert!(!world.pull(cache).unwrap());
        }
    }
}

#[test]
fn an_older_seed_is_left_out() {
    let world = World::new();
    world.push(&Build::of(0..20)).unwrap();
    let seed = world.files("").into_iter().find(|file| file.ends_with("seed")).unwrap();
    let older = fs::read(&seed).unwrap();
    world.push(&Build::of(0..15)).unwrap();
    fs::write(seed, older).unwrap();
    world.pull("player").unwrap();
    assert_eq!(pipelines(&world, "player"), 15);
}

#[test]
fn one_that_is_untrusted_or_has_lost_a_pack_does_not_cost_the_bundle() {
    for signer in [1, 2] {
        let (mut world, bundle) = (World::new(), Build::of(0..20));
        world.push(&bundle).unwrap();
        let of_the_bundle = world.files("objects");
        (world.key, world.replace_key) = (key(signer), true);
        world.push(&for_another_gpu(0..25)).unwrap();
        if signer == 1 {
            let added = world.files("objects").into_iter().filter(|it| !of_the_bundle.contains(it));
            added.for_each(|file| fs::remove_file(file).unwrap());
        }
        assert!(world.pull("player").unwrap());
        bundle.assert_in(&world.path("player"));
        assert_eq!(pipelines(&world, "player"), 20);
    }
}
