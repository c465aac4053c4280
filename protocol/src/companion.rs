//! Between an engine and its companion: the `vkwarm` process that compiles for one title.
//!
//! They share one socket, which is the companion's standard input and error, and send one JSON
//! object a line. A line from the companion that is no [`Event`] is a message for the user.

use std::{
    ffi::OsString,
    io::{self, BufRead, Read, Write},
};

use serde::{Deserialize, Serialize};

/// The protocol's version, which is raised with any change that the other side would misread. It is
/// the command's first argument.
pub const VERSION: u32 = 1;
/// The hidden command of `vkwarm` that starts a companion.
pub const COMMAND: &str = "companion";
/// The most bytes in a line. A longer line is read in pieces, none of which is a message.
pub const MAX_LINE: u64 = 64 << 10;

/// What an engine asks of its companion. Closing the socket asks the companion to exit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Request {
    /// Compile all that has been recorded so far.
    Compile(Round),
    /// Pause the present and any later round (`true`), or resume (`false`).
    Pause(bool),
    /// Cancel all rounds that have been requested so far.
    Cancel,
}

/// One request to compile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Round {
    /// The round's number, from 1. The end of a round is also the end of all rounds before it.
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
    /// The companion has started.
    Ready {
        /// The launch folder for the layer's reports, which the companion removes when it exits.
        launch: OsString,
    },
    /// A round has ended.
    Ended {
        /// Its number.
        round: u64,
        /// The counts of the cache's pipelines after the round.
        totals: Totals,
        /// The error that ended the round early. `None` if it finished or was cancelled.
        error: Option<String>,
    },
    /// A line of `--progress json`.
    Progress {
        /// The pipelines that need no more work.
        done: u64,
        /// All of the cache's pipelines.
        total: u64,
        /// An estimate of the time that the round still needs.
        seconds_left: u64,
    },
}

/// The counts of a cache's pipelines after a round.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Totals {
    /// All of the cache's pipelines.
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
