//! The hooks for what pipelines refer to, for module identifiers and for debug names.
#![allow(unsafe_code)]

use std::{ffi::c_void, slice, sync::Arc};

use ash::vk::{self, Handle};
use vkwarm_recipe::{Kind, Known};

use super::{
    commands::Command,
    instance::text,
    registry::{self, Hooked},
};
use crate::{
    device::Device,
    sync::shield,
    watch::{Samplers, Seen, Watcher},
};

/// The longest debug name that is kept, in bytes.
const MAX_NAME: usize = 200;

type Create =
    unsafe extern "system" fn(vk::Device, *const c_void, *const c_void, *mut u64) -> vk::Result;
type Destroy = unsafe extern "system" fn(vk::Device, u64, *const c_void);

/// The device, and the next layer's function for the command with this number.
///
/// # Safety
/// `handle` is live, and `F` is that command's type.
pub unsafe fn below<F: Copy>(handle: vk::Device, command: usize) -> Option<(Arc<Hooked>, F)> {
    // SAFETY: the caller vouches for both.
    unsafe { registry::device(handle).and_then(|it| it.next.get(command).map(|next| (it, next))) }
}

/// Looks at a call that has gone down, unless the layer is off for this device.
pub fn watch(hooked: &Hooked, look: impl FnOnce(&Watcher)) {
    if let Some(device) = hooked.device() {
        shield(|| look(&Watcher::new(device)));
    }
}

/// # Safety
/// `info` is valid, and outlives the result.
unsafe fn code<'a>(info: *const vk::ShaderModuleCreateInfo) -> &'a [u8] {
    // SAFETY: the caller vouches for it.
    unsafe {
        let code = (*info).p_code.cast::<u8>();
        if code.is_null() { &[] } else { slice::from_raw_parts(code, (*info).code_size) }
    }
}

pub unsafe extern "system" fn create<const COMMAND: usize>(
    handle: vk::Device,
    info: *const c_void,
    allocator: *const c_void,
    out: *mut u64,
) -> vk::Result {
    let kind = const { Command::kind(COMMAND) };
    // SAFETY: all these commands have this shape, and `kind` says which create-info it is.
    unsafe {
        let Some((hooked, next)) = below::<Create>(handle, COMMAND) else {
            return vk::Result::ERROR_INITIALIZATION_FAILED;
        };
        let result = next(handle, info, allocator, out);
        if result == vk::Result::SUCCESS {
            watch(&hooked, |watcher| {
                let tracked = match kind {
                    Kind::Shader => {
                        let known = Known::shader(watcher.shader(code(info.cast())));
                        Ok(Seen { known, samplers: Samplers::None })
                    }
                    _ => watcher.object(kind, info),
                };
                watcher.device.tracker.insert(kind, *out, tracked);
            });
        }
        result
    }
}

pub unsafe extern "system" fn destroy<const COMMAND: usize>(
    handle: vk::Device,
    object: u64,
    allocator: *const c_void,
) {
    // SAFETY: all these commands have this shape.
    let Some((hooked, next)) = (unsafe { below::<Destroy>(handle, COMMAND) }) else { return };
    if let Some(device) = hooked.device() {
        let kind = const { Command::kind(COMMAND) };
        shield(|| device.tracker.remove(kind, object));
        shield(|| device.quick().filter(|_| kind.is_pipeline()).map(|quick| quick.remove(object)));
    }
    // SAFETY: these are the program's arguments.
    unsafe { next(handle, object, allocator) };
}

fn bytes<'a>(identifier: &'a vk::ShaderModuleIdentifierEXT) -> &'a [u8] {
    identifier.identifier.get(..identifier.identifier_size as usize).unwrap_or_default()
}

pub unsafe extern "system" fn identify_module<const COMMAND: usize>(
    handle: vk::Device,
    module: vk::ShaderModule,
    out: *mut vk::ShaderModuleIdentifierEXT,
) {
    // SAFETY: the type is the command's, and the driver writes `out` before it is read.
    unsafe {
        let found = below::<vk::PFN_vkGetShaderModuleIdentifierEXT>(handle, COMMAND);
        let Some((hooked, next)) = found else { return };
        next(handle, module, out);
        watch(&hooked, |watcher| {
            if let Some(Ok(shader)) = watcher.device.tracker.get(Kind::Shader, module.as_raw()) {
                watcher.identifier(bytes(&*out), shader.known.hash);
            }
        });
    }
}

pub unsafe extern "system" fn identify_code<const COMMAND: usize>(
    handle: vk::Device,
    info: *const vk::ShaderModuleCreateInfo,
    out: *mut vk::ShaderModuleIdentifierEXT,
) {
    // SAFETY: the type is the command's, and the driver writes `out` before it is read.
    unsafe {
        let found = below::<vk::PFN_vkGetShaderModuleCreateInfoIdentifierEXT>(handle, COMMAND);
        let Some((hooked, next)) = found else { return };
        next(handle, info, out);
        watch(&hooked, |watcher| watcher.identifier(bytes(&*out), watcher.shader(code(info))));
    }
}

pub unsafe extern "system" fn name<const COMMAND: usize>(
    handle: vk::Device,
    info: &vk::DebugUtilsObjectNameInfoEXT,
) -> vk::Result {
    // SAFETY: the type is the command's, and the name is null or a string.
    unsafe {
        let found = below::<vk::PFN_vkSetDebugUtilsObjectNameEXT>(handle, COMMAND);
        let Some((hooked, next)) = found else { return vk::Result::SUCCESS };
        if info.object_type == vk::ObjectType::PIPELINE
            && let Some(name) = text(info.p_object_name).filter(|name| !name.is_empty())
        {
            let name = &name[..name.floor_char_boundary(MAX_NAME)];
            watch(&hooked, |watcher| watcher.device.inbox.name(info.object_handle, name.into()));
        }
        if let Some(quick) = hooked.device().and_then(Device::quick)
            && info.object_type == vk::ObjectType::PIPELINE
        {
            let name = info.object_name_as_c_str().unwrap_or_default();
            shield(|| quick.name(info.object_handle, name, next));
        }
        next(handle, info)
    }
}
