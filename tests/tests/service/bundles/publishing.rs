//! What `push` refuses to replace unless it is told to, and what a later push adds.

use std::fs;

use vkwarm_bench::Reply;
use vkwarm_cache_format::Snapshot;
use vkwarm_tests::{Driver, Machine, Run, assert_counts, damage_object, project_file};

use super::{PIPELINES, Studio, generate_key};
use crate::{launch::launch, machine_with, targets::add_target};

#[test]
fn another_key_is_refused_with_both_keys_named() {
    let studio = Studio::new();
    let new = studio.machine.vkwarm("key generate new.key").exits(0).stdout;
    let push = || studio.machine.vkwarm("push site --key new.key");
    push().exits(1).says(&studio.key).says(new.trim()).says("--replace-key");
    assert_eq!(push().arg("--replace-key").json(0)["key"], new.trim());
}

#[test]
fn a_build_that_lags_behind_its_recordings_is_pushed_only_when_allowed() {
    let studio = Studio::new();
    launch(&studio.machine, "--app game --no-warmup", "compute 2 --first 100");
    let push = || studio.machine.vkwarm("push site --key secret.key");
    let refused = push().json(1);
    assert!(refused["outcome"] == "incomplete" && refused["pending"] == 2, "{refused:#}");
    let allowed = push().arg("--allow-incomplete").json(0);
    assert!(allowed["pending"] == 2 && allowed["replaced"] == PIPELINES, "{allowed:#}");
    studio.machine.vkwarm("precompile").exits(0);
    push().exits(0).says("pushed 8 results").says("replaces a bundle of 6 results");
}

#[test]
fn of_all_targets_a_partly_built_one_is_refused_and_the_others_are_pushed() {
    let farm = machine_with(Driver::Lavapipe, 4);
    add_target(&farm, "a", Driver::Radv25);
    add_target(&farm, "b", Driver::Radv25Navi31);
    generate_key(&farm);
    farm.vkwarm("precompile a.foz --target a --shard 0/2").exits(0);
    farm.vkwarm("precompile --target b").exits(0);
    let all =
        farm.vkwarm("push site --key secret.key --all-targets --targets targets.toml").json(1);
    let [a, b] = [0, 1].map(|place| &all["targets"][place]);
    assert!(a["target"] == "a" && a["outcome"] == "incomplete", "{all:#}");
    assert!(b["outcome"] == "pushed" && b["results"] == 4 && b["pending"] == 0, "{all:#}");
}

#[test]
fn a_seed_that_is_pushed_after_the_bundle_reaches_its_players() {
    let studio = Studio::new();
    launch(&studio.machine, "--app game --no-warmup", "compute 2 --first 100");
    studio.machine.vkwarm("push site --key secret.key --seed-only").exits(0);
    let player = studio.player(Driver::Radv25);
    let pulled = player.vkwarm("pull --app game").json(0);
    assert!(pulled["results"] == PIPELINES && pulled["newer_seed"]["pipelines"] == 8, "{pulled:#}");
    assert_counts(&player.vkwarm("precompile").json(0), &[("from_store", 6), ("compiled", 2)]);
    studio.answer(|it| if it.contains("/seed ") { Reply::Status(403) } else { Reply::File });
    player.vkwarm("pull --app game").exits(0).says("was not pulled").says("denied");
}

#[test]
fn results_without_pipeline_keys_are_pulled_and_pushed_with_a_warning() {
    let (machine, golden) =
        (Machine::new(Driver::Radv25), project_file("tests/golden/capture-rules-1"));
    generate_key(&machine);
    let mut pull = machine.vkwarm("pull --app pushed --trust");
    pull.args(["public.key", "site-1"].map(|name| golden.join(name)));
    pull.exits(0).says("10 results that vkwarm 0.1 stored");
    let push = || machine.vkwarm("push site --key secret.key").exits(0);
    push().says("10 results that vkwarm 0.1 stored");
    machine.vkwarm("precompile").exits(0);
    assert!(!push().stderr.contains("vkwarm 0.1"));
}

#[test]
fn a_damaged_shader_is_restored_before_a_push_and_by_the_next_pull() {
    let damage = |machine: &Machine| {
        let cache = machine.cache("game");
        let shader = Snapshot::open(&cache).unwrap().shaders().next().unwrap().unwrap();
        let mut bytes = fs::read(&cache).unwrap();
        damage_object(&mut bytes, shader.0);
        fs::write(&cache, bytes).unwrap();
    };
    let shaders =
        |machine: &Machine| Snapshot::open(machine.cache("game")).unwrap().shaders().count();
    let studio = Studio::new();
    let whole = shaders(&studio.machine);
    damage(&studio.machine);
    studio.machine.vkwarm("push site --key secret.key --repack").exits(0).says("was damaged");

    let player = studio.player(Driver::Radv25);
    player.vkwarm("pull --app game").exits(0);
    assert_eq!(shaders(&player), whole);
    fs::remove_file(player.cache("game").with_file_name("recorded.seed")).unwrap();
    damage(&player);
    player.vkwarm("pull --app game").exits(0).says("was damaged");
    assert_eq!(shaders(&player), whole);
    assert_eq!(player.vkwarm("pull --app game").json(0)["outcome"], "current");
}
