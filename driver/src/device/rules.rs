//! What Vulkan and well-known engines say about enabling features, beyond what `vk.xml` holds.

use ash::vk;
use vkwarm_cache_format::Backend;
use vkwarm_recipe::Profile;

use super::Offer;

/// What a device does with a back end's results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// It makes and loads them, as a worker's does.
    Compile,
    /// It only loads them, as a program's does.
    Load,
}

/// The needs that a back end cannot work without.
///
/// Capturing binaries takes a flag that came with `maintenance5`. Loading them takes only that
/// extension, as a dependency. Its feature would show in a program's device: the loader then gives
/// no address for a core command past the instance's version.
pub(super) fn required_by(backend: Backend, role: Role) -> &'static [&'static str] {
    match (backend, role) {
        (Backend::Binary, Role::Compile) => &["maintenance5", "pipelineBinaries"],
        (Backend::Binary, Role::Load) => {
            &["VK_VERSION_1_4 or VK_KHR_maintenance5", "pipelineBinaries"]
        }
        (Backend::PipelineCache | Backend::DriverCache, _) => &[],
    }
}

/// Lets us ask a driver whether it would have to compile.
pub(super) const CACHE_CONTROL: &str = "pipelineCreationCacheControl";

/// Lets a driver say that it used our `VkPipelineCache` data.
pub(super) const FEEDBACK: &str = "VK_VERSION_1_3 or VK_EXT_pipeline_creation_feedback";

/// Lets a worker note each shader's module identifier.
pub(super) const MODULE_IDENTIFIERS: &str = "shaderModuleIdentifier";

/// Features that are of no use, or not allowed, without another.
pub(super) const FEATURE_DEPENDENCIES: &[(&str, &str)] = &[
    ("accelerationStructure", "bufferDeviceAddress"),
    ("descriptorBuffer", "bufferDeviceAddress"),
    ("descriptorBufferPushDescriptors", "descriptorBuffer"),
    ("multiviewGeometryShader", "multiview"),
    ("multiviewMeshShader", "multiview"),
    ("multiviewTessellationShader", "multiview"),
    ("primitiveFragmentShadingRateMeshShader", "primitiveFragmentShadingRate"),
    ("rayQuery", "accelerationStructure"),
    ("rayTracingPipeline", "accelerationStructure"),
    ("robustBufferAccess2", "robustBufferAccess"),
    ("shaderModuleIdentifier", CACHE_CONTROL),
    ("sparseImageFloat32AtomicAdd", "shaderImageFloat32AtomicAdd"),
    ("sparseImageFloat32AtomicMinMax", "shaderImageFloat32AtomicMinMax"),
    ("sparseImageFloat32Atomics", "shaderImageFloat32Atomics"),
    ("sparseImageInt64Atomics", "shaderImageInt64Atomics"),
    ("variablePointers", "variablePointersStorageBuffer"),
    ("vulkanMemoryModelDeviceScope", "vulkanMemoryModel"),
];

const SHADING_RATES: &[&str] = &[
    "pipelineFragmentShadingRate",
    "primitiveFragmentShadingRate",
    "attachmentFragmentShadingRate",
];

/// Nothing on one side may be enabled with anything on the other.
pub(super) const CONFLICTS: &[(&[&str], &[&str])] = &[
    (SHADING_RATES, &["shadingRateImage", "fragmentDensityMap"]),
    (&["bufferDeviceAddress", "VK_KHR_buffer_device_address"], &["VK_EXT_buffer_device_address"]),
    (&["descriptorBuffer"], &["VK_AMD_shader_fragment_mask"]),
];

/// Extensions that became a bare feature. Once the struct that holds the feature is chained, the
/// extension may be enabled only with it.
pub(super) const IMPLIED_FEATURES: &[(&str, &str)] = &[
    ("VK_EXT_descriptor_indexing", "descriptorIndexing"),
    ("VK_EXT_sampler_filter_minmax", "samplerFilterMinmax"),
    ("VK_EXT_shader_viewport_index_layer", "shaderOutputLayer"),
    ("VK_EXT_shader_viewport_index_layer", "shaderOutputViewportIndex"),
    ("VK_KHR_draw_indirect_count", "drawIndirectCount"),
    ("VK_KHR_push_descriptor", "pushDescriptor"),
    ("VK_KHR_sampler_mirror_clamp_to_edge", "samplerMirrorClampToEdge"),
    ("VK_KHR_shader_draw_parameters", "shaderDrawParameters"),
];

/// Versions, each with a feature that an extension has and the version took in with no feature.
pub(super) const CORE_WITHOUT_FEATURE: &[(&str, &str)] =
    &[("VK_VERSION_1_3", "extendedDynamicState"), ("VK_VERSION_1_3", "extendedDynamicState2")];

/// What the Direct3D translators enable wherever they can, and an archive lacks if it is old or
/// comes from another GPU. A group counts only if the profile has nothing of it.
pub(super) fn assumed_features(
    profile: &Profile,
    offer: &Offer,
) -> impl Iterator<Item = &'static str> {
    const ROBUSTNESS: &[&str] = &["robustBufferAccess2", "robustImageAccess2", "nullDescriptor"];
    const MAINTENANCE_8: &[&str] = &["maintenance8"];
    let application = &profile.application;
    let since = |major, minor, patch, group: &'static [&'static str]| {
        let reached = application.engine_version >= vk::make_api_version(0, major, minor, patch);
        if reached { group } else { &[] }
    };
    // vkd3d-proton turns mesh shaders off on a GPU without barycentrics.
    let has_barycentrics = offer.has("VK_KHR_fragment_shader_barycentric");
    let mesh: &[&str] = if has_barycentrics { &["meshShaderQueries"] } else { &[] };
    let groups = match application.engine.as_deref() {
        Some("DXVK") => vec![ROBUSTNESS, since(3, 0, 0, MAINTENANCE_8)],
        Some("vkd3d") => {
            vec![ROBUSTNESS, SHADING_RATES, since(2, 7, 0, mesh), since(2, 14, 1, MAINTENANCE_8)]
        }
        _ => Vec::new(),
    };
    let is_unrecorded = |group: &&[&str]| !group.iter().any(|&it| profile.features.contains(it));
    groups.into_iter().filter(is_unrecorded).flatten().copied()
}
