//! Checks graphics pipelines, libraries and links.

use ash::vk::{DynamicState, ShaderStageFlags as Stage};
use vkwarm_recipe::{schema, tree::Node};

use super::{
    device_support::Support,
    facts::{AttachmentFormats, Lookup, Summary, facts, libraries},
    formats,
    pipeline::{ensure_layout, is_library},
    refusal::{Checked, Refusal, ensure_index, ensure_valid, ensure_within_limit},
    stages::is_unknown_stage,
};

impl Support {
    pub(super) fn check_graphics(&self, pipeline: &Node, lookup: Lookup<'_>) -> Checked {
        let stages = self.graphics_stages(pipeline, lookup)?;
        let linked = pipeline.chained(&schema::PIPELINE_LIBRARY_CREATE_INFO_KHR);
        let is_link = !libraries(linked, lookup)?.is_empty();
        if !is_link && !is_library(pipeline) {
            check_complete(pipeline, stages)?;
        }
        let limits = self.limits();
        let targets = self.targets_of(pipeline, lookup)?;
        if let Some(state) = pipeline.node("pVertexInputState") {
            self.check_vertex_input(state)?;
        }
        if let Some(state) = pipeline.node("pTessellationState") {
            let points = state.number("patchControlPoints");
            ensure_within_limit(
                "maxTessellationPatchSize",
                points,
                limits.max_tessellation_patch_size,
            )?;
        }
        if let Some(state) = pipeline.node("pViewportState") {
            let count = state.number("viewportCount").max(state.number("scissorCount"));
            ensure_within_limit("maxViewports", count, limits.max_viewports)?;
        }
        if let Some(state) = pipeline.node("pMultisampleState") {
            // Drivers take 0 as one sample, and programs pass it.
            self.check_samples(state.number("rasterizationSamples").max(1))?;
        }
        pipeline
            .node("pColorBlendState")
            .map_or(Ok(()), |state| self.check_blending(state, &targets))
    }

    fn graphics_stages(&self, pipeline: &Node, lookup: Lookup<'_>) -> Checked<Stage> {
        let allowed = Stage::ALL_GRAPHICS | Stage::TASK_EXT | Stage::MESH_EXT;
        let mut stages = Stage::empty();
        for info in pipeline.nodes("pStages") {
            let stage = self.check_stage(info, lookup)?;
            let is_for_graphics = allowed.contains(stage) || is_unknown_stage(stage);
            ensure_valid(is_for_graphics, "it has a stage that is not for graphics")?;
            ensure_valid(!stages.contains(stage), "it has one stage twice")?;
            stages |= stage;
        }
        let has = |stage| stages.contains(stage);
        let is_paired = has(Stage::TESSELLATION_CONTROL) == has(Stage::TESSELLATION_EVALUATION);
        ensure_valid(is_paired, "it has only one of the two tessellation stages")?;
        ensure_valid(
            !(has(Stage::VERTEX) && has(Stage::MESH_EXT)),
            "it has a vertex and a mesh stage",
        )?;
        Ok(stages)
    }

    fn targets_of(&self, pipeline: &Node, lookup: Lookup<'_>) -> Checked<AttachmentFormats> {
        let pass = pipeline.get("renderPass");
        if pass.reference().is_none() {
            let rendering = pipeline.chained(&schema::PIPELINE_RENDERING_CREATE_INFO);
            return rendering
                .map_or(Ok(AttachmentFormats::default()), |info| self.check_rendering(info));
        }
        let found = facts(pass, "its render pass", lookup)?;
        let subpasses = if let Summary::RenderPass(all) = &*found.0 { &all[..] } else { &[] };
        let index = pipeline.number("subpass");
        ensure_index("subpass", index, subpasses.len())?;
        Ok(subpasses[index as usize].clone())
    }

    fn check_vertex_input(&self, state: &Node) -> Checked {
        let limits = self.limits();
        let binding = |it: &Node| {
            ensure_within_limit(
                "maxVertexInputBindings",
                it.number("binding") + 1,
                limits.max_vertex_input_bindings,
            )
        };
        let divisors = state.chained(&schema::PIPELINE_VERTEX_INPUT_DIVISOR_STATE_CREATE_INFO);
        divisors.iter().flat_map(|it| it.nodes("pVertexBindingDivisors")).try_for_each(binding)?;
        for it in state.nodes("pVertexBindingDescriptions") {
            binding(it)?;
            ensure_within_limit(
                "maxVertexInputBindingStride",
                it.number("stride"),
                limits.max_vertex_input_binding_stride,
            )?;
        }
        for it in state.nodes("pVertexAttributeDescriptions") {
            binding(it)?;
            ensure_within_limit(
                "maxVertexInputAttributes",
                it.number("location") + 1,
                limits.max_vertex_input_attributes,
            )?;
            self.formats.check(it.number("format"), formats::VERTEX)?;
        }
        Ok(())
    }

    fn check_blending(&self, state: &Node, targets: &AttachmentFormats) -> Checked {
        ensure_within_limit(
            "maxColorAttachments",
            state.number("attachmentCount"),
            self.limits().max_color_attachments,
        )?;
        let attachments = state.nodes("pAttachments").zip(&targets.colour);
        attachments
            .filter(|(it, _)| it.number("blendEnable") != 0 && it.number("colorWriteMask") != 0)
            .try_for_each(|(_, &format)| self.formats.check_attachment(format, formats::BLENDED))
    }
}

/// Checks that a pipeline which is neither a library nor a link has every part that a driver will
/// read.
fn check_complete(pipeline: &Node, stages: Stage) -> Checked {
    ensure_layout(pipeline)?;
    ensure_valid(
        stages.intersects(Stage::VERTEX | Stage::MESH_EXT),
        "it has no vertex or mesh stage",
    )?;
    let dynamic =
        pipeline.node("pDynamicState").map_or(&[][..], |it| it.get("pDynamicStates").elements());
    let has_vertices = stages.contains(Stage::VERTEX);
    let has_patches = stages.contains(Stage::TESSELLATION_CONTROL);
    let draws = pipeline
        .node("pRasterizationState")
        .is_none_or(|it| it.number("rasterizerDiscardEnable") == 0);
    // A state struct may be left out only if all of its states are dynamic, so testing one of them
    // is enough.
    for (is_read, member, state) in [
        (has_vertices, "pVertexInputState", DynamicState::VERTEX_INPUT_EXT),
        (has_vertices, "pInputAssemblyState", DynamicState::PRIMITIVE_TOPOLOGY),
        (has_patches, "pTessellationState", DynamicState::PATCH_CONTROL_POINTS_EXT),
        (true, "pRasterizationState", DynamicState::POLYGON_MODE_EXT),
        (draws, "pViewportState", DynamicState::VIEWPORT_WITH_COUNT),
        (draws, "pMultisampleState", DynamicState::RASTERIZATION_SAMPLES_EXT),
    ] {
        if is_read && pipeline.node(member).is_none() && !dynamic.contains(&state.as_raw().into()) {
            return Err(Refusal::Invalid(format!("its {member} is missing")));
        }
    }
    Ok(())
}
