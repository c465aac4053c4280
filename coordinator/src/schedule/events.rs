//! What the scheduler is told, and what it answers.

use std::time::Duration;

use vkwarm_protocol::worker::Done;
use vkwarm_recipe::Hash;

/// A queue of items that share a profile: its index.
pub type Lane = usize;

/// A worker's number. None is used twice.
pub type WorkerId = u32;

/// How a worker's process ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Exit {
    /// With code 0.
    Clean,
    /// By SIGKILL, which says nothing about the driver.
    Killed,
    /// In any other way, described.
    Died(String),
}

/// Something that happened to a worker.
#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    /// Its device exists.
    Ready,
    /// It took up an item.
    Started(Hash),
    /// It is through with an item.
    Done(Done),
    /// It broke the protocol, as described.
    Misbehaved(String),
    /// It could not run for this long, through no fault of its own.
    Starved(Duration),
    /// It holds this many bytes of memory.
    Resident(u64),
    /// The kernel has killed it, because the workers broke the memory limit.
    OutOfMemory,
    /// Its process is gone, and all that it sent has been seen.
    Exited(Exit),
}

/// Something that the caller must do.
#[derive(Clone, Debug, PartialEq)]
pub enum Decision {
    /// Start a worker.
    Spawn { worker: WorkerId, lane: Lane, threads: usize },
    /// Give it an item.
    Send { worker: WorkerId, identity: Hash },
    /// Tell it that no more items will come.
    Finish(WorkerId),
    /// Kill it.
    Kill(WorkerId),
    /// An item is over for good.
    Settle { lane: Lane, done: Done },
    /// Workers keep failing, the last as described. The rest of the queue is dropped.
    GiveUp(String),
}
