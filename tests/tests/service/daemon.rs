//! `vkwarm daemon`, and the other commands beside it.

use std::{
    fs,
    io::{Read, Write},
    os::unix::{
        fs::{PermissionsExt, symlink},
        net::{UnixListener, UnixStream},
    },
    process::Stdio,
    thread,
    time::Duration,
};

use rustix::process::Signal;
use serde_json::{Value, json};
use vkwarm_fault_driver::{Effect, Fault, Point};
use vkwarm_protocol::{daemon::VERSION, frame};
use vkwarm_tests::{Driver, Machine, Run, Running, assert_counts, eventually, is_alive};

use crate::{
    launch::{launch, run},
    machine_with, ready,
};

const SOCKET: &str = "vkwarm/daemon/socket";
const BATTERY: &str = "root/sys/class/power_supply/BAT0/status";

fn write(machine: &Machine, name: &str, text: &str) {
    fs::create_dir_all(machine.path(name).parent().unwrap()).unwrap();
    fs::write(machine.path(name), text).unwrap();
}

/// Starts a daemon with short delays, which reads the state of power and memory from the folder
/// `root`.
pub fn start(machine: &Machine) -> Running {
    write(machine, "vkwarm/config.toml", "[daemon]\nsettle = 0.1");
    start_as_configured(machine)
}

fn start_as_configured(machine: &Machine) -> Running {
    let daemon = machine.vkwarm("daemon --system-root root").start();
    eventually("the daemon listens", || daemon.stderr().contains("listens"));
    daemon
}

fn overview(machine: &Machine) -> Value {
    machine.vkwarm("status").json(0)["daemon"].take()
}

#[track_caller]
fn until(machine: &Machine, field: &str, value: Value) {
    eventually(&format!("{field} is {value}"), || {
        thread::sleep(Duration::from_millis(30));
        overview(machine)[field] == value
    });
}

fn until_idle(machine: &Machine) {
    until(machine, "looking", json!(false));
    until(machine, "due", json!([]));
    until(machine, "warming", Value::Null);
}

fn until_said(command: &Running, text: &str) {
    eventually(&format!("it says {text:?}"), || command.stderr().contains(text));
}

/// Makes the third pipeline that the driver is given from now on hang, once.
fn hang_once(machine: &mut Machine) {
    machine.inject(&[Fault::new(Point::Pipeline, Effect::Hang).schedule("0010")]);
}

/// A `precompile` of six pipelines into the app `slow`, which has done two and hangs.
fn stuck_precompile(machine: &Machine) -> Running {
    let precompile = machine.vkwarm("precompile a.foz --app slow -j1 --json").start();
    eventually("two are compiled", || ready(machine) == 2);
    precompile
}

#[test]
fn new_recordings_and_a_driver_update_are_compiled_and_a_restart_repeats_nothing() {
    let mut machine = Machine::new(Driver::Radv22);
    // The driver is reached through links, so that moving them updates it.
    let install = |machine: &Machine, driver: Driver| {
        let variables = driver.variables();
        for (name, link) in [("VK_DRIVER_FILES", "icd.json"), ("LD_LIBRARY_PATH", "lib")] {
            if let Some((_, target)) = variables.iter().find(|(known, _)| known == name) {
                symlink(target, machine.path("new")).unwrap();
                fs::rename(machine.path("new"), machine.path(link)).unwrap();
            }
        }
    };
    install(&machine, Driver::Radv22);
    machine.set("VK_DRIVER_FILES", machine.path("icd.json"));
    machine.set("LD_LIBRARY_PATH", machine.path("lib"));
    let daemon = start(&machine);
    // Unless it is bare, the program enables more on the newer driver, which is another profile.
    let play = || launch(&machine, "--no-warmup", "compute 6 --bare");
    assert_eq!(play()["misses"], 6);
    until_said(&daemon, "6 compiled");

    install(&machine, Driver::Radv25);
    eventually("it is warm again", || daemon.stderr().matches("6 compiled").count() == 2);
    assert_eq!(play()["hits"], 6);
    assert_eq!(machine.vkwarm("status").json(0)["caches"][0]["stamps"][0]["backend"], "binary");

    daemon.signal(Signal::TERM);
    daemon.exits(0);
    assert!(!machine.path(SOCKET).exists());
    let daemon = start(&machine);
    until_idle(&machine);
    assert_eq!(daemon.stderr().lines().count(), 1, "{}", daemon.stderr());
}

#[test]
fn a_mistake_in_the_configuration_and_an_unreadable_app_stop_nothing_and_evict_nothing() {
    let machine = Machine::new(Driver::Radv25);
    launch(&machine, "--app game --no-warmup", "compute 6");
    fs::create_dir_all(machine.cache("broken")).unwrap();
    let text = "[disk]\ncache_quota = 1\ntotal_qouta = 9\n[daemon]\nsettle = 0.1";
    write(&machine, "vkwarm/config.toml", text);
    let daemon = start_as_configured(&machine);
    for text in ["config.toml, line 3", "apps/broken", "6 compiled"] {
        until_said(&daemon, text);
    }
    fs::remove_file(machine.path("vkwarm/config.toml")).unwrap();
    assert_eq!(ready(&machine), 6);
}

