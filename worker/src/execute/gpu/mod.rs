//! Runs a pipeline on the device, within the limits.

mod descriptors;
mod job;
mod objects;
mod queue;

use std::time::Duration;

use ash::vk;
pub use job::Job;
pub use queue::Queue;

use crate::objects::Held;

/// Why a pipeline did not run to its end.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("it needs more than the {0} bytes of --execute-memory")]
    Budget(u64),
    #[error("a run took longer than the {0:?} of --execute-timeout")]
    Time(Duration),
    #[error("it needs {0}")]
    Lacks(String),
    #[error("{0} returned {1:?}")]
    Call(&'static str, vk::Result),
    #[error("no memory could be had: {0}")]
    Allocation(#[from] gpu_allocator::AllocationError),
    #[error("{0}")]
    Null(&'static str),
}

/// Names the call behind an error.
fn failed(call: &'static str) -> impl Fn(vk::Result) -> Failure {
    move |result| Failure::Call(call, result)
}

/// A pipeline's live layout, and those of its sets.
pub struct Layouts<'a> {
    pub pipeline: Option<Held<'a>>,
    pub sets: Vec<Option<Held<'a>>>,
}

fn handle<H: vk::Handle>(held: Option<&Held>) -> H {
    H::from_raw(held.map_or(0, Held::raw))
}
