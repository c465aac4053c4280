//! Hand-made trees, and a store that turns them into objects.

use std::collections::HashMap;

use vkwarm_recipe::{
    Hash, Kind, Known, Object, Reference,
    schema::{self, Struct},
    tree::{CanonicalError, Canonicaliser, Node, Value},
    vk::{DynamicState, pipeline_create, shader_stage},
};

pub const RGBA8: u32 = 37;
pub const D32_S8: u32 = 130;

/// The objects that have been made so far. Any shader counts as known.
#[derive(Default)]
pub struct Store {
    pub known: HashMap<Hash, Known>,
    canonicaliser: Canonicaliser,
}

impl Store {
    pub fn try_object(&mut self, tree: &Node) -> Result<Object, CanonicalError> {
        let (object, known) = self.canonicaliser.run(tree, |it| resolve(&self.known, it))?;
        assert_eq!(Known::of(&object), Ok(known));
        self.known.insert(known.hash, known);
        Ok(object)
    }

    pub fn object(&mut self, tree: &Node) -> Object {
        self.try_object(tree).unwrap()
    }

    pub fn add(&mut self, tree: &Node) -> Reference {
        let object = self.object(tree);
        Reference { kind: object.kind, hash: object.hash() }
    }

    pub fn layout(&mut self) -> Reference {
        self.add(&Node::new(&schema::PIPELINE_LAYOUT_CREATE_INFO))
    }
}

pub fn resolve(known: &HashMap<Hash, Known>, reference: Reference) -> Option<Known> {
    match reference.kind {
        Kind::Shader => Some(Known::shader(reference.hash)),
        _ => known.get(&reference.hash).copied(),
    }
}

/// Applies `change` to the first struct of this type in `tree`, at any depth.
pub fn edit(tree: &mut Node, schema: &Struct, change: &mut dyn FnMut(&mut Node)) -> bool {
    if tree.schema == schema {
        change(tree);
        return true;
    }
    let held = tree.values.iter_mut().flat_map(|value| match value {
        Value::Array(elements) => elements.as_mut_slice(),
        one => std::slice::from_mut(one),
    });
    held.filter_map(Value::node_mut).chain(&mut tree.chain).any(|it| edit(it, schema, change))
}

/// `tree`, with one member of the first struct of this type changed.
pub fn changed(mut tree: Node, schema: &Struct, name: &str, value: impl Into<Value>) -> Node {
    let value = value.into();
    assert!(edit(&mut tree, schema, &mut |it| it.set(name, value.clone())), "no {schema:?}");
    tree
}

/// `tree`, with `link` chained to the first struct in it that takes one.
pub fn extended(mut tree: Node, link: Node) -> Node {
    let mut parents = schema::STRUCTS.iter().filter(|it| it.extenders.contains(&link.schema));
    assert!(parents.any(|parent| edit(&mut tree, parent, &mut |it| it.chain.push(link.clone()))));
    tree
}

/// The shader of a stage is named by the stage's bit.
pub fn stage(bit: u32) -> Node {
    Node::new(&schema::PIPELINE_SHADER_STAGE_CREATE_INFO)
        .with("stage", bit)
        .with("module", Reference { kind: Kind::Shader, hash: Hash::of(&bit.to_le_bytes()) })
        .with("pName", "main")
}

pub fn compute(store: &mut Store) -> Node {
    Node::new(&schema::COMPUTE_PIPELINE_CREATE_INFO)
        .with("stage", stage(shader_stage::COMPUTE))
        .with("layout", store.layout())
}

pub fn ray_tracing(store: &mut Store) -> Node {
    let group = ["closestHitShader", "anyHitShader", "intersectionShader"]
        .iter()
        .fold(Node::new(&schema::RAY_TRACING_SHADER_GROUP_CREATE_INFO_KHR), |it, name| {
            it.with(name, u32::MAX)
        });
    Node::new(&schema::RAY_TRACING_PIPELINE_CREATE_INFO_KHR)
        .with("pStages", vec![stage(shader_stage::RAYGEN_KHR)])
        .with("pGroups", vec![group])
        .with("maxPipelineRayRecursionDepth", 1)
        .with("layout", store.layout())
}

/// A whole, valid pipeline with dynamic rendering, in which most state is not the neutral value.
pub fn graphics(store: &mut Store) -> Node {
    let rendering = Node::new(&schema::PIPELINE_RENDERING_CREATE_INFO)
        .with("pColorAttachmentFormats", vec![RGBA8])
        .with("depthAttachmentFormat", D32_S8)
        .with("stencilAttachmentFormat", D32_S8);
    let assembly = Node::new(&schema::PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO)
        .with("topology", 4)
        .with("primitiveRestartEnable", 1);
    let multisample = Node::new(&schema::PIPELINE_MULTISAMPLE_STATE_CREATE_INFO)
        .with("rasterizationSamples", 4)
        .with("pSampleMask", vec![5])
        .with("alphaToCoverageEnable", 1);
    Node::new(&schema::GRAPHICS_PIPELINE_CREATE_INFO)
        .with("pStages", vec![stage(shader_stage::VERTEX), stage(shader_stage::FRAGMENT)])
        .with("pVertexInputState", vertex_input())
        .with("pInputAssemblyState", assembly)
        .with("pViewportState", viewport())
        .with("pRasterizationState", rasterization())
        .with("pMultisampleState", multisample)
        .with("pDepthStencilState", depth_stencil())
        .with("pColorBlendState", blend())
        .with("layout", store.layout())
        .with_next(rendering)
}

