//! State that needs a feature. vk.xml does not say this; the specification's prose does.

use super::Needs;
use crate::{
    schema::{self, Id},
    tree::Node,
    vk::{descriptor_binding, descriptor_type},
};

/// Values that describe how attachments are used at run time, which compilers do not look at.
pub(super) const NOT_COMPILED: &[&str] =
    &["VK_ATTACHMENT_LOAD_OP_", "VK_ATTACHMENT_STORE_OP_", "VK_DEPENDENCY_", "VK_IMAGE_LAYOUT_"];

/// Whether a member's bits select among things, as of `resourceMask` and `srcAccessMask3`, and do
/// not switch things on. A bit for a thing that the device lacks then selects nothing.
pub(super) fn is_mask(member: &str) -> bool {
    member.contains("Mask") || member == "nextStage"
}

/// Members whose values drivers use as indices. An unknown value there is refused, unless a newer
/// extension may have defined it. In other members an unknown value may be junk that the driver
/// ignores.
pub(super) const INDEXED_BY_DRIVERS: &[&str] =
    &["descriptorType", "pDescriptorTypes", "pDynamicStates", "topology", "polygonMode"];

/// Structs whose mere presence needs a feature.
pub(super) const STRUCTS: &[(Id, &str)] = &[
    (Id::GraphicsPipelineLibraryCreateInfoEXT, "graphicsPipelineLibrary"),
    (Id::PipelineColorWriteCreateInfoEXT, "colorWriteEnable"),
    (Id::PipelineRasterizationDepthClipStateCreateInfoEXT, "depthClipEnable"),
    (Id::PipelineRobustnessCreateInfo, "pipelineRobustness"),
    (Id::PipelineShaderStageRequiredSubgroupSizeCreateInfo, "subgroupSizeControl"),
    (Id::PipelineViewportDepthClampControlCreateInfoEXT, "depthClampControl"),
    (Id::RayTracingPipelineCreateInfoKHR, "rayTracingPipeline"),
    (Id::RenderingAttachmentLocationInfo, "dynamicRenderingLocalRead"),
    (Id::RenderingInputAttachmentIndexInfo, "dynamicRenderingLocalRead"),
    (Id::SamplerBorderColorComponentMappingCreateInfoEXT, "borderColorSwizzle"),
    (Id::SamplerYcbcrConversionCreateInfo, "samplerYcbcrConversion"),
    (Id::ShaderCreateInfoEXT, "shaderObject"),
    (Id::MemoryBarrier2, "synchronization2"),
];

/// Members that need a feature when they are not zero.
#[rustfmt::skip]
pub(super) const SWITCHES: &[(Id, &str, &str)] = &[
    (Id::DepthBiasRepresentationInfoEXT, "depthBiasExact", "depthBiasExact"),
    (Id::MultisampledRenderToSingleSampledInfoEXT, "multisampledRenderToSingleSampledEnable", "multisampledRenderToSingleSampled"),
    (Id::PipelineColorBlendStateCreateInfo, "logicOpEnable", "logicOp"),
    (Id::PipelineDepthStencilStateCreateInfo, "depthBoundsTestEnable", "depthBounds"),
    (Id::PipelineMultisampleStateCreateInfo, "alphaToOneEnable", "alphaToOne"),
    (Id::PipelineMultisampleStateCreateInfo, "sampleShadingEnable", "sampleRateShading"),
    (Id::PipelineRasterizationStateCreateInfo, "depthClampEnable", "depthClamp"),
    (Id::PipelineRasterizationStateStreamCreateInfoEXT, "rasterizationStream", "geometryStreams"),
    (Id::PipelineRenderingCreateInfo, "viewMask", "multiview"),
    (Id::PipelineRepresentativeFragmentTestStateCreateInfoNV, "representativeFragmentTestEnable", "representativeFragmentTest"),
    (Id::PipelineViewportDepthClipControlCreateInfoEXT, "negativeOneToOne", "depthClipControl"),
    (Id::PipelineViewportExclusiveScissorStateCreateInfoNV, "exclusiveScissorCount", "exclusiveScissor"),
    (Id::PipelineViewportShadingRateImageStateCreateInfoNV, "shadingRateImageEnable", "shadingRateImage"),
    (Id::RenderPassMultiviewCreateInfo, "subpassCount", "multiview"),
    (Id::SamplerCreateInfo, "anisotropyEnable", "samplerAnisotropy"),
    (Id::SubpassDescription2, "viewMask", "multiview"),
];

