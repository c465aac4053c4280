// @generated from vk.xml by `cargo run -p vkwarm-generator`. Do not edit.

use super::{Member, Shape::*, Struct, Type::{self, *}};
use crate::{Kind, vk};

pub(super) const TRANSIENT: &[u32] = &[16, 1000128000, 1000160001, 1000192000, 1000247000, 1000316010, 1000428001, 1000458002, 1000458003, 1000462002, 1000470005, 1000483002];

schema! {
ATTACHMENT_DESCRIPTION: AttachmentDescription = None, [] {
    flags: "flags", U32, One;
    format: "format", U32, One;
    samples: "samples", U32, One;
    load_op: "loadOp", U32, One;
    store_op: "storeOp", U32, One;
    stencil_load_op: "stencilLoadOp", U32, One;
    stencil_store_op: "stencilStoreOp", U32, One;
    initial_layout: "initialLayout", U32, One;
    final_layout: "finalLayout", U32, One;
}
ATTACHMENT_DESCRIPTION2: AttachmentDescription2 = Some(1000109000), [EXTERNAL_FORMAT_ANDROID, ATTACHMENT_DESCRIPTION_STENCIL_LAYOUT, EXTERNAL_FORMAT_OHOS] {
    flags: "flags", U32, One;
    format: "format", U32, One;
    samples: "samples", U32, One;
    load_op: "loadOp", U32, One;
    store_op: "storeOp", U32, One;
    stencil_load_op: "stencilLoadOp", U32, One;
    stencil_store_op: "stencilStoreOp", U32, One;
    initial_layout: "initialLayout", U32, One;
    final_layout: "finalLayout", U32, One;
}
ATTACHMENT_DESCRIPTION_STENCIL_LAYOUT: AttachmentDescriptionStencilLayout = Some(1000241002), [] {
    stencil_initial_layout: "stencilInitialLayout", U32, One;
    stencil_final_layout: "stencilFinalLayout", U32, One;
}
ATTACHMENT_REFERENCE: AttachmentReference = None, [] {
    attachment: "attachment", U32, One;
    layout: "layout", U32, One;
}
ATTACHMENT_REFERENCE2: AttachmentReference2 = Some(1000109001), [ATTACHMENT_REFERENCE_STENCIL_LAYOUT] {
    attachment: "attachment", U32, One;
    layout: "layout", U32, One;
    aspect_mask: "aspectMask", U32, One;
}
ATTACHMENT_REFERENCE_STENCIL_LAYOUT: AttachmentReferenceStencilLayout = Some(1000241001), [] {
    stencil_layout: "stencilLayout", U32, One;
}
ATTACHMENT_SAMPLE_COUNT_INFO_AMD: AttachmentSampleCountInfoAMD = Some(1000044008), [] {
    color_attachment_count: "colorAttachmentCount", U32, One;
    p_color_attachment_samples: "pColorAttachmentSamples", U32, Array(0), unchecked, optional;
    depth_stencil_attachment_samples: "depthStencilAttachmentSamples", U32, One;
}
COARSE_SAMPLE_LOCATION_NV: CoarseSampleLocationNV = None, [] {
    pixel_x: "pixelX", U32, One;
    pixel_y: "pixelY", U32, One;
    sample: "sample", U32, One;
}
COARSE_SAMPLE_ORDER_CUSTOM_NV: CoarseSampleOrderCustomNV = None, [] {
    shading_rate: "shadingRate", U32, One;
    sample_count: "sampleCount", U32, One;
    sample_location_count: "sampleLocationCount", U32, One;
    p_sample_locations: "pSampleLocations", Type::Struct(&COARSE_SAMPLE_LOCATION_NV), Array(2);
}
COMPONENT_MAPPING: ComponentMapping = None, [] {
    r: "r", U32, One;
    g: "g", U32, One;
    b: "b", U32, One;
    a: "a", U32, One;
}
COMPUTE_PIPELINE_CREATE_INFO: ComputePipelineCreateInfo = Some(29), [PIPELINE_ROBUSTNESS_CREATE_INFO, PIPELINE_COMPILER_CONTROL_CREATE_INFO_AMD, SUBPASS_SHADING_PIPELINE_CREATE_INFO_HUAWEI] {
    flags: "flags", PipelineFlags, One;
    stage: "stage", Type::Struct(&PIPELINE_SHADER_STAGE_CREATE_INFO), One;
    layout: "layout", Handle(Kind::PipelineLayout), One, nullable;
}
CUSTOM_RESOLVE_CREATE_INFO_EXT: CustomResolveCreateInfoEXT = Some(1000628002), [] {
    custom_resolve: "customResolve", U32, One;
    color_attachment_count: "colorAttachmentCount", U32, One;
    p_color_attachment_formats: "pColorAttachmentFormats", U32, Array(1), unchecked;
    depth_attachment_format: "depthAttachmentFormat", U32, One;
    stencil_attachment_format: "stencilAttachmentFormat", U32, One;
}
DEPTH_BIAS_REPRESENTATION_INFO_EXT: DepthBiasRepresentationInfoEXT = Some(1000283002), [] {
    depth_bias_representation: "depthBiasRepresentation", U32, One;
    depth_bias_exact: "depthBiasExact", U32, One;
}
DEPTH_CLAMP_RANGE_EXT: DepthClampRangeEXT = None, [] {
    min_depth_clamp: "minDepthClamp", F32, One;
    max_depth_clamp: "maxDepthClamp", F32, One;
}
DESCRIPTOR_MAPPING_SOURCE_CONSTANT_OFFSET_EXT: DescriptorMappingSourceConstantOffsetEXT = None, [] {
    heap_offset: "heapOffset", U32, One;
    heap_array_stride: "heapArrayStride", U32, One;
    p_embedded_sampler: "pEmbeddedSampler", Type::Struct(&SAMPLER_CREATE_INFO), Pointer, optional;
    sampler_heap_offset: "samplerHeapOffset", U32, One;
    sampler_heap_array_stride: "samplerHeapArrayStride", U32, One;
}
DESCRIPTOR_MAPPING_SOURCE_HEAP_DATA_EXT: DescriptorMappingSourceHeapDataEXT = None, [] {
    heap_offset: "heapOffset", U32, One;
    push_offset: "pushOffset", U32, One;
}
DESCRIPTOR_MAPPING_SOURCE_INDIRECT_ADDRESS_EXT: DescriptorMappingSourceIndirectAddressEXT = None, [] {
    push_offset: "pushOffset", U32, One;
    address_offset: "addressOffset", U32, One;
}
DESCRIPTOR_MAPPING_SOURCE_INDIRECT_INDEX_ARRAY_EXT: DescriptorMappingSourceIndirectIndexArrayEXT = None, [] {
    heap_offset: "heapOffset", U32, One;
    push_offset: "pushOffset", U32, One;
    address_offset: "addressOffset", U32, One;
    heap_index_stride: "heapIndexStride", U32, One;
    p_embedded_sampler: "pEmbeddedSampler", Type::Struct(&SAMPLER_CREATE_INFO), Pointer, optional;
    use_combined_image_sampler_index: "useCombinedImageSamplerIndex", U32, One;
    sampler_heap_offset: "samplerHeapOffset", U32, One;
    sampler_push_offset: "samplerPushOffset", U32, One;
    sampler_address_offset: "samplerAddressOffset", U32, One;
    sampler_heap_index_stride: "samplerHeapIndexStride", U32, One;
}
DESCRIPTOR_MAPPING_SOURCE_INDIRECT_INDEX_EXT: DescriptorMappingSourceIndirectIndexEXT = None, [] {
    heap_offset: "heapOffset", U32, One;
    push_offset: "pushOffset", U32, One;
    address_offset: "addressOffset", U32, One;
    heap_index_stride: "heapIndexStride", U32, One;
    heap_array_stride: "heapArrayStride", U32, One;
    p_embedded_sampler: "pEmbeddedSampler", Type::Struct(&SAMPLER_CREATE_INFO), Pointer, optional;
    use_combined_image_sampler_index: "useCombinedImageSamplerIndex", U32, One;
    sampler_heap_offset: "samplerHeapOffset", U32, One;
    sampler_push_offset: "samplerPushOffset", U32, One;
    sampler_address_offset: "samplerAddressOffset", U32, One;
    sampler_heap_index_stride: "samplerHeapIndexStride", U32, One;
    sampler_heap_array_stride: "samplerHeapArrayStride", U32, One;
}
DESCRIPTOR_MAPPING_SOURCE_PUSH_INDEX_EXT: DescriptorMappingSourcePushIndexEXT = None, [] {
    heap_offset: "heapOffset", U32, One;
    push_offset: "pushOffset", U32, One;
    heap_index_stride: "heapIndexStride", U32, One;
    heap_array_stride: "heapArrayStride", U32, One;
    p_embedded_sampler: "pEmbeddedSampler", Type::Struct(&SAMPLER_CREATE_INFO), Pointer, optional;
    use_combined_image_sampler_index: "useCombinedImageSamplerIndex", U32, One;
    sampler_heap_offset: "samplerHeapOffset", U32, One;
    sampler_push_offset: "samplerPushOffset", U32, One;
    sampler_heap_index_stride: "samplerHeapIndexStride", U32, One;
    sampler_heap_array_stride: "samplerHeapArrayStride", U32, One;
}
DESCRIPTOR_MAPPING_SOURCE_SHADER_RECORD_INDEX_EXT: DescriptorMappingSourceShaderRecordIndexEXT = None, [] {
    heap_offset: "heapOffset", U32, One;
    shader_record_offset: "shaderRecordOffset", U32, One;
    heap_index_stride: "heapIndexStride", U32, One;
    heap_array_stride: "heapArrayStride", U32, One;
    p_embedded_sampler: "pEmbeddedSampler", Type::Struct(&SAMPLER_CREATE_INFO), Pointer, optional;
    use_combined_image_sampler_index: "useCombinedImageSamplerIndex", U32, One;
    sampler_heap_offset: "samplerHeapOffset", U32, One;
    sampler_shader_record_offset: "samplerShaderRecordOffset", U32, One;
    sampler_heap_index_stride: "samplerHeapIndexStride", U32, One;
    sampler_heap_array_stride: "samplerHeapArrayStride", U32, One;
}
DESCRIPTOR_SET_AND_BINDING_MAPPING_EXT: DescriptorSetAndBindingMappingEXT = Some(1000135005), [PUSH_CONSTANT_BANK_INFO_NV] {
    descriptor_set: "descriptorSet", U32, One;
    first_binding: "firstBinding", U32, One;
    binding_count: "bindingCount", U32, One;
    resource_mask: "resourceMask", U32, One;
    source: "source", U32, One;
    source_data: "sourceData", Union { selector: 4, variants: &[
        (0, Member::new("constantOffset", 0, Type::Struct(&DESCRIPTOR_MAPPING_SOURCE_CONSTANT_OFFSET_EXT), One)),
        (1, Member::new("pushIndex", 0, Type::Struct(&DESCRIPTOR_MAPPING_SOURCE_PUSH_INDEX_EXT), One)),
        (2, Member::new("indirectIndex", 0, Type::Struct(&DESCRIPTOR_MAPPING_SOURCE_INDIRECT_INDEX_EXT), One)),
        (3, Member::new("indirectIndexArray", 0, Type::Struct(&DESCRIPTOR_MAPPING_SOURCE_INDIRECT_INDEX_ARRAY_EXT), One)),
        (4, Member::new("heapData", 0, Type::Struct(&DESCRIPTOR_MAPPING_SOURCE_HEAP_DATA_EXT), One)),
        (5, Member::new("pushDataOffset", 0, U32, One)),
        (6, Member::new("pushAddressOffset", 0, U32, One)),
        (7, Member::new("indirectAddress", 0, Type::Struct(&DESCRIPTOR_MAPPING_SOURCE_INDIRECT_ADDRESS_EXT), One)),
        (8, Member::new("shaderRecordIndex", 0, Type::Struct(&DESCRIPTOR_MAPPING_SOURCE_SHADER_RECORD_INDEX_EXT), One)),
        (9, Member::new("shaderRecordDataOffset", 0, U32, One)),
        (10, Member::new("shaderRecordAddressOffset", 0, U32, One)),
    ] }, One;
}
DESCRIPTOR_SET_LAYOUT_BINDING: DescriptorSetLayoutBinding = None, [] {
    binding: "binding", U32, One;
    descriptor_type: "descriptorType", U32, One;
    descriptor_count: "descriptorCount", U32, One;
    stage_flags: "stageFlags", U32, One;
    p_immutable_samplers: "pImmutableSamplers", Handle(Kind::Sampler), Array(2), unchecked, optional;
}
DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO: DescriptorSetLayoutBindingFlagsCreateInfo = Some(1000161000), [] {
    binding_count: "bindingCount", U32, One;
    p_binding_flags: "pBindingFlags", U32, Array(0);
}
DESCRIPTOR_SET_LAYOUT_CREATE_INFO: DescriptorSetLayoutCreateInfo = Some(32), [DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO, MUTABLE_DESCRIPTOR_TYPE_CREATE_INFO_EXT] {
    flags: "flags", U32, One;
    binding_count: "bindingCount", U32, One;
    p_bindings: "pBindings", Type::Struct(&DESCRIPTOR_SET_LAYOUT_BINDING), Array(1);
}
EXTENT2_D: Extent2D = None, [] {
    width: "width", U32, One;
    height: "height", U32, One;
}
EXTERNAL_FORMAT_ANDROID: ExternalFormatANDROID = Some(1000129005), [] {
    external_format: "externalFormat", U64, One;
}
EXTERNAL_FORMAT_OHOS: ExternalFormatOHOS = Some(1000452005), [] {
    external_format: "externalFormat", U64, One;
}
EXTERNAL_FORMAT_QNX: ExternalFormatQNX = Some(1000529003), [] {
    external_format: "externalFormat", U64, One;
}
FRAGMENT_SHADING_RATE_ATTACHMENT_INFO_KHR: FragmentShadingRateAttachmentInfoKHR = Some(1000226000), [] {
    p_fragment_shading_rate_attachment: "pFragmentShadingRateAttachment", Type::Struct(&ATTACHMENT_REFERENCE2), Pointer, optional;
    shading_rate_attachment_texel_size: "shadingRateAttachmentTexelSize", Type::Struct(&EXTENT2_D), One;
}
GRAPHICS_PIPELINE_CREATE_INFO: GraphicsPipelineCreateInfo = Some(28), [PIPELINE_RENDERING_CREATE_INFO, ATTACHMENT_SAMPLE_COUNT_INFO_AMD, MULTIVIEW_PER_VIEW_ATTRIBUTES_INFO_NVX, PIPELINE_ROBUSTNESS_CREATE_INFO, PIPELINE_DISCARD_RECTANGLE_STATE_CREATE_INFO_EXT, EXTERNAL_FORMAT_ANDROID, PIPELINE_REPRESENTATIVE_FRAGMENT_TEST_STATE_CREATE_INFO_NV, PIPELINE_COMPILER_CONTROL_CREATE_INFO_AMD, PIPELINE_FRAGMENT_SHADING_RATE_STATE_CREATE_INFO_KHR, RENDERING_ATTACHMENT_LOCATION_INFO, RENDERING_INPUT_ATTACHMENT_INDEX_INFO, GRAPHICS_PIPELINE_SHADER_GROUPS_CREATE_INFO_NV, PIPELINE_LIBRARY_CREATE_INFO_KHR, GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT, PIPELINE_FRAGMENT_SHADING_RATE_ENUM_STATE_CREATE_INFO_NV, EXTERNAL_FORMAT_OHOS, PIPELINE_FRAGMENT_DENSITY_MAP_LAYERED_CREATE_INFO_VALVE, CUSTOM_RESOLVE_CREATE_INFO_EXT] {
    flags: "flags", PipelineFlags, One;
    stage_count: "stageCount", U32, One;
    p_stages: "pStages", Type::Struct(&PIPELINE_SHADER_STAGE_CREATE_INFO), Array(1), unchecked;
    p_vertex_input_state: "pVertexInputState", Type::Struct(&PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO), Pointer, unchecked, optional;
    p_input_assembly_state: "pInputAssemblyState", Type::Struct(&PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO), Pointer, unchecked, optional;
    p_tessellation_state: "pTessellationState", Type::Struct(&PIPELINE_TESSELLATION_STATE_CREATE_INFO), Pointer, unchecked, optional;
    p_viewport_state: "pViewportState", Type::Struct(&PIPELINE_VIEWPORT_STATE_CREATE_INFO), Pointer, unchecked, optional;
    p_rasterization_state: "pRasterizationState", Type::Struct(&PIPELINE_RASTERIZATION_STATE_CREATE_INFO), Pointer, unchecked, optional;
    p_multisample_state: "pMultisampleState", Type::Struct(&PIPELINE_MULTISAMPLE_STATE_CREATE_INFO), Pointer, unchecked, optional;
    p_depth_stencil_state: "pDepthStencilState", Type::Struct(&PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO), Pointer, unchecked, optional;
    p_color_blend_state: "pColorBlendState", Type::Struct(&PIPELINE_COLOR_BLEND_STATE_CREATE_INFO), Pointer, unchecked, optional;
    p_dynamic_state: "pDynamicState", Type::Struct(&PIPELINE_DYNAMIC_STATE_CREATE_INFO), Pointer, optional;
    layout: "layout", Handle(Kind::PipelineLayout), One, nullable;
    render_pass: "renderPass", Handle(Kind::RenderPass), One, nullable;
    subpass: "subpass", U32, One;
}
GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT: GraphicsPipelineLibraryCreateInfoEXT = Some(1000320002), [] {
    flags: "flags", U32, One;
}
GRAPHICS_PIPELINE_SHADER_GROUPS_CREATE_INFO_NV: GraphicsPipelineShaderGroupsCreateInfoNV = Some(1000277002), [] {
    group_count: "groupCount", U32, One;
    p_groups: "pGroups", Type::Struct(&GRAPHICS_SHADER_GROUP_CREATE_INFO_NV), Array(0);
    pipeline_count: "pipelineCount", U32, One;
    p_pipelines: "pPipelines", Handle(Kind::Graphics), Array(2);
}
GRAPHICS_SHADER_GROUP_CREATE_INFO_NV: GraphicsShaderGroupCreateInfoNV = Some(1000277001), [] {
    stage_count: "stageCount", U32, One;
    p_stages: "pStages", Type::Struct(&PIPELINE_SHADER_STAGE_CREATE_INFO), Array(0);
    p_vertex_input_state: "pVertexInputState", Type::Struct(&PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO), Pointer, unchecked, optional;
    p_tessellation_state: "pTessellationState", Type::Struct(&PIPELINE_TESSELLATION_STATE_CREATE_INFO), Pointer, unchecked, optional;
}
INPUT_ATTACHMENT_ASPECT_REFERENCE: InputAttachmentAspectReference = None, [] {
    subpass: "subpass", U32, One;
    input_attachment_index: "inputAttachmentIndex", U32, One;
    aspect_mask: "aspectMask", U32, One;
}
MEMORY_BARRIER2: MemoryBarrier2 = Some(1000314000), [] {
    src_stage_mask: "srcStageMask", U64, One;
    src_access_mask: "srcAccessMask", U64, One;
    dst_stage_mask: "dstStageMask", U64, One;
    dst_access_mask: "dstAccessMask", U64, One;
}
MEMORY_BARRIER_ACCESS_FLAGS3_KHR: MemoryBarrierAccessFlags3KHR = Some(1000574002), [] {
    src_access_mask3: "srcAccessMask3", U64, One;
    dst_access_mask3: "dstAccessMask3", U64, One;
}
MULTISAMPLED_RENDER_TO_SINGLE_SAMPLED_INFO_EXT: MultisampledRenderToSingleSampledInfoEXT = Some(1000376002), [] {
    multisampled_render_to_single_sampled_enable: "multisampledRenderToSingleSampledEnable", U32, One;
    rasterization_samples: "rasterizationSamples", U32, One;
}
MULTIVIEW_PER_VIEW_ATTRIBUTES_INFO_NVX: MultiviewPerViewAttributesInfoNVX = Some(1000044009), [] {
    per_view_attributes: "perViewAttributes", U32, One;
    per_view_attributes_position_x_only: "perViewAttributesPositionXOnly", U32, One;
}
MUTABLE_DESCRIPTOR_TYPE_CREATE_INFO_EXT: MutableDescriptorTypeCreateInfoEXT = Some(1000351002), [] {
    mutable_descriptor_type_list_count: "mutableDescriptorTypeListCount", U32, One;
    p_mutable_descriptor_type_lists: "pMutableDescriptorTypeLists", Type::Struct(&MUTABLE_DESCRIPTOR_TYPE_LIST_EXT), Array(0);
}
MUTABLE_DESCRIPTOR_TYPE_LIST_EXT: MutableDescriptorTypeListEXT = None, [] {
    descriptor_type_count: "descriptorTypeCount", U32, One;
    p_descriptor_types: "pDescriptorTypes", U32, Array(0);
}
OFFSET2_D: Offset2D = None, [] {
    x: "x", I32, One;
    y: "y", I32, One;
}
PIPELINE_COLOR_BLEND_ADVANCED_STATE_CREATE_INFO_EXT: PipelineColorBlendAdvancedStateCreateInfoEXT = Some(1000148002), [] {
    src_premultiplied: "srcPremultiplied", U32, One;
    dst_premultiplied: "dstPremultiplied", U32, One;
    blend_overlap: "blendOverlap", U32, One;
}
PIPELINE_COLOR_BLEND_ATTACHMENT_STATE: PipelineColorBlendAttachmentState = None, [] {
    blend_enable: "blendEnable", U32, One;
    src_color_blend_factor: "srcColorBlendFactor", U32, One;
    dst_color_blend_factor: "dstColorBlendFactor", U32, One;
    color_blend_op: "colorBlendOp", U32, One;
    src_alpha_blend_factor: "srcAlphaBlendFactor", U32, One;
    dst_alpha_blend_factor: "dstAlphaBlendFactor", U32, One;
    alpha_blend_op: "alphaBlendOp", U32, One;
    color_write_mask: "colorWriteMask", U32, One;
}
PIPELINE_COLOR_BLEND_STATE_CREATE_INFO: PipelineColorBlendStateCreateInfo = Some(26), [PIPELINE_COLOR_BLEND_ADVANCED_STATE_CREATE_INFO_EXT, PIPELINE_COLOR_WRITE_CREATE_INFO_EXT] {
    flags: "flags", U32, One;
    logic_op_enable: "logicOpEnable", U32, One;
    logic_op: "logicOp", U32, One;
    attachment_count: "attachmentCount", U32, One;
    p_attachments: "pAttachments", Type::Struct(&PIPELINE_COLOR_BLEND_ATTACHMENT_STATE), Array(3), optional;
    blend_constants: "blendConstants", F32, Fixed(4);
}
PIPELINE_COLOR_WRITE_CREATE_INFO_EXT: PipelineColorWriteCreateInfoEXT = Some(1000381001), [] {
    attachment_count: "attachmentCount", U32, One;
    p_color_write_enables: "pColorWriteEnables", U32, Array(0);
}
PIPELINE_COMPILER_CONTROL_CREATE_INFO_AMD: PipelineCompilerControlCreateInfoAMD = Some(1000183000), [] {
    compiler_control_flags: "compilerControlFlags", U32, One;
}
PIPELINE_COVERAGE_MODULATION_STATE_CREATE_INFO_NV: PipelineCoverageModulationStateCreateInfoNV = Some(1000152000), [] {
    flags: "flags", U32, One;
    coverage_modulation_mode: "coverageModulationMode", U32, One;
    coverage_modulation_table_enable: "coverageModulationTableEnable", U32, One;
    coverage_modulation_table_count: "coverageModulationTableCount", U32, One;
    p_coverage_modulation_table: "pCoverageModulationTable", F32, Array(3), unchecked, optional;
}
PIPELINE_COVERAGE_REDUCTION_STATE_CREATE_INFO_NV: PipelineCoverageReductionStateCreateInfoNV = Some(1000250001), [] {
    flags: "flags", U32, One;
    coverage_reduction_mode: "coverageReductionMode", U32, One;
}
PIPELINE_COVERAGE_TO_COLOR_STATE_CREATE_INFO_NV: PipelineCoverageToColorStateCreateInfoNV = Some(1000149000), [] {
    flags: "flags", U32, One;
    coverage_to_color_enable: "coverageToColorEnable", U32, One;
    coverage_to_color_location: "coverageToColorLocation", U32, One;
}
PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO: PipelineDepthStencilStateCreateInfo = Some(25), [] {
    flags: "flags", U32, One;
    depth_test_enable: "depthTestEnable", U32, One;
    depth_write_enable: "depthWriteEnable", U32, One;
    depth_compare_op: "depthCompareOp", U32, One;
    depth_bounds_test_enable: "depthBoundsTestEnable", U32, One;
    stencil_test_enable: "stencilTestEnable", U32, One;
    front: "front", Type::Struct(&STENCIL_OP_STATE), One;
    back: "back", Type::Struct(&STENCIL_OP_STATE), One;
    min_depth_bounds: "minDepthBounds", F32, One;
    max_depth_bounds: "maxDepthBounds", F32, One;
}
PIPELINE_DISCARD_RECTANGLE_STATE_CREATE_INFO_EXT: PipelineDiscardRectangleStateCreateInfoEXT = Some(1000099001), [] {
    flags: "flags", U32, One;
    discard_rectangle_mode: "discardRectangleMode", U32, One;
    discard_rectangle_count: "discardRectangleCount", U32, One;
    p_discard_rectangles: "pDiscardRectangles", Type::Struct(&RECT2_D), Array(2), unchecked, optional;
}
PIPELINE_DYNAMIC_STATE_CREATE_INFO: PipelineDynamicStateCreateInfo = Some(27), [] {
    flags: "flags", U32, One;
    dynamic_state_count: "dynamicStateCount", U32, One;
    p_dynamic_states: "pDynamicStates", U32, Set(1);
}
PIPELINE_FRAGMENT_DENSITY_MAP_LAYERED_CREATE_INFO_VALVE: PipelineFragmentDensityMapLayeredCreateInfoVALVE = Some(1000611002), [] {
    max_fragment_density_map_layers: "maxFragmentDensityMapLayers", U32, One;
}
PIPELINE_FRAGMENT_SHADING_RATE_ENUM_STATE_CREATE_INFO_NV: PipelineFragmentShadingRateEnumStateCreateInfoNV = Some(1000326002), [] {
    shading_rate_type: "shadingRateType", U32, One;
    shading_rate: "shadingRate", U32, One;
    combiner_ops: "combinerOps", U32, Fixed(2);
}
PIPELINE_FRAGMENT_SHADING_RATE_STATE_CREATE_INFO_KHR: PipelineFragmentShadingRateStateCreateInfoKHR = Some(1000226001), [] {
    fragment_size: "fragmentSize", Type::Struct(&EXTENT2_D), One;
    combiner_ops: "combinerOps", U32, Fixed(2);
}
PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO: PipelineInputAssemblyStateCreateInfo = Some(20), [] {
    flags: "flags", U32, One;
    topology: "topology", U32, One;
    primitive_restart_enable: "primitiveRestartEnable", U32, One;
}
PIPELINE_LAYOUT_CREATE_INFO: PipelineLayoutCreateInfo = Some(30), [] {
    flags: "flags", U32, One;
    set_layout_count: "setLayoutCount", U32, One;
    p_set_layouts: "pSetLayouts", Handle(Kind::SetLayout), Array(1), nullable;
    push_constant_range_count: "pushConstantRangeCount", U32, One;
    p_push_constant_ranges: "pPushConstantRanges", Type::Struct(&PUSH_CONSTANT_RANGE), Array(3);
}
PIPELINE_LIBRARY_CREATE_INFO_KHR: PipelineLibraryCreateInfoKHR = Some(1000290000), [] {
    library_count: "libraryCount", U32, One;
    p_libraries: "pLibraries", Handle(Kind::Graphics), Array(0);
}
PIPELINE_MULTISAMPLE_STATE_CREATE_INFO: PipelineMultisampleStateCreateInfo = Some(24), [PIPELINE_SAMPLE_LOCATIONS_STATE_CREATE_INFO_EXT, PIPELINE_COVERAGE_TO_COLOR_STATE_CREATE_INFO_NV, PIPELINE_COVERAGE_MODULATION_STATE_CREATE_INFO_NV, PIPELINE_COVERAGE_REDUCTION_STATE_CREATE_INFO_NV] {
    flags: "flags", U32, One;
    rasterization_samples: "rasterizationSamples", U32, One;
    sample_shading_enable: "sampleShadingEnable", U32, One;
    min_sample_shading: "minSampleShading", F32, One;
    p_sample_mask: "pSampleMask", U32, Mask(1), unchecked, optional;
    alpha_to_coverage_enable: "alphaToCoverageEnable", U32, One;
    alpha_to_one_enable: "alphaToOneEnable", U32, One;
}
PIPELINE_RASTERIZATION_CONSERVATIVE_STATE_CREATE_INFO_EXT: PipelineRasterizationConservativeStateCreateInfoEXT = Some(1000101001), [] {
    flags: "flags", U32, One;
    conservative_rasterization_mode: "conservativeRasterizationMode", U32, One;
    extra_primitive_overestimation_size: "extraPrimitiveOverestimationSize", F32, One;
}
PIPELINE_RASTERIZATION_DEPTH_CLIP_STATE_CREATE_INFO_EXT: PipelineRasterizationDepthClipStateCreateInfoEXT = Some(1000102001), [] {
    flags: "flags", U32, One;
    depth_clip_enable: "depthClipEnable", U32, One;
}
PIPELINE_RASTERIZATION_LINE_STATE_CREATE_INFO: PipelineRasterizationLineStateCreateInfo = Some(1000259001), [] {
    line_rasterization_mode: "lineRasterizationMode", U32, One;
    stippled_line_enable: "stippledLineEnable", U32, One;
    line_stipple_factor: "lineStippleFactor", U32, One;
    line_stipple_pattern: "lineStipplePattern", U16, One;
}
PIPELINE_RASTERIZATION_PROVOKING_VERTEX_STATE_CREATE_INFO_EXT: PipelineRasterizationProvokingVertexStateCreateInfoEXT = Some(1000254001), [] {
    provoking_vertex_mode: "provokingVertexMode", U32, One;
}
PIPELINE_RASTERIZATION_STATE_CREATE_INFO: PipelineRasterizationStateCreateInfo = Some(23), [PIPELINE_RASTERIZATION_STATE_RASTERIZATION_ORDER_AMD, PIPELINE_RASTERIZATION_STATE_STREAM_CREATE_INFO_EXT, PIPELINE_RASTERIZATION_CONSERVATIVE_STATE_CREATE_INFO_EXT, PIPELINE_RASTERIZATION_DEPTH_CLIP_STATE_CREATE_INFO_EXT, PIPELINE_RASTERIZATION_PROVOKING_VERTEX_STATE_CREATE_INFO_EXT, PIPELINE_RASTERIZATION_LINE_STATE_CREATE_INFO, DEPTH_BIAS_REPRESENTATION_INFO_EXT] {
    flags: "flags", U32, One;
    depth_clamp_enable: "depthClampEnable", U32, One;
    rasterizer_discard_enable: "rasterizerDiscardEnable", U32, One;
    polygon_mode: "polygonMode", U32, One;
    cull_mode: "cullMode", U32, One;
    front_face: "frontFace", U32, One;
    depth_bias_enable: "depthBiasEnable", U32, One;
    depth_bias_constant_factor: "depthBiasConstantFactor", F32, One;
    depth_bias_clamp: "depthBiasClamp", F32, One;
    depth_bias_slope_factor: "depthBiasSlopeFactor", F32, One;
    line_width: "lineWidth", F32, One;
}
PIPELINE_RASTERIZATION_STATE_RASTERIZATION_ORDER_AMD: PipelineRasterizationStateRasterizationOrderAMD = Some(1000018000), [] {
    rasterization_order: "rasterizationOrder", U32, One;
}
PIPELINE_RASTERIZATION_STATE_STREAM_CREATE_INFO_EXT: PipelineRasterizationStateStreamCreateInfoEXT = Some(1000028002), [] {
    flags: "flags", U32, One;
    rasterization_stream: "rasterizationStream", U32, One;
}
PIPELINE_RENDERING_CREATE_INFO: PipelineRenderingCreateInfo = Some(1000044002), [] {
    view_mask: "viewMask", U32, One;
    color_attachment_count: "colorAttachmentCount", U32, One;
    p_color_attachment_formats: "pColorAttachmentFormats", U32, Array(1), unchecked;
    depth_attachment_format: "depthAttachmentFormat", U32, One;
    stencil_attachment_format: "stencilAttachmentFormat", U32, One;
}
PIPELINE_REPRESENTATIVE_FRAGMENT_TEST_STATE_CREATE_INFO_NV: PipelineRepresentativeFragmentTestStateCreateInfoNV = Some(1000166001), [] {
    representative_fragment_test_enable: "representativeFragmentTestEnable", U32, One;
}
PIPELINE_ROBUSTNESS_CREATE_INFO: PipelineRobustnessCreateInfo = Some(1000068000), [] {
    storage_buffers: "storageBuffers", U32, One;
    uniform_buffers: "uniformBuffers", U32, One;
    vertex_inputs: "vertexInputs", U32, One;
    images: "images", U32, One;
}
PIPELINE_SAMPLE_LOCATIONS_STATE_CREATE_INFO_EXT: PipelineSampleLocationsStateCreateInfoEXT = Some(1000143002), [] {
    sample_locations_enable: "sampleLocationsEnable", U32, One;
    sample_locations_info: "sampleLocationsInfo", Type::Struct(&SAMPLE_LOCATIONS_INFO_EXT), One;
}
PIPELINE_SHADER_STAGE_CREATE_INFO: PipelineShaderStageCreateInfo = Some(18), [PIPELINE_ROBUSTNESS_CREATE_INFO, PIPELINE_SHADER_STAGE_NODE_CREATE_INFO_AMDX, SHADER_DESCRIPTOR_SET_AND_BINDING_MAPPING_INFO_EXT, PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO] {
    flags: "flags", U32, One;
    stage: "stage", U32, One;
    module: "module", Handle(Kind::Shader), One;
    p_name: "pName", Byte, Text;
    p_specialization_info: "pSpecializationInfo", Type::Struct(&SPECIALIZATION_INFO), Pointer, optional;
}
PIPELINE_SHADER_STAGE_NODE_CREATE_INFO_AMDX: PipelineShaderStageNodeCreateInfoAMDX = Some(1000134004), [] {
    p_name: "pName", Byte, Text, optional;
    index: "index", U32, One;
}
PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO: PipelineShaderStageRequiredSubgroupSizeCreateInfo = Some(1000225001), [] {
    required_subgroup_size: "requiredSubgroupSize", U32, One;
}
PIPELINE_TESSELLATION_DOMAIN_ORIGIN_STATE_CREATE_INFO: PipelineTessellationDomainOriginStateCreateInfo = Some(1000117003), [] {
    domain_origin: "domainOrigin", U32, One;
}
PIPELINE_TESSELLATION_STATE_CREATE_INFO: PipelineTessellationStateCreateInfo = Some(21), [PIPELINE_TESSELLATION_DOMAIN_ORIGIN_STATE_CREATE_INFO] {
    flags: "flags", U32, One;
    patch_control_points: "patchControlPoints", U32, One;
}
PIPELINE_VERTEX_INPUT_DIVISOR_STATE_CREATE_INFO: PipelineVertexInputDivisorStateCreateInfo = Some(1000190001), [] {
    vertex_binding_divisor_count: "vertexBindingDivisorCount", U32, One;
    p_vertex_binding_divisors: "pVertexBindingDivisors", Type::Struct(&VERTEX_INPUT_BINDING_DIVISOR_DESCRIPTION), Array(0);
}
PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO: PipelineVertexInputStateCreateInfo = Some(19), [PIPELINE_VERTEX_INPUT_DIVISOR_STATE_CREATE_INFO] {
    flags: "flags", U32, One;
    vertex_binding_description_count: "vertexBindingDescriptionCount", U32, One;
    p_vertex_binding_descriptions: "pVertexBindingDescriptions", Type::Struct(&VERTEX_INPUT_BINDING_DESCRIPTION), Array(1);
    vertex_attribute_description_count: "vertexAttributeDescriptionCount", U32, One;
    p_vertex_attribute_descriptions: "pVertexAttributeDescriptions", Type::Struct(&VERTEX_INPUT_ATTRIBUTE_DESCRIPTION), Array(3);
}
PIPELINE_VIEWPORT_COARSE_SAMPLE_ORDER_STATE_CREATE_INFO_NV: PipelineViewportCoarseSampleOrderStateCreateInfoNV = Some(1000164005), [] {
    sample_order_type: "sampleOrderType", U32, One;
    custom_sample_order_count: "customSampleOrderCount", U32, One;
    p_custom_sample_orders: "pCustomSampleOrders", Type::Struct(&COARSE_SAMPLE_ORDER_CUSTOM_NV), Array(1);
}
PIPELINE_VIEWPORT_DEPTH_CLAMP_CONTROL_CREATE_INFO_EXT: PipelineViewportDepthClampControlCreateInfoEXT = Some(1000582001), [] {
    depth_clamp_mode: "depthClampMode", U32, One;
    p_depth_clamp_range: "pDepthClampRange", Type::Struct(&DEPTH_CLAMP_RANGE_EXT), Pointer, optional;
}
PIPELINE_VIEWPORT_DEPTH_CLIP_CONTROL_CREATE_INFO_EXT: PipelineViewportDepthClipControlCreateInfoEXT = Some(1000355001), [] {
    negative_one_to_one: "negativeOneToOne", U32, One;
}
PIPELINE_VIEWPORT_EXCLUSIVE_SCISSOR_STATE_CREATE_INFO_NV: PipelineViewportExclusiveScissorStateCreateInfoNV = Some(1000205000), [] {
    exclusive_scissor_count: "exclusiveScissorCount", U32, One;
    p_exclusive_scissors: "pExclusiveScissors", Type::Struct(&RECT2_D), Array(0), unchecked, optional;
}
PIPELINE_VIEWPORT_SHADING_RATE_IMAGE_STATE_CREATE_INFO_NV: PipelineViewportShadingRateImageStateCreateInfoNV = Some(1000164000), [] {
    shading_rate_image_enable: "shadingRateImageEnable", U32, One;
    viewport_count: "viewportCount", U32, One;
    p_shading_rate_palettes: "pShadingRatePalettes", Type::Struct(&SHADING_RATE_PALETTE_NV), Array(1), unchecked, optional;
}
PIPELINE_VIEWPORT_STATE_CREATE_INFO: PipelineViewportStateCreateInfo = Some(22), [PIPELINE_VIEWPORT_W_SCALING_STATE_CREATE_INFO_NV, PIPELINE_VIEWPORT_SWIZZLE_STATE_CREATE_INFO_NV, PIPELINE_VIEWPORT_SHADING_RATE_IMAGE_STATE_CREATE_INFO_NV, PIPELINE_VIEWPORT_COARSE_SAMPLE_ORDER_STATE_CREATE_INFO_NV, PIPELINE_VIEWPORT_EXCLUSIVE_SCISSOR_STATE_CREATE_INFO_NV, PIPELINE_VIEWPORT_DEPTH_CLIP_CONTROL_CREATE_INFO_EXT, PIPELINE_VIEWPORT_DEPTH_CLAMP_CONTROL_CREATE_INFO_EXT] {
    flags: "flags", U32, One;
    viewport_count: "viewportCount", U32, One;
    p_viewports: "pViewports", Type::Struct(&VIEWPORT), Array(1), unchecked, optional;
    scissor_count: "scissorCount", U32, One;
    p_scissors: "pScissors", Type::Struct(&RECT2_D), Array(3), unchecked, optional;
}
PIPELINE_VIEWPORT_SWIZZLE_STATE_CREATE_INFO_NV: PipelineViewportSwizzleStateCreateInfoNV = Some(1000098000), [] {
    flags: "flags", U32, One;
    viewport_count: "viewportCount", U32, One;
    p_viewport_swizzles: "pViewportSwizzles", Type::Struct(&VIEWPORT_SWIZZLE_NV), Array(1);
}
PIPELINE_VIEWPORT_W_SCALING_STATE_CREATE_INFO_NV: PipelineViewportWScalingStateCreateInfoNV = Some(1000087000), [] {
    viewport_w_scaling_enable: "viewportWScalingEnable", U32, One;
    viewport_count: "viewportCount", U32, One;
    p_viewport_w_scalings: "pViewportWScalings", Type::Struct(&VIEWPORT_W_SCALING_NV), Array(1), unchecked, optional;
}
PUSH_CONSTANT_BANK_INFO_NV: PushConstantBankInfoNV = Some(1000580000), [] {
    bank: "bank", U32, One;
}
PUSH_CONSTANT_RANGE: PushConstantRange = None, [] {
    stage_flags: "stageFlags", U32, One;
    offset: "offset", U32, One;
    size: "size", U32, One;
}
RAY_TRACING_PIPELINE_CLUSTER_ACCELERATION_STRUCTURE_CREATE_INFO_NV: RayTracingPipelineClusterAccelerationStructureCreateInfoNV = Some(1000569007), [] {
    allow_cluster_acceleration_structure: "allowClusterAccelerationStructure", U32, One;
}
RAY_TRACING_PIPELINE_CREATE_INFO_KHR: RayTracingPipelineCreateInfoKHR = Some(1000150015), [PIPELINE_ROBUSTNESS_CREATE_INFO, RAY_TRACING_PIPELINE_CLUSTER_ACCELERATION_STRUCTURE_CREATE_INFO_NV] {
    flags: "flags", PipelineFlags, One;
    stage_count: "stageCount", U32, One;
    p_stages: "pStages", Type::Struct(&PIPELINE_SHADER_STAGE_CREATE_INFO), Array(1);
    group_count: "groupCount", U32, One;
    p_groups: "pGroups", Type::Struct(&RAY_TRACING_SHADER_GROUP_CREATE_INFO_KHR), Array(3);
    max_pipeline_ray_recursion_depth: "maxPipelineRayRecursionDepth", U32, One;
    p_library_info: "pLibraryInfo", Type::Struct(&PIPELINE_LIBRARY_CREATE_INFO_KHR), Pointer, optional;
    p_library_interface: "pLibraryInterface", Type::Struct(&RAY_TRACING_PIPELINE_INTERFACE_CREATE_INFO_KHR), Pointer, optional;
    p_dynamic_state: "pDynamicState", Type::Struct(&PIPELINE_DYNAMIC_STATE_CREATE_INFO), Pointer, optional;
    layout: "layout", Handle(Kind::PipelineLayout), One, nullable;
}
RAY_TRACING_PIPELINE_INTERFACE_CREATE_INFO_KHR: RayTracingPipelineInterfaceCreateInfoKHR = Some(1000150018), [] {
    max_pipeline_ray_payload_size: "maxPipelineRayPayloadSize", U32, One;
    max_pipeline_ray_hit_attribute_size: "maxPipelineRayHitAttributeSize", U32, One;
}
RAY_TRACING_SHADER_GROUP_CREATE_INFO_KHR: RayTracingShaderGroupCreateInfoKHR = Some(1000150016), [] {
    ty: "type", U32, One;
    general_shader: "generalShader", U32, One;
    closest_hit_shader: "closestHitShader", U32, One;
    any_hit_shader: "anyHitShader", U32, One;
    intersection_shader: "intersectionShader", U32, One;
}
RECT2_D: Rect2D = None, [] {
    offset: "offset", Type::Struct(&OFFSET2_D), One;
    extent: "extent", Type::Struct(&EXTENT2_D), One;
}
RENDER_PASS_CREATE_INFO: RenderPassCreateInfo = Some(38), [RENDER_PASS_MULTIVIEW_CREATE_INFO, RENDER_PASS_INPUT_ATTACHMENT_ASPECT_CREATE_INFO, RENDER_PASS_FRAGMENT_DENSITY_MAP_CREATE_INFO_EXT, RENDER_PASS_TILE_SHADING_CREATE_INFO_QCOM, TILE_MEMORY_SIZE_INFO_QCOM] {
    flags: "flags", U32, One;
    attachment_count: "attachmentCount", U32, One;
    p_attachments: "pAttachments", Type::Struct(&ATTACHMENT_DESCRIPTION), Array(1);
    subpass_count: "subpassCount", U32, One;
    p_subpasses: "pSubpasses", Type::Struct(&SUBPASS_DESCRIPTION), Array(3);
    dependency_count: "dependencyCount", U32, One;
    p_dependencies: "pDependencies", Type::Struct(&SUBPASS_DEPENDENCY), Array(5);
}
RENDER_PASS_CREATE_INFO2: RenderPassCreateInfo2 = Some(1000109004), [RENDER_PASS_FRAGMENT_DENSITY_MAP_CREATE_INFO_EXT, RENDER_PASS_TILE_SHADING_CREATE_INFO_QCOM, RENDER_PASS_CREATION_CONTROL_EXT, TILE_MEMORY_SIZE_INFO_QCOM] {
    flags: "flags", U32, One;
    attachment_count: "attachmentCount", U32, One;
    p_attachments: "pAttachments", Type::Struct(&ATTACHMENT_DESCRIPTION2), Array(1);
    subpass_count: "subpassCount", U32, One;
    p_subpasses: "pSubpasses", Type::Struct(&SUBPASS_DESCRIPTION2), Array(3);
    dependency_count: "dependencyCount", U32, One;
    p_dependencies: "pDependencies", Type::Struct(&SUBPASS_DEPENDENCY2), Array(5);
    correlated_view_mask_count: "correlatedViewMaskCount", U32, One;
    p_correlated_view_masks: "pCorrelatedViewMasks", U32, Array(7);
}
RENDER_PASS_CREATION_CONTROL_EXT: RenderPassCreationControlEXT = Some(1000458001), [] {
    disallow_merging: "disallowMerging", U32, One;
}
RENDER_PASS_FRAGMENT_DENSITY_MAP_CREATE_INFO_EXT: RenderPassFragmentDensityMapCreateInfoEXT = Some(1000218002), [] {
    fragment_density_map_attachment: "fragmentDensityMapAttachment", Type::Struct(&ATTACHMENT_REFERENCE), One;
}
RENDER_PASS_INPUT_ATTACHMENT_ASPECT_CREATE_INFO: RenderPassInputAttachmentAspectCreateInfo = Some(1000117001), [] {
    aspect_reference_count: "aspectReferenceCount", U32, One;
    p_aspect_references: "pAspectReferences", Type::Struct(&INPUT_ATTACHMENT_ASPECT_REFERENCE), Array(0);
}
RENDER_PASS_MULTIVIEW_CREATE_INFO: RenderPassMultiviewCreateInfo = Some(1000053000), [] {
    subpass_count: "subpassCount", U32, One;
    p_view_masks: "pViewMasks", U32, Array(0);
    dependency_count: "dependencyCount", U32, One;
    p_view_offsets: "pViewOffsets", I32, Array(2);
    correlation_mask_count: "correlationMaskCount", U32, One;
    p_correlation_masks: "pCorrelationMasks", U32, Array(4);
}
RENDER_PASS_TILE_SHADING_CREATE_INFO_QCOM: RenderPassTileShadingCreateInfoQCOM = Some(1000309002), [] {
    flags: "flags", U32, One;
    tile_apron_size: "tileApronSize", Type::Struct(&EXTENT2_D), One;
}
RENDERING_ATTACHMENT_LOCATION_INFO: RenderingAttachmentLocationInfo = Some(1000232001), [] {
    color_attachment_count: "colorAttachmentCount", U32, One;
    p_color_attachment_locations: "pColorAttachmentLocations", U32, Array(0), unchecked, optional;
}
RENDERING_INPUT_ATTACHMENT_INDEX_INFO: RenderingInputAttachmentIndexInfo = Some(1000232002), [] {
    color_attachment_count: "colorAttachmentCount", U32, One;
    p_color_attachment_input_indices: "pColorAttachmentInputIndices", U32, Array(0), optional;
    p_depth_input_attachment_index: "pDepthInputAttachmentIndex", U32, Pointer, optional;
    p_stencil_input_attachment_index: "pStencilInputAttachmentIndex", U32, Pointer, optional;
}
SAMPLE_LOCATION_EXT: SampleLocationEXT = None, [] {
    x: "x", F32, One;
    y: "y", F32, One;
}
SAMPLE_LOCATIONS_INFO_EXT: SampleLocationsInfoEXT = Some(1000143000), [] {
    sample_locations_per_pixel: "sampleLocationsPerPixel", U32, One;
    sample_location_grid_size: "sampleLocationGridSize", Type::Struct(&EXTENT2_D), One;
    sample_locations_count: "sampleLocationsCount", U32, One;
    p_sample_locations: "pSampleLocations", Type::Struct(&SAMPLE_LOCATION_EXT), Array(2);
}
SAMPLER_BLOCK_MATCH_WINDOW_CREATE_INFO_QCOM: SamplerBlockMatchWindowCreateInfoQCOM = Some(1000518002), [] {
    window_extent: "windowExtent", Type::Struct(&EXTENT2_D), One;
    window_compare_mode: "windowCompareMode", U32, One;
}
SAMPLER_BORDER_COLOR_COMPONENT_MAPPING_CREATE_INFO_EXT: SamplerBorderColorComponentMappingCreateInfoEXT = Some(1000411001), [] {
    components: "components", Type::Struct(&COMPONENT_MAPPING), One;
    srgb: "srgb", U32, One;
}
SAMPLER_CREATE_INFO: SamplerCreateInfo = Some(31), [SAMPLER_REDUCTION_MODE_CREATE_INFO, SAMPLER_CUSTOM_BORDER_COLOR_INDEX_CREATE_INFO_EXT, SAMPLER_YCBCR_CONVERSION_INFO, SAMPLER_CUSTOM_BORDER_COLOR_CREATE_INFO_EXT, SAMPLER_BORDER_COLOR_COMPONENT_MAPPING_CREATE_INFO_EXT, SAMPLER_BLOCK_MATCH_WINDOW_CREATE_INFO_QCOM, SAMPLER_CUBIC_WEIGHTS_CREATE_INFO_QCOM] {
    flags: "flags", U32, One;
    mag_filter: "magFilter", U32, One;
    min_filter: "minFilter", U32, One;
    mipmap_mode: "mipmapMode", U32, One;
    address_mode_u: "addressModeU", U32, One;
    address_mode_v: "addressModeV", U32, One;
    address_mode_w: "addressModeW", U32, One;
    mip_lod_bias: "mipLodBias", F32, One;
    anisotropy_enable: "anisotropyEnable", U32, One;
    max_anisotropy: "maxAnisotropy", F32, One;
    compare_enable: "compareEnable", U32, One;
    compare_op: "compareOp", U32, One;
    min_lod: "minLod", F32, One;
    max_lod: "maxLod", F32, One;
    border_color: "borderColor", U32, One;
    unnormalized_coordinates: "unnormalizedCoordinates", U32, One;
}
SAMPLER_CUBIC_WEIGHTS_CREATE_INFO_QCOM: SamplerCubicWeightsCreateInfoQCOM = Some(1000519000), [] {
    cubic_weights: "cubicWeights", U32, One;
}
SAMPLER_CUSTOM_BORDER_COLOR_CREATE_INFO_EXT: SamplerCustomBorderColorCreateInfoEXT = Some(1000287000), [] {
    custom_border_color: "customBorderColor", U32, Fixed(4);
    format: "format", U32, One;
}
SAMPLER_CUSTOM_BORDER_COLOR_INDEX_CREATE_INFO_EXT: SamplerCustomBorderColorIndexCreateInfoEXT = Some(1000135011), [] {
    index: "index", U32, One;
}
SAMPLER_REDUCTION_MODE_CREATE_INFO: SamplerReductionModeCreateInfo = Some(1000130001), [] {
    reduction_mode: "reductionMode", U32, One;
}
SAMPLER_YCBCR_CONVERSION_CREATE_INFO: SamplerYcbcrConversionCreateInfo = Some(1000156000), [EXTERNAL_FORMAT_ANDROID, EXTERNAL_FORMAT_OHOS, SAMPLER_YCBCR_CONVERSION_YCBCR_DEGAMMA_CREATE_INFO_QCOM, EXTERNAL_FORMAT_QNX] {
    format: "format", U32, One;
    ycbcr_model: "ycbcrModel", U32, One;
    ycbcr_range: "ycbcrRange", U32, One;
    components: "components", Type::Struct(&COMPONENT_MAPPING), One;
    x_chroma_offset: "xChromaOffset", U32, One;
    y_chroma_offset: "yChromaOffset", U32, One;
    chroma_filter: "chromaFilter", U32, One;
    force_explicit_reconstruction: "forceExplicitReconstruction", U32, One;
}
SAMPLER_YCBCR_CONVERSION_INFO: SamplerYcbcrConversionInfo = Some(1000156001), [] {
    conversion: "conversion", Handle(Kind::YcbcrConversion), One;
}
SAMPLER_YCBCR_CONVERSION_YCBCR_DEGAMMA_CREATE_INFO_QCOM: SamplerYcbcrConversionYcbcrDegammaCreateInfoQCOM = Some(1000520001), [] {
    enable_y_degamma: "enableYDegamma", U32, One;
    enable_cb_cr_degamma: "enableCbCrDegamma", U32, One;
}
SHADER_CREATE_INFO_EXT: ShaderCreateInfoEXT = Some(1000482002), [SHADER_DESCRIPTOR_SET_AND_BINDING_MAPPING_INFO_EXT, PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO, CUSTOM_RESOLVE_CREATE_INFO_EXT] {
    flags: "flags", U32, One;
    stage: "stage", U32, One;
    next_stage: "nextStage", U32, One;
    p_name: "pName", Byte, Text, optional;
    set_layout_count: "setLayoutCount", U32, One;
    p_set_layouts: "pSetLayouts", Handle(Kind::SetLayout), Array(4), nullable;
    push_constant_range_count: "pushConstantRangeCount", U32, One;
    p_push_constant_ranges: "pPushConstantRanges", Type::Struct(&PUSH_CONSTANT_RANGE), Array(6);
    p_specialization_info: "pSpecializationInfo", Type::Struct(&SPECIALIZATION_INFO), Pointer, optional;
}
SHADER_DESCRIPTOR_SET_AND_BINDING_MAPPING_INFO_EXT: ShaderDescriptorSetAndBindingMappingInfoEXT = Some(1000135006), [] {
    mapping_count: "mappingCount", U32, One;
    p_mappings: "pMappings", Type::Struct(&DESCRIPTOR_SET_AND_BINDING_MAPPING_EXT), Array(0);
}
SHADER_OBJECTS_CREATE_INFO: ShaderObjectsCreateInfo = None, [] {
    create_info_count: "createInfoCount", U32, One;
    p_create_infos: "pCreateInfos", Type::Struct(&SHADER_CREATE_INFO_EXT), Array(0);
    p_modules: "pModules", Handle(Kind::Shader), Array(0);
}
SHADING_RATE_PALETTE_NV: ShadingRatePaletteNV = None, [] {
    shading_rate_palette_entry_count: "shadingRatePaletteEntryCount", U32, One;
    p_shading_rate_palette_entries: "pShadingRatePaletteEntries", U32, Array(0);
}
SPECIALIZATION_INFO: SpecializationInfo = None, [] {
    map_entry_count: "mapEntryCount", U32, One;
    p_map_entries: "pMapEntries", Type::Struct(&SPECIALIZATION_MAP_ENTRY), Array(0);
    data_size: "dataSize", Size, One;
    p_data: "pData", Byte, Array(2);
}
SPECIALIZATION_MAP_ENTRY: SpecializationMapEntry = None, [] {
    constant_id: "constantID", U32, One;
    offset: "offset", U32, One;
    size: "size", Size, One;
}
STENCIL_OP_STATE: StencilOpState = None, [] {
    fail_op: "failOp", U32, One;
    pass_op: "passOp", U32, One;
    depth_fail_op: "depthFailOp", U32, One;
    compare_op: "compareOp", U32, One;
    compare_mask: "compareMask", U32, One;
    write_mask: "writeMask", U32, One;
    reference: "reference", U32, One;
}
SUBPASS_DEPENDENCY: SubpassDependency = None, [] {
    src_subpass: "srcSubpass", U32, One;
    dst_subpass: "dstSubpass", U32, One;
    src_stage_mask: "srcStageMask", U32, One;
    dst_stage_mask: "dstStageMask", U32, One;
    src_access_mask: "srcAccessMask", U32, One;
    dst_access_mask: "dstAccessMask", U32, One;
    dependency_flags: "dependencyFlags", U32, One;
}
SUBPASS_DEPENDENCY2: SubpassDependency2 = Some(1000109003), [MEMORY_BARRIER2, MEMORY_BARRIER_ACCESS_FLAGS3_KHR] {
    src_subpass: "srcSubpass", U32, One;
    dst_subpass: "dstSubpass", U32, One;
    src_stage_mask: "srcStageMask", U32, One;
    dst_stage_mask: "dstStageMask", U32, One;
    src_access_mask: "srcAccessMask", U32, One;
    dst_access_mask: "dstAccessMask", U32, One;
    dependency_flags: "dependencyFlags", U32, One;
    view_offset: "viewOffset", I32, One;
}
SUBPASS_DESCRIPTION: SubpassDescription = None, [] {
    flags: "flags", U32, One;
    pipeline_bind_point: "pipelineBindPoint", U32, One;
    input_attachment_count: "inputAttachmentCount", U32, One;
    p_input_attachments: "pInputAttachments", Type::Struct(&ATTACHMENT_REFERENCE), Array(2);
    color_attachment_count: "colorAttachmentCount", U32, One;
    p_color_attachments: "pColorAttachments", Type::Struct(&ATTACHMENT_REFERENCE), Array(4);
    p_resolve_attachments: "pResolveAttachments", Type::Struct(&ATTACHMENT_REFERENCE), Array(4), optional;
    p_depth_stencil_attachment: "pDepthStencilAttachment", Type::Struct(&ATTACHMENT_REFERENCE), Pointer, optional;
    preserve_attachment_count: "preserveAttachmentCount", U32, One;
    p_preserve_attachments: "pPreserveAttachments", U32, Array(8);
}
SUBPASS_DESCRIPTION2: SubpassDescription2 = Some(1000109002), [SUBPASS_DESCRIPTION_DEPTH_STENCIL_RESOLVE, FRAGMENT_SHADING_RATE_ATTACHMENT_INFO_KHR, MULTISAMPLED_RENDER_TO_SINGLE_SAMPLED_INFO_EXT, RENDER_PASS_CREATION_CONTROL_EXT] {
    flags: "flags", U32, One;
    pipeline_bind_point: "pipelineBindPoint", U32, One;
    view_mask: "viewMask", U32, One;
    input_attachment_count: "inputAttachmentCount", U32, One;
    p_input_attachments: "pInputAttachments", Type::Struct(&ATTACHMENT_REFERENCE2), Array(3);
    color_attachment_count: "colorAttachmentCount", U32, One;
    p_color_attachments: "pColorAttachments", Type::Struct(&ATTACHMENT_REFERENCE2), Array(5);
    p_resolve_attachments: "pResolveAttachments", Type::Struct(&ATTACHMENT_REFERENCE2), Array(5), optional;
    p_depth_stencil_attachment: "pDepthStencilAttachment", Type::Struct(&ATTACHMENT_REFERENCE2), Pointer, optional;
    preserve_attachment_count: "preserveAttachmentCount", U32, One;
    p_preserve_attachments: "pPreserveAttachments", U32, Array(9);
}
SUBPASS_DESCRIPTION_DEPTH_STENCIL_RESOLVE: SubpassDescriptionDepthStencilResolve = Some(1000199001), [] {
    depth_resolve_mode: "depthResolveMode", U32, One;
    stencil_resolve_mode: "stencilResolveMode", U32, One;
    p_depth_stencil_resolve_attachment: "pDepthStencilResolveAttachment", Type::Struct(&ATTACHMENT_REFERENCE2), Pointer, optional;
}
SUBPASS_SHADING_PIPELINE_CREATE_INFO_HUAWEI: SubpassShadingPipelineCreateInfoHUAWEI = Some(1000369000), [] {
    render_pass: "renderPass", Handle(Kind::RenderPass), One;
    subpass: "subpass", U32, One;
}
TILE_MEMORY_SIZE_INFO_QCOM: TileMemorySizeInfoQCOM = Some(1000547004), [] {
    size: "size", U64, One;
}
VERTEX_INPUT_ATTRIBUTE_DESCRIPTION: VertexInputAttributeDescription = None, [] {
    location: "location", U32, One;
    binding: "binding", U32, One;
    format: "format", U32, One;
    offset: "offset", U32, One;
}
VERTEX_INPUT_BINDING_DESCRIPTION: VertexInputBindingDescription = None, [] {
    binding: "binding", U32, One;
    stride: "stride", U32, One;
    input_rate: "inputRate", U32, One;
}
VERTEX_INPUT_BINDING_DIVISOR_DESCRIPTION: VertexInputBindingDivisorDescription = None, [] {
    binding: "binding", U32, One;
    divisor: "divisor", U32, One;
}
VIEWPORT: Viewport = None, [] {
    x: "x", F32, One;
    y: "y", F32, One;
    width: "width", F32, One;
    height: "height", F32, One;
    min_depth: "minDepth", F32, One;
    max_depth: "maxDepth", F32, One;
}
VIEWPORT_SWIZZLE_NV: ViewportSwizzleNV = None, [] {
    x: "x", U32, One;
    y: "y", U32, One;
    z: "z", U32, One;
    w: "w", U32, One;
}
VIEWPORT_W_SCALING_NV: ViewportWScalingNV = None, [] {
    xcoeff: "xcoeff", F32, One;
    ycoeff: "ycoeff", F32, One;
}
}
