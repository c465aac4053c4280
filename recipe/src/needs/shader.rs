//! What a SPIR-V module needs.

use ash::vk::ShaderStageFlags as Stage;

use super::{Need, Needs, UNKNOWN, generated_spirv};
use crate::spirv::{Capability, ExecutionMode, Module, Version};

/// What `module` asks of a device.
pub fn of_module(module: &Module<'_>) -> Vec<Need> {
    let mut needs = Needs::default();
    for &number in &module.capabilities {
        match generated_spirv::CAPABILITIES.binary_search_by_key(&number, |it| it.0) {
            Ok(index) => {
                let (_, name, need) = generated_spirv::CAPABILITIES[index];
                needs.require(need, format!("the SPIR-V capability {name}"));
            }
            Err(_) => needs.require(UNKNOWN, format!("the unknown SPIR-V capability {number}")),
        }
    }
    // An unknown extension is let through: whatever it adds to the code has a capability.
    for name in &module.extensions {
        if let Ok(index) = generated_spirv::EXTENSIONS.binary_search_by_key(name, |it| it.0) {
            let (name, need) = generated_spirv::EXTENSIONS[index];
            needs.require(need, name);
        }
    }
    needs.require(for_version(module.version), module.version.to_string());
    for wish in wishes(module) {
        needs.add(wish, "a shader", true);
    }
    needs.0
}

fn for_version(version: Version) -> &'static str {
    match version {
        Version(1, 0) => "",
        Version(1, 1..=3) => "VK_VERSION_1_1",
        Version(1, 4) => "VK_VERSION_1_2 or VK_KHR_spirv_1_4",
        Version(1, 5) => "VK_VERSION_1_2",
        Version(1, 6) => "VK_VERSION_1_3",
        _ => UNKNOWN,
    }
}

/// Features that allow something in a shader without a capability that says so. They only widen
/// what is valid, so they are wished for wherever the module could rely on them.
fn wishes(module: &Module<'_>) -> impl Iterator<Item = &'static str> {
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
    .filter_map(|(applies, wish)| applies.then_some(wish))
}
