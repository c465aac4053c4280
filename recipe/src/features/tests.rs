#![allow(unsafe_code)]

use std::{collections::BTreeSet, ffi::c_void, ptr};

use ash::vk::{self, StructureType as Type};

use super::*;

fn read(head: *const c_void) -> BTreeSet<String> {
    // SAFETY: each test passes a chain that it keeps alive.
    unsafe { of_device(&vk::DeviceCreateInfo { p_next: head, ..Default::default() }) }
}

fn types(head: *const c_void) -> Vec<Type> {
    // SAFETY: as in `read`.
    let follow = |at: *const c_void| unsafe { at.cast::<vk::BaseInStructure<'_>>().as_ref() };
    let all = std::iter::successors(follow(head), |it| follow(it.p_next.cast()));
    all.map(|it| it.s_type).collect()
}

fn set(names: &[&str]) -> BTreeSet<String> {
    names.iter().map(|&name| name.to_owned()).collect()
}

#[test]
fn a_feature_has_one_name_through_any_struct() {
    let core = vk::PhysicalDeviceFeatures::default().inherited_queries(true);
    let mut own = vk::PhysicalDeviceShaderFloat16Int8Features::default().shader_int8(true);
    let old = vk::DeviceCreateInfo::default().enabled_features(&core).push_next(&mut own);
    let mut all = vk::PhysicalDeviceFeatures2::default().features(core);
    let mut absorbing = vk::PhysicalDeviceVulkan12Features::default().shader_int8(true);
    let new = vk::DeviceCreateInfo::default().push_next(&mut all).push_next(&mut absorbing);
    for info in [old, new] {
        // SAFETY: `info` borrows what it points at.
        assert_eq!(unsafe { of_device(&info) }, set(&["inheritedQueries", "shaderInt8"]));
    }
}

#[test]
fn members_that_share_a_name_stay_apart() {
    let nv = Type::PHYSICAL_DEVICE_MESH_SHADER_FEATURES_NV.as_raw();
    let ext = Type::PHYSICAL_DEVICE_MESH_SHADER_FEATURES_EXT.as_raw();
    assert_eq!(name(nv, "meshShader"), Some("meshShaderNV"));
    assert_eq!(name(ext, "meshShader"), Some("meshShader"));
    assert_eq!(locate("meshShaderNV"), Some((nv, "meshShader")));
    assert_eq!(name(ext, "nonsense"), None);
}

#[test]
fn every_feature_reads_back_from_a_built_chain() {
    let others = generated::STRUCTS.iter().filter(|it| it.s_type != CORE);
    let all: Vec<_> = others.flat_map(|it| it.features).copied().collect();
    assert_eq!(read(Chain::enabling(all.iter().copied(), &|_| true).head()), set(&all));
    assert_eq!(core(|name| name == "shaderInt64").shader_int64, vk::TRUE);
}

#[test]
fn an_absorbed_struct_never_stands_beside_its_absorber() {
    let wanted = ["shaderInt8", "drawIndirectCount", "maintenance4"];
    let chain = Chain::enabling(wanted, &|need| need != "VK_VERSION_1_3");
    let expected =
        [Type::PHYSICAL_DEVICE_MAINTENANCE_4_FEATURES, Type::PHYSICAL_DEVICE_VULKAN_1_2_FEATURES];
    assert_eq!(types(chain.head()), expected);
}

#[test]
fn amending_sets_the_bit_in_a_copy_of_the_programs_struct() {
    let mut last = vk::PhysicalDeviceMultiviewFeatures::default().multiview(true);
    let mut absorbing = vk::PhysicalDeviceVulkan13Features::default().maintenance4(true);
    let mut first = vk::DevicePrivateDataCreateInfo::default().private_data_slot_request_count(7);
    let info = vk::DeviceCreateInfo::default()
        .push_next(&mut last)
        .push_next(&mut absorbing)
        .push_next(&mut first);
    let added = ["pipelineCreationCacheControl", "maintenance5"];
    // SAFETY: `info` borrows its chain, which outlives the result.
    let chain = unsafe { Chain::amending(info.p_next, &added) }.unwrap();

    assert_eq!(read(chain.head()), &set(&added) | &set(&["multiview", "maintenance4"]));
    assert_eq!(read(info.p_next), set(&["multiview", "maintenance4"]));
    assert_eq!(types(chain.head())[0], Type::PHYSICAL_DEVICE_MAINTENANCE_5_FEATURES_KHR);
    assert_eq!(types(chain.head())[1..], types(info.p_next));
    // SAFETY: the second struct has just been shown to be of this type.
    let copy = unsafe {
        &*(*chain.head().cast::<vk::BaseInStructure<'_>>())
            .p_next
            .cast::<vk::DevicePrivateDataCreateInfo<'_>>()
    };
    assert_eq!(copy.private_data_slot_request_count, 7);
}

#[test]
fn an_unknown_struct_blocks_only_a_change_behind_it() {
    let absorbing = vk::PhysicalDeviceVulkan13Features::default();
    let unknown = vk::BaseInStructure {
        s_type: Type::from_raw(77),
        p_next: ptr::from_ref(&absorbing).cast(),
        ..Default::default()
    };
    // SAFETY: both structs outlive the results.
    let amend = |feature| unsafe { Chain::amending(ptr::from_ref(&unknown).cast(), &[feature]) };
    assert_eq!(amend("pipelineCreationCacheControl").err(), Some(UnknownStruct(77)));
    assert_eq!(read(amend("maintenance5").unwrap().head()), set(&["maintenance5"]));
}
