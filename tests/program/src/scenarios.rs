//! Whole launches, made of numbered compute pipelines.

use std::{ffi::CString, fs, ops::Range, path::Path, thread, time::Instant};

use ash::{ext, vk, vk::Handle};

use crate::{
    Gpu,
    shaders::{self, Module, Number, Shader},
    state::{self, State},
};

/// Which compute pipelines to create, and how.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Work {
    /// Use a shader of a game's size, in place of one that compiles at once.
    #[arg(long, global = true)]
    pub heavy: bool,
    /// Give each pipeline a shader of its own.
    #[arg(long, global = true)]
    pub distinct_shaders: bool,
    /// Keep every module until the last pipeline of the same thread is made.
    #[arg(long, global = true)]
    pub keep_modules: bool,
    /// Spread the pipelines over this many threads.
    #[arg(long, global = true, default_value_t = 1)]
    pub threads: usize,
}

impl Work {
    /// The shader that it uses.
    pub fn shader(&self) -> Shader {
        if self.heavy { shaders::HEAVY } else { shaders::LIGHT }
    }

    /// Creates a pipeline for each of `numbers`, and gives the nanoseconds that each took,
    /// with its module if it has one of its own.
    pub fn run(&self, gpu: &Gpu, numbers: Range<u32>) -> Vec<u64> {
        let share = |thread| numbers.clone().skip(thread).step_by(self.threads);
        if self.threads <= 1 {
            return self.run_share(gpu, numbers);
        }
        thread::scope(|scope| {
            let spawn = |thread| scope.spawn(move || self.run_share(gpu, share(thread)));
            let threads: Vec<_> = (0..self.threads).map(spawn).collect();
            threads.into_iter().flat_map(|thread| thread.join().expect("a thread")).collect()
        })
    }

    fn run_share(&self, gpu: &Gpu, numbers: impl Iterator<Item = u32>) -> Vec<u64> {
        let shader = self.shader();
        let (shared, mut kept) = (Module::new(gpu, shader), Vec::new());
        let create = |number| {
            let words = self.distinct_shaders.then(|| shader.marked(number));
            let number = Number::new(number);
            let start = Instant::now();
            let own = words.as_ref().map(|words| Module::from_words(gpu, words, shader.stage));
            let made = gpu.compute(&[gpu.compute_info(own.as_ref().unwrap_or(&shared), &number)]);
            let nanos = start.elapsed().as_nanos() as u64;
            gpu.destroy(made);
            kept.extend(own.filter(|_| self.keep_modules));
            nanos
        };
        numbers.map(create).collect()
    }
}

/// Halfway through its pipelines, forks children that leave through `exit`,
/// which runs every exit handler.
#[cfg(unix)]
pub fn fork(gpu: &Gpu, work: &Work, count: u32) {
    work.run(gpu, 0..count / 2);
    for _ in 0..8 {
        match unsafe { libc::fork() } {
            0 => unsafe {
                libc::alarm(10);
                libc::exit(0)
            },
            child => {
                let mut status = -1;
                assert_eq!(unsafe { libc::waitpid(child, &mut status, 0) }, child);
                assert_eq!(status, 0, "a child did not exit cleanly");
            }
        }
    }
    work.run(gpu, count / 2..count);
}

fn create_with_layout(gpu: &Gpu, shader: Shader, layout: vk::PipelineLayout) {
    let (module, number) = (Module::new(gpu, shader), Number::new(0));
    gpu.destroy(gpu.compute(&[gpu.compute_info(&module, &number).layout(layout)]));
    unsafe { gpu.device.destroy_pipeline_layout(layout, None) };
}

/// Creates a pipeline with a range of push constants that ends past the GPU's limit.
pub fn over_limit(gpu: &Gpu) {
    let limits = unsafe { gpu.instance.get_physical_device_properties(gpu.physical) }.limits;
    let (stage_flags, size) = (vk::ShaderStageFlags::COMPUTE, limits.max_push_constants_size + 16);
    let (sets, ranges) =
        ([gpu.set_layout()], [vk::PushConstantRange { stage_flags, offset: 0, size }]);
    let info =
        vk::PipelineLayoutCreateInfo::default().set_layouts(&sets).push_constant_ranges(&ranges);
    let layout = unsafe { gpu.device.create_pipeline_layout(&info, None) }.expect("a layout");
    create_with_layout(gpu, shaders::LIGHT, layout);
}

