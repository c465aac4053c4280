//! What Vulkan and well-known engines say about enabling features, beyond what `vk.xml` holds.

use ash::vk;
use vkwarm_cache_format::Backend;
use vkwarm_recipe::Profile;

use super::Offer;

/// What a device does with a back end's results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// The device compiles results and loads them, as a worker's device does.
    Compile,
    /// The device only loads results, as a program's device does.
    Load,
}

/// The needs that a back end cannot work without.
///
/// Capturing binaries takes a flag that came with the `maintenance5` feature. Loading them takes
/// only the extension, as a dependency. A program's device must not get the feature, because the
/// program could notice: the loader then gives no address for a core command past the instance's
/// version.
pub(super) fn required_by(backend: Backend, role: Role) -> &'static [&'static str] {
    match (backend, role) {
        (Backend::Binary, Role::Compile) => &["maintenance5", "pipelineBinaries"],
        (Backend::Binary, Role::Load) => {
            &["VK_VERSION_1_4 or VK_KHR_maintenance5", "pipelineBinaries"]
        }
        (Backend::PipelineCache | Backend::DriverCache, _) => &[],
    }
}

/// The feature that lets us ask a driver whether it would have to compile a pipeline.
pub(super) const CACHE_CONTROL: &str = "pipelineCreationCacheControl";

/// The need for creation feedback, in which a driver says that it used our `VkPipelineCache` data.
pub(super) const FEEDBACK: &str = "VK_VERSION_1_3 or VK_EXT_pipeline_creation_feedback";

/// The feature that lets a worker record each shader's module identifier.
pub(super) const MODULE_IDENTIFIERS: &str = "shaderModuleIdentifier";

/// Pairs of a feature and another feature, without which the first is useless or not allowed.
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

/// Pairs of lists. Nothing in one list of a pair may be enabled with anything in the other.
pub(super) const CONFLICTS: &[(&[&str], &[&str])] = &[
    (SHADING_RATES, &["shadingRateImage", "fragmentDensityMap"]),
    (&["bufferDeviceAddress", "VK_KHR_buffer_device_address"], &["VK_EXT_buffer_device_address"]),
    (&["descriptorBuffer"], &["VK_AMD_shader_fragment_mask"]),
];

/// Pairs of an extension and the feature that stands for it in core Vulkan. If the struct that
/// holds the feature is chained, the extension may be enabled only together with the feature.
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

/// Pairs of a version and an extension's feature whose function that version always has, with no
/// feature to enable.
pub(super) const CORE_WITHOUT_FEATURE: &[(&str, &str)] =
    &[("VK_VERSION_1_3", "extendedDynamicState"), ("VK_VERSION_1_3", "extendedDynamicState2")];

/// The features that DXVK and vkd3d-proton enable wherever they can, but that an archive lacks if
/// it is old or comes from another GPU. A group of features is assumed only if the profile has none
/// of that group.
///
/// No archive records `smoothLines`. It changes RADV's code for a pipeline whose line mode is dynamic,
/// and is assumed of a program that has such pipelines, as Zink does.
pub(super) fn assumed_features(
    profile: &Profile,
    offer: &Offer,
) -> impl Iterator<Item = &'static str> {
    const ROBUSTNESS: &[&str] = &["robustBufferAccess2", "robustImageAccess2", "nullDescriptor"];
    const DYNAMIC_LINE_MODE: &str = "extendedDynamicState3LineRasterizationMode";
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
    let has_dynamic_lines = profile.needs.iter().any(|need| need.contains(DYNAMIC_LINE_MODE));
    groups
        .into_iter()
        .filter(is_unrecorded)
        .flatten()
        .copied()
        .chain(has_dynamic_lines.then_some("smoothLines"))
}
