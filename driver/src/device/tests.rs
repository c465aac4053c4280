#![allow(unsafe_code)]

use std::collections::BTreeSet;

use ash::vk;
use vkwarm_cache_format::Backend;
use vkwarm_recipe::{Origin, Profile, features, needs};

use super::*;

fn set(names: &str) -> BTreeSet<String> {
    names.split_whitespace().map(str::to_owned).collect()
}

fn offer(minor: u32) -> Offer {
    Offer {
        version: vk::make_api_version(0, 1, minor, 0),
        extensions: set("VK_KHR_pipeline_binary VK_KHR_maintenance5 VK_KHR_dynamic_rendering
            VK_KHR_depth_stencil_resolve VK_KHR_create_renderpass2 VK_EXT_robustness2
            VK_KHR_swapchain VK_EXT_extended_dynamic_state VK_KHR_shader_atomic_int64
            VK_KHR_buffer_device_address VK_EXT_buffer_device_address
            VK_EXT_pipeline_creation_feedback VK_EXT_line_rasterization VK_KHR_line_rasterization"),
        features: set("pipelineBinaries maintenance5 robustBufferAccess robustBufferAccess2
            nullDescriptor geometryShader extendedDynamicState shaderBufferInt64Atomics
            shaderSharedInt64Atomics bufferDeviceAddress bufferDeviceAddressEXT smoothLines"),
        ..Offer::default()
    }
}

fn inferred(needs: &[&str]) -> Profile {
    Profile { needs: needs.iter().map(|&it| it.to_owned()).collect(), ..Profile::default() }
}

fn planned(profile: &Profile, minor: u32) -> Enabled {
    plan(profile, &offer(minor), Backend::DriverCache).unwrap()
}

#[test]
fn pipeline_binaries_bring_the_dependencies_that_the_version_lacks() {
    let extensions =
        |minor| plan(&Profile::default(), &offer(minor), Backend::Binary).unwrap().extensions;
    assert_eq!(extensions(4), set("VK_KHR_pipeline_binary"));
    assert_eq!(extensions(3), set("VK_KHR_pipeline_binary VK_KHR_maintenance5"));
    let older = "VK_KHR_dynamic_rendering VK_KHR_depth_stencil_resolve VK_KHR_create_renderpass2";
    assert_eq!(extensions(1), &extensions(3) | &set(older));
    assert!(!offer(0).has_backend(Backend::Binary));
}

#[test]
fn pipeline_caches_get_feedback_before_it_became_core() {
    let extensions = |minor| {
        plan(&Profile::default(), &offer(minor), Backend::PipelineCache).unwrap().extensions
    };
    assert_eq!(extensions(2), set("VK_EXT_pipeline_creation_feedback"));
    assert_eq!(extensions(3), set(""));
}

#[test]
fn an_inferred_profile_gets_only_what_it_needs() {
    let profile =
        inferred(&["geometryShader", "meshShader", "VK_VERSION_1_3 or extendedDynamicState"]);
    assert_eq!(planned(&profile, 3).features, set("geometryShader"));
    assert_eq!(planned(&profile, 3).extensions, set(""));
    assert_eq!(planned(&profile, 2).features, set("geometryShader extendedDynamicState"));
    assert_eq!(planned(&profile, 2).extensions, set("VK_EXT_extended_dynamic_state"));
}

#[test]
fn alternative_features_are_all_enabled_unless_they_conflict() {
    let profile = inferred(&[
        "shaderBufferInt64Atomics or shaderSharedInt64Atomics",
        "bufferDeviceAddress or bufferDeviceAddressEXT",
        "geometryShader or nothing",
    ]);
    let expected =
        "shaderBufferInt64Atomics shaderSharedInt64Atomics bufferDeviceAddress geometryShader";
    assert_eq!(planned(&profile, 3).features, set(expected));
}

#[test]
fn robustness_is_assumed_for_dxvk_only_where_the_archive_is_silent() {
    let mut profile = Profile::default();
    profile.application.engine = Some("DXVK".into());
    let all = set("robustBufferAccess robustBufferAccess2 nullDescriptor");
    assert_eq!(planned(&profile, 3).features, all);
    profile.features = set("nullDescriptor");
    assert_eq!(planned(&profile, 3).features, profile.features);
}

#[test]
fn smooth_lines_are_assumed_where_the_line_mode_is_dynamic() {
    let profile = inferred(&["extendedDynamicState3LineRasterizationMode and VK_VERSION_1_4"]);
    assert_eq!(planned(&profile, 4).features, set("smoothLines"));
}

#[test]
fn mesh_shader_queries_are_assumed_where_vkd3d_proton_enables_them() {
    let has_queries = |(major, minor), extensions| {
        let mut profile = Profile::default();
        profile.application.engine = Some("vkd3d".into());
        profile.application.engine_version = vk::make_api_version(0, major, minor, 0);
        let (extensions, features) = (set(extensions), set("meshShaderQueries"));
        let offer = Offer { extensions, features, ..offer(3) };
        plan(&profile, &offer, Backend::DriverCache).unwrap().has("meshShaderQueries")
    };
    let both = "VK_EXT_mesh_shader VK_KHR_fragment_shader_barycentric";
    assert!(has_queries((3, 0), both));
    assert!(!has_queries((2, 6), both));
    assert!(!has_queries((3, 0), "VK_EXT_mesh_shader"));
}

#[test]
fn a_learned_profile_gets_its_own_set_as_far_as_the_gpu_has_it() {
    let profile = Profile {
        origin: Origin::Learned,
        features: set("smoothLines shaderFloat64"),
        extensions: set("VK_KHR_line_rasterization VK_KHR_swapchain VK_NV_mesh_shader"),
        ..inferred(&["geometryShader"])
    };
    assert_eq!(planned(&profile, 3).features, set("smoothLines"));
    assert_eq!(planned(&profile, 3).extensions, set("VK_KHR_line_rasterization"));

    assert_eq!(instance_extensions(&profile), ["VK_KHR_surface"].into());
    let with_surface = Offer { instance_extensions: set("VK_KHR_surface"), ..offer(3) };
    assert!(plan(&profile, &with_surface, Backend::DriverCache).unwrap().has("VK_KHR_swapchain"));
}

#[test]
fn a_request_enables_its_plan_and_amending_it_gives_the_workers_device() {
    let profile =
        Profile { features: set("robustBufferAccess2"), ..inferred(&["bufferDeviceAddress"]) };
    for minor in 1..=4 {
        let (offer, own) = (offer(minor), planned(&profile, minor));
        let request = Request::new(&own);
        // SAFETY: the create-infos borrow what they point at.
        unsafe {
            let amended = Amended::new(&request.create_info(), &offer, Backend::Binary).unwrap();
            let mut expected = plan(&profile, &offer, Backend::Binary).unwrap();
            assert!(expected.features.remove("maintenance5"), "only a worker has the feature");
            assert_eq!(Enabled::of_device(&amended.create_info(), offer.version), expected);
            assert_eq!(amended.enabled(), &expected);
            assert_eq!(Enabled::of_device(&request.create_info(), offer.version), own);
        }
    }
}

#[test]
fn the_rules_name_real_features_and_extensions() {
    let pairs = rules::FEATURE_DEPENDENCIES
        .iter()
        .chain(rules::IMPLIED_FEATURES)
        .flat_map(|&(a, b)| [a, b]);
    let sides = rules::CONFLICTS.iter().flat_map(|&(a, b)| [a, b]).flatten().copied();
    for name in pairs.chain(sides).chain(rules::CORE_WITHOUT_FEATURE.iter().map(|it| it.1)) {
        assert!(features::locate(name).is_some() || needs::extension(name).is_some(), "{name}");
    }
}

fn learned(minor: u32, features: &str, extensions: &str) -> Profile {
    let mut profile = Profile {
        origin: Origin::Learned,
        features: set(features),
        extensions: set(extensions),
        ..Profile::default()
    };
    profile.application.api_version = vk::make_api_version(0, 1, minor, 0);
    profile
}

#[test]
fn a_learned_extension_is_replaced_by_its_earlier_or_later_form() {
    let (ext, khr) = ("VK_EXT_line_rasterization", "VK_KHR_line_rasterization");
    for (recorded, offered) in [(ext, khr), (khr, ext)] {
        let extensions = |minor| {
            let offer = Offer { extensions: set(offered), ..offer(minor) };
            plan(&learned(minor, "", recorded), &offer, Backend::DriverCache).unwrap().extensions
        };
        assert_eq!(extensions(3), set(offered));
        assert_eq!(extensions(4), set(""), "the version has it");
    }
}

#[test]
fn a_learned_version_is_replaced_by_the_extensions_that_it_took_in() {
    let on_1_3 = planned(&learned(4, "maintenance5", ""), 3);
    let expected = "VK_KHR_maintenance5 VK_EXT_line_rasterization VK_KHR_line_rasterization";
    assert_eq!(on_1_3.extensions, set(expected));
    let on_1_2 = planned(&learned(3, "dynamicRendering", ""), 2);
    assert!(on_1_2.has("VK_KHR_dynamic_rendering") && on_1_2.has("extendedDynamicState"));
    assert!(!on_1_2.has("VK_KHR_maintenance5"), "Vulkan 1.3 does not have it");
}

#[test]
fn asking_for_a_version_that_the_gpu_lacked_adds_nothing() {
    let profile = learned(4, "maintenance5 geometryShader", "VK_KHR_maintenance5");
    assert_eq!(planned(&profile, 3).extensions, profile.extensions);
}
