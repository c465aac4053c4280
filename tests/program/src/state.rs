//! The fixed-function state that the graphics pipelines share.

use ash::vk;

pub const FORMAT: vk::Format = vk::Format::R8G8B8A8_UNORM;

/// State for drawing triangles into one colour attachment.
pub struct State {
    pub input: vk::PipelineVertexInputStateCreateInfo<'static>,
    pub assembly: vk::PipelineInputAssemblyStateCreateInfo<'static>,
    pub viewport: vk::PipelineViewportStateCreateInfo<'static>,
    pub raster: vk::PipelineRasterizationStateCreateInfo<'static>,
    pub samples: vk::PipelineMultisampleStateCreateInfo<'static>,
    pub depth: vk::PipelineDepthStencilStateCreateInfo<'static>,
    pub blend: vk::PipelineColorBlendStateCreateInfo<'static>,
    pub dynamic: vk::PipelineDynamicStateCreateInfo<'static>,
}

impl State {
    pub fn new() -> Self {
        const BINDING: vk::VertexInputBindingDescription = vk::VertexInputBindingDescription {
            binding: 0,
            stride: 16,
            input_rate: vk::VertexInputRate::VERTEX,
        };
        const ATTRIBUTE: vk::VertexInputAttributeDescription =
            vk::VertexInputAttributeDescription {
                location: 0,
                binding: 0,
                format: vk::Format::R32G32B32A32_SFLOAT,
                offset: 0,
            };
        const BLEND: vk::PipelineColorBlendAttachmentState =
            vk::PipelineColorBlendAttachmentState {
                color_write_mask: vk::ColorComponentFlags::RGBA,
                ..unsafe { std::mem::zeroed() }
            };
        Self {
            input: vk::PipelineVertexInputStateCreateInfo::default()
                .vertex_binding_descriptions(&[BINDING])
                .vertex_attribute_descriptions(&[ATTRIBUTE]),
            assembly: vk::PipelineInputAssemblyStateCreateInfo::default()
                .topology(vk::PrimitiveTopology::TRIANGLE_LIST),
            viewport: vk::PipelineViewportStateCreateInfo::default()
                .viewport_count(1)
                .scissor_count(1),
            raster: vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0),
            samples: vk::PipelineMultisampleStateCreateInfo::default()
                .rasterization_samples(vk::SampleCountFlags::TYPE_1),
            depth: Default::default(),
            blend: vk::PipelineColorBlendStateCreateInfo::default().attachments(&[BLEND]),
            dynamic: vk::PipelineDynamicStateCreateInfo::default()
                .dynamic_states(&[vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR]),
        }
    }

    /// A create-info with all of the state, and no stages, layout or attachments.
    pub fn info(&self) -> vk::GraphicsPipelineCreateInfo<'_> {
        vk::GraphicsPipelineCreateInfo::default()
            .vertex_input_state(&self.input)
            .input_assembly_state(&self.assembly)
            .viewport_state(&self.viewport)
            .rasterization_state(&self.raster)
            .multisample_state(&self.samples)
            .depth_stencil_state(&self.depth)
            .color_blend_state(&self.blend)
            .dynamic_state(&self.dynamic)
    }
}

/// Dynamic rendering into one colour attachment.
pub fn rendering() -> vk::PipelineRenderingCreateInfo<'static> {
    vk::PipelineRenderingCreateInfo::default().color_attachment_formats(&[FORMAT])
}
