//! The hook for `vkCmdBindPipeline`, the only one that takes a command buffer. Only a device with
//! quick-first gets it.
#![allow(unsafe_code)]

use std::{ffi::CStr, mem, ptr, sync::atomic::Ordering::Relaxed};

use ash::vk::{self, Handle};

use super::{
    commands::{Command, NextFunctions},
    ffi::{typed, untyped},
};
use crate::{
    quick_first::{BindSlot, SLOTS},
    rebuild::{DeviceFunctions, ObjectFunctions},
};

pub const NAME: &CStr = c"vkCmdBindPipeline";

unsafe extern "system" fn bind<const SLOT: usize>(
    buffer: vk::CommandBuffer,
    point: vk::PipelineBindPoint,
    pipeline: vk::Pipeline,
) {
    let BindSlot { next, table } = &SLOTS[SLOT];
    let pipeline = table.get(pipeline.as_raw()).map_or(pipeline, vk::Pipeline::from_raw);
    // SAFETY: the slot holds this function while its device lives, and a replacement lives as long
    // as the pipeline that it stands for.
    unsafe {
        let next = mem::transmute::<*mut (), vk::PFN_vkCmdBindPipeline>(next.load(Relaxed));
        next(buffer, point, pipeline);
    }
}

/// The hook for the device that has this slot.
pub fn hook(slot: &BindSlot) -> vk::PFN_vkVoidFunction {
    let hooks: [vk::PFN_vkCmdBindPipeline; SLOTS.len()] =
        [bind::<0>, bind::<1>, bind::<2>, bind::<3>, bind::<4>, bind::<5>, bind::<6>, bind::<7>];
    let (_, hook) = SLOTS.iter().zip(hooks).find(|(it, _)| ptr::eq(*it, slot))?;
    untyped!(hook)
}

/// The next layer's functions with which replacements are created and bound.
///
/// # Safety
/// `next` is that of `device`, which is live.
pub unsafe fn device_functions(
    device: vk::Device,
    next: &NextFunctions,
) -> Option<DeviceFunctions> {
    macro_rules! object_functions {
        ($($create:ident / $destroy:ident),*) => {
            [$((Command::$create as usize, Command::$destroy as usize)),*]
        };
    }
    let commands = object_functions![
        CreateShaderModule / DestroyShaderModule,
        CreateDescriptorSetLayout / DestroyDescriptorSetLayout,
        CreatePipelineLayout / DestroyPipelineLayout,
        CreateRenderPass / DestroyRenderPass,
        CreateRenderPass2KHR / DestroyRenderPass,
        CreateRenderPass2 / DestroyRenderPass
    ];
    // SAFETY: all commands that create these objects have one shape, as have those that destroy.
    unsafe {
        let functions_of = |(create, destroy)| {
            let kind = Command::kind(create);
            Some(ObjectFunctions { kind, create: next.get(create)?, destroy: next.get(destroy)? })
        };
        Some(DeviceFunctions {
            device,
            bind: typed((next.get_device_proc_addr)(device, NAME.as_ptr()))?,
            destroy_pipeline: next.get(Command::DestroyPipeline as usize)?,
            object_functions: commands.into_iter().filter_map(functions_of).collect(),
        })
    }
}
