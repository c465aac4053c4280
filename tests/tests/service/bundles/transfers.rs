//! How `pull` handles sound and faulty servers and bundles.

use std::{fs, sync::mpsc, time::Duration};

use rustix::process::Signal;
use serde_json::json;
use vkwarm_bench::Reply;
use vkwarm_tests::{Driver, Machine, Run, assert_counts};

use super::{PIPELINES, Studio, generate_key};
use crate::{launch::launch, targets::add_target};

#[test]
fn every_failure_has_its_own_words_and_leaves_the_cache_as_it_was() {
    let studio = Studio::new();
    let player = studio.player(Driver::Radv25);
    assert_eq!(player.vkwarm("pull --app game").json(0)["outcome"], "pulled");
    assert_eq!(player.vkwarm("pull --app game").json(0)["outcome"], "current");
    let (old, before) = (studio.files("objects"), fs::read(player.cache("game")).unwrap());
    launch(&studio.machine, "--app game --no-warmup", "compute 2 --first 100");
    studio.release();
    let fails = |flags: &str, code, outcome: &str, words: &str| {
        let ran = player.vkwarm(&format!("pull --app game --json {flags}")).exits(code);
        assert_eq!(ran.says(words).json()["outcome"], outcome);
        assert!(fs::read(player.cache("game")).unwrap() == before, "after {outcome}");
    };

    studio.answer(|_| Reply::Status(503));
    fails("--retries 1", 4, "outage", "is unavailable: the server answered 503");
    studio.answer(|_| Reply::Hang);
    fails("--retries 0 --timeout 0.1", 4, "outage", "no answer in 0.1 s");
    studio.answer(|it| if it.contains("/objects/") { Reply::Cut } else { Reply::File });
    fails("--retries 1", 4, "outage", "trying again");
    studio.answer(|_| Reply::Status(404));
    fails("", 1, "no-bundle", "has no bundle and no seed for \"game\"");
    studio.answer(|_| Reply::Status(403));
    fails("", 1, "denied", "denied access");
    fails("no-such-folder", 4, "outage", "no-such-folder is unavailable");

    studio.answer(|_| Reply::File);
    fs::write(player.path("vkwarm/config.toml"), "[disk]\nkeep_free = '1000PB'").unwrap();
    player.vkwarm("pull --app game").exits(1).says("before the disk is full");
    fs::remove_file(player.path("vkwarm/config.toml")).unwrap();
    let new = studio.files("objects").into_iter().filter(|file| !old.contains(file));
    let pack = new.max_by_key(|file| file.metadata().unwrap().len()).unwrap();
    for (file, words) in [(&pack, "push --repack"), (&studio.files("stamps")[0], "signature")] {
        let intact = fs::read(file).unwrap();
        let mut changed = intact.clone();
        changed[intact.len() / 2] ^= 1;
        fs::write(file, changed).unwrap();
        fails("--retries 0", 1, "refused", words);
        fs::write(file, intact).unwrap();
    }
    player.vkwarm("key distrust").arg(&studio.key).exits(0);
    player.vkwarm("key trust --app other").arg(&studio.key).exits(0);
    player.vkwarm("key trust --all-apps").arg(generate_key(&player)).exits(0);
    fails("", 1, "refused", &format!("signed by {}, which is not trusted", studio.key));

    player.vkwarm("pull --app game --trust").arg(&studio.key).exits(0).says("pulled 8 results");
    assert_counts(&player.vkwarm("precompile").json(0), &[("from_store", PIPELINES + 2)]);
}

#[test]
fn a_cut_connection_and_a_server_error_are_retried() {
    let studio = Studio::new();
    let mut replies = [Reply::Status(500), Reply::File, Reply::Cut].into_iter();
    studio.answer(move |_| replies.next().unwrap_or(Reply::Unmeasured));
    let player = studio.player(Driver::Radv25);
    let ran = player.vkwarm("pull --app game --json").exits(0);
    assert_eq!(ran.says("answered 500 Internal Server Error; trying again").json()["retries"], 2);
    assert_eq!(player.vkwarm("verify").json(0)["loaded"], PIPELINES);
}

#[test]
fn a_web_page_is_an_outage_and_a_damaged_manifest_is_asked_for_again() {
    let studio = Studio::new();
    let (mut player, file) = (studio.player(Driver::Radv25), studio.files("stamps").remove(0));
    let intact = fs::read(&file).unwrap();
    fs::write(&file, "\n<!DOCTYPE html><title>Log in</title>").unwrap();
    player.vkwarm("pull --app game --retries 0").exits(4).says("a web page").says(&studio.url());

    fs::write(&file, &intact[..100]).unwrap();
    let mut mended = Some(intact);
    // The server has read the file by the time that it asks how to answer.
    studio.answer(move |_| {
        mended.take().into_iter().for_each(|bytes| fs::write(&file, bytes).unwrap());
        Reply::File
    });
    assert_eq!(player.vkwarm("pull --app game").json(0)["retries"], 1);

    player.vkwarm("pull").arg(studio.url()).exits(1).says("name another with --app");
    player.set("AWS_ENDPOINT_URL", studio.url());
    for status in [301, 400] {
        studio.answer(move |_| Reply::Status(status));
        player.vkwarm("pull s3://bucket --app game --retries 0").exits(4).says("AWS_REGION");
    }
}