/// Needs, each with the enum values and flag bits that have it.
#[rustfmt::skip]
pub(super) const VALUES: &[(&str, &[&str])] = &[
    // Stages
    ("geometryShader", &["VK_SHADER_STAGE_GEOMETRY_BIT", "VK_PIPELINE_STAGE_GEOMETRY_SHADER_BIT"]),
    ("tessellationShader", &[
        "VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT", "VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT",
        "VK_PRIMITIVE_TOPOLOGY_PATCH_LIST",
    ]),
    ("subgroupSizeControl", &["VK_PIPELINE_SHADER_STAGE_CREATE_ALLOW_VARYING_SUBGROUP_SIZE_BIT"]),
    ("computeFullSubgroups", &["VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT"]),

    // Flags of shader objects
    ("subgroupSizeControl", &["VK_SHADER_CREATE_ALLOW_VARYING_SUBGROUP_SIZE_BIT_EXT"]),
    ("computeFullSubgroups", &["VK_SHADER_CREATE_REQUIRE_FULL_SUBGROUPS_BIT_EXT"]),
    ("attachmentFragmentShadingRate", &["VK_SHADER_CREATE_FRAGMENT_SHADING_RATE_ATTACHMENT_BIT_EXT"]),
    ("fragmentDensityMap", &["VK_SHADER_CREATE_FRAGMENT_DENSITY_MAP_ATTACHMENT_BIT_EXT"]),
    ("descriptorHeap", &["VK_SHADER_CREATE_DESCRIPTOR_HEAP_BIT_EXT"]),
    ("deviceGeneratedCommands", &["VK_SHADER_CREATE_INDIRECT_BINDABLE_BIT_EXT"]),
    ("shader64BitIndexing", &["VK_SHADER_CREATE_64_BIT_INDEXING_BIT_EXT"]),

    // Pipeline flags
    ("descriptorHeap", &["VK_PIPELINE_CREATE_2_DESCRIPTOR_HEAP_BIT_EXT"]),
    ("deviceGeneratedCommands", &["VK_PIPELINE_CREATE_2_INDIRECT_BINDABLE_BIT_EXT"]),
    ("deviceGeneratedCommandsNV", &["VK_PIPELINE_CREATE_INDIRECT_BINDABLE_BIT_NV"]),
    ("legacyDithering", &["VK_PIPELINE_CREATE_2_ENABLE_LEGACY_DITHERING_BIT_EXT"]),
    ("shader64BitIndexing", &["VK_PIPELINE_CREATE_2_64_BIT_INDEXING_BIT_EXT"]),
    ("micromap or micromapKHR", &["VK_PIPELINE_CREATE_RAY_TRACING_OPACITY_MICROMAP_BIT_KHR"]),
    ("rayTracingPipelineShaderGroupHandleCaptureReplay", &["VK_PIPELINE_CREATE_RAY_TRACING_SHADER_GROUP_HANDLE_CAPTURE_REPLAY_BIT_KHR"]),
    ("rayTraversalPrimitiveCulling", &[
        "VK_PIPELINE_CREATE_RAY_TRACING_SKIP_TRIANGLES_BIT_KHR", "VK_PIPELINE_CREATE_RAY_TRACING_SKIP_AABBS_BIT_KHR",
    ]),
    ("attachmentFeedbackLoopLayout", &[
        "VK_PIPELINE_CREATE_COLOR_ATTACHMENT_FEEDBACK_LOOP_BIT_EXT",
        "VK_PIPELINE_CREATE_DEPTH_STENCIL_ATTACHMENT_FEEDBACK_LOOP_BIT_EXT",
        "VK_IMAGE_LAYOUT_ATTACHMENT_FEEDBACK_LOOP_OPTIMAL_EXT",
    ]),
    ("pipelineProtectedAccess", &["VK_PIPELINE_CREATE_NO_PROTECTED_ACCESS_BIT", "VK_PIPELINE_CREATE_PROTECTED_ACCESS_ONLY_BIT"]),

    // Dynamic state. That of `extendedDynamicState3` is generated.
    ("VK_VERSION_1_3 or extendedDynamicState", &[
        "VK_DYNAMIC_STATE_CULL_MODE", "VK_DYNAMIC_STATE_FRONT_FACE", "VK_DYNAMIC_STATE_PRIMITIVE_TOPOLOGY",
        "VK_DYNAMIC_STATE_VIEWPORT_WITH_COUNT", "VK_DYNAMIC_STATE_SCISSOR_WITH_COUNT",
        "VK_DYNAMIC_STATE_VERTEX_INPUT_BINDING_STRIDE", "VK_DYNAMIC_STATE_DEPTH_TEST_ENABLE",
        "VK_DYNAMIC_STATE_DEPTH_WRITE_ENABLE", "VK_DYNAMIC_STATE_DEPTH_COMPARE_OP",
        "VK_DYNAMIC_STATE_DEPTH_BOUNDS_TEST_ENABLE", "VK_DYNAMIC_STATE_STENCIL_TEST_ENABLE", "VK_DYNAMIC_STATE_STENCIL_OP",
    ]),
    ("VK_VERSION_1_3 or extendedDynamicState2", &[
        "VK_DYNAMIC_STATE_RASTERIZER_DISCARD_ENABLE", "VK_DYNAMIC_STATE_DEPTH_BIAS_ENABLE",
        "VK_DYNAMIC_STATE_PRIMITIVE_RESTART_ENABLE",
    ]),
    ("extendedDynamicState2LogicOp", &["VK_DYNAMIC_STATE_LOGIC_OP_EXT"]),
    ("extendedDynamicState2PatchControlPoints", &["VK_DYNAMIC_STATE_PATCH_CONTROL_POINTS_EXT"]),
    ("vertexInputDynamicState", &["VK_DYNAMIC_STATE_VERTEX_INPUT_EXT"]),
    ("colorWriteEnable", &["VK_DYNAMIC_STATE_COLOR_WRITE_ENABLE_EXT"]),
    ("attachmentFeedbackLoopDynamicState", &["VK_DYNAMIC_STATE_ATTACHMENT_FEEDBACK_LOOP_ENABLE_EXT"]),
    ("depthClampControl", &["VK_DYNAMIC_STATE_DEPTH_CLAMP_RANGE_EXT"]),

    // Fixed state
    ("fillModeNonSolid", &["VK_POLYGON_MODE_LINE", "VK_POLYGON_MODE_POINT"]),
    ("geometryShader", &[
        "VK_PRIMITIVE_TOPOLOGY_LINE_LIST_WITH_ADJACENCY", "VK_PRIMITIVE_TOPOLOGY_LINE_STRIP_WITH_ADJACENCY",
        "VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST_WITH_ADJACENCY", "VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP_WITH_ADJACENCY",
    ]),
    ("dualSrcBlend", &[
        "VK_BLEND_FACTOR_SRC1_COLOR", "VK_BLEND_FACTOR_ONE_MINUS_SRC1_COLOR",
        "VK_BLEND_FACTOR_SRC1_ALPHA", "VK_BLEND_FACTOR_ONE_MINUS_SRC1_ALPHA",
    ]),
    ("provokingVertexLast", &["VK_PROVOKING_VERTEX_MODE_LAST_VERTEX_EXT"]),
    ("leastRepresentableValueForceUnormRepresentation", &["VK_DEPTH_BIAS_REPRESENTATION_LEAST_REPRESENTABLE_VALUE_FORCE_UNORM_EXT"]),
    ("floatRepresentation", &["VK_DEPTH_BIAS_REPRESENTATION_FLOAT_EXT"]),
    ("rasterizationOrderColorAttachmentAccess", &["VK_PIPELINE_COLOR_BLEND_STATE_CREATE_RASTERIZATION_ORDER_ATTACHMENT_ACCESS_BIT_EXT"]),
    ("rasterizationOrderDepthAttachmentAccess", &["VK_PIPELINE_DEPTH_STENCIL_STATE_CREATE_RASTERIZATION_ORDER_ATTACHMENT_DEPTH_ACCESS_BIT_EXT"]),
    ("rasterizationOrderStencilAttachmentAccess", &["VK_PIPELINE_DEPTH_STENCIL_STATE_CREATE_RASTERIZATION_ORDER_ATTACHMENT_STENCIL_ACCESS_BIT_EXT"]),

    // Descriptors and samplers
    ("descriptorBuffer", &["VK_PIPELINE_CREATE_DESCRIPTOR_BUFFER_BIT_EXT", "VK_DESCRIPTOR_SET_LAYOUT_CREATE_DESCRIPTOR_BUFFER_BIT_EXT"]),
    ("inlineUniformBlock", &["VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK"]),
    ("accelerationStructure", &["VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR"]),
    ("mutableDescriptorType", &["VK_DESCRIPTOR_TYPE_MUTABLE_EXT", "VK_DESCRIPTOR_SET_LAYOUT_CREATE_HOST_ONLY_POOL_BIT_EXT"]),
    ("pushDescriptor or VK_KHR_push_descriptor", &["VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT"]),
    ("descriptorBindingPartiallyBound", &["VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT"]),
    ("descriptorBindingUpdateUnusedWhilePending", &["VK_DESCRIPTOR_BINDING_UPDATE_UNUSED_WHILE_PENDING_BIT"]),
    ("descriptorBindingVariableDescriptorCount", &["VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT"]),
    ("graphicsPipelineLibrary or maintenance11", &["VK_PIPELINE_LAYOUT_CREATE_INDEPENDENT_SETS_BIT_EXT"]),
    ("customBorderColors", &["VK_BORDER_COLOR_FLOAT_CUSTOM_EXT", "VK_BORDER_COLOR_INT_CUSTOM_EXT"]),
    ("nonSeamlessCubeMap", &["VK_SAMPLER_CREATE_NON_SEAMLESS_CUBE_MAP_BIT_EXT"]),
    ("samplerMirrorClampToEdge or VK_KHR_sampler_mirror_clamp_to_edge", &["VK_SAMPLER_ADDRESS_MODE_MIRROR_CLAMP_TO_EDGE"]),
    ("samplerFilterMinmax or VK_EXT_sampler_filter_minmax", &["VK_SAMPLER_REDUCTION_MODE_MIN", "VK_SAMPLER_REDUCTION_MODE_MAX"]),

    // Render passes
    ("synchronization2", &["VK_IMAGE_LAYOUT_READ_ONLY_OPTIMAL", "VK_IMAGE_LAYOUT_ATTACHMENT_OPTIMAL"]),
    ("separateDepthStencilLayouts", &[
        "VK_IMAGE_LAYOUT_DEPTH_ATTACHMENT_OPTIMAL", "VK_IMAGE_LAYOUT_DEPTH_READ_ONLY_OPTIMAL",
        "VK_IMAGE_LAYOUT_STENCIL_ATTACHMENT_OPTIMAL", "VK_IMAGE_LAYOUT_STENCIL_READ_ONLY_OPTIMAL",
    ]),
];

