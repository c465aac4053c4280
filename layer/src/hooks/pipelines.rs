//! The hooks that create pipelines.
#![allow(unsafe_code)]

use std::ffi::c_void;

use ash::vk;
use vkwarm_recipe::Kind;

use super::{
    commands::Command,
    registry::{HookedDevice, device_and_next},
};
use crate::serve::{self, Call, CreateInfos, Function};

const NO_DEVICE: vk::Result = vk::Result::ERROR_INITIALIZATION_FAILED;

/// # Safety
/// See [`Call`].
unsafe fn serve_or_forward(hooked: &HookedDevice, call: &Call) -> vk::Result {
    // SAFETY: the caller vouches for the call.
    unsafe { hooked.device().map_or_else(|| call.forward(), |device| serve::create(device, call)) }
}

/// The hook for `vkCreateGraphicsPipelines` and `vkCreateComputePipelines`.
pub unsafe extern "system" fn create<const COMMAND: usize>(
    device: vk::Device,
    cache: vk::PipelineCache,
    count: u32,
    first: *const c_void,
    allocator: *const vk::AllocationCallbacks<'static>,
    out: *mut vk::Pipeline,
) -> vk::Result {
    let infos =
        CreateInfos { kind: const { Command::kind(COMMAND) }, first, count: count as usize };
    // SAFETY: the kind says which command it is, and the arguments are the program's.
    unsafe {
        let found = match infos.kind {
            Kind::Graphics => {
                device_and_next(device, COMMAND).map(|(it, next)| (it, Function::Graphics(next)))
            }
            _ => device_and_next(device, COMMAND).map(|(it, next)| (it, Function::Compute(next))),
        };
        let Some((hooked, next)) = found else { return NO_DEVICE };
        let operation = vk::DeferredOperationKHR::null();
        serve_or_forward(&hooked, &Call { next, device, operation, cache, infos, allocator, out })
    }
}

pub unsafe extern "system" fn create_ray_tracing<const COMMAND: usize>(
    device: vk::Device,
    operation: vk::DeferredOperationKHR,
    cache: vk::PipelineCache,
    count: u32,
    first: *const c_void,
    allocator: *const vk::AllocationCallbacks<'static>,
    out: *mut vk::Pipeline,
) -> vk::Result {
    let infos = CreateInfos { kind: Kind::RayTracing, first, count: count as usize };
    // SAFETY: the type is the command's, and the arguments are the program's.
    unsafe {
        let Some((hooked, next)) = device_and_next(device, COMMAND) else { return NO_DEVICE };
        let next = Function::RayTracing(next);
        serve_or_forward(&hooked, &Call { next, device, operation, cache, infos, allocator, out })
    }
}
