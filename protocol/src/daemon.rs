//! Between the daemon and the other `vkwarm` processes of its user, in [frames](crate::frame).
//!
//! Each side's first frame is its [`VERSION`], so any two releases can tell that they differ. The
//! client's second frame is a [`Request`], which says what else follows.

use std::{ffi::OsString, num::NonZeroU16};

use serde::{Deserialize, Serialize};

#[allow(deprecated)]
pub use crate::compat::Stance;

/// The protocol's version, which is raised with any change that the other side would misread.
pub const VERSION: u32 = 1;
/// The most bytes that the body of a client's frame may have.
pub const MAX_REQUEST: usize = 16 << 10;

/// What a connection is for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Request {
    /// The client may have something to compile, and is sent the [`Budget`]. Its first
    /// [`WorkState`] puts it in the queue. Each state gets an [`Answer`], and the daemon also sends
    /// one whenever the answer changes.
    Work(Rank, Title),
    /// A program is being played, until the connection closes.
    Play(Title),
    /// Pauses or resumes the daemon's own work. The reply is an [`Overview`].
    Pause {
        /// The cache file whose work is meant, or `None` for all.
        cache: Option<OsString>,
        /// Whether to pause the work, and not resume it.
        paused: bool,
    },
    /// Asks for an [`Overview`].
    Describe,
}

/// The priority of a client's work in the daemon's queue, highest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Rank {
    /// The warm-up of a program that is starting or running.
    Launch,
    /// A command that a user started.
    User,
}

/// A program's cache, and its name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Title {
    /// The program's name in messages.
    pub name: String,
    /// The file, by an absolute path.
    pub cache: OsString,
}

/// The most that the client whose turn it is may use. `None` leaves the choice to the client.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Budget {
    /// Compile threads in all.
    pub jobs: Option<NonZeroU16>,
    /// Bytes of memory for all workers together.
    pub memory: Option<u64>,
}

/// The state of a client in the queue. The client sends it repeatedly, which with the answers shows
/// that both sides are alive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct WorkState {
    /// Whether the client is paused, and so does not need its turn just now.
    pub paused: bool,
    /// Whether the client has workers, or may start some without asking again.
    pub working: bool,
}

/// Whether a member of the queue may work.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Answer {
    /// It is the client's turn.
    Go,
    /// The work of this rank and name goes first.
    Behind(Rank, String),
    /// The client is paused, or it is next and the previous client's workers have yet to end.
    NotYet,
}

/// Why the daemon's own work waits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Hold {
    /// The user has run `vkwarm pause`.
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
    /// The priority of its work.
    pub rank: Rank,
    /// Whether it may work.
    pub has_turn: bool,
}

/// What the daemon is doing. Programs appear by their titles' names.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Overview {
    /// The daemon's process id.
    pub pid: u32,
    /// The queue, in order.
    pub queue: Vec<Queued>,
    /// The programs that are being played.
    pub playing: Vec<String>,
    /// Whether the daemon is about to look for caches to warm.
    pub looking: bool,
    /// The program that it is warming.
    pub warming: Option<String>,
    /// The programs that it has yet to warm.
    pub due: Vec<String>,
    /// Why it is not warming them now.
    pub held: Option<Hold>,
}

#[cfg(all(test, unix))]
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
