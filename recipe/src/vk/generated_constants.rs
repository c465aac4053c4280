// @generated from vk.xml by `cargo run -p vkwarm-generator`. Do not edit.

/// `VkBlendFactor`.
pub mod blend_factor {
    pub const ZERO: u32 = 0;
    pub const ONE: u32 = 1;
    pub const SRC_COLOR: u32 = 2;
    pub const ONE_MINUS_SRC_COLOR: u32 = 3;
    pub const DST_COLOR: u32 = 4;
    pub const ONE_MINUS_DST_COLOR: u32 = 5;
    pub const SRC_ALPHA: u32 = 6;
    pub const ONE_MINUS_SRC_ALPHA: u32 = 7;
    pub const DST_ALPHA: u32 = 8;
    pub const ONE_MINUS_DST_ALPHA: u32 = 9;
    pub const CONSTANT_COLOR: u32 = 10;
    pub const ONE_MINUS_CONSTANT_COLOR: u32 = 11;
    pub const CONSTANT_ALPHA: u32 = 12;
    pub const ONE_MINUS_CONSTANT_ALPHA: u32 = 13;
    pub const SRC_ALPHA_SATURATE: u32 = 14;
    pub const SRC1_COLOR: u32 = 15;
    pub const ONE_MINUS_SRC1_COLOR: u32 = 16;
    pub const SRC1_ALPHA: u32 = 17;
    pub const ONE_MINUS_SRC1_ALPHA: u32 = 18;
}

/// `VkDepthClampModeEXT`.
pub mod depth_clamp_mode {
    pub const VIEWPORT_RANGE_EXT: u32 = 0;
    pub const USER_DEFINED_RANGE_EXT: u32 = 1;
}

/// `VkDescriptorBindingFlagBits`.
pub mod descriptor_binding {
    pub const UPDATE_AFTER_BIND: u32 = 0x1;
    pub const UPDATE_UNUSED_WHILE_PENDING: u32 = 0x2;
    pub const PARTIALLY_BOUND: u32 = 0x4;
    pub const VARIABLE_DESCRIPTOR_COUNT: u32 = 0x8;
}

/// `VkDescriptorType`.
pub mod descriptor_type {
    pub const SAMPLER: u32 = 0;
    pub const COMBINED_IMAGE_SAMPLER: u32 = 1;
    pub const SAMPLED_IMAGE: u32 = 2;
    pub const STORAGE_IMAGE: u32 = 3;
    pub const UNIFORM_TEXEL_BUFFER: u32 = 4;
    pub const STORAGE_TEXEL_BUFFER: u32 = 5;
    pub const UNIFORM_BUFFER: u32 = 6;
    pub const STORAGE_BUFFER: u32 = 7;
    pub const UNIFORM_BUFFER_DYNAMIC: u32 = 8;
    pub const STORAGE_BUFFER_DYNAMIC: u32 = 9;
    pub const INPUT_ATTACHMENT: u32 = 10;
    pub const INLINE_UNIFORM_BLOCK: u32 = 1000138000;
    pub const ACCELERATION_STRUCTURE_KHR: u32 = 1000150000;
    pub const ACCELERATION_STRUCTURE_NV: u32 = 1000165000;
    pub const MUTABLE_EXT: u32 = 1000351000;
    pub const SAMPLE_WEIGHT_IMAGE_QCOM: u32 = 1000440000;
    pub const BLOCK_MATCH_IMAGE_QCOM: u32 = 1000440001;
    pub const TENSOR_ARM: u32 = 1000460000;
    pub const PARTITIONED_ACCELERATION_STRUCTURE_NV: u32 = 1000570000;
}

/// `VkGraphicsPipelineLibraryFlagBitsEXT`.
pub mod library_part {
    pub const VERTEX_INPUT_INTERFACE_EXT: u32 = 0x1;
    pub const PRE_RASTERIZATION_SHADERS_EXT: u32 = 0x2;
    pub const FRAGMENT_SHADER_EXT: u32 = 0x4;
    pub const FRAGMENT_OUTPUT_INTERFACE_EXT: u32 = 0x8;
}

