//! Works out which state of a create-info applies, before any pointer that may be ignored is
//! followed.
//!
//! Every function here needs what `Capture::run` needs: pointers that Vulkan does not ignore are
//! null or valid.

use std::ffi::c_void;

use ash::vk::{ATTACHMENT_UNUSED, FragmentShadingRateTypeNV, ShaderCodeTypeEXT};

use super::{
    CaptureError, Resolver,
    context::*,
    pipeline_flags,
    raw::{array, find},
    resolver::resolve,
    rules::{fragment, value},
};
use crate::{
    Facts, Kind,
    facts::Contents,
    vk::{self, DynamicState, blend_factor, pipeline_create, shader_create},
};

/// Flags that say how one call behaves, and not what it compiles.
const CALL_FLAGS: u64 = pipeline_create::ALLOW_DERIVATIVES
    | pipeline_create::DERIVATIVE
    | pipeline_create::FAIL_ON_PIPELINE_COMPILE_REQUIRED
    | pipeline_create::EARLY_RETURN_ON_FAILURE
    | pipeline_create::CAPTURE_DATA_KHR;

/// Fills `context` with the state that applies to the create-info, and returns the object's facts.
pub unsafe fn object(
    kind: Kind,
    info: *const c_void,
    resolver: &mut dyn Resolver,
    context: &mut Context,
) -> Result<Facts, CaptureError> {
    /// The two forms of subpass have the same members in different structs.
    macro_rules! render_pass {
        ($info:ty) => {{
            let info = &*info.cast::<$info>();
            let used = |attachment| attachment != ATTACHMENT_UNUSED;
            subpasses(array(info.p_subpasses, info.subpass_count).iter().map(|subpass| {
                let colours = array(subpass.p_color_attachments, subpass.color_attachment_count);
                let depth = subpass.p_depth_stencil_attachment.as_ref();
                (
                    colours.iter().any(|it| used(it.attachment)),
                    depth.is_some_and(|it| used(it.attachment)),
                )
            }))
        }};
    }
    // SAFETY: `info` is this kind's create-info, and no pointer in a render pass is ever ignored.
    unsafe {
        if kind.is_vk_pipeline() {
            pipeline(info, context)?;
        }
        match kind {
            Kind::RenderPass => render_pass!(vk::RenderPassCreateInfo),
            Kind::RenderPass2 => {
                context.attachments = described_attachments(&*info.cast());
                render_pass!(vk::RenderPassCreateInfo2)
            }
            Kind::Graphics => graphics(&*info.cast(), resolver, context),
            Kind::RayTracing => ray_tracing(&*info.cast(), context).map(|()| Facts::default()),
            Kind::ShaderObjects => {
                shader_objects(&*info.cast(), context).map(|()| Facts::default())
            }
            _ => Ok(Facts::default()),
        }
    }
}

fn subpasses(uses: impl ExactSizeIterator<Item = (bool, bool)>) -> Result<Facts, CaptureError> {
    let limit = Facts::MAX_SUBPASSES as usize;
    if uses.len() > limit {
        return Err(CaptureError::TooLarge { limit, what: "subpasses" });
    }
    let mut facts = Facts::default();
    uses.enumerate().for_each(|(index, (colour, depth))| facts.add_subpass(index, colour, depth));
    Ok(facts)
}

unsafe fn described_attachments(info: &vk::RenderPassCreateInfo2) -> Attachments {
    let mut attachments = Attachments::default();
    // SAFETY: no pointer in a render pass is ever ignored.
    unsafe {
        for (index, it) in (0..u64::BITS).zip(array(info.p_attachments, info.attachment_count)) {
            attachments.add(index, Aspects::of_format(it.format));
        }
        let subpasses = array(info.p_subpasses, info.subpass_count);
        for subpass in subpasses.iter().take(Facts::MAX_SUBPASSES as usize) {
            if let Some(it) = find::<vk::FragmentShadingRateAttachmentInfoKHR>(subpass.p_next) {
                attachments.add_shading_rate(attachment_of(it.p_fragment_shading_rate_attachment));
            }
        }
    }
    attachments
}

/// The attachment of a reference that is not ignored. A null one is to the unused attachment.
pub unsafe fn attachment_of(reference: *const vk::AttachmentReference2) -> u32 {
    // SAFETY: the caller's promise.
    unsafe { reference.as_ref() }.map_or(ATTACHMENT_UNUSED, |it| it.attachment)
}

