//! The device commands that the layer always hooks. None takes a command buffer or a queue.
#![allow(unsafe_code)]

use std::ffi::CStr;

use ash::vk;
use vkwarm_recipe::Kind;

use super::{
    device,
    link::{typed, untyped},
    objects, pipelines,
};

/// Each hook is generic over its command's number, so that one serves several commands.
macro_rules! commands {
    ($($command:ident => $module:ident::$hook:ident $(for $kind:ident)?,)*) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub enum Command { $($command),* }

        impl Command {
            pub const ALL: &[Self] = &[$(Self::$command),*];

            pub fn name(self) -> &'static CStr {
                match self {
                    $(Self::$command => const { c_name(concat!("vk", stringify!($command), "\0")) },)*
                }
            }

            pub fn hook(self) -> vk::PFN_vkVoidFunction {
                match self {
                    $(Self::$command => untyped!($module::$hook::<{ Self::$command as usize }>),)*
                }
            }

            /// The kind of object that the command with this number creates or destroys.
            pub const fn kind(number: usize) -> Kind {
                match Self::ALL[number] {
                    $($(Self::$command => Kind::$kind,)?)*
                    _ => panic!("the command has no kind"),
                }
            }
        }
    };
}

commands! {
    DestroyDevice => device::destroy,
    CreateShaderModule => objects::create for Shader,
    DestroyShaderModule => objects::destroy for Shader,
    CreateSampler => objects::create for Sampler,
    DestroySampler => objects::destroy for Sampler,
    CreateSamplerYcbcrConversion => objects::create for YcbcrConversion,
    CreateSamplerYcbcrConversionKHR => objects::create for YcbcrConversion,
    DestroySamplerYcbcrConversion => objects::destroy for YcbcrConversion,
    DestroySamplerYcbcrConversionKHR => objects::destroy for YcbcrConversion,
    CreateDescriptorSetLayout => objects::create for SetLayout,
    DestroyDescriptorSetLayout => objects::destroy for SetLayout,
    CreatePipelineLayout => objects::create for PipelineLayout,
    DestroyPipelineLayout => objects::destroy for PipelineLayout,
    CreateRenderPass => objects::create for RenderPass,
    CreateRenderPass2 => objects::create for RenderPass2,
    CreateRenderPass2KHR => objects::create for RenderPass2,
    DestroyRenderPass => objects::destroy for RenderPass,
    DestroyPipeline => objects::destroy for Graphics,
    GetShaderModuleIdentifierEXT => objects::identify_module,
    GetShaderModuleCreateInfoIdentifierEXT => objects::identify_code,
    SetDebugUtilsObjectNameEXT => objects::name,
    CreateGraphicsPipelines => pipelines::create for Graphics,
    CreateComputePipelines => pipelines::create for Compute,
    CreateRayTracingPipelinesKHR => pipelines::create_ray_tracing,
    CreateShadersEXT => pipelines::create_shader_objects,
}

const fn c_name(name: &'static str) -> &'static CStr {
    match CStr::from_bytes_with_nul(name.as_bytes()) {
        Ok(name) => name,
        Err(_) => panic!("a name ends in its only zero"),
    }
}

impl Command {
    pub fn named(name: &CStr) -> Option<Self> {
        Self::ALL.iter().copied().find(|command| command.name() == name)
    }
}

/// The next layer's functions for one device.
pub struct Next {
    pub get_device_proc_addr: vk::PFN_vkGetDeviceProcAddr,
    functions: [vk::PFN_vkVoidFunction; Command::ALL.len()],
}

impl Next {
    pub fn load(
        get_device_proc_addr: vk::PFN_vkGetDeviceProcAddr,
        find: impl Fn(Command) -> vk::PFN_vkVoidFunction,
    ) -> Self {
        Self { get_device_proc_addr, functions: std::array::from_fn(|at| find(Command::ALL[at])) }
    }

    /// # Safety
    /// `F` is the type of the command with this number.
    pub unsafe fn get<F: Copy>(&self, number: usize) -> Option<F> {
        // SAFETY: the caller vouches for the type.
        unsafe { typed(self.functions[number]) }
    }
}
