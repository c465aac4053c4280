//! Rules for multisampling, depth and stencil tests, and blending.

use std::ptr::null;

use ash::vk::BlendOp;

use super::value;
use crate::{
    capture::context::*,
    vk::{self, DynamicState::*, blend_factor},
};

/// Blank attachments to store in place of ignored ones, which older drivers read all the same. No
/// device has more than this many.
static BLANK_ATTACHMENTS: [vk::PipelineColorBlendAttachmentState; 32] = [BLANK_ATTACHMENT; _];

const BLANK_ATTACHMENT: vk::PipelineColorBlendAttachmentState =
    vk::PipelineColorBlendAttachmentState {
        blend_enable: 0,
        src_color_blend_factor: 0,
        dst_color_blend_factor: 0,
        color_blend_op: 0,
        src_alpha_blend_factor: 0,
        dst_alpha_blend_factor: 0,
        alpha_blend_op: 0,
        color_write_mask: 0xf,
    };

pub fn multisample(context: &Context, it: &mut vk::PipelineMultisampleStateCreateInfo) {
    if it.sample_shading_enable == 0 {
        it.min_sample_shading = 0.0;
    }
    // RADV compiles for the two alpha switches even when they are dynamic, so they are kept. It
    // takes any value but 0 as on.
    for (state, switch) in [
        (AlphaToCoverageEnable, &mut it.alpha_to_coverage_enable),
        (AlphaToOneEnable, &mut it.alpha_to_one_enable),
    ] {
        context.reset(state, switch, (*switch).min(1));
    }
    context.reset(SampleMask, &mut it.p_sample_mask, null());
    // The sample count gives the length of the mask even when it is dynamic, so it is cleared only
    // when there is no mask.
    if it.p_sample_mask.is_null() || it.rasterization_samples == 0 {
        it.p_sample_mask = null();
        context.reset(RasterizationSamples, &mut it.rasterization_samples, 1);
    }
}

pub fn sample_locations(context: &Context, it: &mut vk::PipelineSampleLocationsStateCreateInfoEXT) {
    let may_enable = context.may_enable(SampleLocationsEnable, it.sample_locations_enable);
    if !may_enable || context.is_dynamic(SampleLocations) {
        it.sample_locations_info =
            vk::SampleLocationsInfoEXT { sample_locations_per_pixel: 1, ..Default::default() };
    }
    context.reset(SampleLocationsEnable, &mut it.sample_locations_enable, 0);
}

pub fn coverage_to_colour(
    context: &Context,
    it: &mut vk::PipelineCoverageToColorStateCreateInfoNV,
) {
    if !context.may_enable(CoverageToColorEnableNv, it.coverage_to_color_enable) {
        it.coverage_to_color_location = 0;
    }
    context.reset(CoverageToColorEnableNv, &mut it.coverage_to_color_enable, 0);
    context.reset(CoverageToColorLocationNv, &mut it.coverage_to_color_location, 0);
}

pub fn coverage_modulation(
    context: &Context,
    it: &mut vk::PipelineCoverageModulationStateCreateInfoNV,
) {
    let may_enable =
        context.may_enable(CoverageModulationTableEnableNv, it.coverage_modulation_table_enable);
    if !may_enable || context.is_dynamic(CoverageModulationTableNv) {
        it.coverage_modulation_table_count = 0;
    }
    context.reset(CoverageModulationModeNv, &mut it.coverage_modulation_mode, 0);
    context.reset(CoverageModulationTableEnableNv, &mut it.coverage_modulation_table_enable, 0);
}

pub fn coverage_reduction<T>(context: &Context, _: &mut T) -> bool {
    !context.is_dynamic(CoverageReductionModeNv)
}

pub fn representative_test<T>(context: &Context, _: &mut T) -> bool {
    context.has(FRAGMENT_SHADER) && !context.is_dynamic(RepresentativeFragmentTestEnableNv)
}

