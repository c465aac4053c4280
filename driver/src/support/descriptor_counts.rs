//! Counts the descriptors that each shader stage can reach, by the limit that they count against.

use vkwarm_recipe::{tree::Node, vk::descriptor_type::*};

/// For each limit on descriptors, the descriptor types that count against it. The order is that of
/// `descriptor_limits` in `layouts.rs`.
pub(super) const DESCRIPTOR_CLASSES: [&[u32]; 9] = [
    &[SAMPLER, COMBINED_IMAGE_SAMPLER],
    &[COMBINED_IMAGE_SAMPLER, SAMPLED_IMAGE, UNIFORM_TEXEL_BUFFER],
    &[STORAGE_IMAGE, STORAGE_TEXEL_BUFFER],
    &[UNIFORM_BUFFER, UNIFORM_BUFFER_DYNAMIC],
    &[STORAGE_BUFFER, STORAGE_BUFFER_DYNAMIC],
    &[INPUT_ATTACHMENT],
    &[UNIFORM_BUFFER_DYNAMIC],
    &[STORAGE_BUFFER_DYNAMIC],
    &[INLINE_UNIFORM_BLOCK],
];

/// How many stages are counted: vertex to compute, which are the lowest bits of the stage flags.
const STAGE_COUNT: usize = 6;

/// How many descriptors of each class each stage can reach.
#[derive(Clone, Debug, Default)]
pub(super) struct DescriptorCounts(pub [[u32; STAGE_COUNT]; DESCRIPTOR_CLASSES.len()]);

impl DescriptorCounts {
    pub fn add_binding(&mut self, binding: &Node) {
        let descriptor = binding.number("descriptorType") as u32;
        let count = match (descriptor, binding.number("descriptorCount") as u32) {
            (INLINE_UNIFORM_BLOCK, bytes) => bytes.min(1),
            (_, count) => count,
        };
        let stages = binding.number("stageFlags");
        for (row, _) in
            self.0.iter_mut().zip(DESCRIPTOR_CLASSES).filter(|it| it.1.contains(&descriptor))
        {
            for (_, total) in row.iter_mut().enumerate().filter(|it| stages >> it.0 & 1 != 0) {
                *total = total.saturating_add(count);
            }
        }
    }

    pub fn add(&mut self, other: &Self) {
        for (total, more) in self.0.as_flattened_mut().iter_mut().zip(other.0.as_flattened()) {
            *total = total.saturating_add(*more);
        }
    }
}
