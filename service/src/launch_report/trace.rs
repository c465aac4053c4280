//! A launch in the Trace Event format, which Perfetto and Chromium open.
//!
//! Each device is a process. Its frames are on thread 0, and its creations on the threads that made them.

use std::{
    collections::BTreeSet,
    io::{self, Write},
};

use serde_json::json;

use super::launch::{Timed, stutter_word};

pub fn write(app: &str, launch: &Timed, mut output: impl Write) -> io::Result<()> {
    let threads = BTreeSet::from_iter(
        (launch.frames.iter().map(|it| (it.device, 0)))
            .chain(launch.creations.iter().map(|it| (it.device, it.creation.thread))),
    );
    let devices = BTreeSet::from_iter(threads.iter().map(|&(device, _)| device));
    let process_names = devices.iter().map(|device| {
        json!({ "ph": "M", "name": "process_name", "pid": device + 1, "args": { "name": format!("{app}, device {device}") } })
    });
    let thread_names = threads.iter().map(|&(device, thread)| {
        let name = if thread == 0 { "frames".into() } else { format!("pipelines of thread {thread}") };
        json!({ "ph": "M", "name": "thread_name", "pid": device + 1, "tid": thread, "args": { "name": name } })
    });
    let frames = launch.frames.iter().map(|it| {
        let (frame, stutter) = (&it.frame, stutter_word(&it.frame));
        let name = if frame.is_stutter() { format!("{stutter} stutter") } else { "frame".into() };
        json!({
            "ph": "X", "cat": "frame", "name": name, "pid": it.device + 1, "tid": 0, "ts": frame.start, "dur": frame.micros(),
            "args": { "stutter": stutter, "average_micros": frame.average, "blocked_micros": frame.blocked },
        })
    });
    let creations = launch.creations.iter().map(|it| {
        let creation = &it.creation;
        json!({
            "ph": "X", "cat": "pipeline", "name": it.label(), "pid": it.device + 1, "tid": creation.thread,
            "ts": creation.start, "dur": creation.micros,
            "args": { "identity": creation.identity, "kind": it.kind(), "source": it.source(), "effect": it.impact },
        })
    });
    output.write_all(br#"{"displayTimeUnit":"ms","traceEvents":["#)?;
    for (index, event) in
        process_names.chain(thread_names).chain(frames).chain(creations).enumerate()
    {
        write!(output, "{}\n{event}", if index == 0 { "" } else { "," })?;
    }
    output.write_all(b"\n]}\n")
}
