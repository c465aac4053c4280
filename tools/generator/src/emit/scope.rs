//! Which parts of Vulkan recipes cover.

use crate::model::{Model, Struct};

/// The create-infos that become objects.
pub const ROOTS: [&str; 9] = [
    "VkSamplerCreateInfo",
    "VkSamplerYcbcrConversionCreateInfo",
    "VkDescriptorSetLayoutCreateInfo",
    "VkPipelineLayoutCreateInfo",
    "VkRenderPassCreateInfo",
    "VkRenderPassCreateInfo2",
    "VkGraphicsPipelineCreateInfo",
    "VkComputePipelineCreateInfo",
    "VkRayTracingPipelineCreateInfoKHR",
];

/// Chained structs that belong to one call or one process, and so have no stored form.
pub const TRANSIENT: [&str; 12] = [
    "VkComputePipelineIndirectBufferInfoNV",
    "VkDebugUtilsObjectNameInfoEXT",
    "VkOpaqueCaptureDescriptorDataCreateInfoEXT",
    "VkPipelineBinaryInfoKHR",
    "VkPipelineCreateFlags2CreateInfo",
    "VkPipelineCreationFeedbackCreateInfo",
    "VkPipelineShaderStageModuleIdentifierCreateInfoEXT",
    "VkRenderPassCreationFeedbackCreateInfoEXT",
    "VkRenderPassSubpassFeedbackCreateInfoEXT",
    "VkShaderModuleCreateInfo",
    "VkShaderModuleValidationCacheCreateInfoEXT",
    "VkValidationFeaturesEXT",
];

/// Members that belong to one call or one process, and so have no stored form.
pub const TRANSIENT_MEMBERS: [&str; 3] =
    ["basePipelineHandle", "basePipelineIndex", "pShaderGroupCaptureReplayHandle"];

/// Extensions that ash lacks, whose structs and commands are bound whole.
pub const BOUND_EXTENSIONS: [&str; 1] = ["VK_KHR_pipeline_binary"];

/// Whether `item` has a stored form.
pub fn is_stored(item: &Struct) -> bool {
    !TRANSIENT.contains(&item.name.as_str())
}

/// The structs and unions that canonical bytes can hold.
pub fn stored(model: &Model) -> Vec<&Struct> {
    model.closure(&ROOTS, is_stored).into_iter().filter(|it| is_stored(it)).collect()
}
