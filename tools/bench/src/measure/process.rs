//! Measures the time and the memory of one run of a process.

use std::{
    fs, io,
    process::{Command, Output, Stdio},
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::{Duration, Instant},
};

const MEMORY_POLL_INTERVAL: Duration = Duration::from_millis(10);

/// The unit of the times in `/proc`, on every architecture that has Vulkan.
const TICK_SECONDS: f64 = 0.01;
/// Where the times of a process and of its children are in `stat`, counted from after its name.
const OWN_TIMES: usize = 11;
const CHILDREN_TIMES: usize = 13;
const IDLE_INTERVAL: Duration = Duration::from_millis(200);

#[derive(Clone, Copy, Debug, Default)]
pub struct Sample {
    pub seconds: f64,
    /// The CPU time of the process and its children.
    pub cpu_seconds: f64,
    /// The peak memory of the process itself, without its children.
    pub peak_bytes: u64,
    /// The peak memory of its largest child.
    pub child_peak_bytes: u64,
    /// How many pipelines the process compiled or imported, if it says.
    pub pipelines: Option<u64>,
}

pub fn run(mut command: Command) -> io::Result<(Sample, Output)> {
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let (cpu_before, start) = (cpu_of_children()?, Instant::now());
    let child = command.spawn()?;
    let (running, ended) = mpsc::channel::<()>();
    let process = child.id();
    // The peak that `wait4` gives would be a worker's, so it is read while the process lives.
    let watcher = thread::spawn(move || {
        let (mut peak, mut child_peak) = (0, 0);
        while ended.recv_timeout(MEMORY_POLL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
            peak = peak_memory(process).unwrap_or(peak);
            child_peak =
                children(process).into_iter().filter_map(peak_memory).fold(child_peak, u64::max);
        }
        (peak, child_peak)
    });
    let output = child.wait_with_output()?;
    let seconds = start.elapsed().as_secs_f64();
    drop(running);
    let (peak_bytes, child_peak_bytes) = watcher.join().expect("the watcher only reads a file");
    let cpu_seconds = cpu_of_children()? - cpu_before;
    Ok((Sample { seconds, cpu_seconds, peak_bytes, child_peak_bytes, pipelines: None }, output))
}

/// The children that the main thread of `process` has started. A child that has only been forked
/// still shows its parent's memory, and is left out.
fn children(process: u32) -> Vec<u32> {
    let listed = fs::read_to_string(format!("/proc/{process}/task/{process}/children"));
    let name = |process: u32| fs::read(format!("/proc/{process}/comm")).ok();
    let mut children: Vec<_> =
        listed.unwrap_or_default().split_whitespace().flat_map(str::parse).collect();
    children.retain(|&child| name(child) != name(process));
    children
}

fn peak_memory(process: u32) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let kibibytes = status.split_once("VmHWM:")?.1.split_whitespace().next()?;
    Some(kibibytes.parse::<u64>().ok()? << 10)
}

/// Waits until `process` has used at most a tick of CPU time in an [`IDLE_INTERVAL`], or has ended.
pub fn wait_until_idle(process: u32) {
    let used = || cpu_seconds(&process.to_string(), OWN_TIMES).unwrap_or(0.0);
    loop {
        let before = used();
        thread::sleep(IDLE_INTERVAL);
        if used() - before < 1.5 * TICK_SECONDS {
            return;
        }
    }
}

/// The user and system time of all the children that have been waited for.
fn cpu_of_children() -> io::Result<f64> {
    cpu_seconds("self", CHILDREN_TIMES)
}

/// The sum of the user time at `field` of a process's `stat`, and the system time that follows it.
fn cpu_seconds(process: &str, field: usize) -> io::Result<f64> {
    let stat = fs::read_to_string(format!("/proc/{process}/stat"))?;
    let after_name = stat.rsplit(')').next().unwrap_or_default().split_whitespace();
    let ticks: Result<f64, _> = after_name.skip(field).take(2).map(str::parse::<f64>).sum();
    Ok(ticks.map_err(io::Error::other)? * TICK_SECONDS)
}
