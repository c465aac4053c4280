//! Between the daemon and the other `vkwarm` processes of its user, in [frames](crate::frame).
//!
//! Each side's first frame is its [`VERSION`], so any two releases can tell that they differ. The
//! client's second frame is a [`Request`], which says what else follows.

use std::{ffi::OsString, num::NonZeroU16};

use serde::{Deserialize, Serialize};

/// Raised with any change that the other side would misread.
pub const VERSION: u32 = 1;
/// The most bytes that the body of a client's frame may have.
pub const MAX_REQUEST: usize = 16 << 10;

/// What a connection is for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Request {
    /// The client may have something to compile, and is sent the [`Budget`]. Its first [`Stance`]
    /// joins the queue. Each gets an [`Answer`], and a new answer also comes unasked.
    Work(Rank, Title),
    /// A program is being played, until the connection closes.
    Play(Title),
    /// Holds the daemon's own work or lets it go on. The reply is an [`Overview`].
    Pause {
        /// The cache file that is meant, or else all.
        cache: Option<OsString>,
        /// Whether to hold it.
        paused: bool,
    },
    /// Asks for an [`Overview`].
    Describe,
}

/// Whose work it is. The first goes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Rank {
    /// That of a program that is starting or running.
    Launch,
    /// What a user started.
    User,
}

/// A program's cache.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Title {
    /// What to call it in a message.
    pub name: String,
    /// The file, by an absolute path.
    pub cache: OsString,
}

/// The most that the holder of the turn may use. `None` leaves it to the holder.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Budget {
    /// Compile threads in all.
    pub jobs: Option<NonZeroU16>,
    /// Bytes of memory for all workers together.
    pub memory: Option<u64>,
}

/// Where a member of the queue stands. It is repeated, which shows that both sides are alive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stance {
    /// It has no use for the turn just now.
    pub paused: bool,
    /// It has workers, or may start some without asking again.
    pub working: bool,
}

/// Whether a member of the queue may work.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Answer {
    /// It has the turn.
    Go,
    /// The work of this rank and name goes first.
    Behind(Rank, String),
    /// It is paused, or it is next and the last workers have yet to end.
    NotYet,
}

/// Why the daemon's own work waits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Hold {
    /// `vkwarm pause` said so.
    Paused,
    /// A program is being played.
    Playing,
    /// The queue is not empty.
    OtherWork,
    /// The machine runs on its battery.
    Battery,
    /// Memory is short.
    Memory,
}

/// A member of the queue, as others see it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Queued {
    /// Its title's name.
    pub name: String,
    /// Whose work it is.
    pub rank: Rank,
    /// Whether it may work.
    pub has_turn: bool,
}

/// What the daemon is doing. Programs appear by their titles' names.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Overview {
    /// Its process.
    pub pid: u32,
    /// The queue, in order.
    pub queue: Vec<Queued>,
    /// The programs that are being played.
    pub playing: Vec<String>,
    /// Whether it is about to look for work of its own.
    pub looking: bool,
    /// The program that it is warming.
    pub warming: Option<String>,
    /// Those that it has yet to warm.
    pub due: Vec<String>,
    /// Why it does not.
    pub held: Option<Hold>,
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::frame;

    #[test]
    fn version_1_opens_with_these_bytes() {
        let request = Request::Work(Rank::User, Title { name: "a".into(), cache: "/b".into() });
        let bytes = [frame::encode(&VERSION).unwrap(), frame::encode(&request).unwrap()].concat();
        assert_eq!(bytes, b"\x01\0\0\0\x01\x08\0\0\0\0\x01\x01a\0\x02/b");
    }
}
