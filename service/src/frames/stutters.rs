//! Frames from presents, and the moving average that makes one a stutter.

use std::collections::VecDeque;

use vkwarm_protocol::launch::timeline::Present;

/// A stutter takes at least this many microseconds.
const MIN_STUTTER_MICROS: u64 = 20_000;
/// How many frames the moving average covers.
const WINDOW: usize = 20;

/// The time from one present to the next. Times are in microseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frame {
    pub start: u64,
    pub end: u64,
    /// The moving average of the frames before it.
    pub average: u64,
    /// The thread whose present ended it.
    pub thread: u16,
    /// How long it waited for pipelines.
    pub blocked: u64,
}

impl Frame {
    pub fn micros(&self) -> u64 {
        self.end - self.start
    }

    /// Whether it took at least 2.5 times the moving average, and 20 ms.
    pub fn is_stutter(&self) -> bool {
        self.micros() >= threshold(self.average)
    }

    /// How much longer it took than the average.
    pub fn excess(&self) -> u64 {
        self.micros().saturating_sub(self.average)
    }

    /// Whether it is a stutter that spent at least half of its extra time waiting for pipelines.
    pub fn is_pipeline_stutter(&self) -> bool {
        self.is_stutter() && self.blocked >= self.excess().div_ceil(2)
    }
}

fn threshold(average: u64) -> u64 {
    (average.saturating_mul(5) / 2).max(MIN_STUTTER_MICROS)
}

/// The frames between `presents`, none of them blocked so far.
///
/// A stutter enters the average as the shortest frame that would have been one, so that a long stall
/// hides no stutter after it. The first frames are held to their own median.
pub fn frames(presents: &[Present]) -> Vec<Frame> {
    let pairs = || presents.windows(2).filter(|pair| !pair[1].follows_gap);
    let mut first = Vec::from_iter(pairs().take(WINDOW).map(|pair| pair[1].time - pair[0].time));
    first.sort_unstable();
    let median = first.get(first.len().saturating_sub(1) / 2).copied().unwrap_or(0);
    let mut window = VecDeque::from([median; WINDOW]);
    let mut sum = u128::from(median) * WINDOW as u128;
    let frame = |pair: &[Present]| {
        let average = (sum / WINDOW as u128) as u64;
        let (start, end) = (pair[0].time, pair[1].time);
        let counted = (end - start).min(threshold(average));
        sum = sum + u128::from(counted) - u128::from(window.pop_front().unwrap_or(0));
        window.push_back(counted);
        Frame { start, end, average, thread: pair[1].thread, blocked: 0 }
    };
    pairs().map(frame).collect()
}
