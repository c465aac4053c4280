//! The checked-in SPIR-V, and stages that use it.

use ash::vk;

use crate::Gpu;

macro_rules! shaders {
    ($($name:ident = $file:literal, $stage:ident;)*) => {$(
        #[doc = concat!("`shaders/", $file, "`.")]
        pub const $name: Shader = Shader {
            bytes: include_bytes!(concat!("../shaders/", $file, ".spv")),
            stage: vk::ShaderStageFlags::$stage,
        };
    )*};
}

shaders! {
    HEAVY = "heavy.comp", COMPUTE;
    LIGHT = "light.comp", COMPUTE;
    SAMPLING = "sampling.comp", COMPUTE;
    VERTEX = "draw.vert", VERTEX;
    FRAGMENT = "draw.frag", FRAGMENT;
    ROOT = "root.frag", FRAGMENT;
    MESH = "draw.mesh", MESH_EXT;
    RAY_GENERATION = "ray.rgen", RAYGEN_KHR;
    RAY_MISS = "ray.rmiss", MISS_KHR;
    RAY_HIT = "ray.rchit", CLOSEST_HIT_KHR;
    RAY_ANY_HIT = "ray.rahit", ANY_HIT_KHR;
}

/// The constant that `heavy.comp` and `light.comp` leave for [`Shader::marked`].
const MARK: u32 = 0x5eed_5eed;

/// One shader.
#[derive(Clone, Copy)]
pub struct Shader {
    /// Its SPIR-V.
    pub bytes: &'static [u8],
    /// Its stage.
    pub stage: vk::ShaderStageFlags,
}

impl Shader {
    /// Its SPIR-V, aligned.
    pub fn words(self) -> Vec<u32> {
        ash::util::read_spv(&mut std::io::Cursor::new(self.bytes)).expect("SPIR-V")
    }

    /// Its SPIR-V with one constant changed by `mark`, which makes it another module.
    pub fn marked(self, mark: u32) -> Vec<u32> {
        let mut words = self.words();
        *words.iter_mut().find(|word| **word == MARK).expect("a shader with a mark") ^= mark;
        words
    }
}

/// A value for a shader's specialisation constant. Each gives another pipeline.
pub struct Number {
    _value: Box<u32>,
    info: vk::SpecializationInfo<'static>,
}

impl Number {
    /// The specialisation to `value`.
    pub fn new(value: u32) -> Self {
        static ENTRY: vk::SpecializationMapEntry =
            vk::SpecializationMapEntry { constant_id: 0, offset: 0, size: 4 };
        let mut number = Self { _value: Box::new(value), info: Default::default() };
        number.info = number.info.map_entries(std::slice::from_ref(&ENTRY));
        number.info.data_size = 4;
        number.info.p_data = (&raw const *number._value).cast();
        number
    }

    /// The specialisation.
    pub fn info(&self) -> &vk::SpecializationInfo<'_> {
        &self.info
    }

    /// A stage with this specialisation, and no code yet.
    pub fn stage(&self, stage: vk::ShaderStageFlags) -> vk::PipelineShaderStageCreateInfo<'_> {
        let info = vk::PipelineShaderStageCreateInfo::default();
        info.stage(stage).name(c"main").specialization_info(&self.info)
    }
}

/// A shader module, destroyed when dropped.
pub struct Module<'a> {
    gpu: &'a Gpu,
    stage: vk::ShaderStageFlags,
    /// Its handle.
    pub handle: vk::ShaderModule,
}

impl<'a> Module<'a> {
    /// A module of `shader`.
    pub fn new(gpu: &'a Gpu, shader: Shader) -> Self {
        Self::from_words(gpu, &shader.words(), shader.stage)
    }

    /// A module of `words`.
    pub fn from_words(gpu: &'a Gpu, words: &[u32], stage: vk::ShaderStageFlags) -> Self {
        let info = vk::ShaderModuleCreateInfo::default().code(words);
        let handle = unsafe { gpu.device.create_shader_module(&info, None) }.expect("a module");
        Self { gpu, stage, handle }
    }

    /// A stage that runs it.
    pub fn stage<'n>(&self, number: &'n Number) -> vk::PipelineShaderStageCreateInfo<'n> {
        number.stage(self.stage).module(self.handle)
    }
}

impl Drop for Module<'_> {
    fn drop(&mut self) {
        unsafe { self.gpu.device.destroy_shader_module(self.handle, None) };
    }
}
