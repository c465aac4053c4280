//! The processes that a machine's commands have started, even those that left their parents.

use std::{fs, os::unix::ffi::OsStrExt, path::Path, thread, time::Duration};

use rustix::process::{Pid, Signal, kill_process};

use crate::{Machine, eventually};

/// Reading every thread's state is not atomic, so a single check can miss work that passes from one
/// thread to another.
const IDLE_LOOKS: u32 = 5;
const LOOK_INTERVAL: Duration = Duration::from_millis(10);

impl Machine {
    /// The processes whose `HOME` is this machine's, which no other process has.
    pub fn processes(&self) -> Vec<i32> {
        let mark = [b"HOME=", self.path("home").as_os_str().as_bytes()].concat();
        let has_mark = |pid: &i32| {
            let environment = fs::read(format!("/proc/{pid}/environ")).unwrap_or_default();
            environment.split(|&byte| byte == 0).any(|variable| variable == mark)
        };
        let entries = fs::read_dir("/proc").unwrap().flatten();
        entries.filter_map(|it| it.file_name().to_str()?.parse().ok()).filter(has_mark).collect()
    }

    /// The machine's processes whose program has this file `name`, under Wine or not.
    pub fn processes_named(&self, name: &str) -> Vec<i32> {
        let is_named = |pid: &i32| {
            let line = fs::read_to_string(format!("/proc/{pid}/cmdline")).unwrap_or_default();
            line.split('\0').next().and_then(|it| it.rsplit(['/', '\\']).next()) == Some(name)
        };
        self.processes().into_iter().filter(is_named).collect()
    }

    /// Kills the machine's processes, and removes what Wine has left outside the machine's folder.
    pub fn kill_wine(&self) {
        self.kill_processes();
        // Debian's Wine keeps its socket in a folder that the prefix names. It aborts if TMPDIR is set.
        let name = fs::read_to_string(self.path("home/.wine/wineserver"));
        if let Some(name) = name.ok().filter(|name| name.starts_with("wine-")) {
            let _ = fs::remove_dir_all(Path::new("/tmp").join(name));
        }
    }

    /// Waits until every thread of the machine's processes sleeps. A thread that waits for a CPU
    /// does not count as asleep.
    pub fn wait_until_idle(&self) {
        let mut idle_looks = 0;
        eventually("the machine's threads all sleep", || {
            thread::sleep(LOOK_INTERVAL);
            idle_looks = if self.processes().into_iter().any(is_busy) { 0 } else { idle_looks + 1 };
            idle_looks == IDLE_LOOKS
        });
    }

    /// Kills the machine's processes, and waits until they have exited.
    pub fn kill_processes(&self) {
        eventually("the machine's processes have gone", || {
            let processes = self.processes();
            for &pid in &processes {
                let _ = kill_process(Pid::from_raw(pid).unwrap(), Signal::KILL);
            }
            processes.is_empty()
        });
    }
}

fn is_busy(pid: i32) -> bool {
    let threads = fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
    let mut statuses = threads.filter_map(|it| fs::read_to_string(it.path().join("status")).ok());
    statuses.any(|status| status.contains("State:\tR") || status.contains("State:\tD"))
}
