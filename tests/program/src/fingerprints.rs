//! Creates one pipeline of each sort, and describes the code that each ended up with.
//!
//! It uses no capture flag, which would keep a layer from serving the pipeline.

use std::collections::BTreeMap;

use ash::{ext, khr, vk};

use crate::{
    Gpu,
    cases::{libraries, ray_tracing},
    shader_objects,
    shaders::{self, Module, Number},
    state::State,
};

/// The compiler's statistics for each sort of pipeline that the driver has, and the hashes of shader
/// objects' binaries.
pub fn all(gpu: &Gpu) -> BTreeMap<&'static str, Vec<String>> {
    let mut made = vec![("compute", compute(gpu)), ("graphics", graphics(gpu))];
    let mut parts = Vec::new();
    if gpu.has(ext::graphics_pipeline_library::NAME) {
        let keep = vk::PipelineCreateFlags::RETAIN_LINK_TIME_OPTIMIZATION_INFO_EXT;
        let optimise = vk::PipelineCreateFlags::LINK_TIME_OPTIMIZATION_EXT;
        let none = vk::PipelineCreateFlags::empty();
        for (name, number, of_libraries, of_link) in
            [("fast link", 600, none, none), ("optimised link", 610, keep, optimise)]
        {
            let (link, libraries) = libraries::linked(gpu, number, of_libraries, of_link);
            made.push((name, link));
            parts.extend(libraries);
        }
    }
    let mut found: BTreeMap<_, _> =
        made.iter().map(|&(name, pipeline)| (name, statistics(gpu, pipeline))).collect();
    if gpu.has(khr::ray_tracing_pipeline::NAME) {
        found.extend(ray_tracing::described(gpu, |pipeline| statistics(gpu, pipeline)));
    }
    if gpu.has(ext::shader_object::NAME) {
        let code = shader_objects::create(gpu, 1..2, Default::default()).code.into_iter();
        found
            .insert("shader objects", code.map(|(name, code)| format!("{name}: {code}")).collect());
    }
    gpu.destroy(made.into_iter().map(|(_, pipeline)| pipeline).chain(parts).collect());
    found
}

fn compute(gpu: &Gpu) -> vk::Pipeline {
    gpu.compute(&[gpu.compute_info(&Module::new(gpu, shaders::LIGHT), &Number::new(7))])[0]
}

fn graphics(gpu: &Gpu) -> vk::Pipeline {
    let (state, number) = (State::new(), Number::new(9));
    let modules = [shaders::VERTEX, shaders::ROOT].map(|shader| Module::new(gpu, shader));
    let stages = modules.each_ref().map(|module| module.stage(&number));
    let mut rendering = vk::PipelineRenderingCreateInfo::default()
        .color_attachment_formats(&[vk::Format::R32G32B32A32_SFLOAT]);
    gpu.graphics(&[state.info().stages(&stages).layout(gpu.layout).push_next(&mut rendering)])[0]
}

/// `NAME=VALUE` for each statistic of each executable, but those that name rather than measure it.
fn statistics(gpu: &Gpu, pipeline: vk::Pipeline) -> Vec<String> {
    let calls = khr::pipeline_executable_properties::Device::new(&gpu.instance, &gpu.device);
    let whole = vk::PipelineInfoKHR::default().pipeline(pipeline);
    let executables = unsafe { calls.get_pipeline_executable_properties(&whole) };
    let mut found = Vec::new();
    for (index, executable) in (0..).zip(executables.expect("executables")) {
        found.push(format!("{:?} of {}", executable.stages, executable.subgroup_size));
        let info =
            vk::PipelineExecutableInfoKHR::default().pipeline(pipeline).executable_index(index);
        for it in unsafe { calls.get_pipeline_executable_statistics(&info) }.expect("statistics") {
            let name = it.name_as_c_str().expect("a name").to_string_lossy();
            let value = match it.format {
                vk::PipelineExecutableStatisticFormatKHR::BOOL32 => unsafe { it.value.b32.into() },
                _ => unsafe { it.value.u64 },
            };
            found.extend((name != "Driver pipeline hash").then(|| format!("{name}={value}")));
        }
    }
    found
}