/// Creates a pipeline that samples through an immutable sampler with a custom border colour.
pub fn border_colour(gpu: &Gpu) {
    let mut colour = vk::SamplerCustomBorderColorCreateInfoEXT::default()
        .custom_border_color(vk::ClearColorValue { float32: [0.5; 4] })
        .format(vk::Format::R8G8B8A8_UNORM);
    let info = vk::SamplerCreateInfo::default()
        .address_mode_u(vk::SamplerAddressMode::CLAMP_TO_BORDER)
        .border_color(vk::BorderColor::FLOAT_CUSTOM_EXT)
        .push_next(&mut colour);
    let samplers = [unsafe { gpu.device.create_sampler(&info, None) }.expect("a sampler")];
    let binding = vk::DescriptorSetLayoutBinding::default()
        .descriptor_type(vk::DescriptorType::COMBINED_IMAGE_SAMPLER)
        .immutable_samplers(&samplers);
    create_with_layout(gpu, shaders::SAMPLING, gpu.layout_with(Some(binding)));
    unsafe { gpu.device.destroy_sampler(samplers[0], None) };
}

/// The identifier of the module that is marked with `number`.
pub fn identifier_of(gpu: &Gpu, number: u32) -> Vec<u8> {
    let calls = ext::shader_module_identifier::Device::new(&gpu.instance, &gpu.device);
    let words = shaders::LIGHT.marked(number);
    let info = vk::ShaderModuleCreateInfo::default().code(&words);
    let mut identifier = vk::ShaderModuleIdentifierEXT::default();
    let get = calls.fp().get_shader_module_create_info_identifier_ext;
    unsafe { get(gpu.device.handle(), &info, &mut identifier) };
    identifier.identifier[..identifier.identifier_size as usize].to_vec()
}

/// Asks for a pipeline by its module's identifier, and sends the code only if that is refused.
pub fn by_identifier_or_code(gpu: &Gpu, identifier: &[u8], number: u32) {
    let (stage, specialisation) = (shaders::LIGHT.stage, Number::new(number));
    let mut named =
        vk::PipelineShaderStageModuleIdentifierCreateInfoEXT::default().identifier(identifier);
    let info = vk::ComputePipelineCreateInfo::default()
        .flags(vk::PipelineCreateFlags::FAIL_ON_PIPELINE_COMPILE_REQUIRED)
        .stage(specialisation.stage(stage).push_next(&mut named))
        .layout(gpu.layout);
    let mut made = gpu.try_compute(vk::PipelineCache::null(), &[info]);
    if made[0].is_null() {
        let module = Module::from_words(gpu, &shaders::LIGHT.marked(number), stage);
        made = gpu.compute(&[gpu.compute_info(&module, &specialisation)]);
    }
    gpu.destroy(made);
}

/// Starts as vkd3d-proton does: from the identifiers that an earlier launch left in `file`.
pub fn identifiers(gpu: &Gpu, file: &Path, count: u32) {
    assert!(gpu.has(ext::shader_module_identifier::NAME), "the driver has no module identifiers");
    let identifiers: Vec<Vec<u8>> = match fs::read(file) {
        Ok(saved) => serde_json::from_slice(&saved).expect("saved identifiers"),
        Err(_) => (0..count).map(|number| identifier_of(gpu, number)).collect(),
    };
    for (number, identifier) in (0..).zip(&identifiers) {
        by_identifier_or_code(gpu, identifier, number);
    }
    fs::write(file, serde_json::to_vec(&identifiers).expect("JSON")).expect("a writable file");
}

/// The path of the library that holds a device function.
#[cfg(unix)]
pub fn owner(gpu: &Gpu, function: &std::ffi::CStr) -> String {
    unsafe {
        let address = gpu.instance.get_device_proc_addr(gpu.device.handle(), function.as_ptr());
        let mut found = std::mem::zeroed();
        assert_ne!(libc::dladdr(address.expect("a function") as *const _, &mut found), 0);
        std::ffi::CStr::from_ptr(found.dli_fname).to_string_lossy().into_owned()
    }
}

/// Creates a graphics pipeline that blends with this source colour `factor`, and names it for that.
pub fn blend(gpu: &Gpu, factor: i32) {
    let (state, number, mut rendering) = (State::new(), Number::new(9), state::rendering());
    let modules = [shaders::VERTEX, shaders::ROOT].map(|shader| Module::new(gpu, shader));
    let stages = modules.each_ref().map(|module| module.stage(&number));
    let attachments = [vk::PipelineColorBlendAttachmentState::default()
        .blend_enable(true)
        .src_color_blend_factor(vk::BlendFactor::from_raw(factor))
        .color_write_mask(vk::ColorComponentFlags::RGBA)];
    let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&attachments);
    let info = state.info().stages(&stages).color_blend_state(&blend).layout(gpu.layout);
    let made = gpu.graphics(&[info.push_next(&mut rendering)]);
    gpu.name(made[0], &CString::new(format!("blend {factor}")).unwrap());
    gpu.destroy(made);
}
