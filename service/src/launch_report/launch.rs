//! One stored launch, with all its devices on one axis of time.

use serde::Serialize;
use vkwarm_protocol::launch::timeline::{Creation, Source};
use vkwarm_store::timelines::StoredLaunch;

use crate::{
    frames::{Analysis, Effect, Frame},
    report::words,
};

/// A launch whose times are in microseconds from its first present or creation.
#[derive(Default)]
pub struct Timed {
    /// When it ended, in Unix seconds.
    pub ended: u64,
    /// Its frames, in the order of their starts.
    pub frames: Vec<TimedFrame>,
    pub creations: Vec<TimedCreation>,
}

pub struct TimedFrame {
    pub frame: Frame,
    /// The number of its device, from 0.
    pub device: usize,
    /// The indices of the creations that held it up.
    pub waited_for: Vec<usize>,
}

pub struct TimedCreation {
    pub creation: Creation,
    pub device: usize,
    /// Its debug name.
    pub name: Option<String>,
    pub impact: Impact,
}

/// What a creation did to the frames.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Impact {
    #[serde(rename = "caused a stutter")]
    Stutter,
    #[serde(rename = "held up a frame")]
    HeldUp,
    #[serde(rename = "in the background")]
    Background,
    #[serde(rename = "outside the frames")]
    OutsideFrames,
}

impl Timed {
    pub fn of(stored: &StoredLaunch) -> Self {
        let devices = Analysis::of_each(&stored.timelines);
        let first_event =
            |Analysis { timeline, .. }: &Analysis| {
                let starts = timeline.creations.iter().map(|it| it.start);
                Some(timeline.origin.saturating_add(
                    starts.chain(timeline.presents.first().map(|it| it.time)).min()?,
                ))
            };
        let zero = devices.iter().filter_map(first_event).min().unwrap_or(0);
        let mut launch = Self { ended: stored.ended, ..Self::default() };
        for (device, Analysis { timeline, frames, effects }) in devices.into_iter().enumerate() {
            let shifted = |time: u64| timeline.origin.saturating_add(time).saturating_sub(zero);
            let first = launch.frames.len();
            launch.frames.extend(frames.iter().map(|&frame| TimedFrame {
                frame: Frame { start: shifted(frame.start), end: shifted(frame.end), ..frame },
                device,
                waited_for: Vec::new(),
            }));
            for (&creation, effect) in timeline.creations.iter().zip(effects) {
                let impact = match effect {
                    Effect::HeldUp(at) => {
                        launch.frames[first + at].waited_for.push(launch.creations.len());
                        if frames[at].is_pipeline_stutter() {
                            Impact::Stutter
                        } else {
                            Impact::HeldUp
                        }
                    }
                    Effect::Background => Impact::Background,
                    Effect::OutsideFrames => Impact::OutsideFrames,
                };
                let name =
                    creation.identity.and_then(|identity| timeline.names.get(&identity).cloned());
                let creation = Creation { start: shifted(creation.start), ..creation };
                launch.creations.push(TimedCreation { creation, device, name, impact });
            }
        }
        launch.frames.sort_by_key(|it| it.frame.start);
        launch
    }

    /// The labels of the `most` slowest creations that held `frame` up, and how many others did.
    pub fn culprits(&self, frame: &TimedFrame, most: usize) -> String {
        let mut all = Vec::from_iter(frame.waited_for.iter().map(|&index| &self.creations[index]));
        all.sort_by_key(|it| std::cmp::Reverse(it.creation.micros));
        let others = (all.len() > most).then(|| format!("{} more", all.len() - most));
        Vec::from_iter(all.iter().take(most).map(|it| it.label()).chain(others)).join("; ")
    }
}

impl TimedCreation {
    /// Its debug name, or else its identity.
    pub fn label(&self) -> String {
        let identity = || self.creation.identity.map(|identity| identity.to_string());
        self.name.clone().or_else(identity).unwrap_or_else(|| "(not recorded)".into())
    }

    /// Its kind, as JSON has it. Earlier timelines give shader objects none.
    pub fn kind(&self) -> String {
        self.creation.kind.map_or_else(|| "shader objects".into(), words::word)
    }

    /// Where it came from, in words.
    pub fn source(&self) -> &'static str {
        match self.creation.source {
            Source::Served => "served",
            Source::FoundByDriver => "from the driver's own cache",
            Source::Missed(reason) => reason.describe(),
            Source::PassedThrough => "passed through",
        }
    }
}

/// Whether `frame` is a stutter and of which cause, as the table and the trace have it.
pub fn stutter_word(frame: &Frame) -> &'static str {
    match (frame.is_stutter(), frame.is_pipeline_stutter()) {
        (false, _) => "no",
        (true, true) => "pipeline",
        (true, false) => "other",
    }
}
