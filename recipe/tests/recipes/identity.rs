//! What does and does not tell two pipelines apart.

use vkwarm_recipe::{
    capture::CaptureError,
    schema::{self as s, Struct},
    tree::{Node, Value},
    vk::{DynamicState::*, pipeline_create, shader_create},
};

use crate::samples::*;

const RASTER: &Struct = &s::PIPELINE_RASTERIZATION_STATE_CREATE_INFO;
const DEPTH: &Struct = &s::PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO;
const BLEND: &Struct = &s::PIPELINE_COLOR_BLEND_STATE_CREATE_INFO;
const ATTACHMENT: &Struct = &s::PIPELINE_COLOR_BLEND_ATTACHMENT_STATE;

#[test]
fn a_value_counts_until_its_state_is_dynamic() {
    let mut store = Store::default();
    let tree = changed(graphics(&mut store), BLEND, "logicOpEnable", 1);
    let cases: [(_, _, _, Value); _] = [
        (LineWidth, RASTER, "lineWidth", 0.0.into()),
        (DepthBias, RASTER, "depthBiasClamp", f32::NAN.into()),
        (FrontFace, RASTER, "frontFace", 0.into()),
        (RasterizerDiscardEnable, RASTER, "rasterizerDiscardEnable", 1.into()),
        (DepthCompareOp, DEPTH, "depthCompareOp", 7.into()),
        (DepthBounds, DEPTH, "minDepthBounds", 9.0.into()),
        (StencilReference, &s::STENCIL_OP_STATE, "reference", 9.into()),
        (StencilOp, &s::STENCIL_OP_STATE, "failOp", 2.into()),
        (LogicOp, BLEND, "logicOp", 9.into()),
        (BlendConstants, BLEND, "blendConstants", vec![1.0; 4].into()),
        (ColorWriteMask, ATTACHMENT, "colorWriteMask", 1.into()),
        (Viewport, &s::VIEWPORT, "width", 1920.0.into()),
        (VertexInputBindingStride, &s::VERTEX_INPUT_BINDING_DESCRIPTION, "stride", 64.into()),
    ];
    for (state, schema, name, value) in cases {
        let other = changed(tree.clone(), schema, name, value);
        assert_ne!(store.add(&tree), store.add(&other), "{name}");
        let [a, b] = [tree.clone(), other].map(|it| store.add(&with_dynamic(it, &[state])));
        assert_eq!(a, b, "{name}");
    }
}

#[test]
fn order_in_a_chain_or_in_the_dynamic_states_does_not_count() {
    let mut store = Store::default();
    let tree = graphics(&mut store).with_next(Node::new(&s::PIPELINE_ROBUSTNESS_CREATE_INFO));
    let mut reversed = with_dynamic(tree.clone(), &[CullMode, Viewport, Scissor, CullMode]);
    reversed.chain.reverse();
    assert_eq!(
        store.add(&reversed),
        store.add(&with_dynamic(tree.clone(), &[Scissor, Viewport, CullMode]))
    );
    assert_eq!(store.add(&with_dynamic(tree.clone(), &[])), store.add(&tree));
}

#[test]
fn blend_constants_count_only_when_a_factor_reads_them() {
    let mut store = Store::default();
    let unread = changed(graphics(&mut store), ATTACHMENT, "dstColorBlendFactor", 7);
    let other = changed(unread.clone(), BLEND, "blendConstants", vec![1.0; 4]);
    assert_eq!(store.add(&unread), store.add(&other));
}

#[test]
fn flags_that_change_the_code_count() {
    let mut store = Store::default();
    let tree = compute(&mut store);
    for flag in [pipeline_create::DISABLE_OPTIMIZATION, pipeline_create::CAPTURE_STATISTICS_KHR] {
        assert_eq!(store.object(&tree.clone().with("flags", flag)).flags(), Ok(flag));
    }
}

#[test]
fn a_shader_objects_heap_mappings_count_only_with_its_heap_flag() {
    let mut store = Store::default();
    let stage = heap_compute().node("stage").unwrap().clone();
    let mut identity = |flags: u32, chain: &[Node]| {
        let info = Node::new(&s::SHADER_CREATE_INFO_EXT).with("flags", flags).with("pName", "main");
        let root = Node::new(&s::SHADER_OBJECTS_CREATE_INFO)
            .with("pCreateInfos", vec![Node { chain: chain.into(), ..info }])
            .with("pModules", vec![stage.get("module").clone()]);
        store.add(&root)
    };
    assert_eq!(identity(0, &stage.chain), identity(0, &[]));
    let heaps = shader_create::DESCRIPTOR_HEAP_EXT;
    assert_ne!(identity(heaps, &stage.chain), identity(heaps, &[]));
}

#[test]
fn an_unknown_dynamic_state_is_refused_because_it_may_excuse_any_pointer() {
    let mut store = Store::default();
    let list = Node::new(&s::PIPELINE_DYNAMIC_STATE_CREATE_INFO).with("pDynamicStates", vec![77]);
    let tree = graphics(&mut store).with("pDynamicState", list);
    let unknown = CaptureError::UnknownValue { member: "pDynamicStates", value: 77 };
    assert_eq!(store.try_object(&tree), Err(unknown.into()));
}
