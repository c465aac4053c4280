//! Rules for vertex input, and for the state before and in rasterization.

use std::ptr::null;

use ash::vk::{ConservativeRasterizationModeEXT, ProvokingVertexModeEXT};

use super::{only_if, value};
use crate::{
    capture::context::*,
    vk::{self, DynamicState::*, depth_clamp_mode},
};

pub fn shader_group(context: &Context, stages: u32, it: &mut vk::GraphicsShaderGroupCreateInfoNV) {
    let static_input = stages & MESH_STAGES == 0 && !context.is_dynamic(VertexInput);
    only_if(static_input, &mut it.p_vertex_input_state);
    only_if(stages & TESSELLATION_STAGES != 0, &mut it.p_tessellation_state);
}

pub fn vertex_binding(context: &Context, it: &mut vk::VertexInputBindingDescription) {
    context.reset(VertexInputBindingStride, &mut it.stride, 0);
}

/// The topology is kept even when it is dynamic, because it still fixes the class of primitives.
pub fn input_assembly(context: &Context, it: &mut vk::PipelineInputAssemblyStateCreateInfo) {
    context.reset(PrimitiveRestartEnable, &mut it.primitive_restart_enable, 0);
}

pub fn tessellation(context: &Context, it: &mut vk::PipelineTessellationStateCreateInfo) {
    context.reset(PatchControlPoints, &mut it.patch_control_points, 1);
}

pub fn domain_origin<T>(context: &Context, _: &mut T) -> bool {
    !context.is_dynamic(TessellationDomainOrigin)
}

pub fn viewport(context: &Context, it: &mut vk::PipelineViewportStateCreateInfo) {
    context.reset(Viewport, &mut it.p_viewports, null());
    context.reset(ViewportWithCount, &mut it.viewport_count, 0);
    context.reset(Scissor, &mut it.p_scissors, null());
    context.reset(ScissorWithCount, &mut it.scissor_count, 0);
}

pub fn w_scaling(context: &Context, it: &mut vk::PipelineViewportWScalingStateCreateInfoNV) {
    let may_scale = context.may_enable(ViewportWScalingEnableNv, it.viewport_w_scaling_enable);
    if !may_scale {
        it.viewport_count = 1;
    }
    only_if(may_scale && !context.is_dynamic(ViewportWScalingNv), &mut it.p_viewport_w_scalings);
    context.reset(ViewportWScalingEnableNv, &mut it.viewport_w_scaling_enable, 0);
}

pub fn swizzle<T>(context: &Context, _: &mut T) -> bool {
    !context.is_dynamic(ViewportSwizzleNv)
}

pub fn exclusive_scissors(
    context: &Context,
    it: &mut vk::PipelineViewportExclusiveScissorStateCreateInfoNV,
) {
    context.reset(ExclusiveScissorNv, &mut it.p_exclusive_scissors, null());
}

pub fn shading_rate_image(
    context: &Context,
    it: &mut vk::PipelineViewportShadingRateImageStateCreateInfoNV,
) {
    if !context.may_enable(ShadingRateImageEnableNv, it.shading_rate_image_enable) {
        it.viewport_count = 0;
    }
    context.reset(ViewportShadingRatePaletteNv, &mut it.p_shading_rate_palettes, null());
    context.reset(ShadingRateImageEnableNv, &mut it.shading_rate_image_enable, 0);
}

pub fn coarse_sample_order<T>(context: &Context, _: &mut T) -> bool {
    !context.is_dynamic(ViewportCoarseSampleOrderNv)
}

pub fn depth_clip_control<T>(context: &Context, _: &mut T) -> bool {
    !context.is_dynamic(DepthClipNegativeOneToOne)
}

pub fn depth_clamp_range(
    context: &Context,
    it: &mut vk::PipelineViewportDepthClampControlCreateInfoEXT,
) -> bool {
    let has_range = it.depth_clamp_mode == depth_clamp_mode::USER_DEFINED_RANGE_EXT;
    only_if(has_range, &mut it.p_depth_clamp_range);
    !context.is_dynamic(DepthClampRange)
}

