//! Whether the machine can spare power and memory. What cannot be read holds nothing back.

use std::{fs, path::Path};

use vkwarm_protocol::daemon::Hold;

use crate::config;

/// What `/sys` and `/proc` under `root` have against background work.
pub fn read(root: &Path, limits: &config::Daemon) -> Option<Hold> {
    if !limits.on_battery && is_on_battery(root) {
        return Some(Hold::Battery);
    }
    let stalled = figure(root, "proc/pressure/memory", "some avg10=");
    let free = figure(root, "proc/meminfo", "MemAvailable:").map(|kib| kib * 1024.0);
    let is_short = stalled.is_some_and(|percent| percent > limits.max_memory_pressure)
        || free.is_some_and(|bytes| bytes < limits.min_free_memory as f64);
    is_short.then_some(Hold::Memory)
}

fn is_on_battery(root: &Path) -> bool {
    let supplies = fs::read_dir(root.join("sys/class/power_supply")).into_iter().flatten();
    let (mut draining, mut plugged_in) = (false, false);
    for supply in supplies.flatten() {
        let says = |name: &str, word: &str| {
            fs::read_to_string(supply.path().join(name)).is_ok_and(|text| text.trim() == word)
        };
        // Mice and game pads list their batteries here too.
        if !says("scope", "Device") {
            draining |= says("status", "Discharging");
            plugged_in |= says("online", "1") && !says("type", "Battery");
        }
    }
    draining && !plugged_in
}

/// The number after `label`, at the start of a line.
fn figure(root: &Path, file: &str, label: &str) -> Option<f64> {
    let text = fs::read_to_string(root.join(file)).ok()?;
    text.lines().find_map(|line| line.strip_prefix(label))?.split_whitespace().next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reading(files: &[(&str, &str)], limits: &config::Daemon) -> Option<Hold> {
        let root = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = root.path().join(name.replace('@', "sys/class/power_supply/"));
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, format!("{text}\n")).unwrap();
        }
        read(root.path(), limits)
    }

    #[test]
    fn only_the_machines_own_battery_counts_and_only_unplugged() {
        let (usual, draining) = (config::Daemon::default(), ("@BAT0/status", "Discharging"));
        assert_eq!(reading(&[draining, ("@AC/online", "0")], &usual), Some(Hold::Battery));
        assert_eq!(reading(&[draining, ("@AC/online", "1")], &usual), None);
        assert_eq!(reading(&[draining, ("@BAT0/scope", "Device")], &usual), None);
        assert_eq!(reading(&[("@BAT0/status", "Full")], &usual), None);
        assert_eq!(reading(&[draining], &config::Daemon { on_battery: true, ..usual }), None);
    }

    #[test]
    fn memory_is_short_when_tasks_stall_on_it_or_little_is_left() {
        for (file, text, hold) in [
            ("proc/pressure/memory", "some avg10=25.10 avg60=0.00", Some(Hold::Memory)),
            ("proc/pressure/memory", "some avg10=0.10 avg60=25.00", None),
            ("proc/meminfo", "MemFree: 9000000 kB\nMemAvailable:  9000 kB", Some(Hold::Memory)),
            ("proc/meminfo", "MemFree: 9000 kB\nMemAvailable:  9000000 kB", None),
            ("proc/meminfo", "MemAvailable: lots", None),
        ] {
            assert_eq!(reading(&[(file, text)], &config::Daemon::default()), hold, "{text}");
        }
    }
}
