//! How other commands use the daemon. They work the same without one.

mod requests;
mod turn;

pub use requests::{Presence, describe, pause};

pub(crate) use requests::{join_queue, play, title};
pub(crate) use turn::QueueTurn;
