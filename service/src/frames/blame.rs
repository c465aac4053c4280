//! Which creations held up a frame.
//!
//! One on the presenting thread always does. The layer cannot see another thread wait, so for those the
//! timing decides. A frame that waited is presented soon after the last creation ends. A thread that
//! works in the background ends creations at any moment, so it gives itself away by also creating during
//! the smooth frames around the stutter. Such a thread is blamed only if its work fills the stutter and
//! fits it at both ends, as when a pool's thread takes an urgent job.

use std::{
    collections::{BTreeMap, HashMap},
    ops::Range,
};

use vkwarm_protocol::launch::timeline::Creation;

use super::{activity::Activity, stutters::Frame};

/// How many frames on each side of a stutter show what a thread does while the game runs smoothly.
const NEARBY_FRAMES: usize = 30;
/// How many frames can still be presented after the thread that feeds them has begun to compile.
const FRAMES_IN_FLIGHT: usize = 3;
/// The share of the smooth frames in which a thread creates, from which it counts as a background one.
const BACKGROUND_SHARE: f64 = 0.1;
/// How much of a stutter's extra time a background thread must fill to be blamed.
const URGENT_SHARE: f64 = 0.8;

/// What a creation did to the frames.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// The frame with this index waited for it.
    HeldUp(usize),
    /// Frames went on beside it.
    Background,
    /// It ended before the first present, or after the last.
    OutsideFrames,
}

/// The effect of each of `creations`. It also sets how long each of `frames` was blocked.
pub fn assign(frames: &mut [Frame], creations: &[Creation]) -> Vec<Effect> {
    let mut spans = HashMap::<u16, Vec<_>>::new();
    // A creation that goes on past a present has not held that frame up, so each belongs to the frame
    // in which it ends.
    let mut by_frame = BTreeMap::<usize, BTreeMap<u16, Vec<usize>>>::new();
    let mut effects = vec![Effect::OutsideFrames; creations.len()];
    for (index, creation) in creations.iter().enumerate() {
        spans.entry(creation.thread).or_default().push(span(creation));
        // Rounding to microseconds can put the end just after the present that followed it.
        let end = creation.end().saturating_sub(1);
        let at = frames.partition_point(|frame| frame.end < end);
        if frames.get(at).is_some_and(|frame| frame.start < end) {
            effects[index] = Effect::Background;
            by_frame.entry(at).or_default().entry(creation.thread).or_default().push(index);
        }
    }
    let threads: HashMap<_, _> =
        spans.into_iter().map(|(thread, all)| (thread, Activity::new(all))).collect();

    for (at, by_thread) in by_frame {
        let mut blocking = Vec::new();
        for (thread, indices) in by_thread {
            let own = Vec::from_iter(indices.iter().map(|&index| span(&creations[index])));
            if thread == frames[at].thread || was_waited_for(frames, at, &own, &threads[&thread]) {
                indices.into_iter().for_each(|index| effects[index] = Effect::HeldUp(at));
                blocking.extend(own);
            }
        }
        frames[at].blocked = Activity::new(blocking).during(period(&frames[at]));
    }
    effects
}

/// Whether the frame at `at` waited for `ended`, which are one other thread's creations that end in it.
fn was_waited_for(frames: &[Frame], at: usize, ended: &[Range<u64>], thread: &Activity) -> bool {
    let frame = &frames[at];
    let after_last = frame.end.saturating_sub(ended.iter().map(|it| it.end).max().unwrap_or(0));
    let rest_of_frame = frame.average.saturating_mul(2);
    if !frame.is_stutter() || after_last > rest_of_frame.max(frame.micros() / 4) {
        return false;
    }
    let before = &frames[at.saturating_sub(NEARBY_FRAMES)..at.saturating_sub(FRAMES_IN_FLIGHT)];
    let after = &frames[at + 1..frames.len().min(at + 1 + NEARBY_FRAMES)];
    let in_flight =
        |index: usize| after.iter().skip(index + 1).take(FRAMES_IN_FLIGHT).any(Frame::is_stutter);
    let after_smooth =
        after.iter().enumerate().filter(|&(index, _)| !in_flight(index)).map(|(_, it)| it);
    if share_of_smooth(before.iter().chain(after_smooth), thread) < BACKGROUND_SHARE {
        return true;
    }
    let covered = Activity::new(ended.into()).during(period(frame));
    let neighbours = [at.checked_sub(1), Some(at + 1)].map(|it| frames.get(it?));
    covered as f64 >= URGENT_SHARE * frame.excess() as f64
        && after_last <= rest_of_frame
        && ended.iter().all(|span| span.start >= frame.start)
        && thread.during(period(frame)) == covered
        && share_of_smooth(neighbours.into_iter().flatten(), thread) < BACKGROUND_SHARE
}

/// The share of the time of those `frames` that are no stutters in which `thread` was creating.
fn share_of_smooth<'a>(frames: impl Iterator<Item = &'a Frame>, thread: &Activity) -> f64 {
    let smooth = frames.filter(|frame| !frame.is_stutter());
    let (busy, all) = smooth
        .fold((0, 0), |(busy, all), it| (busy + thread.during(period(it)), all + it.micros()));
    busy as f64 / all.max(1) as f64
}

fn span(creation: &Creation) -> Range<u64> {
    creation.start..creation.end()
}

fn period(frame: &Frame) -> Range<u64> {
    frame.start..frame.end
}
