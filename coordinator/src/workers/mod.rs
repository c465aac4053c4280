//! Worker processes: where they are installed, what they start with, and what they send.

mod crash_reason;
pub mod environment;
mod process;
mod width;

pub use crash_reason::Death;
pub use width::{Width, has_32_bit_profile};

pub(crate) use process::{Files, Process, WorkerOutput};