pub fn vertex_input() -> Node {
    let binding = Node::new(&schema::VERTEX_INPUT_BINDING_DESCRIPTION).with("stride", 20);
    let attribute = Node::new(&schema::VERTEX_INPUT_ATTRIBUTE_DESCRIPTION).with("format", 109);
    Node::new(&schema::PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO)
        .with("pVertexBindingDescriptions", vec![binding])
        .with("pVertexAttributeDescriptions", vec![attribute])
}

fn viewport() -> Node {
    let viewport = Node::new(&schema::VIEWPORT).with("width", 8.0).with("height", 8.0);
    Node::new(&schema::PIPELINE_VIEWPORT_STATE_CREATE_INFO)
        .with("pViewports", vec![viewport])
        .with("pScissors", vec![Node::new(&schema::RECT2_D)])
}

fn rasterization() -> Node {
    Node::new(&schema::PIPELINE_RASTERIZATION_STATE_CREATE_INFO)
        .with("depthClampEnable", 1)
        .with("polygonMode", 1)
        .with("cullMode", 2)
        .with("frontFace", 1)
        .with("depthBiasEnable", 1)
        .with("depthBiasSlopeFactor", 0.5)
        .with("lineWidth", 2.0)
}

fn depth_stencil() -> Node {
    let ones =
        |schema, names: &[&str]| names.iter().fold(Node::new(schema), |it, name| it.with(name, 1));
    let face = ones(
        &schema::STENCIL_OP_STATE,
        &["passOp", "compareOp", "compareMask", "writeMask", "reference"],
    );
    let tests = [
        "depthTestEnable",
        "depthWriteEnable",
        "depthCompareOp",
        "depthBoundsTestEnable",
        "stencilTestEnable",
    ];
    ones(&schema::PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO, &tests)
        .with("front", face)
        .with("maxDepthBounds", 0.5)
}

fn blend() -> Node {
    let attachment = Node::new(&schema::PIPELINE_COLOR_BLEND_ATTACHMENT_STATE)
        .with("blendEnable", 1)
        .with("srcColorBlendFactor", 6)
        .with("dstColorBlendFactor", 11)
        .with("colorWriteMask", 7);
    Node::new(&schema::PIPELINE_COLOR_BLEND_STATE_CREATE_INFO)
        .with("logicOp", 3)
        .with("pAttachments", vec![attachment])
        .with("blendConstants", vec![0.5; 4])
}

pub fn with_dynamic(tree: Node, states: &[DynamicState]) -> Node {
    let values: Vec<_> = states.iter().map(|it| it.as_raw()).collect();
    let list =
        Node::new(&schema::PIPELINE_DYNAMIC_STATE_CREATE_INFO).with("pDynamicStates", values);
    tree.with("pDynamicState", list)
}

pub fn as_library(tree: Node, parts: u32) -> Node {
    let declared =
        Node::new(&schema::GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT).with("flags", parts);
    tree.with("flags", pipeline_create::LIBRARY_KHR).with_next(declared)
}

/// One subpass, with or without each kind of attachment.
pub fn render_pass(colour: bool, depth: bool) -> Node {
    let attachment = |format: u32| {
        let description = Node::new(&schema::ATTACHMENT_DESCRIPTION).with("format", format);
        description.with("samples", 4).with("initialLayout", 1).with("finalLayout", 1)
    };
    let reference = |used, index| {
        let index = if used { index } else { u32::MAX };
        Node::new(&schema::ATTACHMENT_REFERENCE).with("attachment", index).with("layout", 1)
    };
    let subpass = Node::new(&schema::SUBPASS_DESCRIPTION)
        .with("pColorAttachments", vec![reference(colour, 0)])
        .with("pDepthStencilAttachment", reference(depth, 1));
    Node::new(&schema::RENDER_PASS_CREATE_INFO)
        .with("pAttachments", vec![attachment(RGBA8), attachment(D32_S8)])
        .with("pSubpasses", vec![subpass])
}

/// A compute pipeline on descriptor heaps, with an embedded sampler and a plain offset.
pub fn heap_compute() -> Node {
    let sampler = Node::new(&schema::SAMPLER_CREATE_INFO)
        .with("maxLod", 1000.0)
        .with_next(Node::new(&schema::SAMPLER_REDUCTION_MODE_CREATE_INFO).with("reductionMode", 2));
    let pushed = Node::new(&schema::DESCRIPTOR_MAPPING_SOURCE_PUSH_INDEX_EXT)
        .with("pushOffset", 8)
        .with("pEmbeddedSampler", sampler);
    let mapping = |source: u32| {
        Node::new(&schema::DESCRIPTOR_SET_AND_BINDING_MAPPING_EXT)
            .with("bindingCount", 1)
            .with("source", source)
    };
    let mappings = Node::new(&schema::SHADER_DESCRIPTOR_SET_AND_BINDING_MAPPING_INFO_EXT).with(
        "pMappings",
        vec![
            mapping(1).with("resourceMask", 1).with("sourceData", pushed),
            mapping(5).with("sourceData", 64),
        ],
    );
    Node::new(&schema::COMPUTE_PIPELINE_CREATE_INFO)
        .with("flags", pipeline_create::DESCRIPTOR_HEAP_EXT)
        .with("stage", stage(shader_stage::COMPUTE).with_next(mappings))
}
