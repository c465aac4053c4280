//! Emits the enum values and flag bits that hand-written code names.

use heck::AsUpperCamelCase;

use crate::model::Model;

/// For each group of constants: the Rust module, the Vulkan enum, the prefix of its names, and the
/// Rust type of its values.
const GROUPS: [(&str, &str, &str, &str); 13] = [
    ("blend_factor", "VkBlendFactor", "VK_BLEND_FACTOR_", "u32"),
    ("depth_clamp_mode", "VkDepthClampModeEXT", "VK_DEPTH_CLAMP_MODE_", "u32"),
    ("descriptor_binding", "VkDescriptorBindingFlagBits", "VK_DESCRIPTOR_BINDING_", "u32"),
    ("descriptor_type", "VkDescriptorType", "VK_DESCRIPTOR_TYPE_", "u32"),
    (
        "library_part",
        "VkGraphicsPipelineLibraryFlagBitsEXT",
        "VK_GRAPHICS_PIPELINE_LIBRARY_",
        "u32",
    ),
    ("pipeline_create", "VkPipelineCreateFlagBits2", "VK_PIPELINE_CREATE_2_", "u64"),
    ("result", "VkResult", "VK_", "i32"),
    ("sampler_create", "VkSamplerCreateFlagBits", "VK_SAMPLER_CREATE_", "u32"),
    (
        "set_layout_create",
        "VkDescriptorSetLayoutCreateFlagBits",
        "VK_DESCRIPTOR_SET_LAYOUT_CREATE_",
        "u32",
    ),
    ("shader_create", "VkShaderCreateFlagBitsEXT", "VK_SHADER_CREATE_", "u32"),
    (
        "shader_group_type",
        "VkRayTracingShaderGroupTypeKHR",
        "VK_RAY_TRACING_SHADER_GROUP_TYPE_",
        "u32",
    ),
    ("shader_stage", "VkShaderStageFlagBits", "VK_SHADER_STAGE_", "u32"),
    ("spirv_resource_type", "VkSpirvResourceTypeFlagBitsEXT", "VK_SPIRV_RESOURCE_TYPE_", "u32"),
];

/// Constants that vk.xml has renamed since they were released: the module, the old name and the new.
const RENAMED: [(&str, &str, &str); 1] =
    [("pipeline_create", "RAY_TRACING_OPACITY_MICROMAP_EXT", "RAY_TRACING_OPACITY_MICROMAP_KHR")];

pub fn emit(model: &Model) -> String {
    let mut text = String::new();
    for (module, group, prefix, ty) in GROUPS {
        text += &format!("/// `{group}`.\npub mod {module} {{\n");
        for (value, name) in by_value(model, group, prefix) {
            let name = name.replace("_BIT", "");
            let lead = if name.starts_with(char::is_numeric) { "_" } else { "" };
            let value =
                if group.contains("Bits") { format!("{value:#x}") } else { value.to_string() };
            text += &format!("    pub const {lead}{name}: {ty} = {value};\n");
        }
        for (_, old, new) in RENAMED.iter().filter(|it| it.0 == module) {
            text += &format!("    pub const {old}: {ty} = {new};\n");
        }
        text += "}\n\n";
    }
    text += "dynamic_states! {\n";
    for (value, name) in by_value(model, "VkDynamicState", "VK_DYNAMIC_STATE_") {
        let name = name.trim_end_matches("_EXT").trim_end_matches("_KHR");
        text += &format!("    {} = {value},\n", AsUpperCamelCase(name));
    }
    text + "}"
}

fn by_value<'a>(model: &'a Model, group: &str, prefix: &str) -> Vec<(i128, &'a str)> {
    let mut values: Vec<_> = model.enums[group]
        .iter()
        .map(|(name, &value)| (value, name.strip_prefix(prefix).unwrap_or(name)))
        .collect();
    values.sort();
    values
}
