//! Between an engine and its companion: the `vkwarm` process that compiles for one title.
//!
//! They share one socket, which is the companion's standard input and error, and send one JSON
//! object a line. A line from the companion that is no [`Event`] is a remark for people.

use std::{
    ffi::OsString,
    io::{self, BufRead, Read, Write},
};

use serde::{Deserialize, Serialize};

/// Raised with any change that the other side would misread. It is the command's first argument.
pub const VERSION: u32 = 1;
/// The hidden command of `vkwarm` that starts a companion.
pub const COMMAND: &str = "companion";
/// A longer line is read in pieces, none of which is a message.
pub const MAX_LINE: u64 = 64 << 10;

/// What an engine asks for. Closing the socket asks for the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Request {
    /// Compile all that has been recorded so far.
    Compile(Round),
    /// Hold the work, now and later, or let it go on.
    Pause(bool),
    /// Give up the rounds so far.
    Cancel,
}

/// One request to compile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Round {
    /// Counts from 1. The end of a round is also that of all before it.
    pub number: u64,
    /// Whether to use only what the program leaves idle.
    pub background: bool,
    /// How many compile threads to use, or 0 to let the companion choose.
    pub jobs: u16,
}

/// What a companion says.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Event {
    /// It has started.
    Ready {
        /// The folder for the layer's reports, which it removes at its end.
        launch: OsString,
    },
    /// A round has ended.
    Ended {
        /// Its number.
        round: u64,
        /// Where the pipelines stand.
        totals: Totals,
        /// What ended it early, unless that was a request.
        error: Option<String>,
    },
    /// A line of `--progress json`.
    Progress {
        /// The pipelines that need no more work.
        done: u64,
        /// All of the cache's pipelines.
        total: u64,
        /// An estimate.
        seconds_left: u64,
    },
}

/// Where a cache's pipelines stand after a round.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Totals {
    /// All of them.
    pub total: u64,
    /// Those that were not reached, or wait for shader code.
    pub pending: u64,
    /// Those that were tried, and have no result.
    pub problems: u64,
}

/// Sends a message in one write, so that it never mixes with another thread's line.
pub fn send(mut to: impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    to.write_all(&line)
}

/// The lines that come from the other side, until it closes or fails.
pub fn lines(mut from: impl BufRead) -> impl Iterator<Item = Vec<u8>> {
    std::iter::from_fn(move || {
        let mut line = Vec::new();
        let length = from.by_ref().take(MAX_LINE).read_until(b'\n', &mut line).ok()?;
        (length > 0).then_some(line)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_are_told_from_each_other_and_from_remarks_of_any_length() {
        let ready = Event::Ready { launch: "/a\nb".into() };
        let ended = Event::Ended { round: 2, totals: Totals::default(), error: None };
        let mut said = vec![b'x'; MAX_LINE as usize + 1];
        said.extend(b"\n{\"task\":\"compiling\",\"done\":1,\"total\":3,\"seconds_left\":9}\n");
        [&ready, &ended].into_iter().for_each(|event| send(&mut said, event).unwrap());

        let heard = lines(&said[..]).map(|line| serde_json::from_slice::<Event>(&line).ok());
        let progress = Event::Progress { done: 1, total: 3, seconds_left: 9 };
        assert_eq!(Vec::from_iter(heard), [None, None, Some(progress), Some(ready), Some(ended)]);
    }
}
