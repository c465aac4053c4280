//! The warm-up of a launch, which is a process of its own.

mod battery;
mod passes;
mod phases;
mod process;

pub use phases::{Phase, Request, warm_up};

pub(super) use process::{Cancelled, WarmUpProcess};
