//! The fixed-function states that generated graphics pipelines vary. Every device supports them.

use ash::vk::{
    AttachmentLoadOp, AttachmentStoreOp, BlendFactor, CompareOp, CullModeFlags, DynamicState,
    Format, GraphicsPipelineLibraryFlagsEXT as Part, ImageLayout, PrimitiveTopology,
};
use serde_json::{Value, json};

pub const ALL_PARTS: Part = Part::from_raw(0b1111);

pub const TARGETS: [Format; 3] =
    [Format::R8G8B8A8_UNORM, Format::R16G16B16A16_SFLOAT, Format::B8G8R8A8_SRGB];
const ATTRIBUTES: [Format; 2] = [Format::R8G8B8A8_UNORM, Format::R16G16_SFLOAT];
const TOPOLOGIES: [PrimitiveTopology; 2] =
    [PrimitiveTopology::TRIANGLE_LIST, PrimitiveTopology::TRIANGLE_STRIP];
const CULL_MODES: [CullModeFlags; 3] =
    [CullModeFlags::NONE, CullModeFlags::BACK, CullModeFlags::FRONT];
const DEPTH_TESTS: [CompareOp; 4] =
    [CompareOp::LESS, CompareOp::LESS_OR_EQUAL, CompareOp::EQUAL, CompareOp::GREATER];
/// What the colour that is already there is multiplied by. Zero turns blending off.
const BLENDS: [BlendFactor; 3] =
    [BlendFactor::ZERO, BlendFactor::ONE_MINUS_SRC_ALPHA, BlendFactor::ONE];

/// An index into each of the tables above.
#[derive(Clone, Copy)]
pub struct State {
    attribute: usize,
    topology: usize,
    blend: usize,
    cull_mode: usize,
    depth_test: usize,
    pub target: usize,
}

impl State {
    /// How many states differ only in vertex input and blending, which lie outside the libraries
    /// that hold shaders.
    const INTERFACES: u32 = (ATTRIBUTES.len() * TOPOLOGIES.len() * BLENDS.len()) as u32;
    pub const COUNT: u32 =
        Self::INTERFACES * (CULL_MODES.len() * DEPTH_TESTS.len() * TARGETS.len()) as u32;

    pub fn numbered(number: u32) -> Self {
        let mut rest = number as usize;
        let mut digit = |base| {
            let digit = rest % base;
            rest /= base;
            digit
        };
        Self {
            attribute: digit(ATTRIBUTES.len()),
            topology: digit(TOPOLOGIES.len()),
            blend: digit(BLENDS.len()),
            cull_mode: digit(CULL_MODES.len()),
            depth_test: digit(DEPTH_TESTS.len()),
            target: digit(TARGETS.len()),
        }
    }

    /// Every state once, from `first`, in strides that share no factor with their count.
    pub fn distinct(first: u32) -> impl Iterator<Item = Self> {
        (0..Self::COUNT).map(move |index| Self::numbered(first + index * 175))
    }

    /// This state with each vertex input and each blend.
    pub fn with_other_interfaces(self) -> impl Iterator<Item = Self> {
        (0..Self::INTERFACES).map(move |index| {
            let Self { attribute, topology, blend, .. } = Self::numbered(index * 5);
            Self { attribute, topology, blend, ..self }
        })
    }

    /// Adds to `pipeline` the state that belongs to `parts`.
    pub fn describe(self, parts: Part, pipeline: &mut Value) {
        if parts.contains(Part::VERTEX_INPUT_INTERFACE) {
            pipeline["vertexInputState"] = self.vertex_input();
            let topology = TOPOLOGIES[self.topology].as_raw();
            pipeline["inputAssemblyState"] =
                json!({"flags": 0, "topology": topology, "primitiveRestartEnable": 0});
        }
        if parts.contains(Part::PRE_RASTERIZATION_SHADERS) {
            let dynamic = [DynamicState::VIEWPORT, DynamicState::SCISSOR].map(|s| s.as_raw());
            pipeline["dynamicState"] = json!({"flags": 0, "dynamicState": dynamic});
            pipeline["viewportState"] = json!({"flags": 0, "viewportCount": 1, "scissorCount": 1});
            pipeline["rasterizationState"] = self.rasterization();
        }
        if parts.contains(Part::FRAGMENT_SHADER) {
            pipeline["depthStencilState"] = self.depth_stencil();
        }
        if parts.contains(Part::FRAGMENT_OUTPUT_INTERFACE) {
            pipeline["colorBlendState"] = self.color_blend();
        }
        if parts.intersects(Part::FRAGMENT_SHADER | Part::FRAGMENT_OUTPUT_INTERFACE) {
            pipeline["multisampleState"] = json!({
                "flags": 0, "rasterizationSamples": 1, "sampleShadingEnable": 0,
                "minSampleShading": 0.0, "alphaToCoverageEnable": 0, "alphaToOneEnable": 0,
            });
        }
    }

