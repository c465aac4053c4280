//! Secret keys and passwords are never printed or copied.

use std::{fs, os::unix::fs::PermissionsExt, path::Path, process::Command};

use vkwarm_bench::Reply;
use vkwarm_fault_driver::{Effect, Fault, Point};
use vkwarm_tests::{Driver, Machine, Run, eventually};

use super::{Studio, generate_key};

/// `me:hush-password`, as a request carries it.
const BASIC: &str = "bWU6aHVzaC1wYXNzd29yZA==";

fn holds(bytes: &[u8], secrets: &[&str]) -> bool {
    secrets.iter().any(|it| bytes.windows(it.len()).any(|window| window == it.as_bytes()))
}

fn files_that_hold(path: &Path, secrets: &[&str]) -> Vec<String> {
    match fs::read_dir(path) {
        Ok(files) => files.flat_map(|it| files_that_hold(&it.unwrap().path(), secrets)).collect(),
        Err(_) if !holds(&fs::read(path).unwrap(), secrets) => Vec::new(),
        Err(_) => vec![path.file_name().unwrap().to_str().unwrap().into()],
    }
}

#[test]
fn no_secret_is_printed_stored_elsewhere_or_given_to_a_worker() {
    let studio = Studio::new();
    let secret_key = fs::read_to_string(studio.machine.path("secret.key")).unwrap();
    let secrets = ["hush", BASIC, secret_key.trim().rsplit('-').next().unwrap()];
    let (mut player, host) = (studio.player(Driver::Radv25), studio.server.address());
    player.set("VKWARM_SIGNING_KEY", &secret_key);
    player.set("AWS_ENDPOINT_URL", studio.url());
    for name in ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"] {
        player.set(name, "hush-aws");
    }
    let is_discreet = |mut command: Command, code| {
        let ran = command.exits(code);
        assert!(!holds((ran.stdout.clone() + &ran.stderr).as_bytes(), &secrets), "{ran:?}");
    };
    let url = format!("http://me:hush-password@{host}/?token=hush-token");
    studio.answer(|request| {
        match request.contains(BASIC) && request.contains("?token=hush-token") {
            true => Reply::File,
            false => Reply::Status(401),
        }
    });
    for (line, code) in [
        ("pull --app game".into(), 1),
        (format!("remote set --app game {url}"), 0),
        ("remote list --json".into(), 0),
        ("pull --app game --json".into(), 0),
        ("push site --json".into(), 0),
        ("key show".into(), 0),
        (format!("key trust --app game {secret_key}"), 2),
        (format!("push site --key {secret_key}"), 2),
        ("pull --app game s3://me:hush/more@bucket".into(), 2),
        (format!("remote set --app game me:hush@{host}/a"), 2),
    ] {
        is_discreet(player.vkwarm(&line), code);
    }
    // These answers quote the request, with its credentials.
    for (status, code) in [(500, 4), (400, 4), (403, 1)] {
        studio.answer(move |_| Reply::Status(status));
        for line in ["pull", "pull s3://bucket", "push s3://me:hush-url@bucket"] {
            is_discreet(player.vkwarm(&format!("{line} --app game --json --retries 0")), code);
        }
    }
    is_discreet(player.vkwarm("run --app game --wait 60 -- true"), 0);
    assert_eq!(files_that_hold(&player.path(""), &secrets), ["bundles.toml"]);
    let mode = fs::metadata(player.path("vkwarm/bundles.toml")).unwrap().permissions().mode();
    assert_eq!(mode & 0o077, 0);

    player.inject(&[Fault::new(Point::Process, Effect::Hang)]);
    let pull = player.vkwarm("pull --app game").start();
    let mut environment = Vec::new();
    eventually("a worker runs", || {
        let read = |pid: &u32| fs::read(format!("/proc/{pid}/environ")).ok();
        environment = pull.children().first().and_then(read).unwrap_or_default();
        holds(&environment, &["VKWARM_DISABLE=1"])
    });
    assert!(!holds(&environment, &secrets));
}

#[test]
fn a_secret_key_is_its_owners_alone_and_never_replaced() {
    let machine = Machine::new(Driver::Lavapipe);
    let key = generate_key(&machine);
    assert_eq!(fs::metadata(machine.path("secret.key")).unwrap().permissions().mode() & 0o077, 0);
    machine.vkwarm("key generate secret.key").exits(2).says("exists");
    assert_eq!(machine.vkwarm("key show secret.key").json(0)["key"], key);
    machine.vkwarm("key trust").arg(&key).exits(2).says("--all-apps");
    machine.vkwarm("key distrust").arg(&key).exits(2).says("was not trusted");
    machine.vkwarm("key trust --app").args(["a \"b\".c", &key]).exits(0);
    assert_eq!(machine.vkwarm("key list").json(0)["trusted"][0]["app"], "a \"b\".c");

    machine.vkwarm("key trust secret.key --all-apps").exits(2).says("that is a secret key");
    fs::write(machine.path("key.pub"), format!("{key}\r\n")).unwrap();
    machine.vkwarm("key trust key.pub --all-apps").exits(0).says("may sign for every app");
}
