//! The scheduler's input, [`Event`], and its output, [`Decision`].

use std::time::Duration;

use vkwarm_protocol::worker::Done;
use vkwarm_recipe::Hash;

/// The index of a lane, which is a queue of items that share a profile.
pub type Lane = usize;

/// A worker's id, which is unique within a run.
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
    /// The worker has made its device.
    Ready,
    /// The worker is about to call the driver for this item.
    Started(Hash),
    /// The worker has finished an item.
    Done(Done),
    /// The worker broke the protocol, as described.
    Misbehaved(String),
    /// The worker waited this long for a CPU.
    Starved(Duration),
    /// The worker holds this many bytes of memory.
    Resident(u64),
    /// The kernel has killed the worker, because the workers together broke the memory limit.
    OutOfMemory,
    /// The worker's process has ended, and all its messages have been observed.
    Exited(Exit),
}

/// Something that the caller must do.
#[derive(Clone, Debug, PartialEq)]
pub enum Decision {
    /// Start a worker.
    Spawn { worker: WorkerId, lane: Lane, threads: usize },
    /// Send a worker an item.
    Send { worker: WorkerId, identity: Hash },
    /// Tell a worker that no more items will come.
    Finish(WorkerId),
    /// Kill a worker.
    Kill(WorkerId),
    /// Record an item's final finding. The item will not be tried again.
    Complete { lane: Lane, done: Done },
    /// Workers keep failing, the last as described. The rest of the queue is dropped.
    GiveUp(String),
}
