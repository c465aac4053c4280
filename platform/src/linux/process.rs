//! Other processes, from `/proc`.

use std::{fs, path::PathBuf, time::Duration};

use rustix::process::{self, Pid, WaitOptions};

/// The children of `process`, including those that have ended and were not waited for.
pub fn children(process: u32) -> Vec<u32> {
    let lists = thread_folders(process)
        .filter_map(|thread| fs::read_to_string(thread.join("children")).ok());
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

/// The parent of `process`, unless it is the first process or is gone.
pub fn parent(process: u32) -> Option<u32> {
    let status = text(process, "status");
    status
        .lines()
        .find_map(|line| line.strip_prefix("PPid:"))?
        .trim()
        .parse()
        .ok()
        .filter(|&it| it != 0)
}

/// The name of `process`; empty if it is gone.
pub fn name(process: u32) -> String {
    text(process, "comm").trim_end_matches('\n').into()
}

/// The command line of `process`, with the program first; empty if it is gone.
pub fn arguments(process: u32) -> Vec<String> {
    text(process, "cmdline").split_terminator('\0').map(String::from).collect()
}

/// Whether `process` has loaded a library of this file name.
pub fn has_library(process: u32, file_name: &str) -> bool {
    // Once the first thread has ended, only the others still show the process's memory.
    let mut maps = thread_folders(process).filter_map(|thread| fs::read(thread.join("maps")).ok());
    let maps = maps.find(|maps| !maps.is_empty()).unwrap_or_default();
    String::from_utf8_lossy(&maps).contains(&format!("/{file_name}"))
}

/// The longest that any one thread of `process` has spent waiting for a CPU.
pub fn time_starved(process: u32) -> Duration {
    let waits = thread_folders(process).filter_map(|thread| {
        let figures = fs::read_to_string(thread.join("schedstat")).ok()?;
        figures.split(' ').nth(1)?.parse().ok()
    });
    Duration::from_nanos(waits.max().unwrap_or(0))
}

/// The bytes of `process` that are resident or swapped out; 0 if it is gone.
pub fn memory_held(process: u32) -> u64 {
    let status = fs::read(format!("/proc/{process}/status")).unwrap_or_default();
    let kibibytes = |line: &str| {
        let figure = line.strip_prefix("VmRSS:").or(line.strip_prefix("VmSwap:"))?;
        figure.trim().strip_suffix(" kB")?.parse::<u64>().ok()
    };
    String::from_utf8_lossy(&status).lines().filter_map(kibibytes).sum::<u64>() << 10
}

fn text(process: u32, file: &str) -> String {
    String::from_utf8_lossy(&fs::read(format!("/proc/{process}/{file}")).unwrap_or_default()).into()
}

/// The folder in `/proc` of each thread of `process`.
fn thread_folders(process: u32) -> impl Iterator<Item = PathBuf> {
    let threads = fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten();
    threads.map(|thread| thread.path())
}
