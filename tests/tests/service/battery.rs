//! A launch's warm-up on a machine that runs on its battery.

use std::fs;

use vkwarm_tests::{Driver, Machine, Run, Running, eventually};

use crate::{machine_with, ready};

const BATTERY: &str = "root/sys/class/power_supply/BAT0";

/// A machine on battery that has four pipelines to compile, and this `config.toml`.
fn unplugged(config: &str) -> Machine {
    let machine = machine_with(Driver::Lavapipe, 4);
    for folder in [BATTERY, "vkwarm", "launch"] {
        fs::create_dir_all(machine.path(folder)).unwrap();
    }
    fs::write(machine.path(BATTERY).join("status"), "Discharging\n").unwrap();
    fs::write(machine.path("vkwarm/config.toml"), config).unwrap();
    machine
}

fn warm_up(machine: &Machine, phase: &str) -> Running {
    let flags = "--app game --seed a.foz --launch launch --system-root root";
    machine.vkwarm(&format!("warm-up {phase} {flags}")).start()
}

#[test]
fn it_runs_by_default_whatever_the_daemon_does() {
    let machine = unplugged("[daemon]\non_battery = false");
    warm_up(&machine, "before").exits(0);
    assert_eq!(ready(&machine), 4);
}

#[test]
fn if_told_to_it_backs_up_and_waits_for_the_charger() {
    let machine = unplugged("[launch]\non_battery = false");
    warm_up(&machine, "before").exits(0).says("not warming up on battery");
    let _beside = warm_up(&machine, "beside");
    let backup = machine.cache("game").with_file_name("recorded.seed");
    eventually("the recordings are backed up", || backup.exists());
    assert_eq!(ready(&machine), 0);
    fs::write(machine.path(BATTERY).join("status"), "Charging\n").unwrap();
    eventually("all is compiled", || ready(&machine) == 4);
}
