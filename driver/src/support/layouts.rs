//! Checks descriptor set layouts and pipeline layouts.

use vkwarm_recipe::{
    tree::Node,
    vk::{descriptor_type::INLINE_UNIFORM_BLOCK, set_layout_create::PUSH_DESCRIPTOR},
};

use super::{
    descriptor_counts::{DESCRIPTOR_CLASSES, DescriptorCounts},
    device_support::Support,
    facts::{Lookup, Summary, facts},
    refusal::{Checked, ensure_valid, ensure_within_limit},
};

/// The highest binding number that is accepted. Drivers allocate a table that is as long as a
/// layout's highest binding number.
const MAX_BINDING: u32 = 1 << 20;

impl Support {
    pub(super) fn check_set_layout(&self, layout: &Node) -> Checked<DescriptorCounts> {
        let mut counts = DescriptorCounts::default();
        let mut total = 0;
        for binding in layout.nodes("pBindings") {
            ensure_valid(
                binding.number("binding") <= MAX_BINDING.into(),
                "a binding number is over 2^20",
            )?;
            let count = binding.number("descriptorCount");
            if binding.number("descriptorType") == u64::from(INLINE_UNIFORM_BLOCK) {
                let limit = self.properties.inline_uniforms.max_inline_uniform_block_size;
                ensure_within_limit("maxInlineUniformBlockSize", count, limit)?;
            }
            counts.add_binding(binding);
            total += count;
        }
        if layout.number("flags") & u64::from(PUSH_DESCRIPTOR) != 0 {
            ensure_within_limit(
                "maxPushDescriptors",
                total,
                self.properties.push_descriptors.max_push_descriptors,
            )?;
        }
        self.check_counts(&counts)?;
        Ok(counts)
    }

    /// Checks a pipeline layout, or the same members of a shader object.
    pub(super) fn check_pipeline_layout(&self, layout: &Node, lookup: Lookup<'_>) -> Checked {
        let limits = self.limits();
        ensure_within_limit(
            "maxBoundDescriptorSets",
            layout.number("setLayoutCount"),
            limits.max_bound_descriptor_sets,
        )?;
        for range in layout.nodes("pPushConstantRanges") {
            let end = range.number("offset") + range.number("size");
            ensure_within_limit("maxPushConstantsSize", end, limits.max_push_constants_size)?;
        }
        let mut counts = DescriptorCounts::default();
        for set in layout.get("pSetLayouts").elements() {
            if set.reference().is_none() {
                self.capabilities
                    .require("graphicsPipelineLibrary or maintenance11", "a null set layout")?;
            } else if let Summary::SetLayout(more) = &*facts(set, "a set layout", lookup)?.0 {
                counts.add(more);
            }
        }
        self.check_counts(&counts)
    }

    fn check_counts(&self, counts: &DescriptorCounts) -> Checked {
        counts.0.iter().zip(self.descriptor_limits()).try_for_each(|(row, (name, limits))| {
            let most = |values: &[u32]| values.iter().copied().max().unwrap_or(0);
            ensure_within_limit(name, most(row), most(&limits))
        })
    }

    /// The name of each descriptor class's limit, with its values for plain sets and for
    /// update-after-bind sets. The larger value is applied to both, since the driver's code is
    /// sized for it.
    #[rustfmt::skip]
    fn descriptor_limits(&self) -> [(&'static str, [u32; 2]); DESCRIPTOR_CLASSES.len()] {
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