/// Adds the needs of one struct that depend on more than one value, and so fit no table.
pub(super) fn add_compound_needs(node: &Node, needs: &mut Needs) {
    let number = |name| node.number(name);
    let mut add_optional = |applies: bool, need| {
        if applies {
            needs.add(need, node.schema.name, true);
        }
    };
    match node.schema.id {
        Id::PipelineRasterizationStateCreateInfo => {
            add_optional(node.get("lineWidth").float() != 1.0, "wideLines");
            add_optional(node.get("depthBiasClamp").float() != 0.0, "depthBiasClamp");
        }
        Id::PipelineRasterizationLineStateCreateInfo => {
            let [plain, stippled] = line_features(number("lineRasterizationMode"));
            add_optional(true, plain);
            add_optional(number("stippledLineEnable") != 0, stippled);
        }
        Id::PipelineInputAssemblyStateCreateInfo => add_optional(
            number("primitiveRestartEnable") != 0,
            "primitiveTopologyListRestart or primitiveTopologyPatchListRestart",
        ),
        Id::PipelineColorBlendStateCreateInfo => {
            let attachments = node.get("pAttachments").elements();
            add_optional(attachments.windows(2).any(|pair| pair[0] != pair[1]), "independentBlend");
        }
        Id::VertexInputBindingDivisorDescription => {
            add_optional(number("divisor") != 1, "vertexAttributeInstanceRateDivisor");
            add_optional(number("divisor") == 0, "vertexAttributeInstanceRateZeroDivisor");
        }
        Id::SamplerCustomBorderColorCreateInfoEXT => {
            add_optional(number("format") == 0, "customBorderColorWithoutFormat");
        }
        Id::PipelineFragmentShadingRateStateCreateInfoKHR => {
            let size =
                node.node("fragmentSize").map(|it| it.number("width").max(it.number("height")));
            add_optional(size > Some(1), "pipelineFragmentShadingRate");
        }
        Id::FragmentShadingRateAttachmentInfoKHR => {
            add_optional(true, "attachmentFragmentShadingRate")
        }
        Id::PipelineViewportStateCreateInfo if number("viewportCount") > 1 => {
            needs.require("multiViewport", "more than one viewport");
        }
        Id::DescriptorSetLayoutCreateInfo => set_layout(node, needs),
        Id::GraphicsPipelineCreateInfo => graphics(node, needs),
        _ => {}
    }
    if node.schema.members.first().is_some_and(is_pipeline_flags) && number("flags") >> 31 != 0 {
        needs.require("maintenance5 or extendedFlags", "a pipeline flag above bit 30");
    }
}

