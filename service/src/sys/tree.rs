//! The tree of processes beneath this one.

use std::fs;

use rustix::process::{self, Pid, WaitOptions};

/// Makes this process the parent of each descendant whose own parent ends.
pub fn adopt_orphans() {
    let _ = process::set_child_subreaper(Some(process::getpid()));
}

/// The children of `process`, including those that have ended and were not waited for.
pub fn children(process: u32) -> Vec<u32> {
    let threads = fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten();
    let lists =
        threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok());
    lists.collect::<String>().split_whitespace().filter_map(|pid| pid.parse().ok()).collect()
}

/// Collects `child` if it has ended.
pub fn reap(child: u32) {
    if let Some(child) = Pid::from_raw(child as i32) {
        let _ = process::waitpid(Some(child), WaitOptions::NOHANG);
    }
}

/// Whether every thread of `process` has ended.
pub fn has_ended(process: u32) -> bool {
    let status = text(process, "status");
    status.is_empty() || status.contains("\nState:\tZ") && status.contains("\nThreads:\t1\n")
}

/// The name of `process`; empty if it is gone.
pub fn name(process: u32) -> String {
    text(process, "comm").trim_end_matches('\n').into()
}

/// Whether `process` has loaded a library of this file name.
pub fn has_library(process: u32, file_name: &str) -> bool {
    // Once the first thread has ended, only the others still show the process's memory.
    let threads = fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten();
    let mut maps = threads.filter_map(|thread| fs::read(thread.path().join("maps")).ok());
    let maps = maps.find(|maps| !maps.is_empty()).unwrap_or_default();
    String::from_utf8_lossy(&maps).contains(&format!("/{file_name}"))
}

fn text(process: u32, file: &str) -> String {
    String::from_utf8_lossy(&fs::read(format!("/proc/{process}/{file}")).unwrap_or_default()).into()
}
