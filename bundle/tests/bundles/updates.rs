//! What a second push and a second pull move.

use std::{fs, thread};

use vkwarm_bundle::{Error, Publication, Remote, push};
use vkwarm_cache_format::{Outcome, Record, Snapshot, Writer};

use crate::support::{Build, PATIENCE, Until, World, key, stamp, variant};

#[test]
fn one_percent_of_a_new_version_moves_under_five() {
    let (world, old) = (World::new(), Build::of(0..2000));
    let size = world.push(&old).unwrap().size;
    assert!(world.pull("player").unwrap() && world.moved.get() > size);
    assert!(size < 2000 * 1300, "a shared binary is held once, so not {size} bytes");

    let pipelines = (0..2020).rev().filter(|number| number % 101 != 5);
    let new = Build { version: 2, ..Build::of(pipelines) };
    world.push(&new).unwrap();
    assert!(world.moved.get() < size / 20, "pushed {:?} of {size}", world.moved);
    assert!(world.pull("player").unwrap());
    assert!(world.moved.get() < size / 20, "pulled {:?} of {size}", world.moved);
    new.assert_in(&world.path("player"));

    world.pull("newcomer").unwrap();
    new.assert_in(&world.path("newcomer"));
    assert_eq!(Snapshot::open(world.path("newcomer")).unwrap().sizes().unwrap().pipelines, 2000);
}

#[test]
fn with_no_change_only_manifests_move() {
    let (world, build) = (World::new(), Build::of(0..50));
    assert!(world.push(&build).unwrap().changed && world.pull("player").unwrap());
    assert!(!world.push(&build).unwrap().changed && world.moved.get() < 1500);
    assert!(!world.pull("player").unwrap() && world.moved.get() < 1000);
}

#[test]
fn any_series_of_builds_reaches_a_player_who_misses_some() {
    let (mut world, mut random) = (World::new(), fastrand::Rng::with_seed(3));
    for round in 0..24 {
        let pipelines = (0..30).filter(|&number| number == 0 || random.u8(..6) > 0).collect();
        let build = Build { pipelines, first_result: random.u64(..2), ..Build::of([]) };
        world.repack = random.u8(..8) == 0;
        world.push(&build).unwrap();
        for player in ["faithful".into(), format!("rare {}", round % 5)] {
            world.pull(&player).unwrap();
            build.assert_in(&world.path(&player));
        }
    }
}

#[test]
fn what_the_cache_has_lost_is_fetched_again() {
    let world = World::new();
    world.push(&Build::of(0..25)).unwrap();
    world.pull("player").unwrap();
    let mut writer = Writer::open(world.path("player")).unwrap();
    let (variant, identity, outcome) = (variant(1).id(), Build::identity(7), Outcome::Evicted);
    writer.put(&Record::Outcome { variant, identity, outcome }).unwrap();
    writer.commit().unwrap();
    drop(writer);
    assert!(world.pull("player").unwrap());
    Build::of(0..25).assert_in(&world.path("player"));
}

#[test]
fn a_recipe_that_a_repair_has_dropped_is_fetched_again_once() {
    let (world, build) = (World::new(), Build::of(0..5));
    world.push(&build).unwrap();
    world.pull("player").unwrap();
    let mut bytes = fs::read(world.path("player")).unwrap();
    let key = [&[0], &Build::identity(3).0[..]].concat();
    let is_recipes_head = |it: &[u8]| it.starts_with(b"\xF7vw") && it.ends_with(&key);
    let at = bytes.windows(8 + key.len()).position(is_recipes_head).unwrap();
    bytes[at] ^= 1;
    fs::write(world.path("player"), bytes).unwrap();
    assert_eq!(Writer::open(world.path("player")).unwrap().repair().unwrap().lost_objects.len(), 1);
    assert_eq!([(); 2].map(|()| world.pull("player").unwrap()), [true, false]);
    build.assert_in(&world.path("player"));
}

#[test]
fn a_shared_binary_that_the_player_never_had_is_borrowed_from_an_old_pack() {
    let world = World::new();
    world.push(&Build::of(0..21)).unwrap();
    world.pull("player").unwrap();
    // The cache has as many results as before, and none with the binary that 20 and 21 share.
    let mut writer = Writer::open(world.path("player")).unwrap();
    let (variant, identity, outcome) = (variant(1).id(), Build::identity(20), Outcome::Compiled);
    writer.put(&Record::Outcome { variant, identity, outcome }).unwrap();
    writer.commit().unwrap();
    drop(writer);
    world.push(&Build::of(0..22)).unwrap();
    world.pull("player").unwrap();
    Build::of([21]).assert_in(&world.path("player"));
}

#[test]
fn a_push_that_was_cut_off_shows_nothing_and_resumes() {
    let (mut world, build) = (World::new(), Build::of(0..100));
    world.until = Until(1);
    assert!(matches!(world.push(&build), Err(Error::Stopped)));
    let sent = world.moved.replace(0);
    world.until = Until(u64::MAX);
    assert!(matches!(world.pull("player"), Err(Error::NoBundle { .. })));
    world.push(&build).unwrap();
    let whole = World::new();
    whole.push(&build).unwrap();
    assert!(sent > 0 && world.moved.get() <= whole.moved.get() - sent);
    world.pull("player").unwrap();
    build.assert_in(&world.path("player"));
}

#[test]
fn a_push_replaces_an_object_that_was_deleted() {
    let (world, build) = (World::new(), Build::of(0..20));
    world.push(&build).unwrap();
    fs::remove_file(&world.files("objects")[0]).unwrap();
    assert!(world.pull("player").unwrap_err().to_string().contains("is missing"));
    world.push(&build).unwrap();
    world.pull("player").unwrap();
    build.assert_in(&world.path("player"));
}

#[test]
fn pushes_at_the_same_time_all_end_up_in_the_index() {
    let world = World::new();
    drop(Writer::open(world.path("empty")).unwrap());
    let (address, snapshot) = (&world.address, &Snapshot::open(world.path("empty")).unwrap());
    thread::scope(|scope| {
        for device in 1..=8 {
            scope.spawn(move || {
                #[allow(
                    deprecated,
                    reason = "programs that were written for the first release call it"
                )]
                let remote = Remote::create(address, "game", PATIENCE, &Until(u64::MAX)).unwrap();
                let (stamp, key) = (Some(&stamp(device)), &key(1));
                push(
                    &remote,
                    &Publication {
                        snapshot,
                        stamp,
                        key,
                        code: true,
                        repack: false,
                        replace_key: false,
                        now: 1,
                    },
                )
                .unwrap();
            });
        }
    });
    let index = world.files("").into_iter().find(|file| file.ends_with("index")).unwrap();
    assert_eq!(fs::read_to_string(index).unwrap().lines().count(), 8);
}
