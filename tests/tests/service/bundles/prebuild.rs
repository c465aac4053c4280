//! From a studio's build farm to a player, through a real S3 server.

use std::path::PathBuf;

use vkwarm_tests::{Driver, Machine, Run, S3, assert_counts, corpus, quick_or_long};

use super::generate_key;
use crate::{launch::launch, targets::add_target};

const TARGETS: [(&str, Driver); 2] = [("navi21", Driver::Radv25), ("navi31", Driver::Radv25Navi31)];
const SHARDS: u32 = 4;
const URL: &str = "s3://bundles/studio/shaders";
const GAME: &str = "compute 12";

/// Builds the inputs for every target in shards, and merges those into the app `game`.
fn build(farm: &Machine, inputs: &[PathBuf]) {
    for shard in 0..SHARDS {
        let flags = format!("--all-targets --shard {shard}/{SHARDS} --cache shards/{shard}.vkw");
        farm.vkwarm(&format!("precompile -j 2 {flags}")).args(inputs).exits(0);
    }
    farm.vkwarm("merge shards --app game").exits(0);
}

#[test]
#[ignore = "needs real captures in VKWARM_CORPUS, and SeaweedFS"]
fn with_corpus_with_seaweedfs_what_a_farm_builds_in_shards_a_player_pulls_and_never_compiles() {
    let (corpus, mut s3) = (corpus(), S3::start());
    let mut farm = Machine::new(Driver::Lavapipe);
    let few =
        ["vkcube.foz", "sascha-willems/bloom.f93c6e96adcd7946.1.foz"].map(|it| corpus.join(it));
    let mut inputs = quick_or_long(few.into(), vec![corpus]);
    for (name, driver) in TARGETS {
        add_target(&farm, name, driver);
        let tester = Machine::new(driver);
        launch(&tester, "--app game --no-warmup", GAME);
        inputs.push(farm.path(&format!("{name}.seed")));
        tester.vkwarm("seed export --output").args(inputs.last()).exits(0);
    }
    build(&farm, &inputs);

    let key = generate_key(&farm);
    s3.point_at(&mut farm);
    let push = |farm: &Machine, target| {
        farm.vkwarm(&format!("push {URL} --key secret.key --json --target {target}"))
    };
    farm.set("AWS_SECRET_ACCESS_KEY", "a wrong one");
    for user in ["nobody", "garbled/key", S3::USER] {
        farm.set("AWS_ACCESS_KEY_ID", user);
        assert_eq!(push(&farm, "navi21").exits(1).json()["outcome"], "denied");
    }
    farm.set("AWS_SECRET_ACCESS_KEY", S3::SECRET);
    let pushes = TARGETS.map(|(name, _)| push(&farm, name).start());
    let pushes = pushes.map(|push| push.exits(0).json());

    // One player has no credentials, and the other knows nothing of S3.
    let urls = [URL.into(), URL.replace("s3:/", &s3.endpoint())];
    for (((_, driver), pushed), url) in TARGETS.into_iter().zip(pushes).zip(urls) {
        let mut player = Machine::new(driver);
        s3.point_at(&mut player);
        let pulled = player.vkwarm(&format!("pull {url} --app game --trust {key}")).json(0);
        assert!(pulled["outcome"] == "pulled" && pulled["stamp"] == pushed["stamp"], "{pulled:#}");

        let report = player.vkwarm("precompile").json(0);
        let [total, unsupported] = ["total", "unsupported"].map(|it| report[it].as_u64().unwrap());
        assert!(pushed["pipelines"] == total && unsupported < total / 10, "{report:#}");
        let counts = [("from_store", total - unsupported), ("unsupported", unsupported)];
        assert_counts(&report, &counts[..1 + usize::from(unsupported > 0)]);
        assert_eq!(player.vkwarm("verify").json(0)["loaded"], total - unsupported);
        let played = launch(&player, "--app game --no-warmup", GAME);
        assert!(played["created"] == 12 && played["hits"] == 12, "{played:#}");
    }

    let mut other = Machine::new(Driver::Radv22);
    s3.point_at(&mut other);
    let mut pull = other.vkwarm(&format!("pull {URL} --app game --trust {key}"));
    pull.exits(0).says("its driver_version is").says("has the seed");
}