#[test]
fn its_own_work_waits_for_mains_power_memory_a_resume_and_the_end_of_play() {
    let machine = Machine::new(Driver::Radv25);
    launch(&machine, "--no-warmup", "compute 6");
    write(&machine, BATTERY, "Discharging\n");
    let daemon = start(&machine);
    until(&machine, "held", json!("battery"));
    write(&machine, "root/proc/pressure/memory", "some avg10=50.00 avg60=9.00\n");
    write(&machine, BATTERY, "Charging\n");
    until(&machine, "held", json!("memory"));
    machine.vkwarm("pause").exits(0).says("paused the daemon");
    write(&machine, "root/proc/pressure/memory", "some avg10=0.00 avg60=9.00\n");
    machine.vkwarm("status").exits(0).says("to warm: vkwarm-test-program").says("paused until");

    let mut game = machine.vkwarm("run --app x -- cat").stdin(Stdio::piped()).start();
    until(&machine, "playing", json!(["x"]));
    machine.vkwarm("resume").exits(0);
    assert_eq!(overview(&machine)["held"], "playing");
    assert_eq!((ready(&machine), daemon.children()), (0, vec![]));
    drop(game.child.stdin.take());
    game.exits(0);
    until_said(&daemon, "6 compiled");
}

#[test]
fn a_launch_goes_before_a_precompile_which_is_told_why_and_then_finishes() {
    let mut machine = machine_with(Driver::Radv25, 6);
    launch(&machine, "--cache game.vkw --no-warmup", "compute 4");
    hang_once(&mut machine);
    let _daemon = start(&machine);
    let precompile = stuck_precompile(&machine);
    let workers = precompile.children();
    assert_eq!(launch(&machine, "--cache game.vkw --wait 100", "compute 4")["hits"], 4);
    let ran = precompile.exits(0);
    assert_counts(
        &ran.says("the launch of").says("game.vkw goes first").json(),
        &[("compiled", 6)],
    );
    assert!(workers.len() == 1 && !is_alive(workers[0]));
}

#[test]
fn a_launch_takes_its_own_cache_from_a_chore_which_leaves_nothing_when_killed() {
    let mut machine = Machine::new(Driver::Radv25);
    launch(&machine, "--no-warmup", "compute 6");
    machine.inject(&[Fault::new(Point::Pipeline, Effect::Hang).schedule("01010")]);
    write(&machine, "vkwarm/config.toml", "jobs = 1\n[daemon]\nsettle = 0.1");
    let daemon = start_as_configured(&machine);
    eventually("one is compiled", || ready(&machine) == 1);
    let chore = daemon.children()[0];
    let worker = fs::read_to_string(format!("/proc/{chore}/task/{chore}/children")).unwrap();
    let worker = worker.trim().parse().unwrap();
    drop(daemon);
    eventually("nothing is left", || !is_alive(chore) && !is_alive(worker));

    let _daemon = start_as_configured(&machine);
    eventually("another is compiled", || ready(&machine) == 2);
    assert_eq!(launch(&machine, "--wait 100", "compute 6")["hits"], 6);
}

#[test]
fn a_second_precompile_waits_until_the_first_is_paused() {
    let mut machine = machine_with(Driver::Radv25, 6);
    hang_once(&mut machine);
    let _daemon = start(&machine);
    let first = stuck_precompile(&machine);
    let second = machine.vkwarm("precompile a.foz --app then --json").start();
    until_said(&second, "slow is being compiled");
    machine.vkwarm("status").exits(0).says("slow has the turn").says("then waits");
    let hurried = machine.vkwarm("precompile a.foz --app third --time-budget 0.5").json(0);
    assert_eq!(hurried["compiled"], 0);

    machine.vkwarm("pause --app slow").exits(0);
    assert_counts(&second.exits(0).json(), &[("compiled", 6)]);
    assert!(first.children().is_empty(), "held work has no workers");
    machine.vkwarm("resume").exits(0);
    assert_counts(&first.exits(0).json(), &[("compiled", 6)]);
}

#[test]
fn a_command_with_nothing_to_compile_does_not_queue() {
    let mut machine = machine_with(Driver::Radv25, 6);
    machine.inject(&[Fault::new(Point::Pipeline, Effect::Hang).schedule("0000000010")]);
    machine.vkwarm("precompile a.foz --app warm").exits(0);
    let _daemon = start(&machine);
    let _first = stuck_precompile(&machine);
    let ran = machine.vkwarm("precompile --app warm --json").exits(0);
    assert_counts(&ran.json(), &[("from_store", 6)]);
    assert_eq!(ran.stderr, "");
}

