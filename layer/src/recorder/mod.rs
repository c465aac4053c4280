//! The thread that writes a device's part file and report, so that the program's threads do no such
//! I/O, and the queue that feeds it.

mod event;
mod object_store;
mod part;
mod queue;
mod spill_buffer;
mod thread;
mod unwritten;

pub use event::{Event, Request};
pub use queue::{EventQueue, QueueBudget, Reservation};
pub use thread::start;
