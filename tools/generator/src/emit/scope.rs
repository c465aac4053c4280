//! Which parts of Vulkan recipes cover.

use crate::model::{Member, Model, Struct};

/// The create-infos that become objects.
pub const ROOTS: [&str; 10] = [
    "VkSamplerCreateInfo",
    "VkSamplerYcbcrConversionCreateInfo",
    "VkDescriptorSetLayoutCreateInfo",
    "VkPipelineLayoutCreateInfo",
    "VkRenderPassCreateInfo",
    "VkRenderPassCreateInfo2",
    "VkGraphicsPipelineCreateInfo",
    "VkComputePipelineCreateInfo",
    "VkRayTracingPipelineCreateInfoKHR",
    "VkShaderObjectsCreateInfo",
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

/// Members that belong to one call or one process, and so have no stored form. A shader object's
/// code is among them, because it is stored as a reference to a shader.
pub const TRANSIENT_MEMBERS: [&str; 6] = [
    "basePipelineHandle",
    "basePipelineIndex",
    "codeSize",
    "codeType",
    "pCode",
    "pShaderGroupCaptureReplayHandle",
];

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

/// The members of `item` that canonical bytes hold.
pub fn stored_members(item: &Struct) -> impl Iterator<Item = &Member> {
    item.members.iter().filter(|member| {
        let name = member.decl.name.as_str();
        name != "sType" && name != "pNext" && !TRANSIENT_MEMBERS.contains(&name)
    })
}
