//! Pipelines whose create-infos hold a leftover value in members that Vulkan ignores.

use ash::vk::{self, GraphicsPipelineLibraryFlagsEXT as Subset};

use crate::{
    Gpu,
    shaders::{self, Module, Number},
    state::{FORMAT, State, rendering},
};

/// Creates ten pipelines, with the specialisation constants from `first` to `first + 5`. Six have
/// `leftover` in them or in what they refer to. Three libraries and one compute pipeline do not.
pub fn create(gpu: &Gpu, leftover: u32, first: u32) {
    padded_constant(gpu, leftover, first);
    sampler_without_comparison(gpu, leftover, first + 1);
    let mut state = State::new();
    let pass = pass_with_colour_aspects(gpu, leftover);
    draw(gpu, state.info().render_pass(pass), first + 2);
    state.blend.logic_op = vk::LogicOp::from_raw(leftover.cast_signed());
    draw(gpu, state.info().push_next(&mut rendering()), first + 3);
    link(gpu, &state, first + 4);
    let (module, number) = (Module::new(gpu, shaders::LIGHT), Number::new(first + 5));
    gpu.destroy(gpu.compute(&[gpu.compute_info(&module, &number)]));
    unsafe { gpu.device.destroy_render_pass(pass, None) };
}

fn padded_constant(gpu: &Gpu, leftover: u32, number: u32) {
    let data = [number, leftover].map(u32::to_ne_bytes);
    let entries = [vk::SpecializationMapEntry::default().size(4)];
    let padded = vk::SpecializationInfo::default().map_entries(&entries).data(data.as_flattened());
    let (module, number) = (Module::new(gpu, shaders::LIGHT), Number::new(number));
    let stage = module.stage(&number).specialization_info(&padded);
    gpu.destroy(gpu.compute(&[gpu.compute_info(&module, &number).stage(stage)]));
}

fn sampler_without_comparison(gpu: &Gpu, leftover: u32, number: u32) {
    let info = vk::SamplerCreateInfo::default()
        .compare_op(vk::CompareOp::from_raw(leftover.cast_signed()))
        .max_anisotropy(leftover as f32);
    let samplers = [unsafe { gpu.device.create_sampler(&info, None) }.expect("a sampler")];
    let binding = vk::DescriptorSetLayoutBinding::default()
        .descriptor_type(vk::DescriptorType::COMBINED_IMAGE_SAMPLER)
        .immutable_samplers(&samplers);
    let layout = gpu.layout_with(Some(binding));
    let (module, number) = (Module::new(gpu, shaders::SAMPLING), Number::new(number));
    gpu.destroy(gpu.compute(&[gpu.compute_info(&module, &number).layout(layout)]));
    unsafe {
        gpu.device.destroy_pipeline_layout(layout, None);
        gpu.device.destroy_sampler(samplers[0], None);
    }
}

fn pass_with_colour_aspects(gpu: &Gpu, leftover: u32) -> vk::RenderPass {
    let attachments = [vk::AttachmentDescription2::default()
        .format(FORMAT)
        .samples(vk::SampleCountFlags::TYPE_1)
        .load_op(vk::AttachmentLoadOp::CLEAR)
        .final_layout(vk::ImageLayout::GENERAL)];
    let colours = [vk::AttachmentReference2::default()
        .layout(vk::ImageLayout::GENERAL)
        .aspect_mask(vk::ImageAspectFlags::from_raw(leftover))];
    let subpasses = [vk::SubpassDescription2::default().color_attachments(&colours)];
    let info = vk::RenderPassCreateInfo2::default().attachments(&attachments).subpasses(&subpasses);
    unsafe { gpu.device.create_render_pass2(&info, None) }.expect("a render pass")
}

fn draw(gpu: &Gpu, info: vk::GraphicsPipelineCreateInfo, number: u32) {
    let number = Number::new(number);
    let modules = [shaders::VERTEX, shaders::FRAGMENT].map(|shader| Module::new(gpu, shader));
    let stages = modules.each_ref().map(|module| module.stage(&number));
    gpu.destroy(gpu.graphics(&[{ info }.stages(&stages).layout(gpu.layout)]));
}

/// Only the fragment output library reads the blend state.
fn link(gpu: &Gpu, state: &State, number: u32) {
    let number = Number::new(number);
    let libraries = [
        (Subset::VERTEX_INPUT_INTERFACE, None),
        (Subset::PRE_RASTERIZATION_SHADERS, Some(shaders::VERTEX)),
        (Subset::FRAGMENT_SHADER, Some(shaders::FRAGMENT)),
        (Subset::FRAGMENT_OUTPUT_INTERFACE, None),
    ]
    .map(|(subset, shader)| {
        let module = shader.map(|shader| Module::new(gpu, shader));
        let stages: Vec<_> = module.iter().map(|module| module.stage(&number)).collect();
        let mut subset = vk::GraphicsPipelineLibraryCreateInfoEXT::default().flags(subset);
        let info = state.info().flags(vk::PipelineCreateFlags::LIBRARY_KHR).layout(gpu.layout);
        gpu.graphics(&[info.stages(&stages).push_next(&mut subset).push_next(&mut rendering())])[0]
    });
    let mut parts = vk::PipelineLibraryCreateInfoKHR::default().libraries(&libraries);
    let info = vk::GraphicsPipelineCreateInfo::default().layout(gpu.layout);
    gpu.destroy(gpu.graphics(&[info.push_next(&mut parts)]));
    gpu.destroy(libraries.into());
}
