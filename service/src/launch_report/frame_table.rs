//! A launch as CSV, with a row for each frame.

use std::io::{self, Write};

use vkwarm_store::text::spreadsheet_cell;

use super::launch::{Timed, stutter_word};

const HEADING: [&str; 8] = [
    "frame",
    "device",
    "start_ms",
    "frame_ms",
    "average_ms",
    "stutter",
    "blocked_ms",
    "waited_for",
];
/// How many of the pipelines that held a frame up are named. A spreadsheet's cell has a limit.
const MAX_NAMED: usize = 50;

pub fn write(launch: &Timed, output: impl Write) -> io::Result<()> {
    let mut table = csv::Writer::from_writer(output);
    table.write_record(HEADING)?;
    let millis = |micros: u64| format!("{}.{:03}", micros / 1000, micros % 1000);
    for (number, timed) in launch.frames.iter().enumerate() {
        let frame = &timed.frame;
        table.write_record([
            number.to_string(),
            timed.device.to_string(),
            millis(frame.start),
            millis(frame.micros()),
            millis(frame.average),
            stutter_word(frame).into(),
            millis(frame.blocked),
            spreadsheet_cell(&launch.culprits(timed, MAX_NAMED)),
        ])?;
    }
    table.flush()
}