/// `VkPipelineCreateFlagBits2`.
pub mod pipeline_create {
    pub const DISABLE_OPTIMIZATION: u64 = 0x1;
    pub const ALLOW_DERIVATIVES: u64 = 0x2;
    pub const DERIVATIVE: u64 = 0x4;
    pub const VIEW_INDEX_FROM_DEVICE_INDEX: u64 = 0x8;
    pub const DISPATCH_BASE: u64 = 0x10;
    pub const DEFER_COMPILE_NV: u64 = 0x20;
    pub const CAPTURE_STATISTICS_KHR: u64 = 0x40;
    pub const CAPTURE_INTERNAL_REPRESENTATIONS_KHR: u64 = 0x80;
    pub const FAIL_ON_PIPELINE_COMPILE_REQUIRED: u64 = 0x100;
    pub const EARLY_RETURN_ON_FAILURE: u64 = 0x200;
    pub const LINK_TIME_OPTIMIZATION_EXT: u64 = 0x400;
    pub const LIBRARY_KHR: u64 = 0x800;
    pub const RAY_TRACING_SKIP_TRIANGLES_KHR: u64 = 0x1000;
    pub const RAY_TRACING_SKIP_AABBS_KHR: u64 = 0x2000;
    pub const RAY_TRACING_NO_NULL_ANY_HIT_SHADERS_KHR: u64 = 0x4000;
    pub const RAY_TRACING_NO_NULL_CLOSEST_HIT_SHADERS_KHR: u64 = 0x8000;
    pub const RAY_TRACING_NO_NULL_MISS_SHADERS_KHR: u64 = 0x10000;
    pub const RAY_TRACING_NO_NULL_INTERSECTION_SHADERS_KHR: u64 = 0x20000;
    pub const INDIRECT_BINDABLE_NV: u64 = 0x40000;
    pub const RAY_TRACING_SHADER_GROUP_HANDLE_CAPTURE_REPLAY_KHR: u64 = 0x80000;
    pub const RAY_TRACING_ALLOW_MOTION_NV: u64 = 0x100000;
    pub const RENDERING_FRAGMENT_SHADING_RATE_ATTACHMENT_KHR: u64 = 0x200000;
    pub const RENDERING_FRAGMENT_DENSITY_MAP_ATTACHMENT_EXT: u64 = 0x400000;
    pub const RETAIN_LINK_TIME_OPTIMIZATION_INFO_EXT: u64 = 0x800000;
    pub const RAY_TRACING_OPACITY_MICROMAP_KHR: u64 = 0x1000000;
    pub const COLOR_ATTACHMENT_FEEDBACK_LOOP_EXT: u64 = 0x2000000;
    pub const DEPTH_STENCIL_ATTACHMENT_FEEDBACK_LOOP_EXT: u64 = 0x4000000;
    pub const NO_PROTECTED_ACCESS: u64 = 0x8000000;
    pub const RAY_TRACING_DISPLACEMENT_MICROMAP_NV: u64 = 0x10000000;
    pub const DESCRIPTOR_BUFFER_EXT: u64 = 0x20000000;
    pub const PROTECTED_ACCESS_ONLY: u64 = 0x40000000;
    pub const CAPTURE_DATA_KHR: u64 = 0x80000000;
    pub const EXECUTION_GRAPH_AMDX: u64 = 0x100000000;
    pub const RAY_TRACING_ALLOW_SPHERES_AND_LINEAR_SWEPT_SPHERES_NV: u64 = 0x200000000;
    pub const ENABLE_LEGACY_DITHERING_EXT: u64 = 0x400000000;
    pub const DESCRIPTOR_HEAP_EXT: u64 = 0x1000000000;
    pub const DISALLOW_OPACITY_MICROMAP_ARM: u64 = 0x2000000000;
    pub const INDIRECT_BINDABLE_EXT: u64 = 0x4000000000;
    pub const INSTRUMENT_SHADERS_ARM: u64 = 0x8000000000;
    pub const PER_LAYER_FRAGMENT_DENSITY_VALVE: u64 = 0x10000000000;
    pub const OPACITY_MICROMAP_DISALLOW_MIXED_SPECIAL_INDEX_KHR: u64 = 0x20000000000;
    pub const _64_INDEXING_EXT: u64 = 0x80000000000;
    pub const RAY_TRACING_OPACITY_MICROMAP_EXT: u64 = RAY_TRACING_OPACITY_MICROMAP_KHR;
}

