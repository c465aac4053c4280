//! A pipeline's fixed state: all of it but the stages and the layout.

use std::collections::BTreeMap;

use ash::vk::{PrimitiveTopology as Topology, ShaderStageFlags as Stage};
use vkwarm_recipe::{
    Reference, needs, schema,
    spirv::Numeric,
    tree::{Node, Value},
    vk::pipeline_create::{DESCRIPTOR_BUFFER_EXT, DESCRIPTOR_HEAP_EXT, LIBRARY_KHR},
};

use super::{Primitive, key::key};

/// How a shader sees a format: the kind of its components, and whether they have 64 bits.
pub type Texel = (Numeric, bool);

#[derive(Debug)]
pub struct State {
    /// The stages that it was recorded with, and is valid for.
    pub stages: Stage,
    pub is_library: bool,
    pub uses_buffers: bool,
    pub uses_heaps: bool,
    /// The vertex attributes by location, unless they are dynamic or another library's.
    pub attributes: Option<BTreeMap<u32, Texel>>,
    pub topology: Option<Primitive>,
    /// The colour attachments, unless they are another library's.
    pub targets: Option<Vec<Option<Texel>>>,
    /// Which input attachments the subpass has.
    pub input_attachments: Vec<bool>,
    pub has_views: bool,
}

impl State {
    /// A key that pipelines with equal states share.
    pub fn key(pipeline: &Node, stages: Stage) -> (u128, u32) {
        (key(pipeline, &["stageCount", "pStages", "stage", "layout"]), stages.as_raw())
    }

    pub fn of(
        pipeline: &Node,
        stages: Stage,
        node: &dyn Fn(Reference) -> Option<Node>,
    ) -> Option<Self> {
        let has_flag = |flag| pipeline.number("flags") & flag != 0;
        let attribute = |it: &Node| (it.number("location") as u32, texel(it.number("format")));
        let mut state = Self {
            stages,
            is_library: has_flag(LIBRARY_KHR),
            uses_buffers: has_flag(DESCRIPTOR_BUFFER_EXT),
            uses_heaps: has_flag(DESCRIPTOR_HEAP_EXT),
            attributes: (pipeline.node("pVertexInputState"))
                .map(|it| it.nodes("pVertexAttributeDescriptions").map(attribute).collect()),
            topology: pipeline
                .node("pInputAssemblyState")
                .map(|it| primitive(it.number("topology"))),
            targets: None,
            input_attachments: Vec::new(),
            has_views: false,
        };
        if let Some(pass) = pipeline.get("renderPass").reference() {
            state.read_subpass(&node(pass)?, pipeline.number("subpass") as usize)?;
        } else if let Some(info) = pipeline.chained(&schema::PIPELINE_RENDERING_CREATE_INFO) {
            let formats = info.get("pColorAttachmentFormats").elements().iter().map(Value::number);
            let targets: Vec<_> = formats.map(|it| (it != 0).then(|| texel(it))).collect();
            state.targets = (!state.is_library || !targets.is_empty()).then_some(targets);
            state.has_views = info.number("viewMask") != 0;
        }
        Some(state)
    }

    fn read_subpass(&mut self, pass: &Node, index: usize) -> Option<()> {
        let subpass = pass.nodes("pSubpasses").nth(index)?;
        let attachments = pass.get("pAttachments").elements();
        let format = |it: &Node| {
            Some(texel(attachments.get(it.number("attachment") as usize)?.node()?.number("format")))
        };
        self.targets = Some(subpass.nodes("pColorAttachments").map(format).collect());
        self.input_attachments =
            subpass.nodes("pInputAttachments").map(|it| format(it).is_some()).collect();
        self.has_views = subpass.number("viewMask") != 0
            || pass.chained(&schema::RENDER_PASS_MULTIVIEW_CREATE_INFO).is_some();
        Some(())
    }
}

fn texel(format: u64) -> Texel {
    let formats = needs::formats();
    let name = formats.binary_search_by_key(&format, |it| it.0).map_or("", |at| formats[at].1);
    let numeric = match name {
        _ if name.contains("_UINT") => Numeric::Unsigned,
        _ if name.contains("_SINT") => Numeric::Signed,
        _ => Numeric::Float,
    };
    (numeric, name.contains("R64"))
}

fn primitive(topology: u64) -> Primitive {
    match Topology::from_raw(topology as i32) {
        Topology::POINT_LIST => Primitive::Points,
        Topology::LINE_LIST | Topology::LINE_STRIP => Primitive::Lines,
        Topology::LINE_LIST_WITH_ADJACENCY | Topology::LINE_STRIP_WITH_ADJACENCY => {
            Primitive::AdjacentLines
        }
        Topology::TRIANGLE_LIST_WITH_ADJACENCY | Topology::TRIANGLE_STRIP_WITH_ADJACENCY => {
            Primitive::AdjacentTriangles
        }
        Topology::PATCH_LIST => Primitive::Patches,
        _ => Primitive::Triangles,
    }
}
