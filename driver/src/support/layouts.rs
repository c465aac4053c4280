//! Descriptor set layouts and pipeline layouts.

use vkwarm_recipe::{
    tree::Node,
    vk::{descriptor_type::*, set_layout_create::PUSH_DESCRIPTOR},
};

use super::{Checked, Lookup, Summary, Support, facts, valid, within};

/// Drivers allocate a table as long as the highest binding number.
const MAX_BINDING: u32 = 1 << 20;

/// The descriptor types that count against each of [`Support::descriptor_limits`].
const CLASSES: [&[u32]; 9] = [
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

/// The stages that are counted one by one: vertex to compute, which are the lowest bits.
const STAGES: usize = 6;

/// How many descriptors of each class each stage can reach.
#[derive(Clone, Debug, Default)]
pub(super) struct Counts([[u32; STAGES]; CLASSES.len()]);

impl Counts {
    fn add_binding(&mut self, binding: &Node) {
        let descriptor = binding.number("descriptorType") as u32;
        let count = match (descriptor, binding.number("descriptorCount") as u32) {
            (INLINE_UNIFORM_BLOCK, bytes) => bytes.min(1),
            (_, count) => count,
        };
        let stages = binding.number("stageFlags");
        for (row, _) in self.0.iter_mut().zip(CLASSES).filter(|it| it.1.contains(&descriptor)) {
            for (_, total) in row.iter_mut().enumerate().filter(|it| stages >> it.0 & 1 != 0) {
                *total = total.saturating_add(count);
            }
        }
    }

    fn add(&mut self, other: &Self) {
        for (total, more) in self.0.as_flattened_mut().iter_mut().zip(other.0.as_flattened()) {
            *total = total.saturating_add(*more);
        }
    }
}

impl Support {
    pub(super) fn set_layout(&self, layout: &Node) -> Checked<Counts> {
        let mut counts = Counts::default();
        let mut total = 0;
        for binding in layout.nodes("pBindings") {
            valid(
                binding.number("binding") <= MAX_BINDING.into(),
                "a binding number is over 2^20",
            )?;
            let count = binding.number("descriptorCount");
            if binding.number("descriptorType") == u64::from(INLINE_UNIFORM_BLOCK) {
                let limit = self.properties.inline_uniforms.max_inline_uniform_block_size;
                within("maxInlineUniformBlockSize", count, limit)?;
            }
            counts.add_binding(binding);
            total += count;
        }
        if layout.number("flags") & u64::from(PUSH_DESCRIPTOR) != 0 {
            within(
                "maxPushDescriptors",
                total,
                self.properties.push_descriptors.max_push_descriptors,
            )?;
        }
        self.check_counts(&counts)?;
        Ok(counts)
    }

    pub(super) fn pipeline_layout(&self, layout: &Node, lookup: Lookup<'_>) -> Checked {
        let limits = self.limits();
        within(
            "maxBoundDescriptorSets",
            layout.number("setLayoutCount"),
            limits.max_bound_descriptor_sets,
        )?;
        for range in layout.nodes("pPushConstantRanges") {
            let end = range.number("offset") + range.number("size");
            within("maxPushConstantsSize", end, limits.max_push_constants_size)?;
        }
        let mut counts = Counts::default();
        for set in layout.get("pSetLayouts").elements() {
            if set.reference().is_none() {
                self.abilities.require("graphicsPipelineLibrary", "a null set layout")?;
            } else if let Summary::SetLayout(more) = &*facts(set, "a set layout", lookup)?.0 {
                counts.add(more);
            }
        }
        self.check_counts(&counts)
    }

    fn check_counts(&self, counts: &Counts) -> Checked {
        counts.0.iter().zip(self.descriptor_limits()).try_for_each(|(row, (name, limits))| {
            let most = |values: &[u32]| values.iter().copied().max().unwrap_or(0);
            within(name, most(row), most(&limits))
        })
    }

    /// Each class's limit, for plain sets and for those that are updated after they are bound. The
    /// larger counts for both: it is the one that the driver's code is sized for.
    #[rustfmt::skip]
    fn descriptor_limits(&self) -> [(&'static str, [u32; 2]); CLASSES.len()] {
        let (plain, late) = (self.limits(), &self.properties.descriptor_indexing);
        let inline = &self.properties.inline_uniforms;
        [
            ("maxPerStageDescriptorSamplers", [plain.max_per_stage_descriptor_samplers, late.max_per_stage_descriptor_update_after_bind_samplers]),
            ("maxPerStageDescriptorSampledImages", [plain.max_per_stage_descriptor_sampled_images, late.max_per_stage_descriptor_update_after_bind_sampled_images]),
            ("maxPerStageDescriptorStorageImages", [plain.max_per_stage_descriptor_storage_images, late.max_per_stage_descriptor_update_after_bind_storage_images]),
            ("maxPerStageDescriptorUniformBuffers", [plain.max_per_stage_descriptor_uniform_buffers, late.max_per_stage_descriptor_update_after_bind_uniform_buffers]),
            ("maxPerStageDescriptorStorageBuffers", [plain.max_per_stage_descriptor_storage_buffers, late.max_per_stage_descriptor_update_after_bind_storage_buffers]),
            ("maxPerStageDescriptorInputAttachments", [plain.max_per_stage_descriptor_input_attachments, late.max_per_stage_descriptor_update_after_bind_input_attachments]),
            ("maxDescriptorSetUniformBuffersDynamic", [plain.max_descriptor_set_uniform_buffers_dynamic, late.max_descriptor_set_update_after_bind_uniform_buffers_dynamic]),
            ("maxDescriptorSetStorageBuffersDynamic", [plain.max_descriptor_set_storage_buffers_dynamic, late.max_descriptor_set_update_after_bind_storage_buffers_dynamic]),
            ("maxPerStageDescriptorInlineUniformBlocks", [inline.max_per_stage_descriptor_inline_uniform_blocks, inline.max_per_stage_descriptor_update_after_bind_inline_uniform_blocks]),
        ]
    }
}
