//! Whether the machine can spare power and memory for jobs. A value that cannot be read holds no
//! job back.

use std::path::Path;

use vkwarm_platform::{machine, memory};
use vkwarm_protocol::daemon::Hold;
use vkwarm_store::config;

/// The reason to hold the daemon's jobs, if `/sys` and `/proc` under `root` show one.
pub fn read(root: &Path, limits: &config::Daemon) -> Option<Hold> {
    if !limits.on_battery && machine::is_on_battery(root) {
        return Some(Hold::Battery);
    }
    let stalled = memory::stalled_percent(root);
    let free = memory::available_bytes(root);
    let is_short = stalled.is_some_and(|percent| percent > limits.max_memory_pressure)
        || free.is_some_and(|bytes| bytes < limits.min_free_memory);
    is_short.then_some(Hold::Memory)
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;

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
