//! The rules that depend on a value behind a pointer. Each reads that value, and passes it to a
//! function in `rules`, where no pointer may be followed.
//!
//! Every function here takes structs of the create-info being captured, and follows only pointers
//! that Vulkan never ignores.

use super::{
    applicable_state::{self, attachment_of},
    context::Context,
    raw::find,
    rules::{geometry, passes},
};
use crate::vk;

pub unsafe fn shader_group(context: &Context, it: &mut vk::GraphicsShaderGroupCreateInfoNV) {
    // SAFETY: a group's stages are never ignored.
    let stages = unsafe { applicable_state::stages(it.p_stages, it.stage_count) };
    geometry::shader_group(context, stages, it);
}

pub unsafe fn dependency2(_: &Context, it: &mut vk::SubpassDependency2) {
    // SAFETY: a dependency's chain is never ignored.
    if unsafe { find::<vk::MemoryBarrier2>(it.p_next) }.is_some() {
        passes::dependency_with_barrier(it);
    }
}

pub unsafe fn shading_rate_attachment(
    _: &Context,
    it: &mut vk::FragmentShadingRateAttachmentInfoKHR,
) {
    // SAFETY: the reference is never ignored.
    let attachment = unsafe { attachment_of(it.p_fragment_shading_rate_attachment) };
    passes::shading_rate_attachment(attachment, it);
}

pub unsafe fn depth_stencil_resolve(
    context: &Context,
    subpass: &vk::SubpassDescription2,
    it: &mut vk::SubpassDescriptionDepthStencilResolve,
) {
    // SAFETY: neither the subpass's chain nor the reference is ever ignored.
    let (single_sampled, target) = unsafe {
        (
            find::<vk::MultisampledRenderToSingleSampledInfoEXT>(subpass.p_next),
            attachment_of(it.p_depth_stencil_resolve_attachment),
        )
    };
    // Rendering to a single-sampled attachment resolves by these modes, with no resolve attachment.
    if single_sampled.is_none_or(|it| it.multisampled_render_to_single_sampled_enable == 0) {
        passes::depth_stencil_resolve(context, target, it);
    }
}
