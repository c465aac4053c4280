//! Rules for both forms of render pass.

use ash::vk::{ATTACHMENT_UNUSED, AttachmentLoadOp, ImageLayout};

use super::value;
use crate::{
    capture::context::{Aspects, Context},
    vk,
};

pub fn attachment(_: &Context, it: &mut vk::AttachmentDescription) {
    let aspects = Aspects::of_format(it.format);
    if aspects.is_stencil_only() {
        (it.load_op, it.store_op) = (0, 0);
    }
    if !aspects.stencil {
        (it.stencil_load_op, it.stencil_store_op) = (0, 0);
    }
}

/// `index` is the attachment's place in the render pass.
pub fn attachment2(context: &Context, index: usize, it: &mut vk::AttachmentDescription2) {
    let aspects = Aspects::of_format(it.format);
    if aspects.is_stencil_only() {
        (it.load_op, it.store_op) = (0, 0);
    }
    if !aspects.stencil {
        (it.stencil_load_op, it.stencil_store_op) = (0, 0);
    }
    if context.attachments.gives_shading_rate(index) {
        // Vulkan forbids loading from an undefined layout, even where it ignores the load.
        let is_undefined = it.initial_layout == value!(ImageLayout::UNDEFINED);
        let load = if is_undefined { AttachmentLoadOp::DONT_CARE } else { AttachmentLoadOp::LOAD };
        (it.load_op, it.store_op) = (value!(load), 0);
    }
}

pub fn stencil_layouts<T>(_: &Context, attachment: &vk::AttachmentDescription2, _: &mut T) -> bool {
    Aspects::of_format(attachment.format).stencil
}

pub fn reference(_: &Context, it: &mut vk::AttachmentReference) {
    if it.attachment == ATTACHMENT_UNUSED {
        it.layout = 0;
    }
}

pub fn reference2(is_input: bool, it: &mut vk::AttachmentReference2) {
    if it.attachment == ATTACHMENT_UNUSED {
        it.layout = 0;
    }
    if it.attachment == ATTACHMENT_UNUSED || !is_input {
        it.aspect_mask = 0;
    }
}

pub fn reference_stencil_layout<T>(
    context: &Context,
    reference: &vk::AttachmentReference2,
    _: &mut T,
) -> bool {
    context.attachments.aspects(reference.attachment).stencil
}

/// `target` is the attachment that is resolved to, which may be the unused one.
pub fn depth_stencil_resolve(
    context: &Context,
    target: u32,
    it: &mut vk::SubpassDescriptionDepthStencilResolve,
) {
    let Aspects { depth, stencil } = context.attachments.aspects(target);
    // While there is an attachment, one of the two modes must be set, even if that one is ignored.
    let is_unused = target == ATTACHMENT_UNUSED;
    if !depth && (is_unused || it.stencil_resolve_mode != 0) {
        it.depth_resolve_mode = 0;
    }
    if !stencil && (is_unused || it.depth_resolve_mode != 0) {
        it.stencil_resolve_mode = 0;
    }
}

pub fn shading_rate_attachment(attachment: u32, it: &mut vk::FragmentShadingRateAttachmentInfoKHR) {
    if attachment == ATTACHMENT_UNUSED {
        it.shading_rate_attachment_texel_size = vk::Extent2D::default();
    }
}

pub fn render_to_single_sampled(
    _: &Context,
    it: &mut vk::MultisampledRenderToSingleSampledInfoEXT,
) -> bool {
    it.multisampled_render_to_single_sampled_enable != 0
}

/// For a dependency whose masks a chained `VkMemoryBarrier2` replaces.
pub fn dependency_with_barrier(it: &mut vk::SubpassDependency2) {
    (it.src_stage_mask, it.dst_stage_mask) = (0, 0);
    (it.src_access_mask, it.dst_access_mask) = (0, 0);
}
