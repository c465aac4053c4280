//! The layer in Windows programs. Wine's own loader loads no layer, so Khronos' stands beside them.
//! Wine's programs count as elevated, so `setup` registers the layer for the whole machine.

use std::{fs, io::Write, process::Stdio};

use serde_json::Value;
use vkwarm_tests::{Direct3d, Run, Running, eventually, project_file};

use crate::pc::{Pc, built_for_windows, loader, on_drive, unpacked};

/// A machine with the test program as `game.exe`, on which the layer is not registered.
fn pc_with_game() -> Pc {
    let pc = Pc::new();
    fs::copy(loader(), pc.machine.path("vulkan-1.dll")).unwrap();
    fs::copy(built_for_windows("vkwarm-test-program.exe"), pc.machine.path("game.exe")).unwrap();
    pc
}

/// The same with the layer registered, and with no daemon to compile unasked.
fn set_up_pc() -> Pc {
    let pc = pc_with_game();
    pc.vkwarm("setup").exits(0);
    pc.program("taskkill", "/f /im vkwarm.exe").exits(0);
    pc
}

/// Starts `command` under `run`, with no warm-up and with an input that stays open.
fn start(pc: &Pc, command: &str) -> Running {
    let run = format!("run --no-warmup --report report.json -- {command}");
    pc.vkwarm(&run).stdin(Stdio::piped()).start()
}

/// Lets a launch end, and gives its report.
fn finish(pc: &Pc, mut running: Running) -> Value {
    drop(running.child.stdin.take());
    running.exits(0);
    let report: Value =
        serde_json::from_slice(&fs::read(pc.machine.path("report.json")).unwrap()).unwrap();
    assert_eq!(report["complete"], true, "{report:#}");
    report
}

#[track_caller]
fn assert_second_launch_hits(pc: &Pc, launch: impl Fn() -> Value) {
    let first = launch();
    assert!(first["hits"] == 0 && first["misses"].as_u64() > Some(10), "{first:#}");
    pc.vkwarm("precompile").exits(0);
    let second = launch();
    println!("second launch: {}", second["explanation"]);
    assert_eq!((&second["hits"], &second["misses"]), (&first["misses"], &0.into()), "{second:#}");
}

#[test]
#[ignore = "needs the Windows build and VKWARM_WINDOWS_LOADER"]
fn the_test_program_hits_at_its_second_launch_even_if_it_exits_with_its_device() {
    let pc = set_up_pc();
    assert_second_launch_hits(&pc, || finish(&pc, start(&pc, "game.exe cases --no-destroy")));
    pc.vkwarm("report --output launches.html").exits(0);
    assert!(fs::read_to_string(pc.machine.path("launches.html")).unwrap().contains("game"));
}

#[test]
#[ignore = "needs the Windows build and VKWARM_WINDOWS_LOADER"]
fn direct3d_11_on_dxvk_hits_at_its_second_launch() {
    let mut pc = set_up_pc();
    let _display = pc.start_display();
    pc.machine.set("DXVK_LOG_PATH", "none");
    // DXVK prefers Wine's driver to any loader, so the loader takes that name too.
    fs::copy(loader(), pc.machine.path("winevulkan.dll")).unwrap();
    for name in ["d3d11.exe", "d3d11.dll", "dxgi.dll"] {
        fs::copy(Direct3d::V11.program().with_file_name(name), pc.machine.path(name)).unwrap();
    }
    assert_second_launch_hits(&pc, || {
        let mut running = start(&pc, "d3d11.exe");
        eventually("it has drawn", || {
            running.stdout().contains("drawn") || running.child.try_wait().unwrap().is_some()
        });
        pc.machine.wait_until_idle();
        finish(&pc, running)
    });
}

#[test]
#[ignore = "needs the Windows build and VKWARM_WINDOWS_LOADER"]
fn a_cache_is_compacted_and_added_to_while_a_program_is_served_from_it() {
    let pc = set_up_pc();
    finish(&pc, start(&pc, "game.exe compute 8"));
    pc.vkwarm("precompile").exits(0);
    let running = start(&pc, "game.exe listen");
    let create = |range: &str, total: u32| {
        writeln!(running.child.stdin.as_ref().unwrap(), "{range}").unwrap();
        eventually("they are created", || running.stdout().contains(&format!(":{total}}}")));
    };
    let file = || {
        let app = fs::read_dir(pc.in_home("apps")).unwrap().flatten().find(|it| it.path().is_dir());
        vkwarm_platform::file::id_and_metadata(&app.unwrap().path().join("cache.vkw")).unwrap().0
    };
    create("0 4", 4);
    create("100 3", 7);
    for _ in 0..2 {
        let before = file();
        pc.vkwarm("compact").exits(0);
        assert_ne!(file(), before);
        eventually("the new ones are compiled", || pc.vkwarm("precompile").json(0)["total"] == 11);
    }
    create("4 4", 11);
    create("100 3", 14);
    let report = finish(&pc, running);
    assert_eq!((&report["hits"], &report["misses"]), (&11.into(), &3.into()), "{report:#}");
    assert_eq!(pc.vkwarm("verify").json(0)["loaded"], 11);
}