pub fn depth_stencil(context: &Context, it: &mut vk::PipelineDepthStencilStateCreateInfo) {
    if !context.may_enable(DepthTestEnable, it.depth_test_enable) {
        (it.depth_write_enable, it.depth_compare_op) = (0, 0);
    }
    if !context.may_enable(DepthBoundsTestEnable, it.depth_bounds_test_enable) {
        (it.min_depth_bounds, it.max_depth_bounds) = (0.0, 0.0);
    }
    if !context.may_enable(StencilTestEnable, it.stencil_test_enable) {
        (it.front, it.back) = Default::default();
    }
    context.reset(DepthTestEnable, &mut it.depth_test_enable, 0);
    context.reset(DepthWriteEnable, &mut it.depth_write_enable, 0);
    context.reset(DepthCompareOp, &mut it.depth_compare_op, 0);
    context.reset(DepthBoundsTestEnable, &mut it.depth_bounds_test_enable, 0);
    context.reset(DepthBounds, &mut it.min_depth_bounds, 0.0);
    context.reset(DepthBounds, &mut it.max_depth_bounds, 0.0);
    context.reset(StencilTestEnable, &mut it.stencil_test_enable, 0);
    for face in [&mut it.front, &mut it.back] {
        for op in [&mut face.fail_op, &mut face.pass_op, &mut face.depth_fail_op] {
            context.reset(StencilOp, op, 0);
        }
        context.reset(StencilOp, &mut face.compare_op, 0);
        context.reset(StencilCompareMask, &mut face.compare_mask, 0);
        context.reset(StencilWriteMask, &mut face.write_mask, 0);
        context.reset(StencilReference, &mut face.reference, 0);
    }
}

/// A blend state that does nothing to `count` attachments.
pub fn blank_blend_state(count: u32) -> vk::PipelineColorBlendStateCreateInfo {
    vk::PipelineColorBlendStateCreateInfo {
        attachment_count: if count as usize <= BLANK_ATTACHMENTS.len() { count } else { 0 },
        p_attachments: BLANK_ATTACHMENTS.as_ptr(),
        ..Default::default()
    }
}

pub fn blend(context: &Context, it: &mut vk::PipelineColorBlendStateCreateInfo) {
    if !context.may_enable(LogicOpEnable, it.logic_op_enable) {
        it.logic_op = 0;
    }
    context.reset(LogicOpEnable, &mut it.logic_op_enable, 0);
    context.reset(LogicOp, &mut it.logic_op, 0);
    if !context.uses_blend_constants || context.is_dynamic(BlendConstants) {
        it.blend_constants = [0.0; 4];
    }
    // Vulkan ignores the count too, but RADV's cache key has an entry for each attachment.
    if context.ignores_blend_attachments() {
        let blank = blank_blend_state(it.attachment_count);
        (it.attachment_count, it.p_attachments) = (blank.attachment_count, blank.p_attachments);
    }
}

pub fn blend_attachment(context: &Context, it: &mut vk::PipelineColorBlendAttachmentState) {
    let vk::PipelineColorBlendAttachmentState { blend_enable, color_write_mask, .. } = *it;
    if !context.may_enable(ColorBlendEnable, blend_enable) || context.is_dynamic(ColorBlendEquation)
    {
        *it = vk::PipelineColorBlendAttachmentState {
            blend_enable,
            color_write_mask,
            ..BLANK_ATTACHMENT
        };
    }
    context.reset(ColorBlendAdvanced, &mut it.color_blend_op, 0);
    // An advanced operation is valid only as both the colour's and the alpha's.
    if is_advanced(it.alpha_blend_op) {
        context.reset(ColorBlendAdvanced, &mut it.alpha_blend_op, 0);
    }
    for (operation, factors) in [
        (it.color_blend_op, [&mut it.src_color_blend_factor, &mut it.dst_color_blend_factor]),
        (it.alpha_blend_op, [&mut it.src_alpha_blend_factor, &mut it.dst_alpha_blend_factor]),
    ] {
        // A second source changes what the fragment shader exports, whether or not it is read.
        let second_source = blend_factor::SRC1_COLOR..=blend_factor::ONE_MINUS_SRC1_ALPHA;
        let reads_factors = operation <= value!(BlendOp::REVERSE_SUBTRACT);
        for factor in factors {
            if !reads_factors && !second_source.contains(factor) {
                *factor = 0;
            }
        }
    }
    context.reset(ColorBlendEnable, &mut it.blend_enable, 0);
    context.reset(ColorWriteMask, &mut it.color_write_mask, BLANK_ATTACHMENT.color_write_mask);
}

/// Whether a blend operation is one of `VK_EXT_blend_operation_advanced`.
pub fn is_advanced(operation: u32) -> bool {
    operation > value!(BlendOp::MAX)
}

pub fn blend_advanced<T>(context: &Context, _: &mut T) -> bool {
    context.uses_advanced_blending && !context.is_dynamic(ColorBlendAdvanced)
}

pub fn colour_write<T>(context: &Context, _: &mut T) -> bool {
    !context.is_dynamic(ColorWriteEnable)
}
