//! `frames`: a game's CPU side. Every frame gives all cores the same fixed work, and waits for them.

use std::{
    fs,
    hint::black_box,
    sync::Barrier,
    thread,
    time::{Duration, Instant},
};

use clap::Args;
use serde_json::json;

pub const FRAMES_PER_SECOND: u32 = 120;
/// How many frames at the start are not counted, while a warm-up gets going.
const UNCOUNTED_FRAMES: u32 = FRAMES_PER_SECOND;
/// The CPU time of each thread in a frame. It is half of a frame's period, so that there is idle
/// time to fill.
const WORK_PER_FRAME: Duration = Duration::from_millis(4);

#[derive(Args)]
pub struct Arguments {
    /// Each thread's work in a frame, from `calibrate`.
    steps: u64,
    frames: u32,
}

impl Arguments {
    /// Prints each frame's seconds, and the share of all CPU time that nobody used meanwhile.
    pub fn run(self) -> anyhow::Result<()> {
        let threads = thread::available_parallelism()?.get();
        let barrier = Barrier::new(threads);
        let share = || {
            barrier.wait();
            work(self.steps);
            barrier.wait();
        };
        let (seconds, before) = thread::scope(|scope| {
            for _ in 1..threads {
                scope.spawn(|| (0..UNCOUNTED_FRAMES + self.frames).for_each(|_| share()));
            }
            time_frames(UNCOUNTED_FRAMES, share);
            let before = cpu_ticks();
            (time_frames(self.frames, share), before)
        });
        let (before, after) = (before?, cpu_ticks()?);
        let idle = (after.idle - before.idle) / (after.all - before.all);
        println!("{}", json!({ "seconds": seconds, "idle": idle }));
        Ok(())
    }
}

/// Runs `frames` frames, and returns the seconds that each took. A frame's time runs from when it
/// was due, so that waiting for a CPU counts.
fn time_frames(frames: u32, frame: impl Fn()) -> Vec<f64> {
    let mut due = Instant::now();
    let time = |_| {
        thread::sleep(due.saturating_duration_since(Instant::now()));
        frame();
        let taken = due.elapsed();
        due += taken.max(Duration::from_secs(1) / FRAMES_PER_SECOND);
        taken.as_secs_f64()
    };
    (0..frames).map(time).collect()
}

/// Arithmetic on a table that a core's own cache holds, unless another process has pushed it out.
fn work(steps: u64) {
    let (mut table, mut state) = ([1u64; 1 << 14], 1u64);
    for step in 0..steps {
        let entry = &mut table[(state >> 50) as usize];
        state = (state ^ *entry).wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(step);
        *entry = state;
    }
    black_box(table);
}

/// The steps that take [`WORK_PER_FRAME`] on a core that nothing disturbs.
pub fn calibrate() -> u64 {
    const TRIAL_STEPS: u64 = 100_000;
    let time = |_| {
        let start = Instant::now();
        work(black_box(TRIAL_STEPS));
        start.elapsed()
    };
    let best = (0..50).map(time).fold(Duration::MAX, Duration::min);
    (TRIAL_STEPS as f64 * WORK_PER_FRAME.div_duration_f64(best)) as u64
}

struct Ticks {
    idle: f64,
    all: f64,
}

fn cpu_ticks() -> anyhow::Result<Ticks> {
    let text = fs::read_to_string("/proc/stat")?;
    let ticks: Vec<f64> =
        text.split_whitespace().skip(1).take(8).map(str::parse).collect::<Result<_, _>>()?;
    Ok(Ticks { idle: ticks.iter().skip(3).take(2).sum(), all: ticks.iter().sum() })
}
