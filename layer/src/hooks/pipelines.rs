//! The hooks that create pipelines and shader objects.
#![allow(unsafe_code)]

use std::{ffi::c_void, time::Instant};

use ash::vk::{self, Handle};
use vkwarm_protocol::launch::HITCH_MICROS;
use vkwarm_recipe::Kind;

use super::{
    commands::Command,
    registry::{HookedDevice, device_and_next},
};
use crate::{
    clock::Span,
    recorder::{Event, QueueBudget},
    report::counting,
    serve::{self, Call, CreateInfos, Function},
};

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

/// Shader objects have no pipeline to store, so they are only counted and timed.
pub unsafe extern "system" fn create_shader_objects<const COMMAND: usize>(
    device: vk::Device,
    count: u32,
    infos: *const vk::ShaderCreateInfoEXT,
    allocator: *const vk::AllocationCallbacks,
    out: *mut vk::ShaderEXT,
) -> vk::Result {
    let start = Instant::now();
    // SAFETY: the type is the command's, and the driver writes every handle before it is read.
    unsafe {
        let found = device_and_next::<vk::PFN_vkCreateShadersEXT>(device, COMMAND);
        let Some((hooked, next)) = found else { return NO_DEVICE };
        let result = next(device, count, infos, allocator, out);
        let span = Span::new(start, Instant::now());
        let micros = counting::micros(span.nanos);
        let made = (0..count as usize).filter(|&at| !out.add(at).read().is_null()).count();
        hooked.capture(|capturer| {
            capturer.session.note_attempts(made as u64);
            if let Some(reservation) = QueueBudget::Other.reserve(0) {
                capturer.device.queue.post(Event::ShaderObjects(span), Some(reservation));
            }
            capturer.device.queue.count(|counts| {
                counting::pass(counts, "shader objects", made as u64);
                counts.micros += micros;
                counts.hitches += u64::from(micros > HITCH_MICROS);
            });
        });
        result
    }
}