pub fn rasterization(context: &Context, it: &mut vk::PipelineRasterizationStateCreateInfo) {
    context.reset(DepthClampEnable, &mut it.depth_clamp_enable, 0);
    context.reset(RasterizerDiscardEnable, &mut it.rasterizer_discard_enable, 0);
    context.reset(PolygonMode, &mut it.polygon_mode, 0);
    context.reset(CullMode, &mut it.cull_mode, 0);
    context.reset(FrontFace, &mut it.front_face, 0);
    context.reset(DepthBiasEnable, &mut it.depth_bias_enable, 0);
    if !has_static_bias(context, it) {
        (it.depth_bias_constant_factor, it.depth_bias_slope_factor) = (0.0, 0.0);
        it.depth_bias_clamp = 0.0;
    }
    context.reset(LineWidth, &mut it.line_width, 1.0);
}

fn has_static_bias(context: &Context, it: &vk::PipelineRasterizationStateCreateInfo) -> bool {
    context.may_enable(DepthBiasEnable, it.depth_bias_enable) && !context.is_dynamic(DepthBias)
}

pub fn bias_representation<T>(
    context: &Context,
    state: &vk::PipelineRasterizationStateCreateInfo,
    _: &mut T,
) -> bool {
    has_static_bias(context, state)
}

/// A dynamic mode is cleared unless it is the last vertex: RADV compiles for that value even when
/// the mode is dynamic, and treats any other value as the first vertex.
pub fn provoking_vertex(
    context: &Context,
    it: &mut vk::PipelineRasterizationProvokingVertexStateCreateInfoEXT,
) {
    if it.provoking_vertex_mode != value!(ProvokingVertexModeEXT::LAST_VERTEX) {
        context.reset(ProvokingVertexMode, &mut it.provoking_vertex_mode, 0);
    }
}

pub fn conservative(
    context: &Context,
    it: &mut vk::PipelineRasterizationConservativeStateCreateInfoEXT,
) {
    let mode = &mut it.conservative_rasterization_mode;
    let may_overestimate = *mode == value!(ConservativeRasterizationModeEXT::OVERESTIMATE)
        || context.is_dynamic(ConservativeRasterizationMode);
    context.reset(ConservativeRasterizationMode, mode, 0);
    if !may_overestimate || context.is_dynamic(ExtraPrimitiveOverestimationSize) {
        it.extra_primitive_overestimation_size = 0.0;
    }
}

pub fn stream<T>(context: &Context, _: &mut T) -> bool {
    !context.is_dynamic(RasterizationStream)
}

pub fn depth_clip<T>(context: &Context, _: &mut T) -> bool {
    !context.is_dynamic(DepthClipEnable)
}

pub fn line(context: &Context, it: &mut vk::PipelineRasterizationLineStateCreateInfo) {
    context.reset(LineRasterizationMode, &mut it.line_rasterization_mode, 0);
    if !context.may_enable(LineStippleEnable, it.stippled_line_enable) {
        (it.line_stipple_factor, it.line_stipple_pattern) = (0, 0);
    }
    context.reset(LineStippleEnable, &mut it.stippled_line_enable, 0);
    context.reset(LineStipple, &mut it.line_stipple_factor, 1);
    context.reset(LineStipple, &mut it.line_stipple_pattern, 0);
}

pub fn discard_rectangles(
    context: &Context,
    it: &mut vk::PipelineDiscardRectangleStateCreateInfoEXT,
) -> bool {
    context.reset(DiscardRectangle, &mut it.p_discard_rectangles, null());
    let may_discard = context.may_enable(DiscardRectangleEnable, it.discard_rectangle_count)
        || context.is_dynamic(DiscardRectangle);
    if !may_discard || context.is_dynamic(DiscardRectangleMode) {
        it.discard_rectangle_mode = 0;
    }
    context.has(PRE_RASTER)
}

pub fn shading_rate<T>(context: &Context, _: &mut T) -> bool {
    has_static_shading_rate(context) && !context.uses_shading_rate_enum
}

pub fn shading_rate_enum(
    context: &Context,
    it: &mut vk::PipelineFragmentShadingRateEnumStateCreateInfoNV,
) -> bool {
    if !context.uses_shading_rate_enum {
        (it.shading_rate, it.combiner_ops) = (0, [0; 2]);
    }
    has_static_shading_rate(context)
}

fn has_static_shading_rate(context: &Context) -> bool {
    context.has(PRE_RASTER | FRAGMENT_SHADER) && !context.is_dynamic(FragmentShadingRate)
}