fn is_pipeline_flags(member: &schema::Member) -> bool {
    matches!(member.ty, schema::Type::PipelineFlags)
}

/// The features for plain and for stippled lines in a `VkLineRasterizationMode`.
fn line_features(mode: u64) -> [&'static str; 2] {
    match mode {
        1 => ["rectangularLines", "stippledRectangularLines"],
        2 => ["bresenhamLines", "stippledBresenhamLines"],
        3 => ["smoothLines", "stippledSmoothLines"],
        _ => ["", "stippledRectangularLines"],
    }
}

fn set_layout(layout: &Node, needs: &mut Needs) {
    let Some(flags) = layout.chained(&schema::DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO)
    else {
        return;
    };
    for (binding, flags) in layout.nodes("pBindings").zip(flags.get("pBindingFlags").elements()) {
        if flags.number() & u64::from(descriptor_binding::UPDATE_AFTER_BIND) != 0 {
            let need = update_after_bind(binding.number("descriptorType") as u32);
            needs.require(need, "a binding that is updated after it is bound");
        }
    }
}

fn update_after_bind(descriptor: u32) -> &'static str {
    use descriptor_type::*;
    match descriptor {
        SAMPLER | COMBINED_IMAGE_SAMPLER | SAMPLED_IMAGE => {
            "descriptorBindingSampledImageUpdateAfterBind"
        }
        STORAGE_IMAGE => "descriptorBindingStorageImageUpdateAfterBind",
        UNIFORM_TEXEL_BUFFER => "descriptorBindingUniformTexelBufferUpdateAfterBind",
        STORAGE_TEXEL_BUFFER => "descriptorBindingStorageTexelBufferUpdateAfterBind",
        UNIFORM_BUFFER => "descriptorBindingUniformBufferUpdateAfterBind",
        STORAGE_BUFFER => "descriptorBindingStorageBufferUpdateAfterBind",
        INLINE_UNIFORM_BLOCK => "descriptorBindingInlineUniformBlockUpdateAfterBind",
        ACCELERATION_STRUCTURE_KHR => "descriptorBindingAccelerationStructureUpdateAfterBind",
        _ => "",
    }
}