unsafe fn pipeline(info: *const c_void, context: &mut Context) -> Result<(), CaptureError> {
    // SAFETY: a pipeline's own chain is never ignored, and the search starts at its header.
    unsafe {
        context.flags = pipeline_flags(info) & !CALL_FLAGS;
        let next = (*info.cast::<vk::Header>()).p_next;
        if find::<vk::PipelineBinaryInfoKHR>(next).is_some_and(|it| it.binary_count > 0) {
            return Err(CaptureError::OwnBinaries);
        }
        if find::<vk::ComputePipelineIndirectBufferInfoNV>(next).is_some() {
            return Err(CaptureError::ProcessBound("VkComputePipelineIndirectBufferInfoNV"));
        }
    }
    context.uses_layout = !context.uses_heaps();
    Ok(())
}

/// The structs that a shader object shares with pipelines apply as in a library of a fragment shader.
unsafe fn shader_objects(
    info: &vk::ShaderObjectsCreateInfo,
    context: &mut Context,
) -> Result<(), CaptureError> {
    // SAFETY: the create-infos are never ignored.
    let shaders = unsafe { array(info.p_create_infos, info.create_info_count) };
    let binary = ShaderCodeTypeEXT::BINARY.as_raw().cast_unsigned();
    if shaders.iter().any(|it| it.code_type == binary && !it.p_code.is_null()) {
        return Err(CaptureError::OwnBinaries);
    }
    if shaders.iter().any(|it| it.flags & shader_create::DESCRIPTOR_HEAP_EXT != 0) {
        context.flags = pipeline_create::DESCRIPTOR_HEAP_EXT;
    }
    context.parts = FRAGMENT_SHADER;
    Ok(())
}

unsafe fn dynamic_states(
    info: *const vk::PipelineDynamicStateCreateInfo,
    context: &mut Context,
) -> Result<(), CaptureError> {
    // SAFETY: neither pointer is ever ignored.
    let values =
        unsafe { info.as_ref().map(|it| array(it.p_dynamic_states, it.dynamic_state_count)) };
    // A dynamic state that is not known may make any pointer ignored, so nothing more can be read
    // safely.
    let unknown = |value| CaptureError::UnknownValue { member: "pDynamicStates", value };
    context.dynamic.fill(values.unwrap_or_default()).map_err(unknown)
}

unsafe fn ray_tracing(
    info: &vk::RayTracingPipelineCreateInfoKHR,
    context: &mut Context,
) -> Result<(), CaptureError> {
    // SAFETY: `pGroups` is never ignored.
    let groups = unsafe { array(info.p_groups, info.group_count) };
    if context.flags & pipeline_create::RAY_TRACING_SHADER_GROUP_HANDLE_CAPTURE_REPLAY_KHR != 0
        && groups.iter().any(|group| !group.p_shader_group_capture_replay_handle.is_null())
    {
        return Err(CaptureError::ProcessBound("pShaderGroupCaptureReplayHandle"));
    }
    // SAFETY: `pDynamicState` is never ignored.
    unsafe { dynamic_states(info.p_dynamic_state, context) }
}

unsafe fn graphics(
    info: &vk::GraphicsPipelineCreateInfo,
    resolver: &mut dyn Resolver,
    context: &mut Context,
) -> Result<Facts, CaptureError> {
    // SAFETY: each step reads only what the steps before it have shown to apply.
    unsafe {
        dynamic_states(info.p_dynamic_state, context)?;
        let contents = parts(info, resolver, context)?;
        context.uses_layout &= contents.parts & (PRE_RASTER | FRAGMENT_SHADER) != 0;
        attachments(info, resolver, context)?;
        if context.uses_blend_state
            && let Some(state) = info.p_color_blend_state.as_ref()
        {
            blending(state, context);
        }
        context.uses_shading_rate_enum =
            find::<vk::PipelineFragmentShadingRateEnumStateCreateInfoNV>(info.p_next)
                .is_some_and(|it| it.shading_rate_type == value!(FragmentShadingRateTypeNV::ENUMS));
        Ok(Facts::of_contents(contents))
    }
}

