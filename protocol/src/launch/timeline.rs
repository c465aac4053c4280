//! When a device presented its frames, and when its pipelines were created.
//!
//! The layer appends [`Event`]s to a file, as postcard encodes them. A file that is cut short loses only
//! its end. Stored launches keep these bytes, so a variant is only ever added at the end of an enum.

use std::{
    collections::HashMap,
    fs::File,
    io::{self, Read},
    path::Path,
};

use serde::{Deserialize, Serialize};
use vkwarm_recipe::{Hash, Kind};

use super::MissReason;

/// How the name of a timeline's file begins. The rest is the name of its device's report.
pub const FILE_PREFIX: &str = "timeline-";
/// The most bytes of one timeline, which is about 18 hours at 240 frames a second.
pub const MAX_BYTES: u64 = 64 << 20;

/// One entry of a timeline. Times are in microseconds, from the origin.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Event {
    /// The origin, in microseconds of Unix time. It comes first.
    Origin(u64),
    /// A call of `vkQueuePresentKHR`.
    Present {
        /// The time since the previous present, or since the origin.
        since_previous: u64,
        /// The calling thread.
        thread: u16,
    },
    /// Some presents are missing before the next.
    PresentsLost,
    /// A pipeline was created.
    Creation(Creation),
    /// The program gave a pipeline a debug name.
    Name(Hash, String),
}

/// The creation of one pipeline, or of some shader objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Creation {
    /// When it began.
    pub start: u64,
    /// How long it took.
    pub micros: u64,
    /// The thread that asked for it. The layer numbers a process's threads from 1.
    pub thread: u16,
    /// The kind of pipeline, unless it is unknown.
    pub kind: Option<Kind>,
    /// The pipeline, unless it could not be recorded.
    pub identity: Option<Hash>,
    /// Where it came from.
    pub source: Source,
}

impl Creation {
    /// When it ended.
    pub fn end(&self) -> u64 {
        self.start.saturating_add(self.micros)
    }
}

/// Where a pipeline came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Source {
    /// A stored result.
    Served,
    /// The driver's own cache, which was asked first.
    FoundByDriver,
    /// The driver, after a miss.
    Missed(MissReason),
    /// The driver, with no look-up.
    PassedThrough,
}

/// One present.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Present {
    /// When it was called.
    pub time: u64,
    /// The calling thread.
    pub thread: u16,
    /// Whether presents are missing before it, so that it ends no known frame.
    pub follows_gap: bool,
}

/// All the events of one device.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Timeline {
    /// The origin of its times, in microseconds of Unix time.
    pub origin: u64,
    /// The presents, in order.
    pub presents: Vec<Present>,
    /// The creations, about in the order of their ends.
    pub creations: Vec<Creation>,
    /// The pipelines' debug names.
    pub names: HashMap<Hash, String>,
}

impl Event {
    /// Adds the event to the end of a timeline's `bytes`.
    pub fn append_to(&self, bytes: &mut Vec<u8>) {
        postcard::to_io(self, bytes).expect("a list takes any bytes");
    }
}

/// The bytes of the timeline at `path`.
pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_BYTES).read_to_end(&mut bytes).map(|_| bytes)
}

impl Timeline {
    /// The events in `bytes`, up to the first that is cut off or damaged.
    pub fn decode(mut bytes: &[u8]) -> Self {
        let (mut timeline, mut time, mut follows_gap) = (Self::default(), 0_u64, false);
        while let Ok((event, rest)) = postcard::take_from_bytes(bytes) {
            bytes = rest;
            match event {
                Event::Origin(origin) => timeline.origin = origin,
                Event::Present { since_previous, thread } => {
                    time = time.saturating_add(since_previous);
                    let follows_gap = std::mem::take(&mut follows_gap);
                    timeline.presents.push(Present { time, thread, follows_gap });
                }
                Event::PresentsLost => follows_gap = true,
                Event::Creation(creation) => timeline.creations.push(creation),
                Event::Name(identity, name) => drop(timeline.names.insert(identity, name)),
            }
        }
        timeline
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_timeline_that_is_cut_anywhere_keeps_its_whole_events() {
        let present = |since_previous| Event::Present { since_previous, thread: 1 };
        let mut bytes = Vec::new();
        for event in
            [Event::Origin(9), present(500), present(16_667), Event::PresentsLost, present(90_000)]
        {
            event.append_to(&mut bytes);
        }
        let whole = Timeline::decode(&bytes).presents;
        let times = whole.iter().map(|it| (it.time, it.follows_gap));
        assert!(times.eq([(500, false), (17_167, false), (107_167, true)]));
        for length in 0..bytes.len() {
            let part = Timeline::decode(&bytes[..length]).presents;
            assert!(part.len() < whole.len() && whole.starts_with(&part));
        }
    }
}