#[test]
#[ignore = "needs the Windows build and VKWARM_WINDOWS_LOADER"]
fn after_setup_the_daemon_compiles_what_a_launch_has_learned() {
    let pc = pc_with_game();
    pc.vkwarm("setup").exits(0);
    pc.vkwarm("run -- game.exe compute 20").exits(0).says("20 missed");
    eventually("they are compiled", || pc.vkwarm("games").json(0)["games"][0]["ready"] == 20);
    assert_eq!(finish(&pc, start(&pc, "game.exe compute 20"))["hits"], 20);
}

#[test]
#[ignore = "needs the Windows build and VKWARM_WINDOWS_LOADER"]
fn the_warm_up_compiles_beside_a_game_that_its_launcher_has_left() {
    let pc = set_up_pc();
    finish(&pc, start(&pc, "game.exe compute 6"));
    fs::write(pc.machine.path("launcher.bat"), "start /b game.exe compute 6 --delay 10000\r\n")
        .unwrap();
    let app = pc.vkwarm("status").json(0)["caches"][0]["app"].as_str().unwrap().to_owned();
    pc.vkwarm(&format!("run --follow --app {app} -- launcher.bat")).exits(0).says("6 hit");
}

#[test]
#[ignore = "needs the Windows build and VKWARM_WINDOWS_LOADER"]
fn the_layer_is_loaded_only_under_run_and_never_beside_anti_cheat_unasked() {
    let mut pc = pc_with_game();
    pc.machine.set("WINEDEBUG", "-all,+loaddll");
    let is_mapped = |command: &mut std::process::Command| {
        command
            .exits(0)
            .stderr
            .lines()
            .any(|it| it.contains("Loaded") && it.contains("vkwarm_layer"))
    };
    let run = || pc.vkwarm("run --no-warmup -- game.exe compute 1");
    run().exits(0).says("administrator");
    pc.vkwarm("setup").exits(0);
    assert!(is_mapped(&mut run()) && !is_mapped(&mut pc.program("game.exe", "compute 1")));

    fs::create_dir(pc.machine.path("EasyAntiCheat")).unwrap();
    assert!(!is_mapped(run().env("VKWARM_LAYER", "1")));
    run().exits(0).says("anti-cheat");
    pc.vkwarm("setup --cover game.exe").exits(0);
    assert!(is_mapped(&mut run()));
    pc.vkwarm("setup --undo").exits(0);
    assert!(!is_mapped(&mut run()));
}

#[test]
#[ignore = "needs the Windows build and VKWARM_WINDOWS_LOADER"]
fn the_engines_examples_hit_in_rust_and_in_c() {
    let mut pc = pc_with_game();
    pc.machine.set("WINEPATH", on_drive(&unpacked("")));
    fs::copy(built_for_windows("examples/two_titles.exe"), pc.machine.path("rust.exe")).unwrap();
    let mut compiler = pc.machine.command("x86_64-w64-mingw32-gcc");
    compiler
        .arg(project_file("client/examples/loading_screen.c"))
        .arg("-I")
        .arg(unpacked("include"));
    compiler.arg("-L").arg(unpacked("lib"));
    compiler
        .args("-idirafter /usr/include -o c.exe vulkan-1.dll -lvkwarm_client".split(' '))
        .exits(0);
    let shader = on_drive(&project_file("tests/program/shaders/light.comp.spv"));
    let play = |program| pc.program(program, "").arg(&shader).exits(0);

    play("c.exe").says("administrator").says("played with 16 pipelines");
    pc.vkwarm("setup").exits(0);
    play("rust.exe").says("kart: 12 hits, 0 misses").says("quest: 8 hits, 0 misses");
    play("c.exe").says("16 hits, 0 misses");
}
