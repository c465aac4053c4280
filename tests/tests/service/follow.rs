//! Launchers that exit before their game.

use std::{
    fs,
    io::Write,
    process::{ChildStdin, Stdio},
};

use rustix::process::Signal;
use vkwarm_tests::{Driver, Machine, Run, Running, built, eventually, is_alive};

use crate::{launch::launch, ready};

/// Runs a launcher that leaves `programs` running in sessions of their own, and exits with 7. Each
/// reads the input that is returned, and ends when that is closed.
fn start_launcher(machine: &Machine, flags: &str, programs: &[&str]) -> (Running, ChildStdin) {
    let start = |program: &&str| format!("setsid {program} <&3 >&2 & echo $! >>pids;");
    let script = format!(
        "exec 3<&0; {} echo $$ >launcher; exit 7",
        String::from_iter(programs.iter().map(start))
    );
    let mut command = machine.vkwarm(&format!("run --app g --json {flags} -- sh -c"));
    let mut run = command.arg(script).stdin(Stdio::piped()).start();
    eventually("the launcher has ended", || {
        pids(machine, "launcher").pop().is_some_and(|it| !is_alive(it))
    });
    let input = run.child.stdin.take().unwrap();
    (run, input)
}

fn pids(machine: &Machine, file: &str) -> Vec<u32> {
    let text = fs::read_to_string(machine.path(file)).unwrap_or_default();
    text.lines().map(|line| line.parse().unwrap()).collect()
}

fn game() -> String {
    format!("{:?} listen", built("vkwarm-test-program"))
}

#[test]
fn it_stays_and_warms_until_the_game_has_gone_and_exits_as_the_launcher_did() {
    let machine = Machine::new(Driver::Radv25);
    launch(&machine, "--app g --no-warmup", "compute 4");
    let late_game = format!("sh -c 'read go; exec {}'", game());
    let (run, mut input) = start_launcher(&machine, "--follow", &[&late_game]);
    eventually("the warm-up has compiled", || ready(&machine) == 4);
    writeln!(input, "go\n0 4").unwrap();
    drop(input);
    let ran = run.exits(7);
    assert_eq!(ran.json()["hits"], 4);
    assert!(!ran.stderr.contains("--follow"), "{ran:?}");
}

#[test]
fn without_the_flag_it_is_suggested_in_place_of_never_loaded() {
    let machine = Machine::new(Driver::Radv25);
    let (run, _input) = start_launcher(&machine, "", &["cat"]);
    assert!(!run.exits(7).says("`vkwarm run --follow`").stderr.contains("never loaded"));
    let alone = machine.vkwarm("run -- true").exits(0);
    assert!(!alone.says("never loaded").stderr.contains("--follow"));
}

#[test]
fn wines_services_are_no_game() {
    let machine = Machine::new(Driver::Radv25);
    machine.command("cp").args(["/bin/cat", "wineserver"]).exits(0);
    let (run, _input) = start_launcher(&machine, "--follow", &["./wineserver"]);
    run.exits(7).says("never loaded");
    assert!(is_alive(pids(&machine, "pids")[0]));
}

#[test]
fn a_daemon_that_outlives_the_game_does_not_hold_it() {
    let machine = Machine::new(Driver::Radv25);
    let game = format!("{:?} compute 3", built("vkwarm-test-program"));
    let (run, _input) = start_launcher(&machine, "--follow", &["cat", &game]);
    assert_eq!(run.exits(7).json()["created"], 3);
    assert!(is_alive(pids(&machine, "pids")[0]));
}

#[test]
fn a_signal_reaches_the_game_and_ends_the_wait() {
    let machine = Machine::new(Driver::Radv25);
    let (run, _input) = start_launcher(&machine, "--follow", &["cat"]);
    let launcher = pids(&machine, "launcher")[0];
    eventually("the launcher's end is known", || !run.children().contains(&launcher));
    run.signal(Signal::TERM);
    run.exits(7);
    eventually("the game has ended", || !is_alive(pids(&machine, "pids")[0]));
}

#[test]
fn orphans_that_end_are_collected_while_the_program_runs() {
    let machine = Machine::new(Driver::Radv25);
    let mut command = machine.vkwarm("run -- sh -c");
    let mut run =
        command.arg("(true & echo $! >pids); echo $$ >ready; cat").stdin(Stdio::piped()).start();
    eventually("the orphan is made", || !pids(&machine, "ready").is_empty());
    let orphan = format!("/proc/{}", pids(&machine, "pids")[0]);
    eventually("the orphan is collected", || !fs::exists(&orphan).unwrap());
    drop(run.child.stdin.take());
    run.exits(0);
}
