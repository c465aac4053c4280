//! The layer's one exported function, and the `vkGet…ProcAddr` through which the loader and the
//! program find the hooks.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_void};

use ash::vk::{self, Handle};

use super::{
    bind, commands::Command, device, engine, ffi::untyped, instance, objects, pipelines, present,
    registry, shader_objects,
};
use crate::device::Device;

const INTERFACE_VERSION: u32 = 2;

/// `VkNegotiateLayerInterface`.
#[repr(C)]
pub struct Negotiation {
    s_type: i32,
    p_next: *mut c_void,
    version: u32,
    get_instance_proc_addr: Option<vk::PFN_vkGetInstanceProcAddr>,
    get_device_proc_addr: Option<vk::PFN_vkGetDeviceProcAddr>,
    get_physical_device_proc_addr: vk::PFN_vkVoidFunction,
}

#[unsafe(export_name = "vkNegotiateLoaderLayerInterfaceVersion")]
extern "system" fn negotiate(negotiation: Option<&mut Negotiation>) -> vk::Result {
    let Some(negotiation) = negotiation.filter(|it| it.version >= INTERFACE_VERSION) else {
        return vk::Result::ERROR_INITIALIZATION_FAILED;
    };
    negotiation.version = INTERFACE_VERSION;
    negotiation.get_instance_proc_addr = Some(get_instance_proc_addr);
    negotiation.get_device_proc_addr = Some(get_device_proc_addr);
    negotiation.get_physical_device_proc_addr = None;
    vk::Result::SUCCESS
}

unsafe extern "system" fn get_instance_proc_addr(
    handle: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: Vulkan's rules make it a string.
    let text = unsafe { CStr::from_ptr(name) };
    match text.to_bytes() {
        b"vkGetInstanceProcAddr" => untyped!(get_instance_proc_addr),
        b"vkGetDeviceProcAddr" => untyped!(get_device_proc_addr),
        b"vkCreateInstance" => untyped!(instance::create),
        b"vkDestroyInstance" => untyped!(instance::destroy),
        b"vkCreateDevice" => untyped!(device::create),
        _ if handle.is_null() => None,
        _ => {
            // SAFETY: the instance is live.
            let next = unsafe { (registry::instance(handle)?.get_proc_addr)(handle, name) };
            hook_or_next(next, text)
        }
    }
}

unsafe extern "system" fn get_device_proc_addr(
    handle: vk::Device,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: Vulkan's rules make it a string.
    let text = unsafe { CStr::from_ptr(name) };
    if text == c"vkGetDeviceProcAddr" {
        return untyped!(get_device_proc_addr);
    }
    // SAFETY: the device is live.
    let hooked = unsafe { registry::device(handle) }.filter(|it| !it.hidden.contains(text))?;
    // SAFETY: as above.
    let next = || unsafe { (hooked.next.get_device_proc_addr)(handle, name) };
    if let Some(quick) = hooked.device().and_then(Device::quick).filter(|_| text == bind::NAME) {
        return bind::hook(quick.slot);
    }
    if let Some(slot) = hooked.device().and_then(|it| it.presents).filter(|_| text == present::NAME)
    {
        return present::hook(slot);
    }
    match hooked.device() {
        Some(_) => engine::named(text).or_else(|| hook_or_next(next(), text)),
        None if text == Command::DestroyDevice.name() => hook(Command::DestroyDevice),
        None => next(),
    }
}

/// The hook for the command `name`, or else `next`. It is null if the next layer lacks the command.
fn hook_or_next(next: vk::PFN_vkVoidFunction, name: &CStr) -> vk::PFN_vkVoidFunction {
    next.and(Command::named(name).map_or(next, hook))
}

/// The hook for `command`. Each hook is generic over its command's number, so that one function
/// serves several commands.
fn hook(command: Command) -> vk::PFN_vkVoidFunction {
    macro_rules! hooks {
        ($($module:ident::$hook:ident for $($name:ident),+;)*) => {
            match command {
                $($(Command::$name => untyped!($module::$hook::<{ Command::$name as usize }>),)+)*
            }
        };
    }
    hooks! {
        device::destroy for DestroyDevice;
        objects::create for CreateShaderModule, CreateSampler, CreateSamplerYcbcrConversion,
            CreateSamplerYcbcrConversionKHR, CreateDescriptorSetLayout, CreatePipelineLayout,
            CreateRenderPass, CreateRenderPass2, CreateRenderPass2KHR;
        objects::destroy for DestroyShaderModule, DestroySampler, DestroySamplerYcbcrConversion,
            DestroySamplerYcbcrConversionKHR, DestroyDescriptorSetLayout, DestroyPipelineLayout,
            DestroyRenderPass, DestroyPipeline;
        objects::identify_module for GetShaderModuleIdentifierEXT;
        objects::identify_code for GetShaderModuleCreateInfoIdentifierEXT;
        objects::name for SetDebugUtilsObjectNameEXT;
        pipelines::create for CreateGraphicsPipelines, CreateComputePipelines;
        pipelines::create_ray_tracing for CreateRayTracingPipelinesKHR;
        shader_objects::create for CreateShadersEXT;
        shader_objects::destroy for DestroyShaderEXT;
    }
}
