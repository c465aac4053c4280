//! The hooks that create and destroy shader objects.
#![allow(unsafe_code)]

use std::slice;

use ash::vk;

use super::registry::device_and_next;
use crate::{
    panics::catch_panic,
    serve::shader_objects::{self, Call},
};

pub unsafe extern "system" fn create<const COMMAND: usize>(
    device: vk::Device,
    count: u32,
    infos: *const vk::ShaderCreateInfoEXT,
    allocator: *const vk::AllocationCallbacks<'static>,
    out: *mut vk::ShaderEXT,
) -> vk::Result {
    // SAFETY: the type is the command's, and the arguments are the program's.
    unsafe {
        let found = device_and_next::<vk::PFN_vkCreateShadersEXT>(device, COMMAND);
        let Some((hooked, next)) = found else { return vk::Result::ERROR_INITIALIZATION_FAILED };
        match hooked.device().filter(|_| count > 0) {
            Some(state) => {
                let infos = slice::from_raw_parts(infos, count as usize);
                shader_objects::create(state, &Call { next, device, infos, allocator, out })
            }
            None => next(device, count, infos, allocator, out),
        }
    }
}

pub unsafe extern "system" fn destroy<const COMMAND: usize>(
    device: vk::Device,
    shader: vk::ShaderEXT,
    allocator: *const vk::AllocationCallbacks,
) {
    // SAFETY: the type is the command's, and the arguments are the program's.
    unsafe {
        let found = device_and_next::<vk::PFN_vkDestroyShaderEXT>(device, COMMAND);
        let Some((hooked, next)) = found else { return };
        // The entry goes first, because the driver can reuse the handle as soon as it is destroyed.
        let _freed_afterwards =
            hooked.device().and_then(|it| catch_panic(|| it.lent_binaries.take(shader)));
        next(device, shader, allocator);
    }
}
