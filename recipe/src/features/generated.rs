// @generated from vk.xml by `cargo run -p vkwarm-generator`. Do not edit.

use super::Struct;

pub(super) static STRUCTS: &[Struct] = &[
    // VkPhysicalDeviceVulkan11Features
    Struct { s_type: 49, sources: "VK_VERSION_1_2", absorbs: true, suffix: "", features: &["storageBuffer16BitAccess", "uniformAndStorageBuffer16BitAccess", "storagePushConstant16", "storageInputOutput16", "multiview", "multiviewGeometryShader", "multiviewTessellationShader", "variablePointersStorageBuffer", "variablePointers", "protectedMemory", "samplerYcbcrConversion", "shaderDrawParameters"] },
    // VkPhysicalDeviceVulkan12Features
    Struct { s_type: 51, sources: "VK_VERSION_1_2", absorbs: true, suffix: "", features: &["samplerMirrorClampToEdge", "drawIndirectCount", "storageBuffer8BitAccess", "uniformAndStorageBuffer8BitAccess", "storagePushConstant8", "shaderBufferInt64Atomics", "shaderSharedInt64Atomics", "shaderFloat16", "shaderInt8", "descriptorIndexing", "shaderInputAttachmentArrayDynamicIndexing", "shaderUniformTexelBufferArrayDynamicIndexing", "shaderStorageTexelBufferArrayDynamicIndexing", "shaderUniformBufferArrayNonUniformIndexing", "shaderSampledImageArrayNonUniformIndexing", "shaderStorageBufferArrayNonUniformIndexing", "shaderStorageImageArrayNonUniformIndexing", "shaderInputAttachmentArrayNonUniformIndexing", "shaderUniformTexelBufferArrayNonUniformIndexing", "shaderStorageTexelBufferArrayNonUniformIndexing", "descriptorBindingUniformBufferUpdateAfterBind", "descriptorBindingSampledImageUpdateAfterBind", "descriptorBindingStorageImageUpdateAfterBind", "descriptorBindingStorageBufferUpdateAfterBind", "descriptorBindingUniformTexelBufferUpdateAfterBind", "descriptorBindingStorageTexelBufferUpdateAfterBind", "descriptorBindingUpdateUnusedWhilePending", "descriptorBindingPartiallyBound", "descriptorBindingVariableDescriptorCount", "runtimeDescriptorArray", "samplerFilterMinmax", "scalarBlockLayout", "imagelessFramebuffer", "uniformBufferStandardLayout", "shaderSubgroupExtendedTypes", "separateDepthStencilLayouts", "hostQueryReset", "timelineSemaphore", "bufferDeviceAddress", "bufferDeviceAddressCaptureReplay", "bufferDeviceAddressMultiDevice", "vulkanMemoryModel", "vulkanMemoryModelDeviceScope", "vulkanMemoryModelAvailabilityVisibilityChains", "shaderOutputViewportIndex", "shaderOutputLayer", "subgroupBroadcastDynamicId"] },
    // VkPhysicalDeviceVulkan13Features
    Struct { s_type: 53, sources: "VK_VERSION_1_3", absorbs: true, suffix: "", features: &["robustImageAccess", "inlineUniformBlock", "descriptorBindingInlineUniformBlockUpdateAfterBind", "pipelineCreationCacheControl", "privateData", "shaderDemoteToHelperInvocation", "shaderTerminateInvocation", "subgroupSizeControl", "computeFullSubgroups", "synchronization2", "textureCompressionASTC_HDR", "shaderZeroInitializeWorkgroupMemory", "dynamicRendering", "shaderIntegerDotProduct", "maintenance4"] },
    // VkPhysicalDeviceVulkan14Features
    Struct { s_type: 55, sources: "VK_VERSION_1_4", absorbs: true, suffix: "", features: &["globalPriorityQuery", "shaderSubgroupRotate", "shaderSubgroupRotateClustered", "shaderFloatControls2", "shaderExpectAssume", "rectangularLines", "bresenhamLines", "smoothLines", "stippledRectangularLines", "stippledBresenhamLines", "stippledSmoothLines", "vertexAttributeInstanceRateDivisor", "vertexAttributeInstanceRateZeroDivisor", "indexTypeUint8", "dynamicRenderingLocalRead", "maintenance5", "maintenance6", "pipelineProtectedAccess", "pipelineRobustness", "hostImageCopy", "pushDescriptor"] },
    // VkPhysicalDeviceTransformFeedbackFeaturesEXT
    Struct { s_type: 1000028000, sources: "VK_EXT_transform_feedback", absorbs: false, suffix: "", features: &["transformFeedback", "geometryStreams"] },
    // VkPhysicalDeviceDynamicRenderingFeatures
    Struct { s_type: 1000044003, sources: "VK_VERSION_1_3 or VK_KHR_dynamic_rendering", absorbs: false, suffix: "", features: &["dynamicRendering"] },
    // VkPhysicalDeviceCornerSampledImageFeaturesNV
    Struct { s_type: 1000050000, sources: "VK_NV_corner_sampled_image", absorbs: false, suffix: "", features: &["cornerSampledImage"] },
    // VkPhysicalDeviceMultiviewFeatures
    Struct { s_type: 1000053001, sources: "VK_VERSION_1_1 or VK_KHR_multiview", absorbs: false, suffix: "", features: &["multiview", "multiviewGeometryShader", "multiviewTessellationShader"] },
    // VkPhysicalDeviceFeatures2
    Struct { s_type: 1000059000, sources: "VK_VERSION_1_0", absorbs: false, suffix: "", features: &["robustBufferAccess", "fullDrawIndexUint32", "imageCubeArray", "independentBlend", "geometryShader", "tessellationShader", "sampleRateShading", "dualSrcBlend", "logicOp", "multiDrawIndirect", "drawIndirectFirstInstance", "depthClamp", "depthBiasClamp", "fillModeNonSolid", "depthBounds", "wideLines", "largePoints", "alphaToOne", "multiViewport", "samplerAnisotropy", "textureCompressionETC2", "textureCompressionASTC_LDR", "textureCompressionBC", "occlusionQueryPrecise", "pipelineStatisticsQuery", "vertexPipelineStoresAndAtomics", "fragmentStoresAndAtomics", "shaderTessellationAndGeometryPointSize", "shaderImageGatherExtended", "shaderStorageImageExtendedFormats", "shaderStorageImageMultisample", "shaderStorageImageReadWithoutFormat", "shaderStorageImageWriteWithoutFormat", "shaderUniformBufferArrayDynamicIndexing", "shaderSampledImageArrayDynamicIndexing", "shaderStorageBufferArrayDynamicIndexing", "shaderStorageImageArrayDynamicIndexing", "shaderClipDistance", "shaderCullDistance", "shaderFloat64", "shaderInt64", "shaderInt16", "shaderResourceResidency", "shaderResourceMinLod", "sparseBinding", "sparseResidencyBuffer", "sparseResidencyImage2D", "sparseResidencyImage3D", "sparseResidency2Samples", "sparseResidency4Samples", "sparseResidency8Samples", "sparseResidency16Samples", "sparseResidencyAliased", "variableMultisampleRate", "inheritedQueries"] },
    // VkPhysicalDeviceShaderDrawParametersFeatures
    Struct { s_type: 1000063000, sources: "VK_VERSION_1_1", absorbs: false, suffix: "", features: &["shaderDrawParameters"] },
    // VkPhysicalDeviceTextureCompressionASTCHDRFeatures
    Struct { s_type: 1000066000, sources: "VK_VERSION_1_3 or VK_EXT_texture_compression_astc_hdr", absorbs: false, suffix: "", features: &["textureCompressionASTC_HDR"] },
    // VkPhysicalDeviceASTCDecodeFeaturesEXT
    Struct { s_type: 1000067001, sources: "VK_EXT_astc_decode_mode", absorbs: false, suffix: "", features: &["decodeModeSharedExponent"] },
    // VkPhysicalDevicePipelineRobustnessFeatures
    Struct { s_type: 1000068001, sources: "VK_VERSION_1_4 or VK_EXT_pipeline_robustness", absorbs: false, suffix: "", features: &["pipelineRobustness"] },
    // VkPhysicalDeviceConditionalRenderingFeaturesEXT
    Struct { s_type: 1000081001, sources: "VK_EXT_conditional_rendering", absorbs: false, suffix: "", features: &["conditionalRendering", "inheritedConditionalRendering"] },
    // VkPhysicalDeviceShaderFloat16Int8Features
    Struct { s_type: 1000082000, sources: "VK_VERSION_1_2 or VK_KHR_shader_float16_int8", absorbs: false, suffix: "", features: &["shaderFloat16", "shaderInt8"] },
    // VkPhysicalDevice16BitStorageFeatures
    Struct { s_type: 1000083000, sources: "VK_VERSION_1_1 or VK_KHR_16bit_storage", absorbs: false, suffix: "", features: &["storageBuffer16BitAccess", "uniformAndStorageBuffer16BitAccess", "storagePushConstant16", "storageInputOutput16"] },
    // VkPhysicalDeviceDepthClipEnableFeaturesEXT
    Struct { s_type: 1000102000, sources: "VK_EXT_depth_clip_enable", absorbs: false, suffix: "", features: &["depthClipEnable"] },
    // VkPhysicalDeviceImagelessFramebufferFeatures
    Struct { s_type: 1000108000, sources: "VK_VERSION_1_2 or VK_KHR_imageless_framebuffer", absorbs: false, suffix: "", features: &["imagelessFramebuffer"] },
    // VkPhysicalDeviceRelaxedLineRasterizationFeaturesIMG
    Struct { s_type: 1000110000, sources: "VK_IMG_relaxed_line_rasterization", absorbs: false, suffix: "", features: &["relaxedLineRasterization"] },
    // VkPhysicalDevicePerformanceQueryFeaturesKHR
    Struct { s_type: 1000116000, sources: "VK_KHR_performance_query", absorbs: false, suffix: "", features: &["performanceCounterQueryPools", "performanceCounterMultipleQueryPools"] },
    // VkPhysicalDeviceVariablePointersFeatures
    Struct { s_type: 1000120000, sources: "VK_VERSION_1_1 or VK_KHR_variable_pointers", absorbs: false, suffix: "", features: &["variablePointersStorageBuffer", "variablePointers"] },
    // VkPhysicalDeviceGpaFeaturesAMD
    Struct { s_type: 1000133000, sources: "VK_AMD_gpa_interface", absorbs: false, suffix: "", features: &["perfCounters", "streamingPerfCounters", "sqThreadTracing", "clockModes"] },
    // VkPhysicalDeviceShaderEnqueueFeaturesAMDX
    Struct { s_type: 1000134000, sources: "VK_AMDX_shader_enqueue", absorbs: false, suffix: "", features: &["shaderEnqueue", "shaderMeshEnqueue"] },
    // VkPhysicalDeviceDescriptorHeapFeaturesEXT
    Struct { s_type: 1000135009, sources: "VK_EXT_descriptor_heap", absorbs: false, suffix: "", features: &["descriptorHeap", "descriptorHeapCaptureReplay"] },
    // VkPhysicalDeviceInlineUniformBlockFeatures
    Struct { s_type: 1000138000, sources: "VK_VERSION_1_3 or VK_EXT_inline_uniform_block", absorbs: false, suffix: "", features: &["inlineUniformBlock", "descriptorBindingInlineUniformBlockUpdateAfterBind"] },
    // VkPhysicalDeviceShaderBfloat16FeaturesKHR
    Struct { s_type: 1000141000, sources: "VK_KHR_shader_bfloat16", absorbs: false, suffix: "", features: &["shaderBFloat16Type", "shaderBFloat16DotProduct", "shaderBFloat16CooperativeMatrix"] },
    // VkPhysicalDeviceProtectedMemoryFeatures
    Struct { s_type: 1000145001, sources: "VK_VERSION_1_1", absorbs: false, suffix: "", features: &["protectedMemory"] },
    // VkPhysicalDeviceBlendOperationAdvancedFeaturesEXT
    Struct { s_type: 1000148000, sources: "VK_EXT_blend_operation_advanced", absorbs: false, suffix: "", features: &["advancedBlendCoherentOperations"] },
    // VkPhysicalDeviceAccelerationStructureFeaturesKHR
    Struct { s_type: 1000150013, sources: "VK_KHR_acceleration_structure", absorbs: false, suffix: "", features: &["accelerationStructure", "accelerationStructureCaptureReplay", "accelerationStructureIndirectBuild", "accelerationStructureHostCommands", "descriptorBindingAccelerationStructureUpdateAfterBind"] },
    // VkPhysicalDeviceShaderSMBuiltinsFeaturesNV
    Struct { s_type: 1000154000, sources: "VK_NV_shader_sm_builtins", absorbs: false, suffix: "", features: &["shaderSMBuiltins"] },
    // VkPhysicalDeviceSamplerYcbcrConversionFeatures
    Struct { s_type: 1000156004, sources: "VK_VERSION_1_1 or VK_KHR_sampler_ycbcr_conversion", absorbs: false, suffix: "", features: &["samplerYcbcrConversion"] },
    // VkPhysicalDeviceDescriptorIndexingFeatures
    Struct { s_type: 1000161001, sources: "VK_VERSION_1_2 or VK_EXT_descriptor_indexing", absorbs: false, suffix: "", features: &["shaderInputAttachmentArrayDynamicIndexing", "shaderUniformTexelBufferArrayDynamicIndexing", "shaderStorageTexelBufferArrayDynamicIndexing", "shaderUniformBufferArrayNonUniformIndexing", "shaderSampledImageArrayNonUniformIndexing", "shaderStorageBufferArrayNonUniformIndexing", "shaderStorageImageArrayNonUniformIndexing", "shaderInputAttachmentArrayNonUniformIndexing", "shaderUniformTexelBufferArrayNonUniformIndexing", "shaderStorageTexelBufferArrayNonUniformIndexing", "descriptorBindingUniformBufferUpdateAfterBind", "descriptorBindingSampledImageUpdateAfterBind", "descriptorBindingStorageImageUpdateAfterBind", "descriptorBindingStorageBufferUpdateAfterBind", "descriptorBindingUniformTexelBufferUpdateAfterBind", "descriptorBindingStorageTexelBufferUpdateAfterBind", "descriptorBindingUpdateUnusedWhilePending", "descriptorBindingPartiallyBound", "descriptorBindingVariableDescriptorCount", "runtimeDescriptorArray"] },
    // VkPhysicalDevicePortabilitySubsetFeaturesKHR
    Struct { s_type: 1000163000, sources: "VK_KHR_portability_subset", absorbs: false, suffix: "", features: &["constantAlphaColorBlendFactors", "events", "imageViewFormatReinterpretation", "imageViewFormatSwizzle", "imageView2DOn3DImage", "multisampleArrayImage", "mutableComparisonSamplers", "pointPolygons", "samplerMipLodBias", "separateStencilMaskRef", "shaderSampleRateInterpolationFunctions", "tessellationIsolines", "tessellationPointMode", "triangleFans", "vertexAttributeAccessBeyondStride"] },
    // VkPhysicalDeviceShadingRateImageFeaturesNV
    Struct { s_type: 1000164001, sources: "VK_NV_shading_rate_image", absorbs: false, suffix: "", features: &["shadingRateImage", "shadingRateCoarseSampleOrder"] },
    // VkPhysicalDeviceRepresentativeFragmentTestFeaturesNV
    Struct { s_type: 1000166000, sources: "VK_NV_representative_fragment_test", absorbs: false, suffix: "", features: &["representativeFragmentTest"] },
    // VkPhysicalDeviceCooperativeMatrixConversionFeaturesQCOM
    Struct { s_type: 1000172000, sources: "VK_QCOM_cooperative_matrix_conversion", absorbs: false, suffix: "", features: &["cooperativeMatrixConversion"] },
    // VkPhysicalDeviceElapsedTimerQueryFeaturesQCOM
    Struct { s_type: 1000173000, sources: "VK_QCOM_elapsed_timer_query", absorbs: false, suffix: "", features: &["elapsedTimerQuery"] },
    // VkPhysicalDeviceShaderSubgroupExtendedTypesFeatures
    Struct { s_type: 1000175000, sources: "VK_VERSION_1_2 or VK_KHR_shader_subgroup_extended_types", absorbs: false, suffix: "", features: &["shaderSubgroupExtendedTypes"] },
    // VkPhysicalDevice8BitStorageFeatures
    Struct { s_type: 1000177000, sources: "VK_VERSION_1_2 or VK_KHR_8bit_storage", absorbs: false, suffix: "", features: &["storageBuffer8BitAccess", "uniformAndStorageBuffer8BitAccess", "storagePushConstant8"] },
    // VkPhysicalDeviceShaderAtomicInt64Features
    Struct { s_type: 1000180000, sources: "VK_VERSION_1_2 or VK_KHR_shader_atomic_int64", absorbs: false, suffix: "", features: &["shaderBufferInt64Atomics", "shaderSharedInt64Atomics"] },
    // VkPhysicalDeviceShaderClockFeaturesKHR
    Struct { s_type: 1000181000, sources: "VK_KHR_shader_clock", absorbs: false, suffix: "", features: &["shaderSubgroupClock", "shaderDeviceClock"] },
    // VkPhysicalDeviceVertexAttributeDivisorFeatures
    Struct { s_type: 1000190002, sources: "VK_VERSION_1_4 or VK_EXT_vertex_attribute_divisor or VK_KHR_vertex_attribute_divisor", absorbs: false, suffix: "", features: &["vertexAttributeInstanceRateDivisor", "vertexAttributeInstanceRateZeroDivisor"] },
    // VkPhysicalDeviceComputeShaderDerivativesFeaturesKHR
    Struct { s_type: 1000201000, sources: "VK_NV_compute_shader_derivatives or VK_KHR_compute_shader_derivatives", absorbs: false, suffix: "", features: &["computeDerivativeGroupQuads", "computeDerivativeGroupLinear"] },
    // VkPhysicalDeviceMeshShaderFeaturesNV
    Struct { s_type: 1000202000, sources: "VK_NV_mesh_shader", absorbs: false, suffix: "NV", features: &["taskShaderNV", "meshShaderNV"] },
    // VkPhysicalDeviceFragmentShaderBarycentricFeaturesKHR
    Struct { s_type: 1000203000, sources: "VK_NV_fragment_shader_barycentric or VK_KHR_fragment_shader_barycentric", absorbs: false, suffix: "", features: &["fragmentShaderBarycentric"] },
    // VkPhysicalDeviceShaderImageFootprintFeaturesNV
    Struct { s_type: 1000204000, sources: "VK_NV_shader_image_footprint", absorbs: false, suffix: "", features: &["imageFootprint"] },
    // VkPhysicalDeviceExclusiveScissorFeaturesNV
    Struct { s_type: 1000205002, sources: "VK_NV_scissor_exclusive", absorbs: false, suffix: "", features: &["exclusiveScissor"] },
    // VkPhysicalDeviceTimelineSemaphoreFeatures
    Struct { s_type: 1000207000, sources: "VK_VERSION_1_2 or VK_KHR_timeline_semaphore", absorbs: false, suffix: "", features: &["timelineSemaphore"] },
    // VkPhysicalDevicePresentTimingFeaturesEXT
    Struct { s_type: 1000208000, sources: "VK_EXT_present_timing", absorbs: false, suffix: "", features: &["presentTiming", "presentAtAbsoluteTime", "presentAtRelativeTime"] },
    // VkPhysicalDeviceShaderIntegerFunctions2FeaturesINTEL
    Struct { s_type: 1000209000, sources: "VK_INTEL_shader_integer_functions2", absorbs: false, suffix: "", features: &["shaderIntegerFunctions2"] },
    // VkPhysicalDeviceVulkanMemoryModelFeatures
    Struct { s_type: 1000211000, sources: "VK_VERSION_1_2 or VK_KHR_vulkan_memory_model", absorbs: false, suffix: "", features: &["vulkanMemoryModel", "vulkanMemoryModelDeviceScope", "vulkanMemoryModelAvailabilityVisibilityChains"] },
    // VkPhysicalDeviceShaderTerminateInvocationFeatures
    Struct { s_type: 1000215000, sources: "VK_VERSION_1_3 or VK_KHR_shader_terminate_invocation", absorbs: false, suffix: "", features: &["shaderTerminateInvocation"] },
    // VkPhysicalDeviceFragmentDensityMapFeaturesEXT
    Struct { s_type: 1000218000, sources: "VK_EXT_fragment_density_map", absorbs: false, suffix: "", features: &["fragmentDensityMap", "fragmentDensityMapDynamic", "fragmentDensityMapNonSubsampledImages"] },
    // VkPhysicalDeviceScalarBlockLayoutFeatures
    Struct { s_type: 1000221000, sources: "VK_VERSION_1_2 or VK_EXT_scalar_block_layout", absorbs: false, suffix: "", features: &["scalarBlockLayout"] },
    // VkPhysicalDeviceSubgroupSizeControlFeatures
    Struct { s_type: 1000225002, sources: "VK_VERSION_1_3 or VK_EXT_subgroup_size_control", absorbs: false, suffix: "", features: &["subgroupSizeControl", "computeFullSubgroups"] },
    // VkPhysicalDeviceFragmentShadingRateFeaturesKHR
    Struct { s_type: 1000226003, sources: "VK_KHR_fragment_shading_rate", absorbs: false, suffix: "", features: &["pipelineFragmentShadingRate", "primitiveFragmentShadingRate", "attachmentFragmentShadingRate"] },
    // VkPhysicalDeviceCoherentMemoryFeaturesAMD
    Struct { s_type: 1000229000, sources: "VK_AMD_device_coherent_memory", absorbs: false, suffix: "", features: &["deviceCoherentMemory"] },
    // VkPhysicalDeviceShaderConstantDataFeaturesKHR
    Struct { s_type: 1000231000, sources: "VK_KHR_shader_constant_data", absorbs: false, suffix: "", features: &["shaderConstantData"] },
    // VkPhysicalDeviceDynamicRenderingLocalReadFeatures
    Struct { s_type: 1000232000, sources: "VK_VERSION_1_4 or VK_KHR_dynamic_rendering_local_read", absorbs: false, suffix: "", features: &["dynamicRenderingLocalRead"] },
    // VkPhysicalDeviceShaderAbortFeaturesKHR
    Struct { s_type: 1000233000, sources: "VK_KHR_shader_abort", absorbs: false, suffix: "", features: &["shaderAbort"] },
    // VkPhysicalDeviceShaderImageAtomicInt64FeaturesEXT
    Struct { s_type: 1000234000, sources: "VK_EXT_shader_image_atomic_int64", absorbs: false, suffix: "", features: &["shaderImageInt64Atomics", "sparseImageInt64Atomics"] },
    // VkPhysicalDeviceShaderQuadControlFeaturesKHR
    Struct { s_type: 1000235000, sources: "VK_KHR_shader_quad_control", absorbs: false, suffix: "", features: &["shaderQuadControl"] },
    // VkPhysicalDeviceMemoryPriorityFeaturesEXT
    Struct { s_type: 1000238000, sources: "VK_EXT_memory_priority", absorbs: false, suffix: "", features: &["memoryPriority"] },
    // VkPhysicalDeviceDedicatedAllocationImageAliasingFeaturesNV
    Struct { s_type: 1000240000, sources: "VK_NV_dedicated_allocation_image_aliasing", absorbs: false, suffix: "", features: &["dedicatedAllocationImageAliasing"] },
    // VkPhysicalDeviceSeparateDepthStencilLayoutsFeatures
    Struct { s_type: 1000241000, sources: "VK_VERSION_1_2 or VK_KHR_separate_depth_stencil_layouts", absorbs: false, suffix: "", features: &["separateDepthStencilLayouts"] },
    // VkPhysicalDeviceBufferDeviceAddressFeaturesEXT
    Struct { s_type: 1000244000, sources: "VK_EXT_buffer_device_address", absorbs: false, suffix: "EXT", features: &["bufferDeviceAddressEXT", "bufferDeviceAddressCaptureReplayEXT", "bufferDeviceAddressMultiDeviceEXT"] },
    // VkPhysicalDevicePresentWaitFeaturesKHR
    Struct { s_type: 1000248000, sources: "VK_KHR_present_wait", absorbs: false, suffix: "", features: &["presentWait"] },
    // VkPhysicalDeviceCooperativeMatrixFeaturesNV
    Struct { s_type: 1000249000, sources: "VK_NV_cooperative_matrix", absorbs: false, suffix: "NV", features: &["cooperativeMatrixNV", "cooperativeMatrixRobustBufferAccessNV"] },
    // VkPhysicalDeviceCoverageReductionModeFeaturesNV
    Struct { s_type: 1000250000, sources: "VK_NV_coverage_reduction_mode", absorbs: false, suffix: "", features: &["coverageReductionMode"] },
    // VkPhysicalDeviceFragmentShaderInterlockFeaturesEXT
    Struct { s_type: 1000251000, sources: "VK_EXT_fragment_shader_interlock", absorbs: false, suffix: "", features: &["fragmentShaderSampleInterlock", "fragmentShaderPixelInterlock", "fragmentShaderShadingRateInterlock"] },
    // VkPhysicalDeviceYcbcrImageArraysFeaturesEXT
    Struct { s_type: 1000252000, sources: "VK_EXT_ycbcr_image_arrays", absorbs: false, suffix: "", features: &["ycbcrImageArrays"] },
    // VkPhysicalDeviceUniformBufferStandardLayoutFeatures
    Struct { s_type: 1000253000, sources: "VK_VERSION_1_2 or VK_KHR_uniform_buffer_standard_layout", absorbs: false, suffix: "", features: &["uniformBufferStandardLayout"] },
    // VkPhysicalDeviceProvokingVertexFeaturesEXT
    Struct { s_type: 1000254000, sources: "VK_EXT_provoking_vertex", absorbs: false, suffix: "", features: &["provokingVertexLast", "transformFeedbackPreservesProvokingVertex"] },
    // VkPhysicalDeviceBufferDeviceAddressFeatures
    Struct { s_type: 1000257000, sources: "VK_VERSION_1_2 or VK_KHR_buffer_device_address", absorbs: false, suffix: "", features: &["bufferDeviceAddress", "bufferDeviceAddressCaptureReplay", "bufferDeviceAddressMultiDevice"] },
    // VkPhysicalDeviceLineRasterizationFeatures
    Struct { s_type: 1000259000, sources: "VK_VERSION_1_4 or VK_EXT_line_rasterization or VK_KHR_line_rasterization", absorbs: false, suffix: "", features: &["rectangularLines", "bresenhamLines", "smoothLines", "stippledRectangularLines", "stippledBresenhamLines", "stippledSmoothLines"] },
    // VkPhysicalDeviceShaderAtomicFloatFeaturesEXT
    Struct { s_type: 1000260000, sources: "VK_EXT_shader_atomic_float", absorbs: false, suffix: "", features: &["shaderBufferFloat32Atomics", "shaderBufferFloat32AtomicAdd", "shaderBufferFloat64Atomics", "shaderBufferFloat64AtomicAdd", "shaderSharedFloat32Atomics", "shaderSharedFloat32AtomicAdd", "shaderSharedFloat64Atomics", "shaderSharedFloat64AtomicAdd", "shaderImageFloat32Atomics", "shaderImageFloat32AtomicAdd", "sparseImageFloat32Atomics", "sparseImageFloat32AtomicAdd"] },
    // VkPhysicalDeviceHostQueryResetFeatures
    Struct { s_type: 1000261000, sources: "VK_VERSION_1_2 or VK_EXT_host_query_reset", absorbs: false, suffix: "", features: &["hostQueryReset"] },
    // VkPhysicalDeviceIndexTypeUint8Features
    Struct { s_type: 1000265000, sources: "VK_VERSION_1_4 or VK_EXT_index_type_uint8 or VK_KHR_index_type_uint8", absorbs: false, suffix: "", features: &["indexTypeUint8"] },
    // VkPhysicalDeviceExtendedDynamicStateFeaturesEXT
    Struct { s_type: 1000267000, sources: "VK_EXT_extended_dynamic_state", absorbs: false, suffix: "", features: &["extendedDynamicState"] },
    // VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR
    Struct { s_type: 1000269000, sources: "VK_KHR_pipeline_executable_properties", absorbs: false, suffix: "", features: &["pipelineExecutableInfo"] },
    // VkPhysicalDeviceHostImageCopyFeatures
    Struct { s_type: 1000270000, sources: "VK_VERSION_1_4 or VK_EXT_host_image_copy", absorbs: false, suffix: "", features: &["hostImageCopy"] },
    // VkPhysicalDeviceMapMemoryPlacedFeaturesEXT
    Struct { s_type: 1000272000, sources: "VK_EXT_map_memory_placed", absorbs: false, suffix: "", features: &["memoryMapPlaced", "memoryMapRangePlaced", "memoryUnmapReserve"] },
    // VkPhysicalDeviceShaderAtomicFloat2FeaturesEXT
    Struct { s_type: 1000273000, sources: "VK_EXT_shader_atomic_float2", absorbs: false, suffix: "", features: &["shaderBufferFloat16Atomics", "shaderBufferFloat16AtomicAdd", "shaderBufferFloat16AtomicMinMax", "shaderBufferFloat32AtomicMinMax", "shaderBufferFloat64AtomicMinMax", "shaderSharedFloat16Atomics", "shaderSharedFloat16AtomicAdd", "shaderSharedFloat16AtomicMinMax", "shaderSharedFloat32AtomicMinMax", "shaderSharedFloat64AtomicMinMax", "shaderImageFloat32AtomicMinMax", "sparseImageFloat32AtomicMinMax"] },
    // VkPhysicalDeviceSwapchainMaintenance1FeaturesKHR
    Struct { s_type: 1000275000, sources: "VK_EXT_swapchain_maintenance1 or VK_KHR_swapchain_maintenance1", absorbs: false, suffix: "", features: &["swapchainMaintenance1"] },
    // VkPhysicalDeviceShaderDemoteToHelperInvocationFeatures
    Struct { s_type: 1000276000, sources: "VK_VERSION_1_3 or VK_EXT_shader_demote_to_helper_invocation", absorbs: false, suffix: "", features: &["shaderDemoteToHelperInvocation"] },
    // VkPhysicalDeviceDeviceGeneratedCommandsFeaturesNV
    Struct { s_type: 1000277007, sources: "VK_NV_device_generated_commands", absorbs: false, suffix: "NV", features: &["deviceGeneratedCommandsNV"] },
    // VkPhysicalDeviceInheritedViewportScissorFeaturesNV
    Struct { s_type: 1000278000, sources: "VK_NV_inherited_viewport_scissor", absorbs: false, suffix: "", features: &["inheritedViewportScissor2D"] },
    // VkPhysicalDeviceShaderIntegerDotProductFeatures
    Struct { s_type: 1000280000, sources: "VK_VERSION_1_3 or VK_KHR_shader_integer_dot_product", absorbs: false, suffix: "", features: &["shaderIntegerDotProduct"] },
    // VkPhysicalDeviceTexelBufferAlignmentFeaturesEXT
    Struct { s_type: 1000281000, sources: "VK_EXT_texel_buffer_alignment", absorbs: false, suffix: "", features: &["texelBufferAlignment"] },
    // VkPhysicalDeviceDepthBiasControlFeaturesEXT
    Struct { s_type: 1000283000, sources: "VK_EXT_depth_bias_control", absorbs: false, suffix: "", features: &["depthBiasControl", "leastRepresentableValueForceUnormRepresentation", "floatRepresentation", "depthBiasExact"] },
    // VkPhysicalDeviceDeviceMemoryReportFeaturesEXT
    Struct { s_type: 1000284000, sources: "VK_EXT_device_memory_report", absorbs: false, suffix: "", features: &["deviceMemoryReport"] },
    // VkPhysicalDeviceRobustness2FeaturesKHR
    Struct { s_type: 1000286000, sources: "VK_EXT_robustness2 or VK_KHR_robustness2", absorbs: false, suffix: "", features: &["robustBufferAccess2", "robustImageAccess2", "nullDescriptor"] },
    // VkPhysicalDeviceCustomBorderColorFeaturesEXT
    Struct { s_type: 1000287002, sources: "VK_EXT_custom_border_color", absorbs: false, suffix: "", features: &["customBorderColors", "customBorderColorWithoutFormat"] },
    // VkPhysicalDeviceTextureCompressionASTC3DFeaturesEXT
    Struct { s_type: 1000288000, sources: "VK_EXT_texture_compression_astc_3d", absorbs: false, suffix: "", features: &["textureCompressionASTC_3D"] },
    // VkPhysicalDevicePresentBarrierFeaturesNV
    Struct { s_type: 1000292000, sources: "VK_NV_present_barrier", absorbs: false, suffix: "", features: &["presentBarrier"] },
    // VkPhysicalDevicePresentIdFeaturesKHR
    Struct { s_type: 1000294001, sources: "VK_KHR_present_id", absorbs: false, suffix: "", features: &["presentId"] },
    // VkPhysicalDevicePrivateDataFeatures
    Struct { s_type: 1000295000, sources: "VK_VERSION_1_3 or VK_EXT_private_data", absorbs: false, suffix: "", features: &["privateData"] },
    // VkPhysicalDevicePipelineCreationCacheControlFeatures
    Struct { s_type: 1000297000, sources: "VK_VERSION_1_3 or VK_EXT_pipeline_creation_cache_control", absorbs: false, suffix: "", features: &["pipelineCreationCacheControl"] },
    // VkPhysicalDeviceDiagnosticsConfigFeaturesNV
    Struct { s_type: 1000300000, sources: "VK_NV_device_diagnostics_config", absorbs: false, suffix: "", features: &["diagnosticsConfig"] },
    // VkPhysicalDeviceQueuePerfHintFeaturesQCOM
    Struct { s_type: 1000302001, sources: "VK_QCOM_queue_perf_hint", absorbs: false, suffix: "", features: &["queuePerfHint"] },
    // VkPhysicalDeviceImageProcessing3FeaturesQCOM
    Struct { s_type: 1000303000, sources: "VK_QCOM_image_processing3", absorbs: false, suffix: "", features: &["imageGatherLinear", "imageGatherExtendedModes", "blockMatchExtendedClampToEdge"] },
    // VkPhysicalDeviceShaderMultipleWaitQueuesFeaturesQCOM
    Struct { s_type: 1000304000, sources: "VK_QCOM_shader_multiple_wait_queues", absorbs: false, suffix: "", features: &["shaderMultipleWaitQueues"] },
    // VkPhysicalDeviceShaderSplitBarrierFeaturesEXT
    Struct { s_type: 1000305000, sources: "VK_EXT_shader_split_barrier", absorbs: false, suffix: "", features: &["shaderSplitBarrier"] },
    // VkPhysicalDeviceCudaKernelLaunchFeaturesNV
    Struct { s_type: 1000307003, sources: "VK_NV_cuda_kernel_launch", absorbs: false, suffix: "", features: &["cudaKernelLaunchFeatures"] },
    // VkPhysicalDeviceTileShadingFeaturesQCOM
    Struct { s_type: 1000309000, sources: "VK_QCOM_tile_shading", absorbs: false, suffix: "", features: &["tileShading", "tileShadingFragmentStage", "tileShadingColorAttachments", "tileShadingDepthAttachments", "tileShadingStencilAttachments", "tileShadingInputAttachments", "tileShadingSampledAttachments", "tileShadingPerTileDraw", "tileShadingPerTileDispatch", "tileShadingDispatchTile", "tileShadingApron", "tileShadingAnisotropicApron", "tileShadingAtomicOps", "tileShadingImageProcessing"] },
    // VkPhysicalDeviceSynchronization2Features
    Struct { s_type: 1000314007, sources: "VK_VERSION_1_3 or VK_KHR_synchronization2", absorbs: false, suffix: "", features: &["synchronization2"] },
    // VkPhysicalDeviceDescriptorBufferFeaturesEXT
    Struct { s_type: 1000316002, sources: "VK_EXT_descriptor_buffer", absorbs: false, suffix: "", features: &["descriptorBuffer", "descriptorBufferCaptureReplay", "descriptorBufferImageLayoutIgnored", "descriptorBufferPushDescriptors"] },
    // VkPhysicalDeviceDeviceAddressCommandsFeaturesKHR
    Struct { s_type: 1000318006, sources: "VK_KHR_device_address_commands", absorbs: false, suffix: "", features: &["deviceAddressCommands"] },
    // VkPhysicalDeviceGraphicsPipelineLibraryFeaturesEXT
    Struct { s_type: 1000320000, sources: "VK_EXT_graphics_pipeline_library", absorbs: false, suffix: "", features: &["graphicsPipelineLibrary"] },
    // VkPhysicalDeviceShaderEarlyAndLateFragmentTestsFeaturesAMD
    Struct { s_type: 1000321000, sources: "VK_AMD_shader_early_and_late_fragment_tests", absorbs: false, suffix: "", features: &["shaderEarlyAndLateFragmentTests"] },
    // VkPhysicalDeviceShaderSubgroupUniformControlFlowFeaturesKHR
    Struct { s_type: 1000323000, sources: "VK_KHR_shader_subgroup_uniform_control_flow", absorbs: false, suffix: "", features: &["shaderSubgroupUniformControlFlow"] },
    // VkPhysicalDeviceZeroInitializeWorkgroupMemoryFeatures
    Struct { s_type: 1000325000, sources: "VK_VERSION_1_3 or VK_KHR_zero_initialize_workgroup_memory", absorbs: false, suffix: "", features: &["shaderZeroInitializeWorkgroupMemory"] },
    // VkPhysicalDeviceFragmentShadingRateEnumsFeaturesNV
    Struct { s_type: 1000326001, sources: "VK_NV_fragment_shading_rate_enums", absorbs: false, suffix: "", features: &["fragmentShadingRateEnums", "supersampleFragmentShadingRates", "noInvocationFragmentShadingRates"] },
    // VkPhysicalDeviceRayTracingMotionBlurFeaturesNV
    Struct { s_type: 1000327001, sources: "VK_NV_ray_tracing_motion_blur", absorbs: false, suffix: "", features: &["rayTracingMotionBlur", "rayTracingMotionBlurPipelineTraceRaysIndirect"] },
    // VkPhysicalDeviceMeshShaderFeaturesEXT
    Struct { s_type: 1000328000, sources: "VK_EXT_mesh_shader", absorbs: false, suffix: "", features: &["taskShader", "meshShader", "multiviewMeshShader", "primitiveFragmentShadingRateMeshShader", "meshShaderQueries"] },
    // VkPhysicalDeviceYcbcr2Plane444FormatsFeaturesEXT
    Struct { s_type: 1000330000, sources: "VK_EXT_ycbcr_2plane_444_formats", absorbs: false, suffix: "", features: &["ycbcr2plane444Formats"] },
    // VkPhysicalDeviceFragmentDensityMap2FeaturesEXT
    Struct { s_type: 1000332000, sources: "VK_EXT_fragment_density_map2", absorbs: false, suffix: "", features: &["fragmentDensityMapDeferred"] },
    // VkPhysicalDeviceImageRobustnessFeatures
    Struct { s_type: 1000335000, sources: "VK_VERSION_1_3 or VK_EXT_image_robustness", absorbs: false, suffix: "", features: &["robustImageAccess"] },
    // VkPhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR
    Struct { s_type: 1000336000, sources: "VK_KHR_workgroup_memory_explicit_layout", absorbs: false, suffix: "", features: &["workgroupMemoryExplicitLayout", "workgroupMemoryExplicitLayoutScalarBlockLayout", "workgroupMemoryExplicitLayout8BitAccess", "workgroupMemoryExplicitLayout16BitAccess"] },
    // VkPhysicalDeviceImageCompressionControlFeaturesEXT
    Struct { s_type: 1000338000, sources: "VK_EXT_image_compression_control", absorbs: false, suffix: "", features: &["imageCompressionControl"] },
    // VkPhysicalDeviceAttachmentFeedbackLoopLayoutFeaturesEXT
    Struct { s_type: 1000339000, sources: "VK_EXT_attachment_feedback_loop_layout", absorbs: false, suffix: "", features: &["attachmentFeedbackLoopLayout"] },
    // VkPhysicalDevice4444FormatsFeaturesEXT
    Struct { s_type: 1000340000, sources: "VK_EXT_4444_formats", absorbs: false, suffix: "", features: &["formatA4R4G4B4", "formatA4B4G4R4"] },
    // VkPhysicalDeviceFaultFeaturesEXT
    Struct { s_type: 1000341000, sources: "VK_EXT_device_fault", absorbs: false, suffix: "", features: &["deviceFault", "deviceFaultVendorBinary"] },
    // VkPhysicalDeviceRasterizationOrderAttachmentAccessFeaturesEXT
    Struct { s_type: 1000342000, sources: "VK_ARM_rasterization_order_attachment_access or VK_EXT_rasterization_order_attachment_access", absorbs: false, suffix: "", features: &["rasterizationOrderColorAttachmentAccess", "rasterizationOrderDepthAttachmentAccess", "rasterizationOrderStencilAttachmentAccess"] },
    // VkPhysicalDeviceRGBA10X6FormatsFeaturesEXT
    Struct { s_type: 1000344000, sources: "VK_EXT_rgba10x6_formats", absorbs: false, suffix: "", features: &["formatRgba10x6WithoutYCbCrSampler"] },
    // VkPhysicalDeviceRayTracingPipelineFeaturesKHR
    Struct { s_type: 1000347000, sources: "VK_KHR_ray_tracing_pipeline", absorbs: false, suffix: "", features: &["rayTracingPipeline", "rayTracingPipelineShaderGroupHandleCaptureReplay", "rayTracingPipelineShaderGroupHandleCaptureReplayMixed", "rayTracingPipelineTraceRaysIndirect", "rayTraversalPrimitiveCulling"] },
    // VkPhysicalDeviceRayQueryFeaturesKHR
    Struct { s_type: 1000348013, sources: "VK_KHR_ray_query", absorbs: false, suffix: "", features: &["rayQuery"] },
    // VkPhysicalDeviceMutableDescriptorTypeFeaturesEXT
    Struct { s_type: 1000351000, sources: "VK_VALVE_mutable_descriptor_type or VK_EXT_mutable_descriptor_type", absorbs: false, suffix: "", features: &["mutableDescriptorType"] },
    // VkPhysicalDeviceVertexInputDynamicStateFeaturesEXT
    Struct { s_type: 1000352000, sources: "VK_EXT_vertex_input_dynamic_state", absorbs: false, suffix: "", features: &["vertexInputDynamicState"] },
    // VkPhysicalDeviceAddressBindingReportFeaturesEXT
    Struct { s_type: 1000354000, sources: "VK_EXT_device_address_binding_report", absorbs: false, suffix: "", features: &["reportAddressBinding"] },
    // VkPhysicalDeviceDepthClipControlFeaturesEXT
    Struct { s_type: 1000355000, sources: "VK_EXT_depth_clip_control", absorbs: false, suffix: "", features: &["depthClipControl"] },
    // VkPhysicalDevicePrimitiveTopologyListRestartFeaturesEXT
    Struct { s_type: 1000356000, sources: "VK_EXT_primitive_topology_list_restart", absorbs: false, suffix: "", features: &["primitiveTopologyListRestart", "primitiveTopologyPatchListRestart"] },
    // VkPhysicalDevicePresentModeFifoLatestReadyFeaturesKHR
    Struct { s_type: 1000361000, sources: "VK_EXT_present_mode_fifo_latest_ready or VK_KHR_present_mode_fifo_latest_ready", absorbs: false, suffix: "", features: &["presentModeFifoLatestReady"] },
    // VkPhysicalDeviceSubpassShadingFeaturesHUAWEI
    Struct { s_type: 1000369001, sources: "VK_HUAWEI_subpass_shading", absorbs: false, suffix: "", features: &["subpassShading"] },
    // VkPhysicalDeviceInvocationMaskFeaturesHUAWEI
    Struct { s_type: 1000370000, sources: "VK_HUAWEI_invocation_mask", absorbs: false, suffix: "", features: &["invocationMask"] },
    // VkPhysicalDeviceExternalMemoryRDMAFeaturesNV
    Struct { s_type: 1000371001, sources: "VK_NV_external_memory_rdma", absorbs: false, suffix: "", features: &["externalMemoryRDMA"] },
    // VkPhysicalDevicePipelinePropertiesFeaturesEXT
    Struct { s_type: 1000372001, sources: "VK_EXT_pipeline_properties", absorbs: false, suffix: "", features: &["pipelinePropertiesIdentifier"] },
    // VkPhysicalDeviceFrameBoundaryFeaturesEXT
    Struct { s_type: 1000375000, sources: "VK_EXT_frame_boundary", absorbs: false, suffix: "", features: &["frameBoundary"] },
    // VkPhysicalDeviceMultisampledRenderToSingleSampledFeaturesEXT
    Struct { s_type: 1000376000, sources: "VK_EXT_multisampled_render_to_single_sampled", absorbs: false, suffix: "", features: &["multisampledRenderToSingleSampled"] },
    // VkPhysicalDeviceExtendedDynamicState2FeaturesEXT
    Struct { s_type: 1000377000, sources: "VK_EXT_extended_dynamic_state2", absorbs: false, suffix: "", features: &["extendedDynamicState2", "extendedDynamicState2LogicOp", "extendedDynamicState2PatchControlPoints"] },
    // VkPhysicalDeviceColorWriteEnableFeaturesEXT
    Struct { s_type: 1000381000, sources: "VK_EXT_color_write_enable", absorbs: false, suffix: "", features: &["colorWriteEnable"] },
    // VkPhysicalDevicePrimitivesGeneratedQueryFeaturesEXT
    Struct { s_type: 1000382000, sources: "VK_EXT_primitives_generated_query", absorbs: false, suffix: "", features: &["primitivesGeneratedQuery", "primitivesGeneratedQueryWithRasterizerDiscard", "primitivesGeneratedQueryWithNonZeroStreams"] },
    // VkPhysicalDeviceRayTracingMaintenance1FeaturesKHR
    Struct { s_type: 1000386000, sources: "VK_KHR_ray_tracing_maintenance1", absorbs: false, suffix: "", features: &["rayTracingMaintenance1", "rayTracingPipelineTraceRaysIndirect2"] },
    // VkPhysicalDeviceShaderUntypedPointersFeaturesKHR
    Struct { s_type: 1000387000, sources: "VK_KHR_shader_untyped_pointers", absorbs: false, suffix: "", features: &["shaderUntypedPointers"] },
    // VkPhysicalDeviceGlobalPriorityQueryFeatures
    Struct { s_type: 1000388000, sources: "VK_VERSION_1_4 or VK_KHR_global_priority or VK_EXT_global_priority_query", absorbs: false, suffix: "", features: &["globalPriorityQuery"] },
    // VkPhysicalDeviceVideoEncodeRgbConversionFeaturesVALVE
    Struct { s_type: 1000390000, sources: "VK_VALVE_video_encode_rgb_conversion", absorbs: false, suffix: "", features: &["videoEncodeRgbConversion"] },
    // VkPhysicalDeviceImageViewMinLodFeaturesEXT
    Struct { s_type: 1000391000, sources: "VK_EXT_image_view_min_lod", absorbs: false, suffix: "", features: &["minLod"] },
    // VkPhysicalDeviceMultiDrawFeaturesEXT
    Struct { s_type: 1000392000, sources: "VK_EXT_multi_draw", absorbs: false, suffix: "", features: &["multiDraw"] },
    // VkPhysicalDeviceImage2DViewOf3DFeaturesEXT
    Struct { s_type: 1000393000, sources: "VK_EXT_image_2d_view_of_3d", absorbs: false, suffix: "", features: &["image2DViewOf3D", "sampler2DViewOf3D"] },
    // VkPhysicalDeviceShaderTileImageFeaturesEXT
    Struct { s_type: 1000395000, sources: "VK_EXT_shader_tile_image", absorbs: false, suffix: "", features: &["shaderTileImageColorReadAccess", "shaderTileImageDepthReadAccess", "shaderTileImageStencilReadAccess"] },
    // VkPhysicalDeviceOpacityMicromapFeaturesEXT
    Struct { s_type: 1000396005, sources: "VK_EXT_opacity_micromap", absorbs: false, suffix: "", features: &["micromap", "micromapCaptureReplay", "micromapHostCommands"] },
    // VkPhysicalDeviceDisplacementMicromapFeaturesNV
    Struct { s_type: 1000397000, sources: "VK_NV_displacement_micromap", absorbs: false, suffix: "", features: &["displacementMicromap"] },
    // VkPhysicalDeviceClusterCullingShaderFeaturesHUAWEI
    Struct { s_type: 1000404000, sources: "VK_HUAWEI_cluster_culling_shader", absorbs: false, suffix: "", features: &["clustercullingShader", "multiviewClusterCullingShader"] },
    // VkPhysicalDeviceBorderColorSwizzleFeaturesEXT
    Struct { s_type: 1000411000, sources: "VK_EXT_border_color_swizzle", absorbs: false, suffix: "", features: &["borderColorSwizzle", "borderColorSwizzleFromImage"] },
    // VkPhysicalDevicePageableDeviceLocalMemoryFeaturesEXT
    Struct { s_type: 1000412000, sources: "VK_EXT_pageable_device_local_memory", absorbs: false, suffix: "", features: &["pageableDeviceLocalMemory"] },
    // VkPhysicalDeviceMaintenance4Features
    Struct { s_type: 1000413000, sources: "VK_VERSION_1_3 or VK_KHR_maintenance4", absorbs: false, suffix: "", features: &["maintenance4"] },
    // VkPhysicalDeviceShaderSubgroupRotateFeatures
    Struct { s_type: 1000416000, sources: "VK_VERSION_1_4 or VK_KHR_shader_subgroup_rotate", absorbs: false, suffix: "", features: &["shaderSubgroupRotate", "shaderSubgroupRotateClustered"] },
    // VkPhysicalDeviceSchedulingControlsFeaturesARM
    Struct { s_type: 1000417001, sources: "VK_ARM_scheduling_controls", absorbs: false, suffix: "", features: &["schedulingControls"] },
    // VkPhysicalDeviceImageSlicedViewOf3DFeaturesEXT
    Struct { s_type: 1000418000, sources: "VK_EXT_image_sliced_view_of_3d", absorbs: false, suffix: "", features: &["imageSlicedViewOf3D"] },
    // VkPhysicalDeviceDescriptorSetHostMappingFeaturesVALVE
    Struct { s_type: 1000420000, sources: "VK_VALVE_descriptor_set_host_mapping", absorbs: false, suffix: "", features: &["descriptorSetHostMapping"] },
    // VkPhysicalDeviceDepthClampZeroOneFeaturesKHR
    Struct { s_type: 1000421000, sources: "VK_EXT_depth_clamp_zero_one or VK_KHR_depth_clamp_zero_one", absorbs: false, suffix: "", features: &["depthClampZeroOne"] },
    // VkPhysicalDeviceNonSeamlessCubeMapFeaturesEXT
    Struct { s_type: 1000422000, sources: "VK_EXT_non_seamless_cube_map", absorbs: false, suffix: "", features: &["nonSeamlessCubeMap"] },
    // VkPhysicalDeviceRenderPassStripedFeaturesARM
    Struct { s_type: 1000424000, sources: "VK_ARM_render_pass_striped", absorbs: false, suffix: "", features: &["renderPassStriped"] },
    // VkPhysicalDeviceFragmentDensityMapOffsetFeaturesEXT
    Struct { s_type: 1000425000, sources: "VK_QCOM_fragment_density_map_offset or VK_EXT_fragment_density_map_offset", absorbs: false, suffix: "", features: &["fragmentDensityMapOffset"] },
    // VkPhysicalDeviceCopyMemoryIndirectFeaturesNV
    Struct { s_type: 1000426000, sources: "VK_NV_copy_memory_indirect", absorbs: false, suffix: "", features: &["indirectCopy"] },
    // VkPhysicalDeviceMemoryDecompressionFeaturesEXT
    Struct { s_type: 1000427000, sources: "VK_NV_memory_decompression or VK_EXT_memory_decompression", absorbs: false, suffix: "", features: &["memoryDecompression"] },
    // VkPhysicalDeviceDeviceGeneratedCommandsComputeFeaturesNV
    Struct { s_type: 1000428000, sources: "VK_NV_device_generated_commands_compute", absorbs: false, suffix: "", features: &["deviceGeneratedCompute", "deviceGeneratedComputePipelines", "deviceGeneratedComputeCaptureReplay"] },
    // VkPhysicalDeviceRayTracingLinearSweptSpheresFeaturesNV
    Struct { s_type: 1000429008, sources: "VK_NV_ray_tracing_linear_swept_spheres", absorbs: false, suffix: "", features: &["spheres", "linearSweptSpheres"] },
    // VkPhysicalDeviceLinearColorAttachmentFeaturesNV
    Struct { s_type: 1000430000, sources: "VK_NV_linear_color_attachment", absorbs: false, suffix: "", features: &["linearColorAttachment"] },
    // VkPhysicalDeviceShaderMaximalReconvergenceFeaturesKHR
    Struct { s_type: 1000434000, sources: "VK_KHR_shader_maximal_reconvergence", absorbs: false, suffix: "", features: &["shaderMaximalReconvergence"] },
    // VkPhysicalDeviceImageCompressionControlSwapchainFeaturesEXT
    Struct { s_type: 1000437000, sources: "VK_EXT_image_compression_control_swapchain", absorbs: false, suffix: "", features: &["imageCompressionControlSwapchain"] },
    // VkPhysicalDeviceImageProcessingFeaturesQCOM
    Struct { s_type: 1000440000, sources: "VK_QCOM_image_processing", absorbs: false, suffix: "", features: &["textureSampleWeighted", "textureBoxFilter", "textureBlockMatch"] },
    // VkPhysicalDeviceNestedCommandBufferFeaturesEXT
    Struct { s_type: 1000451000, sources: "VK_EXT_nested_command_buffer", absorbs: false, suffix: "", features: &["nestedCommandBuffer", "nestedCommandBufferRendering", "nestedCommandBufferSimultaneousUse"] },
    // VkPhysicalDeviceExtendedDynamicState3FeaturesEXT
    Struct { s_type: 1000455000, sources: "VK_EXT_extended_dynamic_state3", absorbs: false, suffix: "", features: &["extendedDynamicState3TessellationDomainOrigin", "extendedDynamicState3DepthClampEnable", "extendedDynamicState3PolygonMode", "extendedDynamicState3RasterizationSamples", "extendedDynamicState3SampleMask", "extendedDynamicState3AlphaToCoverageEnable", "extendedDynamicState3AlphaToOneEnable", "extendedDynamicState3LogicOpEnable", "extendedDynamicState3ColorBlendEnable", "extendedDynamicState3ColorBlendEquation", "extendedDynamicState3ColorWriteMask", "extendedDynamicState3RasterizationStream", "extendedDynamicState3ConservativeRasterizationMode", "extendedDynamicState3ExtraPrimitiveOverestimationSize", "extendedDynamicState3DepthClipEnable", "extendedDynamicState3SampleLocationsEnable", "extendedDynamicState3ColorBlendAdvanced", "extendedDynamicState3ProvokingVertexMode", "extendedDynamicState3LineRasterizationMode", "extendedDynamicState3LineStippleEnable", "extendedDynamicState3DepthClipNegativeOneToOne", "extendedDynamicState3ViewportWScalingEnable", "extendedDynamicState3ViewportSwizzle", "extendedDynamicState3CoverageToColorEnable", "extendedDynamicState3CoverageToColorLocation", "extendedDynamicState3CoverageModulationMode", "extendedDynamicState3CoverageModulationTableEnable", "extendedDynamicState3CoverageModulationTable", "extendedDynamicState3CoverageReductionMode", "extendedDynamicState3RepresentativeFragmentTestEnable", "extendedDynamicState3ShadingRateImageEnable"] },
    // VkPhysicalDeviceSubpassMergeFeedbackFeaturesEXT
    Struct { s_type: 1000458000, sources: "VK_EXT_subpass_merge_feedback", absorbs: false, suffix: "", features: &["subpassMergeFeedback"] },
    // VkPhysicalDeviceTensorFeaturesARM
    Struct { s_type: 1000460009, sources: "VK_ARM_tensors", absorbs: false, suffix: "", features: &["tensorNonPacked", "shaderTensorAccess", "shaderStorageTensorArrayDynamicIndexing", "shaderStorageTensorArrayNonUniformIndexing", "descriptorBindingStorageTensorUpdateAfterBind", "tensors"] },
    // VkPhysicalDeviceDescriptorBufferTensorFeaturesARM
    Struct { s_type: 1000460018, sources: "VK_ARM_tensors and VK_EXT_descriptor_buffer", absorbs: false, suffix: "", features: &["descriptorBufferTensorDescriptors"] },
    // VkPhysicalDeviceShaderModuleIdentifierFeaturesEXT
    Struct { s_type: 1000462000, sources: "VK_EXT_shader_module_identifier", absorbs: false, suffix: "", features: &["shaderModuleIdentifier"] },
    // VkPhysicalDeviceOpticalFlowFeaturesNV
    Struct { s_type: 1000464000, sources: "VK_NV_optical_flow", absorbs: false, suffix: "", features: &["opticalFlow"] },
    // VkPhysicalDeviceLegacyDitheringFeaturesEXT
    Struct { s_type: 1000465000, sources: "VK_EXT_legacy_dithering", absorbs: false, suffix: "", features: &["legacyDithering"] },
    // VkPhysicalDevicePipelineProtectedAccessFeatures
    Struct { s_type: 1000466000, sources: "VK_VERSION_1_4 or VK_EXT_pipeline_protected_access", absorbs: false, suffix: "", features: &["pipelineProtectedAccess"] },
    // VkPhysicalDeviceExternalFormatResolveFeaturesANDROID
    Struct { s_type: 1000468000, sources: "VK_ANDROID_external_format_resolve", absorbs: false, suffix: "", features: &["externalFormatResolve"] },
    // VkPhysicalDeviceMaintenance5Features
    Struct { s_type: 1000470000, sources: "VK_VERSION_1_4 or VK_KHR_maintenance5", absorbs: false, suffix: "", features: &["maintenance5"] },
    // VkPhysicalDeviceAntiLagFeaturesAMD
    Struct { s_type: 1000476000, sources: "VK_AMD_anti_lag", absorbs: false, suffix: "", features: &["antiLag"] },
    // VkPhysicalDeviceDenseGeometryFormatFeaturesAMDX
    Struct { s_type: 1000478000, sources: "VK_AMDX_dense_geometry_format", absorbs: false, suffix: "", features: &["denseGeometryFormat"] },
    // VkPhysicalDevicePresentId2FeaturesKHR
    Struct { s_type: 1000479002, sources: "VK_KHR_present_id2", absorbs: false, suffix: "", features: &["presentId2"] },
    // VkPhysicalDevicePresentWait2FeaturesKHR
    Struct { s_type: 1000480001, sources: "VK_KHR_present_wait2", absorbs: false, suffix: "", features: &["presentWait2"] },
    // VkPhysicalDeviceRayTracingPositionFetchFeaturesKHR
    Struct { s_type: 1000481000, sources: "VK_KHR_ray_tracing_position_fetch", absorbs: false, suffix: "", features: &["rayTracingPositionFetch"] },
    // VkPhysicalDeviceShaderObjectFeaturesEXT
    Struct { s_type: 1000482000, sources: "VK_EXT_shader_object", absorbs: false, suffix: "", features: &["shaderObject"] },
    // VkPhysicalDevicePipelineBinaryFeaturesKHR
    Struct { s_type: 1000483000, sources: "VK_KHR_pipeline_binary", absorbs: false, suffix: "", features: &["pipelineBinaries"] },
    // VkPhysicalDeviceTilePropertiesFeaturesQCOM
    Struct { s_type: 1000484000, sources: "VK_QCOM_tile_properties", absorbs: false, suffix: "", features: &["tileProperties"] },
    // VkPhysicalDeviceAmigoProfilingFeaturesSEC
    Struct { s_type: 1000485000, sources: "VK_SEC_amigo_profiling", absorbs: false, suffix: "", features: &["amigoProfiling"] },
    // VkPhysicalDeviceMultiviewPerViewViewportsFeaturesQCOM
    Struct { s_type: 1000488000, sources: "VK_QCOM_multiview_per_view_viewports", absorbs: false, suffix: "", features: &["multiviewPerViewViewports"] },
    // VkPhysicalDeviceRayTracingInvocationReorderFeaturesNV
    Struct { s_type: 1000490000, sources: "VK_NV_ray_tracing_invocation_reorder", absorbs: false, suffix: "NV", features: &["rayTracingInvocationReorderNV"] },
    // VkPhysicalDeviceCooperativeVectorFeaturesNV
    Struct { s_type: 1000491000, sources: "VK_NV_cooperative_vector", absorbs: false, suffix: "", features: &["cooperativeVector", "cooperativeVectorTraining"] },
    // VkPhysicalDeviceExtendedSparseAddressSpaceFeaturesNV
    Struct { s_type: 1000492000, sources: "VK_NV_extended_sparse_address_space", absorbs: false, suffix: "", features: &["extendedSparseAddressSpace"] },
    // VkPhysicalDeviceLegacyVertexAttributesFeaturesEXT
    Struct { s_type: 1000495000, sources: "VK_EXT_legacy_vertex_attributes", absorbs: false, suffix: "", features: &["legacyVertexAttributes"] },
    // VkPhysicalDeviceShaderCoreBuiltinsFeaturesARM
    Struct { s_type: 1000497000, sources: "VK_ARM_shader_core_builtins", absorbs: false, suffix: "", features: &["shaderCoreBuiltins"] },
    // VkPhysicalDevicePipelineLibraryGroupHandlesFeaturesKHR
    Struct { s_type: 1000498000, sources: "VK_EXT_pipeline_library_group_handles or VK_KHR_pipeline_library_group_handles", absorbs: false, suffix: "", features: &["pipelineLibraryGroupHandles"] },
    // VkPhysicalDeviceDynamicRenderingUnusedAttachmentsFeaturesEXT
    Struct { s_type: 1000499000, sources: "VK_EXT_dynamic_rendering_unused_attachments", absorbs: false, suffix: "", features: &["dynamicRenderingUnusedAttachments"] },
    // VkPhysicalDeviceInternallySynchronizedQueuesFeaturesKHR
    Struct { s_type: 1000504000, sources: "VK_KHR_internally_synchronized_queues", absorbs: false, suffix: "", features: &["internallySynchronizedQueues"] },
    // VkPhysicalDeviceCooperativeMatrixFeaturesKHR
    Struct { s_type: 1000506000, sources: "VK_KHR_cooperative_matrix", absorbs: false, suffix: "", features: &["cooperativeMatrix", "cooperativeMatrixRobustBufferAccess"] },
    // VkPhysicalDeviceDataGraphFeaturesARM
    Struct { s_type: 1000507006, sources: "VK_ARM_data_graph", absorbs: false, suffix: "", features: &["dataGraph", "dataGraphUpdateAfterBind", "dataGraphSpecializationConstants", "dataGraphDescriptorBuffer", "dataGraphShaderModule"] },
    // VkPhysicalDeviceMultiviewPerViewRenderAreasFeaturesQCOM
    Struct { s_type: 1000510000, sources: "VK_QCOM_multiview_per_view_render_areas", absorbs: false, suffix: "", features: &["multiviewPerViewRenderAreas"] },
    // VkPhysicalDeviceVideoEncodeAV1FeaturesKHR
    Struct { s_type: 1000513004, sources: "VK_KHR_video_encode_av1", absorbs: false, suffix: "", features: &["videoEncodeAV1"] },
    // VkPhysicalDeviceVideoDecodeVP9FeaturesKHR
    Struct { s_type: 1000514000, sources: "VK_KHR_video_decode_vp9", absorbs: false, suffix: "", features: &["videoDecodeVP9"] },
    // VkPhysicalDeviceVideoMaintenance1FeaturesKHR
    Struct { s_type: 1000515000, sources: "VK_KHR_video_maintenance1", absorbs: false, suffix: "", features: &["videoMaintenance1"] },
    // VkPhysicalDevicePerStageDescriptorSetFeaturesNV
    Struct { s_type: 1000516000, sources: "VK_NV_per_stage_descriptor_set", absorbs: false, suffix: "", features: &["perStageDescriptorSet", "dynamicPipelineLayout"] },
    // VkPhysicalDeviceImageProcessing2FeaturesQCOM
    Struct { s_type: 1000518000, sources: "VK_QCOM_image_processing2", absorbs: false, suffix: "", features: &["textureBlockMatch2"] },
    // VkPhysicalDeviceCubicWeightsFeaturesQCOM
    Struct { s_type: 1000519001, sources: "VK_QCOM_filter_cubic_weights", absorbs: false, suffix: "", features: &["selectableCubicWeights"] },
    // VkPhysicalDeviceYcbcrDegammaFeaturesQCOM
    Struct { s_type: 1000520000, sources: "VK_QCOM_ycbcr_degamma", absorbs: false, suffix: "", features: &["ycbcrDegamma"] },
    // VkPhysicalDeviceCubicClampFeaturesQCOM
    Struct { s_type: 1000521000, sources: "VK_QCOM_filter_cubic_clamp", absorbs: false, suffix: "", features: &["cubicRangeClamp"] },
    // VkPhysicalDeviceAttachmentFeedbackLoopDynamicStateFeaturesEXT
    Struct { s_type: 1000524000, sources: "VK_EXT_attachment_feedback_loop_dynamic_state", absorbs: false, suffix: "", features: &["attachmentFeedbackLoopDynamicState"] },
    // VkPhysicalDeviceUnifiedImageLayoutsFeaturesKHR
    Struct { s_type: 1000527000, sources: "VK_KHR_unified_image_layouts", absorbs: false, suffix: "", features: &["unifiedImageLayouts", "unifiedImageLayoutsVideo"] },
    // VkPhysicalDeviceShaderFloatControls2Features
    Struct { s_type: 1000528000, sources: "VK_VERSION_1_4 or VK_KHR_shader_float_controls2", absorbs: false, suffix: "", features: &["shaderFloatControls2"] },
    // VkPhysicalDeviceExternalMemoryScreenBufferFeaturesQNX
    Struct { s_type: 1000529004, sources: "VK_QNX_external_memory_screen_buffer", absorbs: false, suffix: "", features: &["screenBufferImport"] },
    // VkPhysicalDeviceShaderExpectAssumeFeatures
    Struct { s_type: 1000544000, sources: "VK_VERSION_1_4 or VK_KHR_shader_expect_assume", absorbs: false, suffix: "", features: &["shaderExpectAssume"] },
    // VkPhysicalDeviceMaintenance6Features
    Struct { s_type: 1000545000, sources: "VK_VERSION_1_4 or VK_KHR_maintenance6", absorbs: false, suffix: "", features: &["maintenance6"] },
    // VkPhysicalDeviceDescriptorPoolOverallocationFeaturesNV
    Struct { s_type: 1000546000, sources: "VK_NV_descriptor_pool_overallocation", absorbs: false, suffix: "", features: &["descriptorPoolOverallocation"] },
    // VkPhysicalDeviceTileMemoryHeapFeaturesQCOM
    Struct { s_type: 1000547000, sources: "VK_QCOM_tile_memory_heap", absorbs: false, suffix: "", features: &["tileMemoryHeap"] },
    // VkPhysicalDeviceCopyMemoryIndirectFeaturesKHR
    Struct { s_type: 1000549000, sources: "VK_KHR_copy_memory_indirect", absorbs: false, suffix: "", features: &["indirectMemoryCopy", "indirectMemoryToImageCopy"] },
    // VkPhysicalDeviceVideoEncodeIntraRefreshFeaturesKHR
    Struct { s_type: 1000552004, sources: "VK_KHR_video_encode_intra_refresh", absorbs: false, suffix: "", features: &["videoEncodeIntraRefresh"] },
    // VkPhysicalDeviceVideoEncodeQuantizationMapFeaturesKHR
    Struct { s_type: 1000553009, sources: "VK_KHR_video_encode_quantization_map", absorbs: false, suffix: "", features: &["videoEncodeQuantizationMap"] },
    // VkPhysicalDeviceRawAccessChainsFeaturesNV
    Struct { s_type: 1000555000, sources: "VK_NV_raw_access_chains", absorbs: false, suffix: "", features: &["shaderRawAccessChains"] },
    // VkPhysicalDeviceShaderRelaxedExtendedInstructionFeaturesKHR
    Struct { s_type: 1000558000, sources: "VK_KHR_shader_relaxed_extended_instruction", absorbs: false, suffix: "", features: &["shaderRelaxedExtendedInstruction"] },
    // VkPhysicalDeviceCommandBufferInheritanceFeaturesNV
    Struct { s_type: 1000559000, sources: "VK_NV_command_buffer_inheritance", absorbs: false, suffix: "", features: &["commandBufferInheritance"] },
    // VkPhysicalDeviceMaintenance7FeaturesKHR
    Struct { s_type: 1000562000, sources: "VK_KHR_maintenance7", absorbs: false, suffix: "", features: &["maintenance7"] },
    // VkPhysicalDeviceShaderAtomicFloat16VectorFeaturesNV
    Struct { s_type: 1000563000, sources: "VK_NV_shader_atomic_float16_vector", absorbs: false, suffix: "", features: &["shaderFloat16VectorAtomics"] },
    // VkPhysicalDeviceShaderReplicatedCompositesFeaturesEXT
    Struct { s_type: 1000564000, sources: "VK_EXT_shader_replicated_composites", absorbs: false, suffix: "", features: &["shaderReplicatedComposites"] },
    // VkPhysicalDeviceShaderFloat8FeaturesEXT
    Struct { s_type: 1000567000, sources: "VK_EXT_shader_float8", absorbs: false, suffix: "", features: &["shaderFloat8", "shaderFloat8CooperativeMatrix"] },
    // VkPhysicalDeviceRayTracingValidationFeaturesNV
    Struct { s_type: 1000568000, sources: "VK_NV_ray_tracing_validation", absorbs: false, suffix: "", features: &["rayTracingValidation"] },
    // VkPhysicalDeviceClusterAccelerationStructureFeaturesNV
    Struct { s_type: 1000569000, sources: "VK_NV_cluster_acceleration_structure", absorbs: false, suffix: "", features: &["clusterAccelerationStructure"] },
    // VkPhysicalDevicePartitionedAccelerationStructureFeaturesNV
    Struct { s_type: 1000570000, sources: "VK_NV_partitioned_acceleration_structure", absorbs: false, suffix: "", features: &["partitionedAccelerationStructure"] },
    // VkPhysicalDeviceDeviceGeneratedCommandsFeaturesEXT
    Struct { s_type: 1000572000, sources: "VK_EXT_device_generated_commands", absorbs: false, suffix: "", features: &["deviceGeneratedCommands", "dynamicGeneratedPipelineLayout"] },
    // VkPhysicalDeviceFaultFeaturesKHR
    Struct { s_type: 1000573000, sources: "VK_KHR_device_fault", absorbs: false, suffix: "KHR", features: &["deviceFaultKHR", "deviceFaultVendorBinaryKHR", "deviceFaultReportMaskedKHR", "deviceFaultDeviceLostOnMaskedKHR"] },
    // VkPhysicalDeviceMaintenance8FeaturesKHR
    Struct { s_type: 1000574000, sources: "VK_KHR_maintenance8", absorbs: false, suffix: "", features: &["maintenance8"] },
    // VkPhysicalDeviceImageAlignmentControlFeaturesMESA
    Struct { s_type: 1000575000, sources: "VK_MESA_image_alignment_control", absorbs: false, suffix: "", features: &["imageAlignmentControl"] },
    // VkPhysicalDeviceShaderFmaFeaturesKHR
    Struct { s_type: 1000579000, sources: "VK_KHR_shader_fma", absorbs: false, suffix: "", features: &["shaderFmaFloat16", "shaderFmaFloat32", "shaderFmaFloat64"] },
    // VkPhysicalDevicePushConstantBankFeaturesNV
    Struct { s_type: 1000580001, sources: "VK_NV_push_constant_bank", absorbs: false, suffix: "", features: &["pushConstantBank"] },
    // VkPhysicalDeviceRayTracingInvocationReorderFeaturesEXT
    Struct { s_type: 1000581000, sources: "VK_EXT_ray_tracing_invocation_reorder", absorbs: false, suffix: "", features: &["rayTracingInvocationReorder"] },
    // VkPhysicalDeviceDepthClampControlFeaturesEXT
    Struct { s_type: 1000582000, sources: "VK_EXT_depth_clamp_control", absorbs: false, suffix: "", features: &["depthClampControl"] },
    // VkPhysicalDeviceMaintenance9FeaturesKHR
    Struct { s_type: 1000584000, sources: "VK_KHR_maintenance9", absorbs: false, suffix: "", features: &["maintenance9"] },
    // VkPhysicalDeviceVideoMaintenance2FeaturesKHR
    Struct { s_type: 1000586000, sources: "VK_KHR_video_maintenance2", absorbs: false, suffix: "", features: &["videoMaintenance2"] },
    // VkPhysicalDeviceHdrVividFeaturesHUAWEI
    Struct { s_type: 1000590000, sources: "VK_HUAWEI_hdr_vivid", absorbs: false, suffix: "", features: &["hdrVivid"] },
    // VkPhysicalDeviceCooperativeMatrix2FeaturesNV
    Struct { s_type: 1000593000, sources: "VK_NV_cooperative_matrix2", absorbs: false, suffix: "", features: &["cooperativeMatrixWorkgroupScope", "cooperativeMatrixFlexibleDimensions", "cooperativeMatrixReductions", "cooperativeMatrixConversions", "cooperativeMatrixPerElementOperations", "cooperativeMatrixTensorAddressing", "cooperativeMatrixBlockLoads"] },
    // VkPhysicalDevicePipelineOpacityMicromapFeaturesARM
    Struct { s_type: 1000596000, sources: "VK_ARM_pipeline_opacity_micromap", absorbs: false, suffix: "", features: &["pipelineOpacityMicromap"] },
    // VkPhysicalDeviceVideoEncodeFeedback2FeaturesKHR
    Struct { s_type: 1000598000, sources: "VK_KHR_video_encode_feedback2", absorbs: false, suffix: "", features: &["videoEncodeFeedback2"] },
    // VkPhysicalDevicePerformanceCountersByRegionFeaturesARM
    Struct { s_type: 1000605000, sources: "VK_ARM_performance_counters_by_region", absorbs: false, suffix: "", features: &["performanceCountersByRegion"] },
    // VkPhysicalDeviceShaderInstrumentationFeaturesARM
    Struct { s_type: 1000607000, sources: "VK_ARM_shader_instrumentation", absorbs: false, suffix: "", features: &["shaderInstrumentation"] },
    // VkPhysicalDeviceVertexAttributeRobustnessFeaturesEXT
    Struct { s_type: 1000608000, sources: "VK_EXT_vertex_attribute_robustness", absorbs: false, suffix: "", features: &["vertexAttributeRobustness"] },
    // VkPhysicalDeviceFormatPackFeaturesARM
    Struct { s_type: 1000609000, sources: "VK_ARM_format_pack", absorbs: false, suffix: "", features: &["formatPack"] },
    // VkPhysicalDeviceFragmentDensityMapLayeredFeaturesVALVE
    Struct { s_type: 1000611000, sources: "VK_VALVE_fragment_density_map_layered", absorbs: false, suffix: "", features: &["fragmentDensityMapLayered"] },
    // VkPhysicalDevicePresentMeteringFeaturesNV
    Struct { s_type: 1000613001, sources: "VK_NV_present_metering", absorbs: false, suffix: "", features: &["presentMetering"] },
    // VkPhysicalDeviceMultisampledRenderToSwapchainFeaturesEXT
    Struct { s_type: 1000616000, sources: "VK_EXT_multisampled_render_to_swapchain", absorbs: false, suffix: "", features: &["multisampledRenderToSwapchain"] },
    // VkPhysicalDeviceZeroInitializeDeviceMemoryFeaturesEXT
    Struct { s_type: 1000620000, sources: "VK_EXT_zero_initialize_device_memory", absorbs: false, suffix: "", features: &["zeroInitializeDeviceMemory"] },
    // VkPhysicalDeviceOpacityMicromapFeaturesKHR
    Struct { s_type: 1000623000, sources: "VK_KHR_opacity_micromap", absorbs: false, suffix: "KHR", features: &["micromapKHR"] },
    // VkPhysicalDeviceShader64BitIndexingFeaturesEXT
    Struct { s_type: 1000627000, sources: "VK_EXT_shader_64bit_indexing", absorbs: false, suffix: "", features: &["shader64BitIndexing"] },
    // VkPhysicalDeviceCustomResolveFeaturesEXT
    Struct { s_type: 1000628000, sources: "VK_EXT_custom_resolve", absorbs: false, suffix: "", features: &["customResolve"] },
    // VkPhysicalDeviceDataGraphModelFeaturesQCOM
    Struct { s_type: 1000629000, sources: "VK_QCOM_data_graph_model", absorbs: false, suffix: "", features: &["dataGraphModel"] },
    // VkPhysicalDeviceMaintenance10FeaturesKHR
    Struct { s_type: 1000630000, sources: "VK_KHR_maintenance10", absorbs: false, suffix: "", features: &["maintenance10"] },
    // VkPhysicalDeviceDataGraphOpticalFlowFeaturesARM
    Struct { s_type: 1000631000, sources: "VK_ARM_data_graph_optical_flow", absorbs: false, suffix: "", features: &["dataGraphOpticalFlow"] },
    // VkPhysicalDeviceShaderLongVectorFeaturesEXT
    Struct { s_type: 1000635000, sources: "VK_EXT_shader_long_vector", absorbs: false, suffix: "", features: &["longVector"] },
    // VkPhysicalDevicePipelineCacheIncrementalModeFeaturesSEC
    Struct { s_type: 1000637000, sources: "VK_SEC_pipeline_cache_incremental_mode", absorbs: false, suffix: "", features: &["pipelineCacheIncrementalMode"] },
    // VkPhysicalDeviceShaderUniformBufferUnsizedArrayFeaturesEXT
    Struct { s_type: 1000642000, sources: "VK_EXT_shader_uniform_buffer_unsized_array", absorbs: false, suffix: "", features: &["shaderUniformBufferUnsizedArray"] },
    // VkPhysicalDeviceComputeOccupancyPriorityFeaturesNV
    Struct { s_type: 1000645001, sources: "VK_NV_compute_occupancy_priority", absorbs: false, suffix: "", features: &["computeOccupancyPriority"] },
    // VkPhysicalDeviceMaintenance11FeaturesKHR
    Struct { s_type: 1000657000, sources: "VK_KHR_maintenance11", absorbs: false, suffix: "", features: &["maintenance11"] },
    // VkPhysicalDeviceCooperativeMatrixMaintenance1FeaturesEXT
    Struct { s_type: 1000659000, sources: "VK_EXT_cooperative_matrix_maintenance1", absorbs: false, suffix: "EXT", features: &["cooperativeMatrixProperties2EXT", "cooperativeMatrixReductionsEXT", "cooperativeMatrixConversionsEXT", "cooperativeMatrixPerElementOperationsEXT", "cooperativeMatrixGetCoordinateEXT"] },
    // VkPhysicalDeviceShaderSubgroupPartitionedFeaturesEXT
    Struct { s_type: 1000662000, sources: "VK_EXT_shader_subgroup_partitioned", absorbs: false, suffix: "", features: &["shaderSubgroupPartitioned"] },
    // VkPhysicalDeviceExtendedFlagsFeaturesKHR
    Struct { s_type: 1000668004, sources: "VK_KHR_extended_flags", absorbs: false, suffix: "", features: &["extendedFlags"] },
    // VkPhysicalDeviceCooperativeMatrixLayoutsFeaturesARM
    Struct { s_type: 1000670000, sources: "VK_ARM_cooperative_matrix_layouts", absorbs: false, suffix: "", features: &["cooperativeMatrixArmLayouts"] },
    // VkPhysicalDeviceShaderOCPMicroscalingTypesFeaturesEXT
    Struct { s_type: 1000672000, sources: "VK_EXT_shader_ocp_microscaling_types", absorbs: false, suffix: "", features: &["shaderFloat4", "shaderFloat6", "shaderFloat8UnsignedE8M0", "shaderMXInt8"] },
    // VkPhysicalDeviceShaderMixedFloatDotProductFeaturesVALVE
    Struct { s_type: 1000673000, sources: "VK_VALVE_shader_mixed_float_dot_product", absorbs: false, suffix: "", features: &["shaderMixedFloatDotProductFloat16AccFloat32", "shaderMixedFloatDotProductFloat16AccFloat16", "shaderMixedFloatDotProductBFloat16Acc", "shaderMixedFloatDotProductFloat8AccFloat32"] },
    // VkPhysicalDeviceThrottleHintFeaturesSEC
    Struct { s_type: 1000674000, sources: "VK_SEC_throttle_hint", absorbs: false, suffix: "", features: &["throttleHint"] },
    // VkPhysicalDeviceDataGraphNeuralAcceleratorStatisticsFeaturesARM
    Struct { s_type: 1000676002, sources: "VK_ARM_data_graph_neural_accelerator_statistics", absorbs: false, suffix: "", features: &["dataGraphNeuralAcceleratorStatistics"] },
    // VkPhysicalDevicePrimitiveRestartIndexFeaturesEXT
    Struct { s_type: 1000678000, sources: "VK_EXT_primitive_restart_index", absorbs: false, suffix: "", features: &["primitiveRestartIndex"] },
    // VkPhysicalDeviceImageTilingControlFeaturesEXT
    Struct { s_type: 1000687000, sources: "VK_EXT_image_tiling_control", absorbs: false, suffix: "", features: &["imageTilingControl"] },
    // VkPhysicalDeviceCooperativeMatrixDecodeVectorFeaturesNV
    Struct { s_type: 1000689000, sources: "VK_NV_cooperative_matrix_decode_vector", absorbs: false, suffix: "", features: &["cooperativeMatrixDecodeVector"] },
    // VkPhysicalDevicePrivateDataBaseHandleFeaturesNV
    Struct { s_type: 1000707000, sources: "VK_NV_private_data_base_handle", absorbs: false, suffix: "", features: &["privateDataBaseHandle"] },
    // VkPhysicalDeviceBufferDeviceAddressAllocationAlignmentFeaturesVALVE
    Struct { s_type: 1000709000, sources: "VK_VALVE_buffer_device_address_allocation_alignment", absorbs: false, suffix: "", features: &["bufferDeviceAddressAllocationAlignment"] },
    // VkPhysicalDeviceHdrSmpteSt209450FeaturesGOOGLE
    Struct { s_type: 1000718000, sources: "VK_GOOGLE_hdr_smpte_st_209450_metadata", absorbs: false, suffix: "", features: &["hdrSmpteSt209450"] },
];
