//! Colons, quotes and bytes that are not UTF-8, in every path that vkwarm is given.

use std::{
    ffi::OsStr,
    fs,
    os::unix::{ffi::OsStrExt, fs::symlink},
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::Value;
use vkwarm_bench::Options;
use vkwarm_tests::{Driver, Machine, Run, assert_counts, built, eventually};

use crate::packages::{command, launch};

/// Each name has one kind of odd character, because the workaround for one kind can hide a fault
/// with another.
const NAMES: [&[u8]; 4] = [b"Games:", b"a \"b\" 'c' \\d $e %41?#", b"caf\xe9", b"two\nlines\x01"];
const ALL_AT_ONCE: &[u8] = b"a: \"b\" 'c' \xe9:";

/// A machine whose homes are in the folder `name`, and that folder.
fn machine_in(name: &[u8]) -> (Machine, PathBuf) {
    let mut machine = Machine::new(Driver::Radv25);
    let odd = machine.path("").join(OsStr::from_bytes(name));
    fs::create_dir(&odd).unwrap();
    machine.unset("VKWARM_HOME");
    machine.set("HOME", &odd);
    machine.set("TMPDIR", &odd);
    machine.set("XDG_RUNTIME_DIR", machine.path("home"));
    (machine, odd)
}

/// `vkwarm` with `arguments`, in which a word that starts with `@` is a path in `folder`.
fn vkwarm_in(machine: &Machine, folder: &Path, arguments: &str) -> Command {
    let mut command = machine.vkwarm("");
    let word = |word: &str| word.strip_prefix('@').map_or(word.into(), |name| folder.join(name));
    command.args(arguments.split_whitespace().map(word));
    command
}

#[test]
fn a_game_is_recorded_compiled_and_served_wherever_it_vkwarm_and_the_home_are() {
    for name in NAMES {
        let (machine, odd) = machine_in(name);
        let files = ["vkwarm", "vkwarm-worker", "libvkwarm_layer.so"].map(built);
        machine.command("cp").args(files).arg(&odd).exits(0);
        let (vkwarm, game) = (odd.join("vkwarm"), odd.join(OsStr::from_bytes(name)));
        symlink(built("vkwarm-test-program"), &game).unwrap();

        assert_eq!(launch(&machine, &vkwarm, "--no-warmup", &game)["misses"], 4, "{odd:?}");
        assert_eq!(launch(&machine, &vkwarm, "--wait 60", &game)["hits"], 4, "{odd:?}");
        assert_eq!(command(&machine, &vkwarm, "verify").json(0)["loaded"], 4);
        assert_eq!(command(&machine, &vkwarm, "doctor").json(0)["sandbox"]["whole"], true);
    }
}

#[test]
fn steams_container_is_shown_folders_that_lead_to_the_cache() {
    let (machine, odd) = machine_in(ALL_AT_ONCE);
    let ran = machine.vkwarm("run --app g -- printenv PRESSURE_VESSEL_FILESYSTEMS_RW").exits(0);
    let shown = ran.stdout.trim_end().split(':').map(|it| fs::canonicalize(it).unwrap());
    let app = odd.join(".local/share/vkwarm/apps/g").canonicalize().unwrap();
    assert_eq!(Vec::from_iter(shown), [app.clone(), app.join("cache.vkw.d")]);
}

#[test]
fn every_command_takes_such_paths_and_prints_json() {
    let (machine, odd) = machine_in(ALL_AT_ONCE);
    vkwarm_bench::generate_file(&Options::compute(3), &odd.join("a.foz")).unwrap();
    let json = |arguments: &str| -> Value { vkwarm_in(&machine, &odd, arguments).json(0) };
    assert_eq!(json("plan @a.foz")["pending"], 3);
    assert_counts(&json("precompile @a.foz --cache @c.vkw"), &[("compiled", 3)]);
    let shown = json("status --cache @c.vkw")["caches"][0]["cache"].take();
    assert_eq!(shown, *odd.join("c.vkw").to_string_lossy());
    json("seed export --cache @c.vkw --output @a.seed");
    json("seed merge @a.seed @a.foz --output @b.seed");
    assert_eq!(json("seed show @b.seed")["pipelines"], 3);
    json("merge @c.vkw --app g");
    json("scan @ --app g");
    json("compact");
    let key = json("key generate @secret")["key"].take();
    fs::write(odd.join("public"), key.as_str().unwrap()).unwrap();
    json("key trust @public --app g");
    json("push @site --key @secret --app g");
    json("remote set @site --app g");
    json("forget --app g");
    assert_eq!(json("pull --app g")["outcome"], "pulled");
    assert_eq!(json("pull @site --trust @public --app g --cache @d.vkw")["outcome"], "pulled");
    assert_eq!(json("verify --app g")["loaded"], 3);
    let mut run = vkwarm_in(&machine, &odd, "run --cache @c.vkw --seed @b.seed --report @r --");
    run.arg(built("vkwarm-test-program")).args(["compute", "2"]).exits(0);
    json("check @r --max-misses 2");
}

#[test]
fn a_target_and_its_driver_may_be_in_such_a_folder_and_the_driver_is_remembered() {
    let (mut machine, odd) = machine_in(ALL_AT_ONCE);
    vkwarm_bench::generate_file(&Options::compute(2), &odd.join("a.foz")).unwrap();
    let variables = Driver::Radv25.variables();
    let variable = |name: &str| &variables.iter().find(|it| it.0 == name).unwrap().1;
    let libraries = variable("LD_LIBRARY_PATH");
    let real = std::env::split_paths(libraries).map(|it| it.join("libvulkan_radeon.so"));
    fs::copy(real.into_iter().find(|it| it.exists()).unwrap(), odd.join("driver.so")).unwrap();
    let manifest = r#"{"file_format_version": "1.0.0",
        "ICD": {"library_path": "./driver.so", "api_version": "1.3.0"}}"#;
    fs::write(odd.join("icd.json"), manifest).unwrap();
    let target = format!(
        "[target.t]\nmanifest = 'icd.json'\n\
         environment = {{ LD_LIBRARY_PATH = {libraries:?}, RADV_FORCE_FAMILY = 'navi21' }}"
    );
    fs::write(odd.join("targets.toml"), target).unwrap();
    machine.install(Driver::Lavapipe);
    let precompile = || {
        vkwarm_in(&machine, &odd, "precompile @a.foz --target t --targets @targets.toml").json(0)
    };
    let report = precompile();
    assert_counts(&report, &[("compiled", 2)]);
    assert_eq!(report["backend"], "binary");

    // The memo lists the driver's files, so that replacing one is noticed.
    let ledger = ["sqlite", "sqlite-wal"].map(|ending| {
        fs::read(odd.join(".local/state/vkwarm/ledger").with_extension(ending)).unwrap_or_default()
    });
    let as_numbers = b"\xe9:/driver.so".map(|byte| byte.to_string()).join(",");
    assert!(String::from_utf8_lossy(&ledger.concat()).contains(&as_numbers));
    assert_counts(&precompile(), &[("from_store", 2)]);
}

#[test]
fn the_daemon_warms_a_cache_in_such_a_folder() {
    let (machine, odd) = machine_in(ALL_AT_ONCE);
    fs::create_dir_all(odd.join(".config/vkwarm")).unwrap();
    fs::write(odd.join(".config/vkwarm/config.toml"), "[daemon]\nsettle = 0.1").unwrap();
    let mut run = vkwarm_in(&machine, &odd, "run --no-warmup --");
    run.arg(built("vkwarm-test-program")).args(["compute", "2"]).exits(0);
    let _daemon = vkwarm_in(&machine, &odd, "daemon --system-root @root").start();
    eventually("the daemon has compiled", || crate::ready(&machine) == 2);
    let paused = machine.vkwarm("pause --app vkwarm-test-program").json(0);
    assert_eq!(paused["daemon"], true);
}
