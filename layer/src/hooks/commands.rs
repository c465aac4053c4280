//! The device commands that the layer always hooks. None takes a command buffer or a queue.
#![allow(unsafe_code)]

use std::ffi::CStr;

use ash::vk;
use vkwarm_recipe::Kind;

use super::ffi::typed;

/// Declares [`Command`]. `for KIND` names the kind of object that a command creates or destroys.
macro_rules! commands {
    ($($command:ident $(for $kind:ident)?,)*) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub enum Command { $($command),* }

        impl Command {
            pub const ALL: &[Self] = &[$(Self::$command),*];

            pub fn name(self) -> &'static CStr {
                match self {
                    $(Self::$command => const { c_name(concat!("vk", stringify!($command), "\0")) },)*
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
    DestroyDevice,
    CreateShaderModule for Shader,
    DestroyShaderModule for Shader,
    CreateSampler for Sampler,
    DestroySampler for Sampler,
    CreateSamplerYcbcrConversion for YcbcrConversion,
    CreateSamplerYcbcrConversionKHR for YcbcrConversion,
    DestroySamplerYcbcrConversion for YcbcrConversion,
    DestroySamplerYcbcrConversionKHR for YcbcrConversion,
    CreateDescriptorSetLayout for SetLayout,
    DestroyDescriptorSetLayout for SetLayout,
    CreatePipelineLayout for PipelineLayout,
    DestroyPipelineLayout for PipelineLayout,
    CreateRenderPass for RenderPass,
    CreateRenderPass2 for RenderPass2,
    CreateRenderPass2KHR for RenderPass2,
    DestroyRenderPass for RenderPass,
    DestroyPipeline for Graphics,
    GetShaderModuleIdentifierEXT,
    GetShaderModuleCreateInfoIdentifierEXT,
    SetDebugUtilsObjectNameEXT,
    CreateGraphicsPipelines for Graphics,
    CreateComputePipelines for Compute,
    CreateRayTracingPipelinesKHR,
    CreateShadersEXT,
    DestroyShaderEXT,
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
pub struct NextFunctions {
    pub get_device_proc_addr: vk::PFN_vkGetDeviceProcAddr,
    functions: [vk::PFN_vkVoidFunction; Command::ALL.len()],
}

impl NextFunctions {
    pub fn load(
        get_device_proc_addr: vk::PFN_vkGetDeviceProcAddr,
        find: impl Fn(Command) -> vk::PFN_vkVoidFunction,
    ) -> Self {
        Self { get_device_proc_addr, functions: std::array::from_fn(|at| find(Command::ALL[at])) }
    }

    /// The next layer's function for the command with this number.
    ///
    /// # Safety
    /// `F` is the type of the command with this number.
    pub unsafe fn get<F: Copy>(&self, number: usize) -> Option<F> {
        // SAFETY: the caller vouches for the type.
        unsafe { typed(self.functions[number]) }
    }
}