/// `VkResult`.
pub mod result {
    pub const ERROR_NOT_ENOUGH_SPACE_KHR: i32 = -1000483000;
    pub const ERROR_COMPRESSION_EXHAUSTED_EXT: i32 = -1000338000;
    pub const ERROR_INVALID_VIDEO_STD_PARAMETERS_KHR: i32 = -1000299000;
    pub const ERROR_INVALID_OPAQUE_CAPTURE_ADDRESS: i32 = -1000257000;
    pub const ERROR_FULL_SCREEN_EXCLUSIVE_MODE_LOST_EXT: i32 = -1000255000;
    pub const ERROR_PRESENT_TIMING_QUEUE_FULL_EXT: i32 = -1000208000;
    pub const ERROR_NOT_PERMITTED: i32 = -1000174001;
    pub const ERROR_FRAGMENTATION: i32 = -1000161000;
    pub const ERROR_INVALID_DRM_FORMAT_MODIFIER_PLANE_LAYOUT_EXT: i32 = -1000158000;
    pub const ERROR_INVALID_EXTERNAL_HANDLE: i32 = -1000072003;
    pub const ERROR_OUT_OF_POOL_MEMORY: i32 = -1000069000;
    pub const ERROR_VIDEO_STD_VERSION_NOT_SUPPORTED_KHR: i32 = -1000023005;
    pub const ERROR_VIDEO_PROFILE_CODEC_NOT_SUPPORTED_KHR: i32 = -1000023004;
    pub const ERROR_VIDEO_PROFILE_FORMAT_NOT_SUPPORTED_KHR: i32 = -1000023003;
    pub const ERROR_VIDEO_PROFILE_OPERATION_NOT_SUPPORTED_KHR: i32 = -1000023002;
    pub const ERROR_VIDEO_PICTURE_LAYOUT_NOT_SUPPORTED_KHR: i32 = -1000023001;
    pub const ERROR_IMAGE_USAGE_NOT_SUPPORTED_KHR: i32 = -1000023000;
    pub const ERROR_INVALID_SHADER_NV: i32 = -1000012000;
    pub const ERROR_VALIDATION_FAILED: i32 = -1000011001;
    pub const ERROR_INCOMPATIBLE_DISPLAY_KHR: i32 = -1000003001;
    pub const ERROR_OUT_OF_DATE_KHR: i32 = -1000001004;
    pub const ERROR_NATIVE_WINDOW_IN_USE_KHR: i32 = -1000000001;
    pub const ERROR_SURFACE_LOST_KHR: i32 = -1000000000;
    pub const ERROR_UNKNOWN: i32 = -13;
    pub const ERROR_FRAGMENTED_POOL: i32 = -12;
    pub const ERROR_FORMAT_NOT_SUPPORTED: i32 = -11;
    pub const ERROR_TOO_MANY_OBJECTS: i32 = -10;
    pub const ERROR_INCOMPATIBLE_DRIVER: i32 = -9;
    pub const ERROR_FEATURE_NOT_PRESENT: i32 = -8;
    pub const ERROR_EXTENSION_NOT_PRESENT: i32 = -7;
    pub const ERROR_LAYER_NOT_PRESENT: i32 = -6;
    pub const ERROR_MEMORY_MAP_FAILED: i32 = -5;
    pub const ERROR_DEVICE_LOST: i32 = -4;
    pub const ERROR_INITIALIZATION_FAILED: i32 = -3;
    pub const ERROR_OUT_OF_DEVICE_MEMORY: i32 = -2;
    pub const ERROR_OUT_OF_HOST_MEMORY: i32 = -1;
    pub const SUCCESS: i32 = 0;
    pub const NOT_READY: i32 = 1;
    pub const TIMEOUT: i32 = 2;
    pub const EVENT_SET: i32 = 3;
    pub const EVENT_RESET: i32 = 4;
    pub const INCOMPLETE: i32 = 5;
    pub const SUBOPTIMAL_KHR: i32 = 1000001003;
    pub const THREAD_IDLE_KHR: i32 = 1000268000;
    pub const THREAD_DONE_KHR: i32 = 1000268001;
    pub const OPERATION_DEFERRED_KHR: i32 = 1000268002;
    pub const OPERATION_NOT_DEFERRED_KHR: i32 = 1000268003;
    pub const PIPELINE_COMPILE_REQUIRED: i32 = 1000297000;
    pub const INCOMPATIBLE_SHADER_BINARY_EXT: i32 = 1000482000;
    pub const PIPELINE_BINARY_MISSING_KHR: i32 = 1000483000;
}

