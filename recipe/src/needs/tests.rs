use ash::vk::DynamicState;

use super::*;
use crate::{
    features,
    schema::{self, *},
    vk::{descriptor_binding, descriptor_type, pipeline_create, shader_stage},
};

fn texts(node: &Node) -> Vec<&'static str> {
    of_node(node).iter().filter(|it| !it.is_wish).map(|it| it.text).collect()
}

fn is_name(name: &str) -> bool {
    version(name).is_some() || extension(name).is_some() || features::locate(name).is_some()
}

#[test]
fn the_tables_name_only_what_vk_xml_has() {
    let values = || generated_state::MEMBERS.iter().flat_map(|it| it.2.values);
    for name in rules::VALUES.iter().flat_map(|it| it.1) {
        assert!(values().any(|it| it.1 == *name), "{name}");
    }
    for (id, member, _) in rules::SWITCHES {
        assert!(schema::STRUCTS[*id as usize].index_of(member).is_some(), "{id:?} {member}");
    }
    let needs = (rules::VALUES.iter().map(|it| it.0))
        .chain(rules::SWITCHES.iter().map(|it| it.2))
        .chain(rules::STRUCTS.iter().map(|it| it.1))
        .chain(values().map(|it| it.2).filter(|it| !it.is_empty()));
    for name in needs.flat_map(alternatives).flatten() {
        assert!(is_name(name), "{name}");
    }
}

#[test]
fn plain_state_needs_nothing() {
    let binding = Node::new(&DESCRIPTOR_SET_LAYOUT_BINDING).with("stageFlags", shader_stage::ALL);
    let layout = Node::new(&DESCRIPTOR_SET_LAYOUT_CREATE_INFO).with("pBindings", vec![binding]);
    assert_eq!(of_node(&layout), []);
    assert_eq!(of_node(&Node::new(&COMPUTE_PIPELINE_CREATE_INFO)), []);
}

#[test]
fn structs_values_and_flags_bring_their_needs() {
    let states =
        [DynamicState::CULL_MODE, DynamicState::POLYGON_MODE_EXT].map(|it| it.as_raw()).to_vec();
    let stage = Node::new(&PIPELINE_SHADER_STAGE_CREATE_INFO).with("stage", shader_stage::GEOMETRY);
    let pipeline = Node::new(&GRAPHICS_PIPELINE_CREATE_INFO)
        .with("flags", pipeline_create::DESCRIPTOR_HEAP_EXT)
        .with("pStages", vec![stage])
        .with(
            "pDynamicState",
            Node::new(&PIPELINE_DYNAMIC_STATE_CREATE_INFO).with("pDynamicStates", states),
        )
        .with_next(Node::new(&PIPELINE_RENDERING_CREATE_INFO).with("viewMask", 3));
    let found = texts(&pipeline);
    for need in [
        "descriptorHeap",
        "maintenance5",
        "geometryShader",
        "multiviewGeometryShader",
        "dynamicRendering",
        "VK_VERSION_1_3 or VK_KHR_dynamic_rendering",
        "VK_VERSION_1_3 or extendedDynamicState",
        "extendedDynamicState3PolygonMode",
    ] {
        assert!(found.contains(&need), "{need} is not in {found:?}");
    }
}

#[test]
fn updating_after_bind_needs_the_feature_for_the_descriptors_type() {
    let binding = Node::new(&DESCRIPTOR_SET_LAYOUT_BINDING)
        .with("descriptorType", descriptor_type::STORAGE_IMAGE);
    let flags = Node::new(&DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO)
        .with("pBindingFlags", vec![descriptor_binding::UPDATE_AFTER_BIND]);
    let layout = Node::new(&DESCRIPTOR_SET_LAYOUT_CREATE_INFO)
        .with("pBindings", vec![binding])
        .with_next(flags);
    assert!(texts(&layout).contains(&"descriptorBindingStorageImageUpdateAfterBind"));
}

#[test]
fn an_image_layout_is_only_wished_for() {
    let present = ash::vk::ImageLayout::PRESENT_SRC_KHR.as_raw();
    let found = of_node(&Node::new(&ATTACHMENT_DESCRIPTION).with("finalLayout", present));
    assert_eq!((found[0].text, found[0].is_wish), ("VK_KHR_swapchain", true));
}

#[test]
fn a_shader_needs_its_capabilities_and_version() {
    let float16 = spirv::Capability::Float16 as u32;
    let words = [0x0723_0203, 0x0001_0400, 0, 9, 0, 0x2_0011, float16, 0x3_000e, 0, 1];
    let bytes = words.iter().flat_map(|word: &u32| word.to_le_bytes()).collect();
    let found = of_object(&Object { kind: Kind::Shader, bytes }).unwrap();
    let expected = [
        "VK_VERSION_1_2 or VK_KHR_spirv_1_4",
        "scalarBlockLayout or nothing",
        "shaderFloat16 or VK_AMD_gpu_shader_half_float",
        "uniformBufferStandardLayout or nothing",
    ];
    assert_eq!(Vec::from_iter(found), expected);
}
