//! Pipelines of our own with shaders that do nothing, for asking a driver about itself.

use std::ptr;

use ash::vk::{self, ShaderStageFlags as Stage};

use super::{create_info::CreateInfo, creator::Creator};
use crate::error::{DriverError, check};

/// A shader whose entry point, `probe`, does nothing.
fn empty_shader(stage: Stage) -> Vec<u32> {
    let (model, mode): (u32, &[u32]) = match stage {
        Stage::VERTEX => (0, &[]),
        // OpExecutionMode %3 OriginUpperLeft
        Stage::FRAGMENT => (4, &[3 << 16 | 16, 3, 7]),
        // OpExecutionMode %3 LocalSize 1 1 1
        _ => (5, &[6 << 16 | 16, 3, 17, 1, 1, 1]),
    };
    let word = |text: &[u8; 4]| u32::from_le_bytes(*text);
    #[rustfmt::skip]
    let instructions: [&[u32]; 11] = [
        &[0x0723_0203, 0x0001_0000, 0, 5, 0],                        // SPIR-V 1.0, with ids below 5
        &[2 << 16 | 17, 1],                                          // OpCapability Shader
        &[3 << 16 | 14, 0, 1],                                       // OpMemoryModel Logical GLSL450
        &[5 << 16 | 15, model, 3, word(b"prob"), word(b"e\0\0\0")],  // OpEntryPoint %3 "probe"
        mode,
        &[2 << 16 | 19, 1],                                          // %1 = OpTypeVoid
        &[3 << 16 | 33, 2, 1],                                       // %2 = OpTypeFunction %1
        &[5 << 16 | 54, 1, 3, 0, 2],                                 // %3 = OpFunction %1 None %2
        &[2 << 16 | 248, 4],                                         // %4 = OpLabel
        &[1 << 16 | 253],                                            // OpReturn
        &[1 << 16 | 56],                                             // OpFunctionEnd
    ];
    instructions.concat()
}

/// The objects that the probe pipelines refer to. They are destroyed with this.
pub(super) struct Probe<'a> {
    creator: &'a Creator,
    layout: vk::PipelineLayout,
    pass: vk::RenderPass,
    modules: Vec<vk::ShaderModule>,
}

impl<'a> Probe<'a> {
    pub fn new(creator: &'a Creator) -> Result<Self, DriverError> {
        // SAFETY: there is no set layout to vouch for.
        unsafe { Self::with_sets(creator, &[]) }
    }

    /// A probe whose pipelines have these descriptor sets.
    ///
    /// # Safety
    /// `sets` must be valid together in a pipeline layout of the device.
    pub unsafe fn with_sets(
        creator: &'a Creator,
        sets: &[vk::DescriptorSetLayout],
    ) -> Result<Self, DriverError> {
        let (layout, pass, modules) = Default::default();
        let mut probe = Self { creator, layout, pass, modules };
        let (create, info) =
            (creator.core.create_layout, vk::PipelineLayoutCreateInfo::default().set_layouts(sets));
        // SAFETY: the caller vouches for the sets.
        let result = unsafe { create(creator.device, &info, ptr::null(), &mut probe.layout) };
        check("vkCreatePipelineLayout", result).map(|()| probe)
    }

    /// Calls `ask` with the create-info of a compute pipeline.
    pub fn compute<T>(
        &mut self,
        ask: impl FnOnce(CreateInfo) -> Result<T, DriverError>,
    ) -> Result<T, DriverError> {
        let stage = self.stage(Stage::COMPUTE)?;
        let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(self.layout);
        // SAFETY: the create-info is valid, and outlives the call.
        ask(unsafe { CreateInfo::of_compute(&info) })
    }

    /// Calls `ask` with the create-info of a graphics pipeline that needs no feature. It draws to
    /// 32-bit floats, because RADV's workaround for NaNs changes only the keys of such pipelines.
    pub fn graphics<T>(
        mut self,
        ask: impl FnOnce(CreateInfo) -> Result<T, DriverError>,
    ) -> Result<T, DriverError> {
        self.create_pass(vk::Format::R32G32B32A32_SFLOAT)?;
        let stages = [self.stage(Stage::VERTEX)?, self.stage(Stage::FRAGMENT)?];
        let input = Default::default();
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let viewport =
            vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
        let raster = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
        let samples = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let written = [vk::PipelineColorBlendAttachmentState::default()
            .color_write_mask(vk::ColorComponentFlags::RGBA)];
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&written);
        let dynamic = vk::PipelineDynamicStateCreateInfo::default()
            .dynamic_states(&[vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR]);
        let info = vk::GraphicsPipelineCreateInfo::default()
            .stages(&stages)
            .vertex_input_state(&input)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .rasterization_state(&raster)
            .multisample_state(&samples)
            .color_blend_state(&blend)
            .dynamic_state(&dynamic)
            .layout(self.layout)
            .render_pass(self.pass);
        // SAFETY: the create-info is valid, and outlives the call.
        ask(unsafe { CreateInfo::of_graphics(&info) })
    }

    fn stage(
        &mut self,
        stage: Stage,
    ) -> Result<vk::PipelineShaderStageCreateInfo<'static>, DriverError> {
        let Creator { device, core, .. } = *self.creator;
        let (code, mut module) = (empty_shader(stage), vk::ShaderModule::null());
        let info = vk::ShaderModuleCreateInfo::default().code(&code);
        // SAFETY: the code is valid, and outlives the call.
        let result = unsafe { (core.create_module)(device, &info, ptr::null(), &mut module) };
        check("vkCreateShaderModule", result)?;
        self.modules.push(module);
        Ok(vk::PipelineShaderStageCreateInfo::default().stage(stage).module(module).name(c"probe"))
    }

    fn create_pass(&mut self, format: vk::Format) -> Result<(), DriverError> {
        let Creator { device, core, .. } = *self.creator;
        let layout = vk::ImageLayout::COLOR_ATTACHMENT_OPTIMAL;
        let attachments = [vk::AttachmentDescription::default()
            .format(format)
            .samples(vk::SampleCountFlags::TYPE_1)
            .initial_layout(layout)
            .final_layout(layout)];
        let colour = [vk::AttachmentReference { attachment: 0, layout }];
        let subpasses = [vk::SubpassDescription::default().color_attachments(&colour)];
        let info =
            vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpasses);
        // SAFETY: the create-info is valid, and outlives the call.
        let result = unsafe { (core.create_pass)(device, &info, ptr::null(), &mut self.pass) };
        check("vkCreateRenderPass", result)
    }
}

impl Drop for Probe<'_> {
    fn drop(&mut self) {
        let Creator { device, core, .. } = *self.creator;
        // SAFETY: each object is live or null, was made with no allocator, and is no longer in use.
        unsafe {
            self.modules.iter().for_each(|&it| (core.destroy_module)(device, it, ptr::null()));
            (core.destroy_pass)(device, self.pass, ptr::null());
            (core.destroy_layout)(device, self.layout, ptr::null());
        }
    }
}
