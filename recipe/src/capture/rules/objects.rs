//! Rules for the pipelines' create-infos themselves, and for what is chained to them.

use ash::vk::SHADER_UNUSED_KHR;

use super::only_if;
use crate::{
    capture::context::*,
    vk::{self, DynamicState, shader_group_type},
};

pub fn compute(context: &Context, it: &mut vk::ComputePipelineCreateInfo) {
    layout(context, &mut it.layout);
}

pub fn ray_tracing(context: &Context, it: &mut vk::RayTracingPipelineCreateInfoKHR) {
    layout(context, &mut it.layout);
    only_if(!context.dynamic.sorted().is_empty(), &mut it.p_dynamic_state);
}

pub fn ray_tracing_group(_: &Context, it: &mut vk::RayTracingShaderGroupCreateInfoKHR) {
    const UNUSED: u32 = SHADER_UNUSED_KHR;
    match it.ty {
        shader_group_type::GENERAL_KHR => {
            (it.closest_hit_shader, it.any_hit_shader) = (UNUSED, UNUSED);
            it.intersection_shader = UNUSED;
        }
        shader_group_type::TRIANGLES_HIT_GROUP_KHR => {
            (it.general_shader, it.intersection_shader) = (UNUSED, UNUSED);
        }
        shader_group_type::PROCEDURAL_HIT_GROUP_KHR => it.general_shader = UNUSED,
        _ => {}
    }
}

pub fn graphics(context: &Context, it: &mut vk::GraphicsPipelineCreateInfo) {
    layout(context, &mut it.layout);
    if !context.uses_render_pass {
        (it.render_pass, it.subpass) = (0, 0);
    }
    if !context.has(PRE_RASTER | FRAGMENT_SHADER) {
        it.stage_count = 0;
    }
    let has_vertices = context.has(VERTEX_INPUT);
    let static_input = has_vertices && !context.is_dynamic(DynamicState::VertexInput);
    only_if(static_input, &mut it.p_vertex_input_state);
    only_if(has_vertices, &mut it.p_input_assembly_state);
    only_if(context.stages & TESSELLATION_STAGES != 0, &mut it.p_tessellation_state);
    only_if(context.has(PRE_RASTER) && !context.discards, &mut it.p_viewport_state);
    only_if(context.has(PRE_RASTER), &mut it.p_rasterization_state);
    only_if(context.has(FRAGMENT_SHADER | FRAGMENT_OUTPUT), &mut it.p_multisample_state);
    only_if(context.uses_depth_state, &mut it.p_depth_stencil_state);
    only_if(context.uses_blend_state, &mut it.p_color_blend_state);
    only_if(!context.dynamic.sorted().is_empty(), &mut it.p_dynamic_state);
    if let Some(blank) = &context.blank_blend_state {
        it.p_color_blend_state = blank;
    }
}

fn layout(context: &Context, handle: &mut u64) {
    if !context.uses_layout {
        *handle = 0;
    }
}

pub fn dynamic_states(context: &Context, it: &mut vk::PipelineDynamicStateCreateInfo) {
    let sorted = context.dynamic.sorted();
    (it.dynamic_state_count, it.p_dynamic_states) = (sorted.len() as u32, sorted.as_ptr());
}

/// The view mask stays in a fragment output library, which Vulkan says ignores it: Mesa takes a
/// link's view mask from that library.
pub fn rendering(context: &Context, it: &mut vk::PipelineRenderingCreateInfo) -> bool {
    if !context.has(FRAGMENT_OUTPUT) {
        *it = vk::PipelineRenderingCreateInfo { view_mask: it.view_mask, ..Default::default() };
    }
    renders_dynamically(context)
}

pub fn per_view_attributes(
    context: &Context,
    it: &mut vk::MultiviewPerViewAttributesInfoNVX,
) -> bool {
    if it.per_view_attributes == 0 {
        it.per_view_attributes_position_x_only = 0;
    }
    renders_dynamically(context)
}

fn renders_dynamically(context: &Context) -> bool {
    context.has(!VERTEX_INPUT) && !context.uses_render_pass
}

pub fn custom_resolve(context: &Context, it: &mut vk::CustomResolveCreateInfoEXT) {
    if !context.has(FRAGMENT_SHADER | FRAGMENT_OUTPUT) || context.uses_render_pass {
        it.custom_resolve = 0;
    }
    if !context.has(FRAGMENT_OUTPUT) || context.uses_render_pass {
        let custom_resolve = it.custom_resolve;
        *it = vk::CustomResolveCreateInfoEXT { custom_resolve, ..Default::default() };
    }
}

pub fn attachment_samples<T>(context: &Context, _: &mut T) -> bool {
    context.has(FRAGMENT_OUTPUT) && !context.uses_render_pass
}

pub fn attachment_locations<T>(context: &Context, _: &mut T) -> bool {
    context.has(FRAGMENT_OUTPUT)
}

pub fn input_attachment_indices<T>(context: &Context, _: &mut T) -> bool {
    context.has(FRAGMENT_SHADER)
}
