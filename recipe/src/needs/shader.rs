//! What a SPIR-V module needs.

use ash::vk::ShaderStageFlags as Stage;

use super::{NOT_VULKAN, Need, Needs, generated_spirv};
use crate::spirv::{Capability, ExecutionMode, Module, Version};

/// Capabilities that Vulkan 1.2 promoted under other numbers, with what a driver needs to compile
/// them in either form.
pub(super) const PROMOTED_CAPABILITIES: [(Capability, &str); 3] = [
    (Capability::ShaderLayer, "shaderOutputLayer or VK_EXT_shader_viewport_index_layer"),
    (
        Capability::ShaderViewportIndex,
        "shaderOutputViewportIndex or VK_EXT_shader_viewport_index_layer",
    ),
    (
        Capability::ShaderViewportIndexLayerEXT,
        "VK_EXT_shader_viewport_index_layer or VK_NV_viewport_array2 \
         or shaderOutputLayer and shaderOutputViewportIndex",
    ),
];

/// The capabilities that mark a module as OpenCL's.
const OPENCL_CAPABILITIES: [Capability; 2] = [Capability::Addresses, Capability::Kernel];

/// What `module` asks of a device.
///
/// A capability, extension or version that vk.xml does not list asks for nothing: a driver may be
/// newer than vk.xml, and only trying the module tells.
pub fn of_module(module: &Module<'_>) -> Vec<Need> {
    let mut needs = Needs::default();
    for &number in &module.capabilities {
        if let Ok(index) = generated_spirv::CAPABILITIES.binary_search_by_key(&number, |it| it.0) {
            let (_, name, valid) = generated_spirv::CAPABILITIES[index];
            let promoted = PROMOTED_CAPABILITIES.iter().find(|it| it.0 as u32 == number);
            let enough = promoted.map_or(valid, |it| it.1);
            needs.require_either(valid, enough, &format!("the SPIR-V capability {name}"));
        } else if let Some(found) = OPENCL_CAPABILITIES.iter().find(|&&it| it as u32 == number) {
            needs.require(NOT_VULKAN, format!("the SPIR-V capability {found:?}"));
        }
    }
    for name in &module.extensions {
        if let Ok(index) = generated_spirv::EXTENSIONS.binary_search_by_key(name, |it| it.0) {
            let (name, valid, enough) = generated_spirv::EXTENSIONS[index];
            // Google's extensions only annotate a module, and compilers skip the annotations.
            let enough = if name.starts_with("SPV_GOOGLE_") { "" } else { enough };
            needs.require_either(valid, enough, name);
        }
    }
    needs.require(for_version(module.version), module.version.to_string());
    for feature in optional_features(module) {
        needs.add(feature, "a shader", true);
    }
    needs.0
}

fn for_version(version: Version) -> &'static str {
    match version {
        Version(1, 0) => "",
        Version(1, 1..=3) => "VK_VERSION_1_1",
        Version(1, 4) => "VK_VERSION_1_2 or VK_KHR_spirv_1_4",
        Version(1, 5) => "VK_VERSION_1_2",
        _ => "VK_VERSION_1_3",
    }
}

/// Features that allow something in a shader without a capability that says so. They only widen
/// what is valid, so they are optional needs wherever the module could rely on them.
fn optional_features(module: &Module<'_>) -> impl Iterator<Item = &'static str> {
    let stages = module.entry_points.iter().fold(Stage::empty(), |all, it| all | it.stage());
    let before_rasterization = Stage::ALL_GRAPHICS ^ Stage::FRAGMENT;
    let can = |capability| module.capabilities.contains(&(capability as u32));
    let has_size_ids =
        module.entry_points.iter().any(|it| module.mode(it, ExecutionMode::LocalSizeId).is_some());
    [
        (true, "scalarBlockLayout"),
        (true, "uniformBufferStandardLayout"),
        (stages.contains(Stage::FRAGMENT), "fragmentStoresAndAtomics"),
        (stages.intersects(before_rasterization), "vertexPipelineStoresAndAtomics"),
        (stages.contains(Stage::COMPUTE), "shaderZeroInitializeWorkgroupMemory"),
        (has_size_ids, "maintenance4"),
        (module.uses_subgroups(), "shaderSubgroupExtendedTypes"),
        (can(Capability::ShaderClockKHR), "shaderSubgroupClock or shaderDeviceClock"),
        // Once one shader has the memory model enabled, every other needs this for its atomics.
        (can(Capability::VulkanMemoryModel), "vulkanMemoryModelDeviceScope"),
        (can(Capability::MeshShadingEXT), "meshShader"),
    ]
    .into_iter()
    .filter_map(|(applies, feature)| applies.then_some(feature))
}