    fn vertex_input(self) -> Value {
        let [position, other] = [Format::R32G32B32_SFLOAT, ATTRIBUTES[self.attribute]];
        json!({
            "flags": 0,
            "bindings": [{"binding": 0, "stride": 16, "inputRate": 0}],
            "attributes": [
                {"location": 0, "binding": 0, "format": position.as_raw(), "offset": 0},
                {"location": 1, "binding": 0, "format": other.as_raw(), "offset": 12},
            ],
        })
    }

    fn rasterization(self) -> Value {
        json!({
            "flags": 0, "depthClampEnable": 0, "rasterizerDiscardEnable": 0, "polygonMode": 0,
            "cullMode": CULL_MODES[self.cull_mode].as_raw(), "frontFace": 0, "lineWidth": 1.0,
            "depthBiasEnable": 0, "depthBiasConstantFactor": 0.0, "depthBiasClamp": 0.0,
            "depthBiasSlopeFactor": 0.0,
        })
    }

    fn depth_stencil(self) -> Value {
        let stencil = json!({
            "failOp": 0, "passOp": 0, "depthFailOp": 0, "compareOp": 0,
            "compareMask": 0, "writeMask": 0, "reference": 0,
        });
        json!({
            "flags": 0, "depthTestEnable": 1, "depthWriteEnable": 1,
            "depthCompareOp": DEPTH_TESTS[self.depth_test].as_raw(),
            "depthBoundsTestEnable": 0, "minDepthBounds": 0.0, "maxDepthBounds": 1.0,
            "stencilTestEnable": 0, "front": stencil, "back": stencil,
        })
    }

    fn color_blend(self) -> Value {
        let (new, old) = (BlendFactor::ONE.as_raw(), BLENDS[self.blend].as_raw());
        json!({
            "flags": 0, "logicOpEnable": 0, "logicOp": 0, "blendConstants": [0.0, 0.0, 0.0, 0.0],
            "attachments": [{
                "blendEnable": u32::from(old != 0), "colorWriteMask": 15,
                "srcColorBlendFactor": new, "dstColorBlendFactor": old, "colorBlendOp": 0,
                "srcAlphaBlendFactor": new, "dstAlphaBlendFactor": old, "alphaBlendOp": 0,
            }],
        })
    }
}

/// One subpass that draws to `TARGETS[target]` and a depth buffer.
pub fn render_pass(target: usize) -> Value {
    let color = ImageLayout::COLOR_ATTACHMENT_OPTIMAL.as_raw();
    let depth = ImageLayout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL.as_raw();
    let (load, store) = (AttachmentLoadOp::CLEAR.as_raw(), AttachmentStoreOp::STORE.as_raw());
    let attachment = |format: Format, layout| {
        json!({
            "flags": 0, "format": format.as_raw(), "samples": 1, "loadOp": load, "storeOp": store,
            "stencilLoadOp": load, "stencilStoreOp": store,
            "initialLayout": ImageLayout::UNDEFINED.as_raw(), "finalLayout": layout,
        })
    };
    json!({
        "flags": 0,
        "attachments": [attachment(TARGETS[target], color), attachment(Format::D16_UNORM, depth)],
        "subpasses": [{
            "flags": 0, "pipelineBindPoint": 0,
            "colorAttachments": [{"attachment": 0, "layout": color}],
            "depthStencilAttachment": {"attachment": 1, "layout": depth},
        }],
    })
}
