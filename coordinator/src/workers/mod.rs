//! Worker processes: where they are installed, what they start with, and what they send.

pub mod environment;
mod exit_text;
mod process;
mod width;

pub use exit_text::WorkerExit;
pub use width::{Width, has_32_bit_profile};

pub(crate) use process::{Files, Process, WorkerOutput};