#[test]
fn a_waiting_command_goes_on_alone_when_the_daemon_dies_or_falls_silent() {
    for signal in [Signal::KILL, Signal::STOP] {
        let mut machine = machine_with(Driver::Radv25, 6);
        hang_once(&mut machine);
        let daemon = start(&machine);
        let _first = stuck_precompile(&machine);
        let second = machine.vkwarm("precompile a.foz --app then --json").start();
        until_said(&second, "waiting");
        daemon.signal(signal);
        assert_counts(&second.exits(0).json(), &[("compiled", 6)]);
        let state = if signal == Signal::KILL { "absent" } else { "silent" };
        assert_eq!(overview(&machine)["state"], state);
    }
}

#[test]
fn a_daemon_of_another_release_is_left_alone() {
    let machine = machine_with(Driver::Radv25, 3);
    fs::create_dir_all(machine.path("vkwarm/daemon")).unwrap();
    let listener = UnixListener::bind(machine.path(SOCKET)).unwrap();
    thread::spawn(move || {
        for mut line in listener.incoming().flatten() {
            let _ = frame::write(&mut line, &(VERSION + 1));
        }
    });
    assert_counts(&machine.vkwarm("precompile a.foz").json(0), &[("compiled", 3)]);
    machine.vkwarm("status").exits(0).says("another release");
    run(&machine, "", "compute 1").exits(0);
}

#[test]
fn the_turn_comes_with_the_daemons_budget() {
    let mut machine = machine_with(Driver::Radv25, 6);
    hang_once(&mut machine);
    write(&machine, "vkwarm/config.toml", "jobs = 1");
    let _daemon = start_as_configured(&machine);
    let _precompile = machine.vkwarm("precompile a.foz --jobs 4").start();
    // With a second thread, the other three would be compiled past the one that hangs.
    eventually("some are compiled", || ready(&machine) >= 2);
    thread::sleep(Duration::from_secs(1));
    assert_eq!(ready(&machine), 2);
}

#[test]
fn there_is_one_daemon_to_a_home_however_long_its_path() {
    let mut machine = Machine::new(Driver::Radv25);
    let home = machine.path(&"long".repeat(50));
    machine.set("VKWARM_HOME", &home);
    fs::create_dir_all(home.join("daemon")).unwrap();
    machine.vkwarm("status").exits(0).says("daemon: not running");
    let first = start_as_configured(&machine);
    assert_eq!(fs::metadata(home.join("daemon")).unwrap().permissions().mode() & 0o777, 0o700);
    machine.vkwarm("daemon").exits(2).says("already running");
    assert_eq!(overview(&machine)["pid"], first.child.id());

    drop(first);
    assert!(home.join("daemon/socket").exists());
    let second = start_as_configured(&machine);
    assert_eq!(overview(&machine)["pid"], second.child.id());
}

#[test]
fn nonsense_closes_its_own_connection_and_the_idle_daemon_sleeps() {
    let machine = Machine::new(Driver::Radv25);
    let daemon = start(&machine);
    let version = frame::encode(&VERSION).unwrap();
    let too_long = [&version[..], &(1u32 << 19).to_le_bytes()].concat();
    let malformed = [&version[..], b"\x01\0\0\0\x7f"].concat();
    for nonsense in [frame::encode(&(VERSION + 1)).unwrap(), vec![0xff; 4], too_long, malformed] {
        let (mut line, mut reply) = (UnixStream::connect(machine.path(SOCKET)).unwrap(), vec![]);
        line.write_all(&nonsense).and_then(|()| line.read_to_end(&mut reply)).unwrap();
        assert_eq!(reply, version);
    }
    until_idle(&machine);
    machine.vkwarm("status").exits(0).says("daemon: idle");

    let figure = |name: &str| -> u64 {
        let status = fs::read_to_string(format!("/proc/{}/status", daemon.child.id())).unwrap();
        let line = status.lines().find_map(|line| line.strip_prefix(name)).unwrap();
        line.split_whitespace().next().unwrap().parse().unwrap()
    };
    eventually("it sleeps for longer than any timer of its work", || {
        let before = figure("voluntary_ctxt_switches:");
        thread::sleep(Duration::from_millis(1500));
        figure("voluntary_ctxt_switches:") == before
    });
    // Unoptimised code is several times as large, so there only the daemon's data is held to a limit.
    let (name, mebibytes) = if cfg!(debug_assertions) { ("RssAnon:", 8) } else { ("VmRSS:", 20) };
    assert!(figure(name) < mebibytes << 10, "{} KiB", figure(name));
}

#[test]
fn a_cache_that_was_emptied_is_rebuilt_and_warmed() {
    let machine = Machine::new(Driver::Radv25);
    launch(&machine, "--app game --no-warmup", "compute 6");
    fs::write(machine.cache("game"), "").unwrap();
    until_said(&start(&machine), "6 compiled");
}
