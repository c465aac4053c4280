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
        "maintenance5 or extendedFlags",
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

/// The needs that a device must meet, of a module with these capabilities and extensions.
fn required_of_shader(
    version: u32,
    capabilities: &[u32],
    extensions: &[&str],
) -> Vec<&'static str> {
    let mut words = vec![0x0723_0203, version, 0, 9, 0];
    words.extend(capabilities.iter().flat_map(|&it| [0x2_0011, it]));
    for name in extensions {
        let text = [name.as_bytes(), &[0; 4]].concat();
        let (text, _) = text.as_chunks();
        words.push((text.len() as u32 + 1) << 16 | 10);
        words.extend(text.iter().copied().map(u32::from_le_bytes));
    }
    words.extend([0x3_000e, 0, 1]);
    let bytes: Vec<_> = words.into_iter().flat_map(u32::to_le_bytes).collect();
    let found = of_module(&spirv::Module::parse(&bytes).unwrap());
    found.iter().filter(|it| !it.is_wish).map(|it| it.text).collect()
}

fn are_met(needs: &[&str], names: &str) -> bool {
    needs.iter().all(|need| is_met(need, |name| names.split(' ').any(|it| it == name)))
}

#[test]
fn a_condition_on_an_extension_is_met_by_each_of_its_forms() {
    let states = vec![DynamicState::LINE_RASTERIZATION_MODE_EXT.as_raw()];
    let needs =
        texts(&Node::new(&PIPELINE_DYNAMIC_STATE_CREATE_INFO).with("pDynamicStates", states));
    let feature = "extendedDynamicState3LineRasterizationMode";
    for form in ["VK_EXT_line_rasterization", "VK_KHR_line_rasterization", "VK_VERSION_1_4"] {
        assert!(are_met(&needs, &format!("{feature} {form}")), "{form}");
        assert!(!are_met(&needs, form), "{form}");
    }
    assert!(!are_met(&needs, feature));
}

#[test]
fn no_need_names_a_promoted_extension_without_what_it_became() {
    // Parts of these were left out when the rest was promoted.
    let left_behind = ["VK_EXT_extended_dynamic_state2", "VK_EXT_opacity_micromap"];
    let values = generated_state::MEMBERS.iter().flat_map(|it| it.2.values).map(|it| it.2);
    let structs = generated_state::STRUCTS.iter().map(|it| it.1);
    let extensions = generated_spirv::EXTENSIONS.iter().map(|it| it.2);
    for need in values.chain(structs).chain(extensions) {
        for (earlier, later) in promotions().filter(|it| !left_behind.contains(&it.0)) {
            for names in alternatives(need).filter(|names| names.clone().any(|it| it == earlier)) {
                let has = |name: &str| {
                    let is_in_later = version(name).is_some_and(|it| Some(it) <= version(later));
                    let is_beside = name != earlier && names.clone().any(|it| it == name);
                    name == later || is_in_later || is_beside
                };
                assert!(is_met(need, has), "{need} is not met by {later}");
            }
        }
    }
}

#[test]
fn promoted_spirv_is_met_by_each_of_its_forms() {
    for (extension, form) in [
        ("SPV_NV_compute_shader_derivatives", "VK_KHR_compute_shader_derivatives"),
        ("SPV_KHR_fragment_shader_barycentric", "VK_NV_fragment_shader_barycentric"),
        ("SPV_EXT_physical_storage_buffer", "VK_VERSION_1_2"),
        ("SPV_AMD_gpu_shader_half_float", "VK_KHR_shader_float16_int8"),
    ] {
        let needs = required_of_shader(0x1_0000, &[], &[extension]);
        assert!(are_met(&needs, form) && !are_met(&needs, ""), "{extension}: {needs:?}");
    }
    for (capability, enough) in shader::PROMOTED_CAPABILITIES {
        assert!(alternatives(enough).flatten().all(is_name), "{enough}");
        let needs = required_of_shader(0x1_0000, &[capability as u32], &[]);
        assert!(are_met(&needs, "VK_EXT_shader_viewport_index_layer"), "{capability:?}");
        assert!(are_met(&needs, "shaderOutputLayer shaderOutputViewportIndex"), "{capability:?}");
        assert!(!are_met(&needs, "VK_VERSION_1_2"), "{capability:?}");
    }
}

#[test]
fn spirv_that_vk_xml_does_not_list_is_left_to_the_driver() {
    let unlisted = [spirv::Capability::Groups as u32, 60_000];
    let extensions = ["SPV_KHR_from_next_year", "SPV_GOOGLE_user_type"];
    assert_eq!(required_of_shader(0x1_0900, &unlisted, &extensions), ["VK_VERSION_1_3"]);
}

#[test]
fn no_bit_of_a_mask_is_required_and_all_bits_ask_for_nothing() {
    // These switch things on, or name one thing. Any other set of flags must be a mask.
    let switches = ["flags", "pBindingFlags", "stage", "depthResolveMode", "stencilResolveMode"];
    let mut masks = 0;
    for &(id, member, group) in generated_state::MEMBERS {
        if group.is_flags && !switches.contains(&member) {
            let node = |bits: u64| Node::new(schema::STRUCTS[id as usize]).with(member, bits);
            for &(bit, name, _) in group.values {
                assert_eq!(texts(&node(bit)), texts(&node(0)), "{name} in {member}");
            }
            if rules::is_mask(member) {
                masks += 1;
                for all in [0x7fff_ffff, 0xffff_ffff] {
                    assert_eq!(of_node(&node(all)), of_node(&node(0)), "{id:?} {member}");
                }
            }
        }
    }
    assert!(masks > 10, "{masks}");
}

#[test]
fn an_unknown_value_is_refused_unless_an_extension_may_have_added_it() {
    let of_type = |number: u32| {
        texts(&Node::new(&DESCRIPTOR_SET_LAYOUT_BINDING).with("descriptorType", number))
    };
    assert_eq!(of_type(1_000_999_000), [""; 0]);
    assert_eq!(of_type(77), [NOT_VULKAN]);
    assert_eq!(of_type(0xcdcd_cdcd), [NOT_VULKAN]);
}
