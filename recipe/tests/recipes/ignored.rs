//! Every pointer that Vulkan may ignore is left alone when it does.

#![allow(unsafe_code)]

use std::collections::BTreeSet;

use bumpalo::Bump;
use vkwarm_recipe::{
    schema::{self as s, Shape, Struct, Type},
    tree::{Node, Value},
    vk::{DynamicState::*, Header, library_part::*, shader_stage},
};

use crate::{raw::Handles, samples::*};

/// A create-info, and pointers in one of its structs that are ignored.
type Case = (Node, &'static Struct, &'static [&'static str]);

const GRAPHICS: &Struct = &s::GRAPHICS_PIPELINE_CREATE_INFO;
const FRAGMENT_STATE: &[&str] = &["pMultisampleState", "pDepthStencilState", "pColorBlendState"];
const VERTEX_STATE: &[&str] = &["pVertexInputState", "pInputAssemblyState"];
const RASTER_STATE: &[&str] = &["pViewportState", "pRasterizationState", "pTessellationState"];

fn cases_of_parts(store: &mut Store) -> Vec<Case> {
    let whole = graphics(store);
    let part = |parts| as_library(whole.clone(), parts);
    let discarding = changed(
        whole.clone(),
        &s::PIPELINE_RASTERIZATION_STATE_CREATE_INFO,
        "rasterizerDiscardEnable",
        1,
    );
    let mesh = whole.clone().with("pStages", vec![stage(shader_stage::MESH_EXT)]);
    let mut linking = |tree: &Node, parts| {
        let library = store.add(&as_library(tree.clone(), PRE_RASTERIZATION_SHADERS_EXT));
        part(parts).with_next(
            Node::new(&s::PIPELINE_LIBRARY_CREATE_INFO_KHR).with("pLibraries", vec![library]),
        )
    };
    let after_discard = linking(&discarding, FRAGMENT_SHADER_EXT | FRAGMENT_OUTPUT_INTERFACE_EXT);
    let after_mesh = linking(&mesh, VERTEX_INPUT_INTERFACE_EXT);
    let mut in_pass =
        |colour, depth| whole.clone().with("renderPass", store.add(&render_pass(colour, depth)));
    let rendering = &s::PIPELINE_RENDERING_CREATE_INFO;
    let no_depth = changed(whole.clone(), rendering, "depthAttachmentFormat", 0);
    vec![
        (whole.clone(), GRAPHICS, &["pTessellationState"]),
        (part(VERTEX_INPUT_INTERFACE_EXT), GRAPHICS, FRAGMENT_STATE),
        (part(VERTEX_INPUT_INTERFACE_EXT), GRAPHICS, &["pStages", "layout", "renderPass"]),
        (part(PRE_RASTERIZATION_SHADERS_EXT), GRAPHICS, FRAGMENT_STATE),
        (part(FRAGMENT_SHADER_EXT), GRAPHICS, VERTEX_STATE),
        (part(FRAGMENT_SHADER_EXT), GRAPHICS, &["pColorBlendState"]),
        (part(FRAGMENT_SHADER_EXT), rendering, &["pColorAttachmentFormats"]),
        (part(FRAGMENT_OUTPUT_INTERFACE_EXT), GRAPHICS, RASTER_STATE),
        (
            part(FRAGMENT_OUTPUT_INTERFACE_EXT),
            GRAPHICS,
            &["pStages", "pDepthStencilState", "layout"],
        ),
        (discarding.clone(), GRAPHICS, FRAGMENT_STATE),
        (discarding, GRAPHICS, &["pViewportState"]),
        (after_discard, GRAPHICS, FRAGMENT_STATE),
        (mesh, GRAPHICS, VERTEX_STATE),
        (after_mesh, GRAPHICS, VERTEX_STATE),
        (in_pass(true, false), GRAPHICS, &["pDepthStencilState"]),
        (in_pass(false, true), GRAPHICS, &["pColorBlendState"]),
        (in_pass(true, true), rendering, &["pColorAttachmentFormats"]),
        (
            changed(no_depth, rendering, "stencilAttachmentFormat", 0),
            GRAPHICS,
            &["pDepthStencilState"],
        ),
        (
            changed(whole.clone(), rendering, "pColorAttachmentFormats", vec![0]),
            GRAPHICS,
            &["pColorBlendState"],
        ),
    ]
}

/// A struct in which each count is 1, so that its pointers would be followed.
fn counted(schema: &'static Struct) -> Node {
    let mut node = Node::new(schema);
    for counter in schema.members.iter().filter_map(|member| member.shape.counter()) {
        node.values[counter] = 1.into();
    }
    node
}

fn cases_of_dynamic_state(store: &mut Store) -> Vec<Case> {
    let whole = graphics(store);
    let plain = |states: &[_], schema, names| (with_dynamic(whole.clone(), states), schema, names);
    let chained = |state, link: Node, names| {
        let schema = link.schema;
        (extended(with_dynamic(whole.clone(), &[state]), link), schema, names)
    };
    let viewport = &s::PIPELINE_VIEWPORT_STATE_CREATE_INFO;
    let scaling = counted(&s::PIPELINE_VIEWPORT_W_SCALING_STATE_CREATE_INFO_NV);
    let modulation = counted(&s::PIPELINE_COVERAGE_MODULATION_STATE_CREATE_INFO_NV);
    let clamp = counted(&s::PIPELINE_VIEWPORT_DEPTH_CLAMP_CONTROL_CREATE_INFO_EXT);
    let locations = Node::new(&s::PIPELINE_SAMPLE_LOCATIONS_STATE_CREATE_INFO_EXT)
        .with("sampleLocationsInfo", counted(&s::SAMPLE_LOCATIONS_INFO_EXT));
    let located = |tree, link| -> Case {
        (extended(tree, link), &s::SAMPLE_LOCATIONS_INFO_EXT, &["pSampleLocations"])
    };
    vec![
        plain(&[Viewport, Scissor], viewport, &["pViewports", "pScissors"][..]),
        plain(&[ViewportWithCount, ScissorWithCount], viewport, &["pViewports", "pScissors"]),
        plain(&[VertexInput], GRAPHICS, &["pVertexInputState"]),
        plain(&[SampleMask], &s::PIPELINE_MULTISAMPLE_STATE_CREATE_INFO, &["pSampleMask"]),
        plain(
            &[ColorBlendEnable, ColorBlendEquation, ColorWriteMask],
            &s::PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
            &["pAttachments"],
        ),
        chained(LineWidth, scaling.clone(), &["pViewportWScalings"][..]),
        chained(
            ViewportWScalingNv,
            scaling.with("viewportWScalingEnable", 1),
            &["pViewportWScalings"],
        ),
        chained(LineWidth, modulation.clone(), &["pCoverageModulationTable"]),
        chained(
            CoverageModulationTableNv,
            modulation.with("coverageModulationTableEnable", 1),
            &["pCoverageModulationTable"],
        ),
        chained(LineWidth, clamp.clone(), &["pDepthClampRange"]),
        chained(DepthClampRange, clamp.with("depthClampMode", 1), &["pDepthClampRange"]),
        chained(
            ViewportSwizzleNv,
            counted(&s::PIPELINE_VIEWPORT_SWIZZLE_STATE_CREATE_INFO_NV),
            &["pViewportSwizzles"],
        ),
        chained(
            ExclusiveScissorNv,
            counted(&s::PIPELINE_VIEWPORT_EXCLUSIVE_SCISSOR_STATE_CREATE_INFO_NV),
            &["pExclusiveScissors"],
        ),
        chained(
            ViewportShadingRatePaletteNv,
            counted(&s::PIPELINE_VIEWPORT_SHADING_RATE_IMAGE_STATE_CREATE_INFO_NV),
            &["pShadingRatePalettes"],
        ),
        chained(
            ViewportCoarseSampleOrderNv,
            counted(&s::PIPELINE_VIEWPORT_COARSE_SAMPLE_ORDER_STATE_CREATE_INFO_NV),
            &["pCustomSampleOrders"],
        ),
        chained(
            DiscardRectangle,
            counted(&s::PIPELINE_DISCARD_RECTANGLE_STATE_CREATE_INFO_EXT),
            &["pDiscardRectangles"],
        ),
        chained(
            ColorWriteEnable,
            counted(&s::PIPELINE_COLOR_WRITE_CREATE_INFO_EXT),
            &["pColorWriteEnables"],
        ),
        located(whole.clone(), locations.clone()),
        located(
            with_dynamic(whole.clone(), &[SampleLocations]),
            locations.with("sampleLocationsEnable", 1),
        ),
    ]
}

fn other_cases(store: &mut Store) -> Vec<Case> {
    let early = as_library(graphics(store), PRE_RASTERIZATION_SHADERS_EXT);
    let on_early = |schema, names| (early.clone().with_next(counted(schema)), schema, names);
    let group = Node::new(&s::GRAPHICS_SHADER_GROUP_CREATE_INFO_NV)
        .with("pStages", vec![stage(shader_stage::MESH_EXT)]);
    let groups =
        Node::new(&s::GRAPHICS_PIPELINE_SHADER_GROUPS_CREATE_INFO_NV).with("pGroups", vec![group]);
    let buffer = counted(&s::DESCRIPTOR_SET_LAYOUT_BINDING).with("descriptorType", 6);
    let set_layout =
        Node::new(&s::DESCRIPTOR_SET_LAYOUT_CREATE_INFO).with("pBindings", vec![buffer]);
    let mappings = &s::SHADER_DESCRIPTOR_SET_AND_BINDING_MAPPING_INFO_EXT;
    vec![
        on_early(&s::CUSTOM_RESOLVE_CREATE_INFO_EXT, &["pColorAttachmentFormats"][..]),
        on_early(&s::ATTACHMENT_SAMPLE_COUNT_INFO_AMD, &["pColorAttachmentSamples"]),
        on_early(&s::RENDERING_ATTACHMENT_LOCATION_INFO, &["pColorAttachmentLocations"]),
        on_early(&s::RENDERING_INPUT_ATTACHMENT_INDEX_INFO, &["pColorAttachmentInputIndices"]),
        (
            graphics(store).with_next(groups),
            &s::GRAPHICS_SHADER_GROUP_CREATE_INFO_NV,
            &["pVertexInputState", "pTessellationState"],
        ),
        (set_layout, &s::DESCRIPTOR_SET_LAYOUT_BINDING, &["pImmutableSamplers"]),
        (extended(compute(store), counted(mappings)), mappings, &["pMappings"]),
        (heap_compute(), &s::COMPUTE_PIPELINE_CREATE_INFO, &["layout"]),
    ]
}

fn cases(store: &mut Store) -> Vec<Case> {
    [cases_of_parts(store), cases_of_dynamic_state(store), other_cases(store)].concat()
}

/// The address of the first `wanted` in `node`, which has been materialised at `at`.
unsafe fn locate(node: &Node, at: *mut u8, wanted: &Struct) -> Option<*mut u8> {
    if node.schema == wanted {
        return Some(at);
    }
    // SAFETY: the raw structs have the tree's shape, and its chain's order, with flags2 last.
    unsafe {
        let mut link = at;
        let chained = node.chain.iter().find_map(|next| {
            link = (*link.cast::<Header>()).p_next.cast_mut().cast();
            locate(next, link, wanted)
        });
        chained.or_else(|| {
            node.schema.members.iter().zip(&node.values).find_map(|(member, value)| {
                let first = value.elements().first().unwrap_or(value).node()?;
                let place = at.add(member.offset);
                locate(
                    first,
                    if member.shape == Shape::One { place } else { *place.cast() },
                    wanted,
                )
            })
        })
    }
}

#[test]
fn garbage_in_an_ignored_place_is_never_followed_and_changes_nothing() {
    let mut store = Store::default();
    for (tree, schema, names) in cases(&mut store) {
        let expected = store.object(&tree);
        let (mut handles, arena) = (Handles::default(), Bump::new());
        let raw =
            tree.materialise(&arena, |it| Some(handles.of(&store, it))).unwrap().as_ptr::<u8>();
        for name in names {
            let member = &schema.members[schema.index_of(name).unwrap()];
            let size = if member.shape == Shape::One { 8 } else { size_of::<usize>() };
            // SAFETY: the arena holds the struct, and the member is a handle or a pointer in it.
            unsafe {
                locate(&tree, raw.cast_mut(), schema)
                    .unwrap()
                    .add(member.offset)
                    .write_bytes(0xf8, size)
            };
        }
        assert_eq!(handles.capture(expected.kind, raw), Ok(expected.bytes), "{schema:?} {names:?}");
    }
}

/// A newer vk.xml fails here until each of its new pointers has a rule and a case above.
#[test]
fn every_pointer_that_vk_xml_does_not_vouch_for_has_a_case() {
    let mut uncovered: BTreeSet<_> = s::STRUCTS
        .iter()
        .flat_map(|it| {
            it.members.iter().filter(|member| member.unchecked).map(|member| (it.name, member.name))
        })
        .collect();
    assert!(uncovered.len() > 20);
    for (_, schema, names) in cases(&mut Store::default()) {
        uncovered.retain(|(owner, name)| *owner != schema.name || !names.contains(name));
    }
    assert_eq!(uncovered, BTreeSet::new());
}

#[test]
fn state_that_applies_is_all_kept() {
    fn assert_kept(given: &Node, stored: &Node) {
        for ((member, given), stored) in
            given.schema.members.iter().zip(&given.values).zip(&stored.values)
        {
            match (member.ty, given) {
                (_, Value::Null) => {}
                (_, Value::Struct(given)) => assert_kept(given, stored.node().unwrap()),
                (Type::Struct(_), Value::Array(given)) => {
                    let pairs = given.iter().zip(stored.elements());
                    assert_eq!(pairs.len(), given.len(), "{}", member.name);
                    pairs.for_each(|(a, b)| assert_kept(a.node().unwrap(), b.node().unwrap()));
                }
                _ => assert_eq!(given, stored, "{}", member.name),
            }
        }
        given.chain.iter().for_each(|it| assert_kept(it, stored.chained(it.schema).unwrap()));
    }
    let mut store = Store::default();
    let blend = &s::PIPELINE_COLOR_BLEND_STATE_CREATE_INFO;
    let whole = changed(graphics(&mut store), blend, "logicOpEnable", 1);
    for tree in [whole, ray_tracing(&mut store), render_pass(true, true), heap_compute()] {
        assert_kept(&tree, &Node::decode(&store.object(&tree)).unwrap());
    }
}
