//! What loading a stored result gives.

use ash::vk;

/// A pipeline made by [`Pipelines::load`](crate::Pipelines::load).
#[derive(Clone, Copy, Debug)]
pub struct Loaded {
    /// The pipeline, which is the caller's to destroy.
    pub pipeline: vk::Pipeline,
    /// Where the pipeline's code came from.
    pub from: LoadedFrom,
}

/// Where a loaded pipeline's code came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoadedFrom {
    /// The code came from the stored result.
    Stored,
    /// The result was empty, so the pipeline was created in the usual way.
    Nothing,
    /// The driver did not show that it used the stored `VkPipelineCache` data.
    Compiler,
}