/// Finds the parts and stages that the create-info gives, and those of the whole pipeline.
unsafe fn parts(
    info: &vk::GraphicsPipelineCreateInfo,
    resolver: &mut dyn Resolver,
    context: &mut Context,
) -> Result<Contents, CaptureError> {
    // SAFETY: the chain and its list of libraries are never ignored.
    let (declared, libraries) = unsafe {
        let linked = find::<vk::PipelineLibraryCreateInfoKHR>(info.p_next);
        (
            find::<vk::GraphicsPipelineLibraryCreateInfoEXT>(info.p_next),
            linked.map(|it| array(it.p_libraries, it.library_count)).unwrap_or_default(),
        )
    };
    let is_complete = libraries.is_empty() && context.flags & pipeline_create::LIBRARY_KHR == 0;
    context.parts =
        declared.map_or(if is_complete { ALL_PARTS } else { 0 }, |it| it.flags & ALL_PARTS);

    let mut all = Contents { parts: context.parts, ..Contents::default() };
    for &library in libraries {
        let its = resolve(resolver, Kind::Graphics, library)?.facts.contents();
        all.parts |= its.parts;
        all.discards |= its.discards;
        all.mesh |= its.mesh;
    }
    if context.has(PRE_RASTER) {
        // SAFETY: this part has stages and rasterization state.
        let raster = unsafe {
            context.stages = stages(info.p_stages, info.stage_count);
            info.p_rasterization_state.as_ref()
        };
        all.mesh |= context.stages & MESH_STAGES != 0;
        all.discards |= !context.is_dynamic(DynamicState::RasterizerDiscardEnable)
            && raster.is_some_and(|it| it.rasterizer_discard_enable != 0);
    }
    if all.mesh {
        context.parts &= !VERTEX_INPUT;
    }
    if all.discards {
        context.parts &= !(FRAGMENT_SHADER | FRAGMENT_OUTPUT);
    }
    context.discards = all.discards;
    Ok(all)
}

/// The stage bits of an array of stages that is not ignored.
pub unsafe fn stages(first: *const vk::PipelineShaderStageCreateInfo, count: u32) -> u32 {
    // SAFETY: the caller's promise.
    unsafe { array(first, count) }.iter().fold(0, |bits, stage| bits | stage.stage)
}

/// Finds whether there is anything for the depth and blend states to act on.
unsafe fn attachments(
    info: &vk::GraphicsPipelineCreateInfo,
    resolver: &mut dyn Resolver,
    context: &mut Context,
) -> Result<(), CaptureError> {
    context.uses_render_pass = info.render_pass != 0 && context.has(!VERTEX_INPUT);
    let [colour, depth] = if context.uses_render_pass {
        resolve(resolver, Kind::RenderPass, info.render_pass)?.facts.subpass(info.subpass)
    } else if context.has(FRAGMENT_OUTPUT) {
        // SAFETY: with this part and no render pass, the formats apply.
        unsafe { rendering(info.p_next, context) }
    } else {
        // A fragment shader library has no attachment formats, so it must always give a depth
        // state.
        [false, true]
    };
    context.uses_blend_state = colour && context.has(FRAGMENT_OUTPUT);
    context.uses_depth_state = depth && context.has(FRAGMENT_SHADER);
    Ok(())
}

/// Whether dynamic rendering has a colour attachment, and whether a depth or stencil one.
unsafe fn rendering(chain: *const c_void, context: &mut Context) -> [bool; 2] {
    // SAFETY: the caller has shown that the format arrays apply.
    unsafe {
        let Some(info) = find::<vk::PipelineRenderingCreateInfo>(chain) else { return [false; 2] };
        let any = |formats, count| array::<u32>(formats, count).iter().any(|&format| format != 0);
        let count = info.color_attachment_count;
        let colour = any(info.p_color_attachment_formats, count)
            || find::<vk::CustomResolveCreateInfoEXT>(chain)
                .is_some_and(|it| any(it.p_color_attachment_formats, it.color_attachment_count))
            || find::<vk::ExternalFormatANDROID>(chain).is_some_and(|it| it.external_format != 0)
            || find::<vk::ExternalFormatOHOS>(chain).is_some_and(|it| it.external_format != 0);
        if !colour && count > 0 {
            context.blank_blend_state = Some(super::rules::blank_blend_state(count));
        }
        [colour, info.depth_attachment_format != 0 || info.stencil_attachment_format != 0]
    }
}

/// Finds whether any attachment may blend with the constants, or by an advanced operation.
unsafe fn blending(state: &vk::PipelineColorBlendStateCreateInfo, context: &mut Context) {
    if context.ignores_blend_attachments() {
        (context.uses_blend_constants, context.uses_advanced_blending) = (true, true);
        return;
    }
    let any_equation = context.is_dynamic(DynamicState::ColorBlendEquation);
    let constant = blend_factor::CONSTANT_COLOR..=blend_factor::ONE_MINUS_CONSTANT_ALPHA;
    // SAFETY: the attachments are not ignored.
    for mut it in unsafe { array(state.p_attachments, state.attachment_count) }.iter().copied() {
        if !context.may_enable(DynamicState::ColorBlendEnable, it.blend_enable) {
            continue;
        }
        fragment::blend_attachment(context, &mut it);
        let factors = [
            it.src_color_blend_factor,
            it.dst_color_blend_factor,
            it.src_alpha_blend_factor,
            it.dst_alpha_blend_factor,
        ];
        context.uses_blend_constants |=
            any_equation || factors.iter().any(|factor| constant.contains(factor));
        context.uses_advanced_blending |= any_equation || fragment::is_advanced(it.color_blend_op);
    }
}
