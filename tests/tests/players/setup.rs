//! `vkwarm setup`, and the bare launches after it.

use std::{collections::BTreeMap, fs, path::PathBuf};

use rustix::process::Signal;
use vkwarm_tests::{Run, eventually};
use walkdir::WalkDir;

use crate::{Desktop, finished};

/// Every file, link and folder in the user's home, other than vkwarm's data and state.
fn settings(desktop: &Desktop) -> BTreeMap<PathBuf, String> {
    let is_own =
        |path: &std::path::Path| path.ends_with("share/vkwarm") || path.ends_with(".local/state");
    let entries =
        WalkDir::new(desktop.path("home")).into_iter().filter_entry(|it| !is_own(it.path()));
    let describe = |path: PathBuf| {
        (
            path.clone(),
            format!("{:?} {:?}", fs::read_link(&path).ok(), fs::read_to_string(&path).ok()),
        )
    };
    entries.map(|entry| describe(entry.unwrap().into_path())).collect()
}

fn explanation(app: &serde_json::Value) -> String {
    app["last_explanation"].to_string()
}

#[test]
fn a_bare_game_hits_at_its_second_launch_and_undoing_keeps_only_its_recordings() {
    let desktop = Desktop::new();
    desktop.install_game("Quake/quake");
    desktop.write("home/.local/share/other", "");
    desktop.write("home/.config/autostart/vkwarm.desktop", "the user's own");
    let before = settings(&desktop);

    desktop
        .vkwarm("setup --dry-run")
        .exits(0)
        .says("implicit_layer.d/vkwarm.json")
        .says("Nothing was changed");
    assert_eq!(settings(&desktop), before);
    assert!(!desktop.path("home/.local/state").exists() && desktop.processes().is_empty());

    desktop.vkwarm("setup").exits(0).says("autostart/vkwarm.desktop").says("start the daemon");
    desktop.vkwarm("setup").exits(0).says("set up already");
    desktop.game("Quake/quake").exits(0);
    assert!(explanation(&finished(&desktop, 1)).contains("0 hit, 4 missed"));
    desktop.game("Quake/quake").exits(0);
    let app = finished(&desktop, 2);
    assert_eq!(app["app"], "quake");
    assert!(
        explanation(&app).contains("4 hit, 0 missed")
            && explanation(&app).contains("of compiling saved"),
        "{app:#}"
    );

    desktop.vkwarm("setup --undo").exits(0).says("put back");
    assert_eq!(settings(&desktop), before);
    eventually("nothing of vkwarm runs", || desktop.processes().is_empty());
    desktop.game("Quake/quake").exits(0);
    assert_eq!(finished(&desktop, 2)["pipelines"], 4);
    desktop.vkwarm("setup --undo").exits(0).says("nothing to undo");
}

#[test]
fn launches_with_and_without_run_share_a_cache_through_a_script_and_count_once() {
    for is_bare_first in [true, false] {
        let desktop = Desktop::new();
        desktop.install_game("Quake/bin/quake.x86_64");
        desktop.write_script(
            "Quake/start.sh",
            r#"cd "$(dirname "$0")/bin" && exec ./quake.x86_64 "$@""#,
        );
        desktop.vkwarm("setup").exits(0);
        for (launches, is_bare) in [(1, is_bare_first), (2, !is_bare_first)] {
            match is_bare {
                true => desktop.game("Quake/start.sh").exits(0),
                false => desktop.vkwarm("run -- Quake/start.sh compute 4").exits(0),
            };
            let expected = if launches == 1 { "4 pipelines: 0 hit" } else { "4 pipelines: 4 hit" };
            assert!(explanation(&finished(&desktop, launches)).contains(expected));
        }
    }
}

#[test]
fn a_program_that_is_left_alone_gets_no_file_until_the_user_opts_in() {
    let desktop = Desktop::new();
    let programs = ["Shooter/Binaries/shooter", "browser/firefox", "Editor/editor"];
    for program in programs {
        desktop.install_game(program);
    }
    desktop.write("Shooter/EasyAntiCheat/settings.json", "");
    desktop.vkwarm("setup").exits(0);
    desktop.vkwarm("setup --leave-alone EDIT*").exits(0);
    desktop.vkwarm("setup --rules").exits(0).says("EDIT*").says("EasyAntiCheat");

    for program in programs {
        desktop.game(program).exits(0);
    }
    desktop.install_game("Notes/notes");
    desktop.game("Notes/notes").args(["--engine", "GTK"]).exits(0);
    // Rules that cannot be read may be meant to leave any program alone.
    let rules = fs::read(desktop.path("home/.config/vkwarm/programs.toml")).unwrap();
    desktop.write("home/.config/vkwarm/programs.toml", "cover = [");
    desktop.game("Notes/notes").exits(0);
    desktop.vkwarm("setup").exits(2).says("programs.toml, line 1");
    assert!(!desktop.path("home/.local/share/vkwarm").exists());

    desktop.write("home/.config/vkwarm/programs.toml", rules);
    desktop.vkwarm("setup --cover shooter").exits(0);
    desktop.game("Shooter/Binaries/shooter").exits(0);
    assert_eq!(finished(&desktop, 1)["app"], "shooter");
}

