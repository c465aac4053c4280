//! The cases that a compute pipeline can show.

use std::ptr;

use ash::{
    ext,
    vk::{self, Handle, PipelineCreateFlags as Flags},
};

use crate::{
    Gpu,
    gpu::all_made,
    scenarios,
    shaders::{self, Module, Number},
};

const NO_CACHE: vk::PipelineCache = vk::PipelineCache::null();

/// Calls `run` with a create-info for each of `numbers`.
fn with_infos<const N: usize>(
    gpu: &Gpu,
    numbers: [u32; N],
    run: impl FnOnce([vk::ComputePipelineCreateInfo; N]),
) {
    let module = Module::new(gpu, shaders::LIGHT);
    let numbers = numbers.map(Number::new);
    run(numbers.each_ref().map(|number| gpu.compute_info(&module, number)));
}

pub fn batch(gpu: &Gpu) {
    with_infos(gpu, [100, 101, 102, 103], |infos| gpu.destroy(gpu.compute(&infos)));
}

pub fn derivatives(gpu: &Gpu) {
    with_infos(gpu, [110, 111, 112, 113], |[other, base, by_index, by_handle]| {
        let by_index = by_index.flags(Flags::DERIVATIVE).base_pipeline_index(1);
        let made = gpu.compute(&[other, base.flags(Flags::ALLOW_DERIVATIVES), by_index]);
        let by_handle = by_handle.flags(Flags::DERIVATIVE).base_pipeline_index(-1);
        gpu.destroy(gpu.compute(&[by_handle.base_pipeline_handle(made[1])]));
        gpu.destroy(made);
    });
}

pub fn own_cache(gpu: &Gpu) {
    with_infos(gpu, [120, 121], |infos| unsafe {
        let cache = gpu.device.create_pipeline_cache(&Default::default(), None).expect("a cache");
        gpu.destroy(all_made(gpu.try_compute(cache, &infos)));
        let data = gpu.device.get_pipeline_cache_data(cache).expect("the cache's data");
        assert!(data.len() >= 32, "a cache's data starts with a header");
        gpu.device.destroy_pipeline_cache(cache, None);
    });
}

pub fn feedback(gpu: &Gpu) {
    with_infos(gpu, [130], |[info]| {
        let unwritten = vk::PipelineCreationFeedback::default().duration(u64::MAX);
        let (mut whole, mut stages) = (unwritten, [unwritten]);
        let mut feedback = vk::PipelineCreationFeedbackCreateInfo::default()
            .pipeline_creation_feedback(&mut whole)
            .pipeline_stage_creation_feedbacks(&mut stages);
        gpu.destroy(gpu.compute(&[{ info }.push_next(&mut feedback)]));
        assert!(whole.flags.contains(vk::PipelineCreationFeedbackFlags::VALID), "no feedback");
        assert_ne!(whole.duration, u64::MAX, "the feedback has no duration");
        assert_ne!(stages[0].duration, u64::MAX, "the stage's feedback was not written");
    });
}

/// The flags are in the middle of the chain, and the ones that they replace are wrong.
pub fn flags2(gpu: &Gpu) {
    with_infos(gpu, [140], |[info]| {
        for bits in
            [vk::PipelineCreateFlags2KHR::FAIL_ON_PIPELINE_COMPILE_REQUIRED, Default::default()]
        {
            let bits = bits | vk::PipelineCreateFlags2KHR::ALLOW_DERIVATIVES;
            let mut whole = vk::PipelineCreationFeedback::default();
            let mut feedback = vk::PipelineCreationFeedbackCreateInfo::default()
                .pipeline_creation_feedback(&mut whole);
            let mut flags = vk::PipelineCreateFlags2CreateInfoKHR::default().flags(bits);
            let info = info.flags(Flags::FAIL_ON_PIPELINE_COMPILE_REQUIRED);
            let made =
                gpu.try_compute(NO_CACHE, &[info.push_next(&mut flags).push_next(&mut feedback)]);
            assert_eq!(flags.flags, bits, "the program's own struct was changed");
            if !made[0].is_null() {
                assert!(
                    whole.flags.contains(vk::PipelineCreationFeedbackFlags::VALID),
                    "no feedback"
                );
                return gpu.destroy(made);
            }
        }
        panic!("a pipeline that may compile was refused");
    });
}

