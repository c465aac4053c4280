//! What the checks of graphics, compute and ray-tracing pipelines share.

use vkwarm_recipe::tree::Node;

use super::refusal::{Checked, ensure_valid};

pub(super) fn is_library(pipeline: &Node) -> bool {
    pipeline.number("flags") & vkwarm_recipe::vk::pipeline_create::LIBRARY_KHR != 0
}

/// Refuses a pipeline that has neither a layout nor descriptor heaps.
pub(super) fn ensure_layout(pipeline: &Node) -> Checked {
    let uses_heaps =
        pipeline.number("flags") & vkwarm_recipe::vk::pipeline_create::DESCRIPTOR_HEAP_EXT != 0;
    ensure_valid(uses_heaps || pipeline.get("layout").reference().is_some(), "it has no layout")
}