#[test]
fn a_launch_is_stored_once_although_the_game_or_the_daemon_is_killed() {
    let desktop = Desktop::new();
    desktop.install_game("Quake/quake");
    desktop.vkwarm("setup").exits(0);
    let mut game = desktop.command(desktop.path("Quake/quake"));
    let game = game.arg("listen").stdin(std::process::Stdio::piped()).start();
    std::io::Write::write_all(&mut game.child.stdin.as_ref().unwrap(), b"0 4\n").unwrap();
    eventually("the daemon sees the game", || {
        let status = desktop.vkwarm("status").json(0);
        status["daemon"]["playing"][0] == "quake" && status["caches"][0]["pipelines"] == 4
    });
    game.signal(Signal::KILL);
    finished(&desktop, 1);

    desktop.kill_processes();
    desktop.game("Quake/quake").exits(0);
    let app = finished(&desktop, 2);
    assert!(explanation(&app).contains("4 hit, 0 missed"), "{app:#}");
    finished(&desktop, 2);
}

#[test]
fn with_systemd_it_enables_a_unit_and_says_what_a_flatpak_needs() {
    let mut desktop = Desktop::new();
    // This stands in for systemd, and runs the command that the unit has.
    let systemctl = r#"echo "$*" >>systemctl.log
        [ "$2" != restart ] || eval "$(sed -n 's/^ExecStart=":/setsid -f "/p' "$HOME/.config/systemd/user/$3")" >/dev/null 2>&1"#;
    desktop.write_script("bin/systemctl", systemctl);
    desktop.0.set("PATH", format!("{}:/usr/bin:/bin", desktop.path("bin").display()));
    desktop.write("home/.var/app/com.valvesoftware.Steam/data", "");
    desktop.write("home/.local/share/other", "");
    let before = settings(&desktop);

    desktop.vkwarm("setup").exits(0).says("Steam is a Flatpak").says("run -- %command%");
    assert!(
        desktop.path("home/.config/systemd/user/default.target.wants/vkwarm.service").is_file()
    );
    assert!(!desktop.path("home/.config/autostart").exists());
    assert_eq!(desktop.vkwarm("status").json(0)["daemon"]["state"], "running");
    desktop.vkwarm("setup --undo").exits(0);
    assert_eq!(settings(&desktop), before);
    let log = fs::read_to_string(desktop.path("systemctl.log")).unwrap();
    assert!(log.ends_with("--user stop vkwarm.service\n--user daemon-reload\n"), "{log}");
}

#[test]
fn a_rule_for_an_app_holds_for_the_program_that_its_script_starts() {
    let desktop = Desktop::new();
    desktop.install_game("Quake/bin/quake.x86_64");
    desktop.write_script("Quake/start.sh", r#"exec "$(dirname "$0")/bin/quake.x86_64" "$@""#);
    desktop.vkwarm("setup").exits(0);
    desktop.vkwarm("setup --leave-alone Quake").exits(0).says("counts as a program's name");
    desktop.game("Quake/start.sh").exits(0);
    assert!(!desktop.path("home/.local/share/vkwarm/apps").exists());
}

#[test]
fn undoing_removes_what_a_desktop_has_edited_and_what_has_lost_its_receipt() {
    for sets_up_again in [false, true] {
        let desktop = Desktop::new();
        desktop.vkwarm("setup").exits(0);
        let entry = desktop.path("home/.config/autostart/vkwarm.desktop");
        fs::write(&entry, fs::read_to_string(&entry).unwrap() + "X-GNOME-Autostart-enabled=true\n")
            .unwrap();
        fs::remove_dir_all(desktop.path("home/.config/vkwarm")).unwrap();
        if sets_up_again {
            desktop.vkwarm("setup").exits(0).says("stop the daemon").says("start the daemon");
        }
        desktop.vkwarm("setup --undo").exits(0);
        assert!(
            !entry.exists()
                && !desktop.path("home/.local/share/vulkan/implicit_layer.d/vkwarm.json").exists()
        );
        eventually("nothing of vkwarm runs", || desktop.processes().is_empty());
    }
}
