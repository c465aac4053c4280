//! The commands that need no layer.

use std::fs;

use vkwarm_tests::{Run, assert_counts, eventually};

use crate::pc::{Pc, on_drive};

#[test]
#[ignore = "needs the Windows build"]
fn each_command_works_and_its_files_move_between_the_systems() {
    let pc = Pc::with_archive(8);
    let doctor = pc.vkwarm("doctor").exits(0);
    doctor.says("binary back end").says("Wine does not enforce").says("unlike on Linux");
    pc.vkwarm("precompile a.foz --require-sandbox").exits(3).says("Wine does not enforce");
    let report = pc.vkwarm("precompile a.foz --app game").json(0);
    assert_counts(&report, &[("compiled", 8)]);
    pc.vkwarm("status --app game").exits(0).says("8");
    pc.vkwarm("plan --app game").exits(0);
    pc.vkwarm("compact --app game").exits(0);
    pc.vkwarm("stats a.foz --output windows.csv").exits(0);
    pc.machine.vkwarm("stats a.foz --output linux.csv").exits(0);
    let table = fs::read_to_string(pc.machine.path("windows.csv")).unwrap();
    assert!(table.lines().count() == 9 && table.contains("VGPRs"), "{table}");
    pc.vkwarm("stats compare linux.csv windows.csv").exits(0);
    pc.vkwarm("precompile a.foz --backend driver-cache").exits(2).says("not available on Windows");

    fs::copy(pc.in_home("apps/game/cache.vkw"), pc.machine.path("moved.vkw")).unwrap();
    assert_eq!(pc.machine.vkwarm("verify --cache moved.vkw").json(0)["loaded"], 8);
    for output in ["seed", "foz"] {
        pc.vkwarm(&format!("seed export --app game --output windows.{output}")).exits(0);
        let linux = format!("precompile windows.{output} --cache linux-{output}.vkw");
        assert_counts(&pc.machine.vkwarm(&linux).json(0), &[("compiled", 8)]);
    }
    pc.vkwarm("merge linux-seed.vkw --cache merged.vkw").exits(0);
    assert_eq!(pc.vkwarm("verify --cache merged.vkw").json(0)["loaded"], 8);

    let public = pc.vkwarm("key generate secret.key").exits(0).stdout.trim().to_owned();
    let site = on_drive(&pc.machine.path("site"));
    pc.vkwarm(&format!("push {site} --app game --key secret.key")).exits(0);
    pc.vkwarm("forget --app game").exits(0);
    assert!(!pc.in_home("apps/game").exists());
    pc.vkwarm(&format!("pull {site} --app game --trust {public}")).exits(0);
    assert_counts(&pc.vkwarm("precompile --app game").json(0), &[("from_store", 8)]);
    pc.machine.vkwarm(&format!("pull site --app game --trust {public}")).exits(0);
    assert_eq!(pc.machine.vkwarm("verify --app game").json(0)["loaded"], 8);
}

#[test]
#[ignore = "needs the Windows build"]
fn long_paths_reserved_names_and_any_letters_work() {
    let mut pc = Pc::with_archive(4);
    let deep = pc.machine.path(&vec!["ゲーム é".repeat(8); 7].join("/"));
    pc.machine.set("VKWARM_HOME", on_drive(&deep));
    for app in ["NUL", "con.exe", "Spiel ö.", "Game"] {
        let report = pc.vkwarm("precompile a.foz --app").arg(app).json(0);
        assert_counts(&report, &[("compiled", 4)]);
    }
    let ran = pc.vkwarm("precompile A.FOZ --app GAME --json").exits(0);
    assert_counts(&ran.json(), &[("from_store", 4)]);
    let warnings = ran.stderr.lines().filter(|line| !line.contains("Wine does not enforce"));
    assert!(warnings.count() == 0 && deep.join("ledger.sqlite").exists(), "{ran:?}");
    pc.vkwarm("status").exits(0).says("NUL").says("con.exe").says("Spiel ö.");
    pc.vkwarm("compact --app nul").exits(0);
    pc.vkwarm("status --app").arg("SPIEL Ö.").exits(0).says("Spiel ö.");
    pc.vkwarm("seed export --app NUL --output").arg(on_drive(&deep.join("a.seed"))).exits(0);
    assert_eq!(pc.vkwarm("verify --app NUL").json(0)["loaded"], 4);
    pc.vkwarm("precompile a.foz --cache NUL").exits(2);
}

#[test]
#[ignore = "needs the Windows build"]
fn the_daemon_answers_commands_and_gives_them_their_turn() {
    let pc = Pc::with_archive(8);
    let daemon = pc.vkwarm("daemon").start();
    eventually("the daemon listens", || daemon.stderr().contains("listens"));
    pc.vkwarm("daemon").exits(2).says("already running");
    assert_eq!(pc.vkwarm("status").json(0)["daemon"]["state"], "running");
    assert_counts(&pc.vkwarm("precompile a.foz").json(0), &[("compiled", 8)]);
}