#[test]
fn an_interrupted_pull_has_an_outcome() {
    let (studio, (note, requests)) = (Studio::new(), mpsc::channel());
    studio.answer(move |_| note.send(()).map_or(Reply::File, |()| Reply::Hang));
    let player = studio.player(Driver::Radv25);
    let pull = player.vkwarm("pull --app game --json").start();
    requests.recv_timeout(Duration::from_secs(60)).unwrap();
    pull.signal(Signal::INT);
    assert_eq!(pull.exits(130).json()["outcome"], "interrupted");
}

#[test]
fn a_pull_that_failed_goes_on_from_the_packs_that_it_has() {
    let (studio, mut packs) = (Studio::new(), 0);
    studio.answer(move |request| {
        packs += u32::from(request.contains("/objects/"));
        if packs > 1 { Reply::Cut } else { Reply::File }
    });
    let player = studio.player(Driver::Radv25);
    player.vkwarm("pull --app game --retries 2").exits(4);
    assert!(!player.cache("game").exists());

    let (note, requests) = mpsc::channel();
    studio
        .answer(move |request| note.send(request.to_owned()).map_or(Reply::Hang, |()| Reply::File));
    assert_eq!(player.vkwarm("pull --app game").json(0)["results"], PIPELINES);
    assert_eq!(requests.try_iter().filter(|request| request.contains("/objects/")).count(), 1);
    assert_eq!(fs::read_dir(player.path("vkwarm/apps/game/cache.vkw.d/pull")).unwrap().count(), 0);
}

#[test]
fn with_no_bundle_for_its_driver_a_machine_gets_the_seed_and_the_reason() {
    let studio = Studio::new();
    // This is how S3 answers for a missing file in a bucket that may be read but not listed.
    let site = studio.machine.path("site");
    studio.answer(move |request| {
        match site.join(&request.split(' ').nth(1).unwrap()[1..]).exists() {
            true => Reply::File,
            false => Reply::Status(403),
        }
    });
    let player = studio.player(Driver::Radv25Navi31);
    player
        .vkwarm("pull --app game")
        .exits(0)
        .says("no bundle for this driver")
        .says("its device is");
    let report = player.vkwarm("pull --app game").json(0);
    assert_eq!((&report["outcome"], &report["results"]), (&json!("seed"), &json!(0)));
    assert_eq!(report["nearest"]["differs"][0], "device");
    assert_counts(&player.vkwarm("precompile").json(0), &[("compiled", PIPELINES)]);
}

#[test]
fn push_needs_no_driver_and_is_told_which_stamp_when_there_are_several() {
    let mut machine = Studio::new().machine;
    machine.install(Driver::Radv22);
    let stamp = machine.vkwarm("precompile").json(0)["stamp"].take();
    machine.set("VK_DRIVER_FILES", "no-driver.json");
    let push = |flags: &str| machine.vkwarm(&format!("push --key secret.key {flags}"));
    push("site").exits(2).says("say which stamp").says(stamp.as_str().unwrap());
    push("site --stamp xyz").exits(2).says("no results for that stamp");
    let named = format!("--stamp {:.8}", stamp.as_str().unwrap());
    push(&format!("http://127.0.0.1:1 {named}")).exits(2).says("can only be read");
    assert_eq!(push(&format!("site {named}")).json(0)["stamp"], stamp);
    assert_eq!(push(&format!("site {named}")).json(0)["outcome"], "current");

    // A target that gives its stamp needs no driver, and one that gives none has its driver asked.
    add_target(&machine, "old", Driver::Radv22);
    let written = fs::read_to_string(machine.path("targets.toml")).unwrap();
    let stampless = &written[..written.find("[target.old.stamp]").unwrap()];
    for text in [&written.replace(".json", ".gone"), stampless] {
        fs::write(machine.path("targets.toml"), text).unwrap();
        assert_eq!(push("site --target old").json(0)["stamp"], stamp);
    }
}

#[test]
fn what_only_warmed_a_drivers_own_cache_is_never_published_as_a_result() {
    let (studio, player) =
        (crate::machine_with(Driver::Lavapipe, 3), Machine::new(Driver::Lavapipe));
    let key = generate_key(&studio);
    studio.vkwarm("precompile a.foz --app game").exits(0);
    studio.vkwarm("push site --key secret.key").exits(2).says("--seed-only");
    studio.vkwarm("push site --key secret.key --seed-only").exits(0);
    let mut pull = player.vkwarm(&format!("pull --app game --trust {key}"));
    pull.arg(studio.path("site")).exits(0).says("it gives out no results");
    assert_counts(&player.vkwarm("precompile").json(0), &[("compiled", 3)]);
}
