//! Shader objects of every sort, and the code that each ended up with.

use std::{
    collections::BTreeMap,
    hash::{DefaultHasher, Hash, Hasher},
    time::Instant,
};

use ash::{
    ext,
    vk::{self, ShaderCreateFlagsEXT as Flags, ShaderStageFlags as Stage},
};

use crate::{
    Gpu, execute,
    shaders::{self, Number, Shader},
};

/// What to do with the shader objects.
#[derive(Clone, Copy, Debug, Default, clap::Args)]
pub struct Options {
    /// Create each again from its own binary.
    #[arg(long)]
    pub own_binaries: bool,
    /// Run the compute shaders that need only a buffer.
    #[arg(long)]
    pub execute: bool,
}

/// What became of the shader objects, each by its name.
#[derive(Default)]
pub struct Described {
    /// The size and a hash of each one's binary.
    pub code: BTreeMap<String, String>,
    /// A hash of what each one that ran wrote.
    pub outputs: BTreeMap<String, String>,
    /// The time of all the calls that took SPIR-V.
    pub nanos: u64,
}

/// A binary's unit, since Vulkan wants it aligned to 16 bytes.
#[derive(Clone, Copy, Default, Hash)]
#[repr(C, align(16))]
struct Block([u8; 16]);

/// One shader of a call: its name, its code, its flags and its set layout.
type Wanted = (&'static str, Shader, Flags, vk::DescriptorSetLayout);

/// For each of `numbers`, creates a call of five unlinked shaders, a call of two linked ones and an
/// unlinked one, and a mesh shader if the driver has those.
pub fn create(gpu: &Gpu, numbers: impl Iterator<Item = u32>, options: Options) -> Described {
    let info = vk::SamplerCreateInfo::default().mag_filter(vk::Filter::LINEAR).max_lod(4.0);
    let samplers = [unsafe { gpu.device.create_sampler(&info, None) }.expect("a sampler")];
    let binding = vk::DescriptorSetLayoutBinding::default()
        .descriptor_type(vk::DescriptorType::COMBINED_IMAGE_SAMPLER)
        .immutable_samplers(&samplers);
    let (plain, sampling) = (gpu.set_layout(), gpu.set_layout_with(Some(binding)));
    let (alone, linked) = (Flags::empty(), Flags::LINK_STAGE);
    let mut calls: Vec<Vec<Wanted>> = vec![
        vec![
            ("vertex", shaders::VERTEX, alone, plain),
            ("fragment", shaders::FRAGMENT, alone, plain),
            ("root", shaders::ROOT, alone, plain),
            ("heavy", shaders::HEAVY, alone, plain),
            ("sampling", shaders::SAMPLING, alone, sampling),
        ],
        vec![
            ("linked vertex", shaders::VERTEX, linked, plain),
            ("linked fragment", shaders::FRAGMENT, linked, plain),
            ("light", shaders::LIGHT, alone, plain),
        ],
    ];
    if gpu.has(ext::mesh_shader::NAME) {
        calls.push(vec![("mesh", shaders::MESH, Flags::NO_TASK_SHADER, plain)]);
    }
    let mut described = Described::default();
    for number in numbers {
        calls.iter().for_each(|wanted| call(gpu, wanted, number, options, &mut described));
    }
    unsafe { gpu.device.destroy_sampler(samplers[0], None) };
    described
}

fn call(gpu: &Gpu, wanted: &[Wanted], number: u32, options: Options, described: &mut Described) {
    let calls = ext::shader_object::Device::new(&gpu.instance, &gpu.device);
    let (words, constant) =
        (Vec::from_iter(wanted.iter().map(|it| it.1.words())), Number::new(number));
    let infos =
        Vec::from_iter(wanted.iter().zip(&words).map(|((_, shader, flags, set), words)| {
            let is_last = shader.stage.intersects(Stage::FRAGMENT | Stage::COMPUTE);
            vk::ShaderCreateInfoEXT::default()
                .flags(*flags)
                .stage(shader.stage)
                .next_stage(if is_last { Stage::empty() } else { Stage::FRAGMENT })
                .code_type(vk::ShaderCodeTypeEXT::SPIRV)
                .code(unsafe { words.align_to().1 })
                .name(c"main")
                .set_layouts(std::slice::from_ref(set))
                .specialization_info(constant.info())
        }));
    let create = |infos: &[vk::ShaderCreateInfoEXT]| {
        let made = unsafe { calls.create_shaders(infos, None) }.expect("shader objects");
        assert!(!made.contains(&vk::ShaderEXT::null()), "a handle is null");
        gpu.count(made.len() as u64);
        made
    };
    let start = Instant::now();
    let mut made = create(&infos);
    described.nanos += start.elapsed().as_nanos() as u64;

    let binaries = Vec::from_iter(made.iter().map(|&shader| binary(gpu, &calls, shader)));
    for ((&(name, ..), &shader), (size, blocks)) in wanted.iter().zip(&made).zip(&binaries) {
        let label = format!("{name} {number}");
        if options.execute && ["light", "heavy"].contains(&name) {
            let bind = |commands| unsafe {
                calls.cmd_bind_shaders(commands, &[Stage::COMPUTE], &[shader])
            };
            described.outputs.insert(label.clone(), digest(&execute::output_with(gpu, bind)));
        }
        described.code.insert(label, format!("{size} bytes, {}", digest(blocks)));
    }
    if options.own_binaries {
        let own = infos.iter().zip(&binaries).map(|(info, (size, blocks))| {
            let bytes = unsafe { blocks.align_to::<u8>().1 };
            info.code_type(vk::ShaderCodeTypeEXT::BINARY).code(&bytes[..*size])
        });
        made.extend(create(&Vec::from_iter(own)));
    }
    made.into_iter().for_each(|shader| unsafe { calls.destroy_shader(shader, None) });
}

/// The size of a shader's binary, and its bytes.
fn binary(
    gpu: &Gpu,
    calls: &ext::shader_object::Device,
    shader: vk::ShaderEXT,
) -> (usize, Vec<Block>) {
    let get = |size: &mut usize, data: *mut Block| {
        let get = calls.fp().get_shader_binary_data_ext;
        unsafe { get(gpu.device.handle(), shader, size, data.cast()) }.result().expect("a binary");
    };
    let mut size = 0;
    get(&mut size, std::ptr::null_mut());
    let mut blocks = vec![Block::default(); size.div_ceil(size_of::<Block>())];
    get(&mut size, blocks.as_mut_ptr());
    (size, blocks)
}

fn digest(value: &impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}
