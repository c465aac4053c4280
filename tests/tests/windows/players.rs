//! `setup`, `games`, and what `run` passes on.

use std::fs::{self, File};

use vkwarm_tests::Run;

use crate::pc::{Pc, on_drive, unpacked};

const LAYERS: &str = r"HKLM\Software\Khronos\Vulkan\ImplicitLayers";
const LOGIN: &str = r"HKCU\Software\Microsoft\Windows\CurrentVersion\Run";

#[test]
#[ignore = "needs the Windows build"]
fn setup_registers_the_layer_and_the_daemon_and_its_undo_leaves_nothing() {
    let pc = Pc::new();
    let values = |key| pc.program("reg", "query").arg(key).start().wait().stdout;
    let daemon = || pc.vkwarm("status").json(0)["daemon"]["state"].clone();
    let folder = pc.machine.path("home/.wine/drive_c/Program Files/vkwarm");
    pc.vkwarm("setup --dry-run").exits(0).says("ImplicitLayers").says("for all users");
    assert!(!values(LAYERS).contains("vkwarm") && !folder.exists());

    pc.vkwarm("setup").exits(0);
    pc.vkwarm("setup").exits(0).says("set up already");
    assert!(values(LAYERS).contains(r"vkwarm\vkwarm.json    REG_DWORD    0x0"));
    assert!(values(LOGIN).contains(r#"vkwarm.exe" "daemon" "--detach""#));
    assert!(fs::read_to_string(folder.join("vkwarm.json")).unwrap().contains("enable_environment"));
    assert!(!pc.program("cmd", "/c set").exits(0).stdout.contains("VKWARM_LAYER"));
    assert_eq!(daemon(), "running");

    // Wine's boot starts what a login would.
    pc.program("taskkill", "/f /im vkwarm.exe").exits(0);
    assert_ne!(daemon(), "running");
    pc.program("wineboot", "").exits(0);
    vkwarm_tests::eventually("the login has started the daemon", || daemon() == "running");

    pc.vkwarm("setup --undo").exits(0);
    assert!(![LAYERS, LOGIN].iter().any(|key| values(key).contains("vkwarm")) && !folder.exists());
    assert_ne!(daemon(), "running");
}

#[test]
#[ignore = "needs the Windows build"]
fn games_finds_steam_by_the_registry_and_its_other_libraries() {
    let pc = Pc::with_archive(4);
    let [steam, other] = ["Steam", "Spiele ö"].map(|it| on_drive(&pc.machine.path(it)));
    let libraries = format!("libraryfolders {{ 1 {{ path \"{}\" }} }}", other.replace('\\', r"\\"));
    pc.machine.write("Steam/steamapps/libraryfolders.vdf", libraries);
    for (library, id, title) in [("Steam", 10, "Puzzle"), ("Spiele ö", 20, "Shooter")] {
        let manifest = format!("AppState {{ appid {id} name {title} installdir {title} }}");
        pc.machine.write(&format!("{library}/steamapps/appmanifest_{id}.acf"), manifest);
    }
    pc.machine.write("Spiele ö/steamapps/common/Shooter/BattlEye/BEClient_x64.dll", "");
    let archive = fs::read(pc.machine.path("a.foz")).unwrap();
    pc.machine
        .write("Steam/steamapps/shadercache/10/fozpipelinesv6/steam_pipeline_cache.foz", archive);
    pc.program("reg", r"add HKCU\Software\Valve\Steam /v SteamPath /d").arg(steam).exits(0);

    pc.vkwarm("precompile --all-games").exits(0);
    let games = pc.vkwarm("games").json(0)["games"].take();
    assert!(games[0]["title"] == "Puzzle" && games[0]["ready"] == 4, "{games:#}");
    assert_eq!(games[1]["left_alone"], "a game with anti-cheat files", "{games:#}");
}

#[test]
#[ignore = "needs the Windows build"]
fn run_passes_on_arguments_streams_and_the_exit_code_and_spares_anti_cheat() {
    let pc = Pc::new();
    let script = "@echo off\r\nset /p line=\r\necho [%*] %line% layer=%VKWARM_LAYER%.\r\n\
                  echo to stderr 1>&2\r\nexit 77\r\n";
    pc.machine.write("Game/play.bat", script);
    pc.machine.write("input", "typed\r\n");
    let run = |command: &str| {
        let mut run = pc.vkwarm(&format!("run --no-warmup -- {command}"));
        let input = File::open(pc.machine.path("input")).unwrap();
        let ran = run.args(["a b", "--json", ""]).stdin(input).exits(77);
        assert!(ran.stderr.contains("to stderr"), "{ran:?}");
        ran
    };
    let printed = |layer| format!("[\"a b\" --json \"\"] typed layer={layer}.\r\n");
    assert_eq!(run(r"Game\play.bat").says("administrator").stdout, printed("1"));

    pc.machine.write("Game/Shooter/Binaries/Win64/BattlEye/BEClient_x64.dll", "");
    for command in [r"Game\play.bat", r"GAME\PLAY", r"cmd /c Game\play.bat"] {
        assert_eq!(run(command).says("anti-cheat").stdout, printed(""), "{command}");
    }
    pc.vkwarm("setup --cover play.bat").exits(0);
    assert_eq!(run(r"Game\play.bat").stdout, printed("1"));

    // A Linux process sees only the lowest 8 bits of an exit code.
    pc.machine
        .write("outer.bat", "@%VKWARM% run -- cmd /c exit 70000\r\n@echo code=%errorlevel%.\r\n");
    let vkwarm = format!("\"{}\"", on_drive(&unpacked("vkwarm.exe")));
    pc.program("cmd", "/c outer.bat").env("VKWARM", vkwarm).start().wait().says("code=70000.");
    pc.vkwarm("run -- missing.exe").exits(127);
}