fn graphics(pipeline: &Node, needs: &mut Needs) {
    use crate::vk::shader_stage::{GEOMETRY, MESH_EXT, TASK_EXT, TESSELLATION_CONTROL};
    let stages = pipeline.nodes("pStages").fold(0, |all, it| all | it.number("stage") as u32);
    let renders = stages != 0 || pipeline.node("pMultisampleState").is_some();
    if renders && pipeline.get("renderPass").reference().is_none() {
        needs.require("dynamicRendering", "a pipeline with no render pass");
    }
    if pipeline
        .chained(&schema::PIPELINE_LIBRARY_CREATE_INFO_KHR)
        .is_some_and(|it| it.number("libraryCount") != 0)
    {
        needs.require("graphicsPipelineLibrary", "a link of libraries");
    }
    // Either vendor's feature will do here. The shader's own capability says which one it needs.
    for (stage, need, cause) in [
        (MESH_EXT, "meshShader or meshShaderNV", "a mesh stage"),
        (TASK_EXT, "taskShader or taskShaderNV", "a task stage"),
    ] {
        if stages & stage != 0 {
            needs.require(need, cause);
        }
    }
    let rendering = pipeline.chained(&schema::PIPELINE_RENDERING_CREATE_INFO);
    for (stage, need) in [
        (GEOMETRY, "multiviewGeometryShader"),
        (TESSELLATION_CONTROL, "multiviewTessellationShader"),
        (MESH_EXT, "multiviewMeshShader"),
    ] {
        if stages & stage != 0 && rendering.is_some_and(|it| it.number("viewMask") != 0) {
            needs.require(need, "a stage that renders several views");
        }
    }
}
