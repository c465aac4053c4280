//! A launch's frame times, thinned to what a screen can show.

use serde::Serialize;
use vkwarm_store::history::Frames;

use super::launch::Timed;
use crate::report::felt;

/// How many equal spans of time a chart has.
const COLUMNS: u64 = 2000;
/// How many of the pipelines that a stutter waited for are named.
const MAX_NAMED: usize = 3;

/// Times are in microseconds.
#[derive(Serialize)]
pub struct Chart {
    /// When the launch ended, in Unix seconds.
    ended: u64,
    headline: String,
    frames: Frames,
    /// The time from the first frame's start to the last one's end.
    length: u64,
    /// The longest and the mean of the frames that touch each span, so that no spike is lost. Both are 0
    /// where there is no frame.
    columns: Vec<[u64; 2]>,
    /// Every stutter: its end, its length, and what it waited for if it is a pipeline stutter.
    stutters: Vec<(u64, u64, Option<String>)>,
}

impl Chart {
    /// `None` if the launch has no frames.
    pub fn of(launch: &Timed) -> Option<Self> {
        let start = launch.frames.first()?.frame.start;
        let length = (launch.frames.iter().map(|it| it.frame.end).max()? - start).max(1);
        let column = |time: u64| {
            (u128::from(time - start) * u128::from(COLUMNS) / u128::from(length))
                .min(u128::from(COLUMNS) - 1) as usize
        };
        let (mut sums, mut stutters, mut frames) =
            (vec![(0, 0_u64, 0); COLUMNS as usize], Vec::new(), Frames::default());
        for timed in &launch.frames {
            let frame = &timed.frame;
            frames.add(frame.is_stutter(), frame.is_pipeline_stutter(), frame.blocked);
            for (longest, sum, count) in &mut sums[column(frame.start)..=column(frame.end)] {
                (*longest, *sum, *count) =
                    (frame.micros().max(*longest), sum.saturating_add(frame.micros()), *count + 1);
            }
            if frame.is_stutter() {
                let culprits =
                    frame.is_pipeline_stutter().then(|| launch.culprits(timed, MAX_NAMED));
                stutters.push((frame.end - start, frame.micros(), culprits));
            }
        }
        let columns =
            sums.into_iter().map(|(longest, sum, count)| [longest, sum / count.max(1)]).collect();
        Some(Self {
            ended: launch.ended,
            headline: felt::stutters(&frames),
            frames,
            length,
            columns,
            stutters,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::{super::launch::TimedFrame, *};
    use crate::frames::Frame;

    #[test]
    fn one_slow_frame_among_a_million_keeps_its_height_and_its_place() {
        let (mut launch, mut start) = (Timed::default(), 0);
        for number in 0..1_000_000 {
            let end = start + if number == 750_100 { 19_000 } else { 4000 };
            let frame = Frame { start, end, average: 4000, thread: 1, blocked: 0 };
            launch.frames.push(TimedFrame { frame, device: 0, waited_for: Vec::new() });
            start = end;
        }
        let columns = Chart::of(&launch).unwrap().columns;
        let spikes = columns.iter().enumerate().filter(|(_, [longest, _])| *longest != 4000);
        assert!(spikes.map(|(at, [longest, _])| (at, *longest)).eq([(1500, 19_000)]));
    }
}