/// Asks for the first and last only if they are ready, and compiles what it did not get.
fn probe(gpu: &Gpu, numbers: [u32; 3], extra: Flags, check: impl FnOnce(&[vk::Pipeline])) {
    with_infos(gpu, numbers, |infos| {
        let flags = Flags::FAIL_ON_PIPELINE_COMPILE_REQUIRED | extra;
        let made =
            gpu.try_compute(NO_CACHE, &[infos[0].flags(flags), infos[1], infos[2].flags(flags)]);
        check(&made);
        for (info, _) in infos.iter().zip(&made).filter(|(_, made)| made.is_null()) {
            gpu.destroy(gpu.compute(&[*info]));
        }
        gpu.destroy(made);
    });
}

pub fn fail_on(gpu: &Gpu) {
    probe(gpu, [150, 151, 152], Flags::empty(), |made| {
        assert!(!made[1].is_null(), "a refusal ended the batch");
    });
}

pub fn early_return(gpu: &Gpu) {
    probe(gpu, [160, 161, 162], Flags::EARLY_RETURN_ON_FAILURE, |made| {
        assert!(made.is_sorted_by_key(|made| made.is_null()), "the batch went on after a refusal");
    });
}

pub fn inline(gpu: &Gpu) {
    let (words, number) = (shaders::LIGHT.marked(170), Number::new(170));
    let mut code = vk::ShaderModuleCreateInfo::default().code(&words);
    let stage = number.stage(shaders::LIGHT.stage).push_next(&mut code);
    let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(gpu.layout);
    gpu.destroy(gpu.compute(&[info]));
}

pub fn identifier(gpu: &Gpu) {
    let identifier = scenarios::identifier_of(gpu, 180);
    scenarios::by_identifier_or_code(gpu, &identifier, 180);
}

pub fn immutable_sampler(gpu: &Gpu) {
    let info = vk::SamplerCreateInfo::default().mag_filter(vk::Filter::LINEAR).max_lod(4.0);
    let samplers = [unsafe { gpu.device.create_sampler(&info, None) }.expect("a sampler")];
    let binding = vk::DescriptorSetLayoutBinding::default()
        .descriptor_type(vk::DescriptorType::COMBINED_IMAGE_SAMPLER)
        .immutable_samplers(&samplers);
    let layout = gpu.layout_with(Some(binding));
    let (module, number) = (Module::new(gpu, shaders::SAMPLING), Number::new(190));
    gpu.destroy(gpu.compute(&[gpu.compute_info(&module, &number).layout(layout)]));
    unsafe {
        gpu.device.destroy_pipeline_layout(layout, None);
        gpu.device.destroy_sampler(samplers[0], None);
    }
}

pub fn debug_name(gpu: &Gpu) {
    let (module, number) = (Module::new(gpu, shaders::HEAVY), Number::new(200));
    let made = gpu.compute(&[gpu.compute_info(&module, &number)]);
    gpu.name(made[0], c"heavy blur");
    gpu.destroy(made);
}

/// A struct from a Vulkan of the future, between two pipelines without it. Drivers skip it.
pub fn unknown_struct(gpu: &Gpu) {
    with_infos(gpu, [210, 211, 212], |mut infos| {
        let s_type = vk::StructureType::from_raw(1_000_999_000);
        let unknown = vk::BaseInStructure { s_type, ..Default::default() };
        infos[1].p_next = ptr::from_ref(&unknown).cast();
        gpu.destroy(gpu.compute(&infos));
    });
}

pub fn shader_object(gpu: &Gpu) {
    let words = shaders::FRAGMENT.words();
    let info = vk::ShaderCreateInfoEXT::default()
        .stage(shaders::FRAGMENT.stage)
        .code_type(vk::ShaderCodeTypeEXT::SPIRV)
        .code(unsafe { words.align_to().1 })
        .name(c"main");
    let objects = ext::shader_object::Device::new(&gpu.instance, &gpu.device);
    let made = unsafe { objects.create_shaders(&[info], None) }.expect("a shader object");
    gpu.count(1);
    unsafe { objects.destroy_shader(made[0], None) };
}
