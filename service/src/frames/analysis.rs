//! One device's timeline, with its frames and what its creations did to them.

use vkwarm_protocol::launch::timeline::Timeline;
use vkwarm_store::history::Frames;

use super::{
    blame::{self, Effect},
    stutters::{self, Frame},
};

/// A timeline, and what follows from it.
pub struct Analysis {
    pub timeline: Timeline,
    pub frames: Vec<Frame>,
    /// The effect of each of the timeline's creations.
    pub effects: Vec<Effect>,
}

impl Analysis {
    pub fn of(timeline: Timeline) -> Self {
        let mut frames = stutters::frames(&timeline.presents);
        let effects = blame::assign(&mut frames, &timeline.creations);
        Self { timeline, frames, effects }
    }

    /// The analysis of each of a launch's encoded `timelines`.
    pub fn of_each(timelines: &[Vec<u8>]) -> Vec<Self> {
        timelines.iter().map(|bytes| Self::of(Timeline::decode(bytes))).collect()
    }
}

/// The frames of all `devices` together. `None` if none has presented.
pub fn totals(devices: &[Analysis]) -> Option<Frames> {
    let mut sum = Frames::default();
    for frame in devices.iter().flat_map(|device| &device.frames) {
        sum.add(frame.is_stutter(), frame.is_pipeline_stutter(), frame.blocked);
    }
    devices.iter().any(|device| !device.timeline.presents.is_empty()).then_some(sum)
}
