//! What a pull will not take. None of it touches the cache.

use std::fs;

use vkwarm_bundle::{Error, Refusal};

use crate::support::{Build, World, key};

/// A world whose player has the first version, and where the second has been pushed.
fn updated() -> (World, Vec<u8>) {
    let world = World::new();
    world.push(&Build::of(0..5)).unwrap();
    world.pull("player").unwrap();
    let first = fs::read(&world.files("stamps")[0]).unwrap();
    world.push(&Build::of(0..20)).unwrap();
    (world, first)
}

#[track_caller]
fn refusal(world: &World) -> Refusal {
    let before = fs::read(world.path("player")).unwrap();
    let Err(Error::Refused { why, .. }) = world.pull("player") else { panic!("not refused") };
    assert!(fs::read(world.path("player")).unwrap() == before);
    why
}

#[test]
fn a_changed_or_longer_pack_is_refused_until_it_is_packed_again() {
    let (mut world, _) = updated();
    let pack = &world.files("objects")[0];
    let mut bytes = fs::read(pack).unwrap();
    fs::write(pack, [&bytes[..], &[0]].concat()).unwrap();
    assert_eq!(refusal(&world), Refusal::Changed);
    bytes[500] ^= 1;
    fs::write(pack, bytes).unwrap();
    assert_eq!(refusal(&world), Refusal::Changed);
    world.repack = true;
    world.push(&Build::of(0..20)).unwrap();
    world.pull("player").unwrap();
    Build::of(0..20).assert_in(&world.path("player"));
}

#[test]
fn another_key_is_refused_and_its_packs_are_not_built_on() {
    let (mut world, _) = updated();
    (world.key, world.replace_key) = (key(2), true);
    world.push(&Build { first_result: 1, ..Build::of(0..20) }).unwrap();
    assert_eq!(refusal(&world), Refusal::Untrusted(key(2).public()));
    world.key = key(1);
    let fresh = World::new().push(&Build::of(0..20)).unwrap();
    assert_eq!(world.push(&Build::of(0..20)).unwrap().size, fresh.size);
}

#[test]
fn a_push_with_another_key_replaces_neither_a_bundle_nor_the_seed_unasked() {
    let (mut world, _) = updated();
    (world.key, world.repack) = (key(2), true);
    let is_refused = |device| {
        let pushed = world.push(&Build { device, ..Build::of(0..5) });
        let Err(Error::Refused { why, .. }) = pushed else { panic!("not refused") };
        assert_eq!(why, Refusal::OtherKey { theirs: key(1).public(), ours: key(2).public() });
    };
    is_refused(2);
    fs::remove_file(world.files("").iter().find(|it| it.ends_with("seed")).unwrap()).unwrap();
    is_refused(1);
    world.pull("player").unwrap();
    Build::of(0..20).assert_in(&world.path("player"));
}

#[test]
fn another_apps_or_drivers_manifest_is_refused_under_our_name() {
    let (mut world, _) = updated();
    let ours = &world.files("stamps")[0];
    world.push(&Build { device: 2, ..Build::of(0..5) }).unwrap();
    fs::copy(world.files("stamps").iter().find(|it| *it != ours).unwrap(), ours).unwrap();
    assert_eq!(refusal(&world), Refusal::OtherDriver("its device is 0x2, not 0x1".into()));

    world.app = "other";
    world.push(&Build::of(0..5)).unwrap();
    fs::copy(&world.files("stamps")[0], ours).unwrap();
    world.app = "game";
    assert_eq!(refusal(&world), Refusal::OtherApp("other".into()));
}

#[test]
fn the_seed_must_be_signed_too() {
    let (mut world, _) = updated();
    fs::remove_file(&world.files("stamps")[0]).unwrap();
    (world.key, world.replace_key) = (key(2), true);
    world.push(&Build { device: 2, ..Build::of(0..5) }).unwrap();
    assert_eq!(refusal(&world), Refusal::Untrusted(key(2).public()));
}

#[test]
fn an_older_manifest_is_taken_only_when_asked_for() {
    let (mut world, first) = updated();
    world.pull("player").unwrap();
    fs::write(&world.files("stamps")[0], first).unwrap();
    assert_eq!(refusal(&world), Refusal::Older);
    world.allow_older = true;
    assert!(world.pull("player").unwrap());
}

#[test]
fn a_huge_manifest_is_refused_unread() {
    let (world, _) = updated();
    fs::File::create(&world.files("stamps")[0]).unwrap().set_len(1 << 30).unwrap();
    assert_eq!(refusal(&world), Refusal::TooLarge);
}
