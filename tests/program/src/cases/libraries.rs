//! Graphics pipelines linked from four libraries.

use ash::vk::{self, GraphicsPipelineLibraryFlagsEXT as Subset, PipelineCreateFlags as Flags};

use crate::{
    Gpu,
    shaders::{self, Module, Number, Shader},
    state::{State, rendering},
};

fn library(
    gpu: &Gpu,
    subset: Subset,
    shader: Option<Shader>,
    number: u32,
    flags: Flags,
) -> vk::Pipeline {
    let (state, number) = (State::new(), Number::new(number));
    let module = shader.map(|shader| Module::new(gpu, shader));
    let stages: Vec<_> = module.iter().map(|module| module.stage(&number)).collect();
    let mut subset = vk::GraphicsPipelineLibraryCreateInfoEXT::default().flags(subset);
    let mut rendering = rendering();
    let info = state.info().flags(Flags::LIBRARY_KHR | flags).stages(&stages).layout(gpu.layout);
    gpu.graphics(&[info.push_next(&mut subset).push_next(&mut rendering)])[0]
}

/// A pipeline, and the libraries that it is linked from.
pub fn linked(
    gpu: &Gpu,
    number: u32,
    library_flags: Flags,
    link_flags: Flags,
) -> (vk::Pipeline, [vk::Pipeline; 4]) {
    let libraries = [
        (Subset::VERTEX_INPUT_INTERFACE, None),
        (Subset::PRE_RASTERIZATION_SHADERS, Some(shaders::VERTEX)),
        (Subset::FRAGMENT_SHADER, Some(shaders::FRAGMENT)),
        (Subset::FRAGMENT_OUTPUT_INTERFACE, None),
    ]
    .map(|(subset, shader)| library(gpu, subset, shader, number, library_flags));
    let mut parts = vk::PipelineLibraryCreateInfoKHR::default().libraries(&libraries);
    let info = vk::GraphicsPipelineCreateInfo::default().flags(link_flags).layout(gpu.layout);
    (gpu.graphics(&[info.push_next(&mut parts)])[0], libraries)
}

fn link(gpu: &Gpu, number: u32, library_flags: Flags, link_flags: Flags) {
    let (link, libraries) = linked(gpu, number, library_flags, link_flags);
    gpu.destroy(vec![link]);
    gpu.destroy(libraries.into());
}

pub fn fast_link(gpu: &Gpu) {
    link(gpu, 400, Flags::empty(), Flags::empty());
}

pub fn optimised_link(gpu: &Gpu) {
    link(
        gpu,
        410,
        Flags::RETAIN_LINK_TIME_OPTIMIZATION_INFO_EXT,
        Flags::LINK_TIME_OPTIMIZATION_EXT,
    );
}