/// `VkSamplerCreateFlagBits`.
pub mod sampler_create {
    pub const SUBSAMPLED_EXT: u32 = 0x1;
    pub const SUBSAMPLED_COARSE_RECONSTRUCTION_EXT: u32 = 0x2;
    pub const NON_SEAMLESS_CUBE_MAP_EXT: u32 = 0x4;
    pub const DESCRIPTOR_BUFFER_CAPTURE_REPLAY_EXT: u32 = 0x8;
    pub const IMAGE_PROCESSING_QCOM: u32 = 0x10;
}

/// `VkDescriptorSetLayoutCreateFlagBits`.
pub mod set_layout_create {
    pub const PUSH_DESCRIPTOR: u32 = 0x1;
    pub const UPDATE_AFTER_BIND_POOL: u32 = 0x2;
    pub const HOST_ONLY_POOL_EXT: u32 = 0x4;
    pub const DESCRIPTOR_BUFFER_EXT: u32 = 0x10;
    pub const EMBEDDED_IMMUTABLE_SAMPLERS_EXT: u32 = 0x20;
    pub const PER_STAGE_NV: u32 = 0x40;
    pub const INDIRECT_BINDABLE_NV: u32 = 0x80;
}

/// `VkShaderCreateFlagBitsEXT`.
pub mod shader_create {
    pub const LINK_STAGE_EXT: u32 = 0x1;
    pub const ALLOW_VARYING_SUBGROUP_SIZE_EXT: u32 = 0x2;
    pub const REQUIRE_FULL_SUBGROUPS_EXT: u32 = 0x4;
    pub const NO_TASK_SHADER_EXT: u32 = 0x8;
    pub const DISPATCH_BASE_EXT: u32 = 0x10;
    pub const FRAGMENT_SHADING_RATE_ATTACHMENT_EXT: u32 = 0x20;
    pub const FRAGMENT_DENSITY_MAP_ATTACHMENT_EXT: u32 = 0x40;
    pub const INDIRECT_BINDABLE_EXT: u32 = 0x80;
    pub const DESCRIPTOR_HEAP_EXT: u32 = 0x400;
    pub const INSTRUMENT_SHADER_ARM: u32 = 0x800;
    pub const OPACITY_MICROMAP_DISALLOW_MIXED_SPECIAL_INDEX_EXT: u32 = 0x1000;
    pub const _64_INDEXING_EXT: u32 = 0x8000;
    pub const INDEPENDENT_SETS_KHR: u32 = 0x40000;
}

/// `VkRayTracingShaderGroupTypeKHR`.
pub mod shader_group_type {
    pub const GENERAL_KHR: u32 = 0;
    pub const TRIANGLES_HIT_GROUP_KHR: u32 = 1;
    pub const PROCEDURAL_HIT_GROUP_KHR: u32 = 2;
}

/// `VkShaderStageFlagBits`.
pub mod shader_stage {
    pub const VERTEX: u32 = 0x1;
    pub const TESSELLATION_CONTROL: u32 = 0x2;
    pub const TESSELLATION_EVALUATION: u32 = 0x4;
    pub const GEOMETRY: u32 = 0x8;
    pub const FRAGMENT: u32 = 0x10;
    pub const ALL_GRAPHICS: u32 = 0x1f;
    pub const COMPUTE: u32 = 0x20;
    pub const TASK_EXT: u32 = 0x40;
    pub const MESH_EXT: u32 = 0x80;
    pub const RAYGEN_KHR: u32 = 0x100;
    pub const ANY_HIT_KHR: u32 = 0x200;
    pub const CLOSEST_HIT_KHR: u32 = 0x400;
    pub const MISS_KHR: u32 = 0x800;
    pub const INTERSECTION_KHR: u32 = 0x1000;
    pub const CALLABLE_KHR: u32 = 0x2000;
    pub const SUBPASS_SHADING_HUAWEI: u32 = 0x4000;
    pub const CLUSTER_CULLING_HUAWEI: u32 = 0x80000;
    pub const ALL: u32 = 0x7fffffff;
}

