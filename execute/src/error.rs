//! Why a device, or one pipeline on it, could not be run.

use std::time::Duration;

use ash::vk;
use vkwarm_protocol::worker::{Execution, Skip};

/// Why a device runs nothing, or why a pipeline did not run to its end.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The buffers and images would take more than this limit, in bytes.
    #[error("it needs more than the {0} bytes of --execute-memory")]
    MemoryLimit(u64),
    /// A dispatch did not end within this limit.
    #[error("a run took longer than the {0:?} of --execute-timeout")]
    TimeLimit(Duration),
    /// The pipeline needs this, which the device or this crate lacks.
    #[error("it needs {0}")]
    Unsupported(String),
    /// The Vulkan command with this name failed.
    #[error("{0} returned {1:?}")]
    Call(&'static str, vk::Result),
    /// Device memory could not be allocated.
    #[error("no memory could be had: {0}")]
    Allocation(#[from] gpu_allocator::AllocationError),
    /// The device cannot run commands, for this reason.
    #[error("{0}")]
    Unusable(&'static str),
}

/// Names the call behind an error.
pub fn failed(call: &'static str) -> impl Fn(vk::Result) -> Error {
    move |result| Error::Call(call, result)
}

impl From<Error> for Execution {
    fn from(error: Error) -> Self {
        let kind = match error {
            Error::MemoryLimit(_) => Skip::MemoryBudget,
            Error::TimeLimit(_) => Skip::TimeLimit,
            Error::Unsupported(_) => Skip::Unsupported,
            Error::Call(..) | Error::Allocation(_) | Error::Unusable(_) => Skip::Failed,
        };
        Self::Skipped(kind, error.to_string())
    }
}