/// `VkSpirvResourceTypeFlagBitsEXT`.
pub mod spirv_resource_type {
    pub const SAMPLER_EXT: u32 = 0x1;
    pub const SAMPLED_IMAGE_EXT: u32 = 0x2;
    pub const READ_ONLY_IMAGE_EXT: u32 = 0x4;
    pub const READ_WRITE_IMAGE_EXT: u32 = 0x8;
    pub const COMBINED_SAMPLED_IMAGE_EXT: u32 = 0x10;
    pub const UNIFORM_BUFFER_EXT: u32 = 0x20;
    pub const READ_ONLY_STORAGE_BUFFER_EXT: u32 = 0x40;
    pub const READ_WRITE_STORAGE_BUFFER_EXT: u32 = 0x80;
    pub const ACCELERATION_STRUCTURE_EXT: u32 = 0x100;
    pub const TENSOR_ARM: u32 = 0x200;
    pub const ALL_EXT: u32 = 0x7fffffff;
}

dynamic_states! {
    Viewport = 0,
    Scissor = 1,
    LineWidth = 2,
    DepthBias = 3,
    BlendConstants = 4,
    DepthBounds = 5,
    StencilCompareMask = 6,
    StencilWriteMask = 7,
    StencilReference = 8,
    ViewportWScalingNv = 1000087000,
    DiscardRectangle = 1000099000,
    DiscardRectangleEnable = 1000099001,
    DiscardRectangleMode = 1000099002,
    SampleLocations = 1000143000,
    ViewportShadingRatePaletteNv = 1000164004,
    ViewportCoarseSampleOrderNv = 1000164006,
    ExclusiveScissorEnableNv = 1000205000,
    ExclusiveScissorNv = 1000205001,
    FragmentShadingRate = 1000226000,
    LineStipple = 1000259000,
    CullMode = 1000267000,
    FrontFace = 1000267001,
    PrimitiveTopology = 1000267002,
    ViewportWithCount = 1000267003,
    ScissorWithCount = 1000267004,
    VertexInputBindingStride = 1000267005,
    DepthTestEnable = 1000267006,
    DepthWriteEnable = 1000267007,
    DepthCompareOp = 1000267008,
    DepthBoundsTestEnable = 1000267009,
    StencilTestEnable = 1000267010,
    StencilOp = 1000267011,
    RayTracingPipelineStackSize = 1000347000,
    VertexInput = 1000352000,
    PatchControlPoints = 1000377000,
    RasterizerDiscardEnable = 1000377001,
    DepthBiasEnable = 1000377002,
    LogicOp = 1000377003,
    PrimitiveRestartEnable = 1000377004,
    ColorWriteEnable = 1000381000,
    TessellationDomainOrigin = 1000455002,
    DepthClampEnable = 1000455003,
    PolygonMode = 1000455004,
    RasterizationSamples = 1000455005,
    SampleMask = 1000455006,
    AlphaToCoverageEnable = 1000455007,
    AlphaToOneEnable = 1000455008,
    LogicOpEnable = 1000455009,
    ColorBlendEnable = 1000455010,
    ColorBlendEquation = 1000455011,
    ColorWriteMask = 1000455012,
    RasterizationStream = 1000455013,
    ConservativeRasterizationMode = 1000455014,
    ExtraPrimitiveOverestimationSize = 1000455015,
    DepthClipEnable = 1000455016,
    SampleLocationsEnable = 1000455017,
    ColorBlendAdvanced = 1000455018,
    ProvokingVertexMode = 1000455019,
    LineRasterizationMode = 1000455020,
    LineStippleEnable = 1000455021,
    DepthClipNegativeOneToOne = 1000455022,
    ViewportWScalingEnableNv = 1000455023,
    ViewportSwizzleNv = 1000455024,
    CoverageToColorEnableNv = 1000455025,
    CoverageToColorLocationNv = 1000455026,
    CoverageModulationModeNv = 1000455027,
    CoverageModulationTableEnableNv = 1000455028,
    CoverageModulationTableNv = 1000455029,
    ShadingRateImageEnableNv = 1000455030,
    RepresentativeFragmentTestEnableNv = 1000455031,
    CoverageReductionModeNv = 1000455032,
    AttachmentFeedbackLoopEnable = 1000524000,
    DepthClampRange = 1000582000,
}
