//! The hooks for the objects that pipelines refer to, for module identifiers and for debug names.
#![allow(unsafe_code)]

use std::{ffi::c_void, slice};

use ash::vk::{self, Handle};
use vkwarm_recipe::{Kind, Known};

use super::{commands::Command, ffi::text, registry::device_and_next};
use crate::{
    device::Device,
    handle_tracker::{Samplers, TrackedObject},
    panics::catch_panic,
};

/// The longest debug name that is kept, in bytes.
const MAX_NAME_BYTES: usize = 200;

type Create =
    unsafe extern "system" fn(vk::Device, *const c_void, *const c_void, *mut u64) -> vk::Result;
type Destroy = unsafe extern "system" fn(vk::Device, u64, *const c_void);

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
        let Some((hooked, next)) = device_and_next::<Create>(handle, COMMAND) else {
            return vk::Result::ERROR_INITIALIZATION_FAILED;
        };
        let result = next(handle, info, allocator, out);
        if result == vk::Result::SUCCESS {
            hooked.capture(|capturer| {
                let tracked = match kind {
                    Kind::Shader => {
                        let known = Known::shader(capturer.shader(code(info.cast())));
                        Ok(TrackedObject { known, samplers: Samplers::None })
                    }
                    _ => capturer.object(kind, info),
                };
                capturer.device.tracker.insert(kind, *out, tracked);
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
    let Some((hooked, next)) = (unsafe { device_and_next::<Destroy>(handle, COMMAND) }) else {
        return;
    };
    if let Some(device) = hooked.device() {
        let kind = const { Command::kind(COMMAND) };
        catch_panic(|| device.tracker.remove(kind, object));
        catch_panic(|| {
            device.quick().filter(|_| kind.is_pipeline()).map(|quick| quick.remove(object))
        });
    }
    // SAFETY: these are the program's arguments.
    unsafe { next(handle, object, allocator) };
}

fn identifier_bytes<'a>(identifier: &'a vk::ShaderModuleIdentifierEXT) -> &'a [u8] {
    identifier.identifier.get(..identifier.identifier_size as usize).unwrap_or_default()
}

pub unsafe extern "system" fn identify_module<const COMMAND: usize>(
    handle: vk::Device,
    module: vk::ShaderModule,
    out: *mut vk::ShaderModuleIdentifierEXT,
) {
    // SAFETY: the type is the command's, and the driver writes `out` before it is read.
    unsafe {
        let found = device_and_next::<vk::PFN_vkGetShaderModuleIdentifierEXT>(handle, COMMAND);
        let Some((hooked, next)) = found else { return };
        next(handle, module, out);
        hooked.capture(|capturer| {
            if let Some(Ok(shader)) = capturer.device.tracker.get(Kind::Shader, module.as_raw()) {
                capturer.identifier(identifier_bytes(&*out), shader.known.hash);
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
        let found =
            device_and_next::<vk::PFN_vkGetShaderModuleCreateInfoIdentifierEXT>(handle, COMMAND);
        let Some((hooked, next)) = found else { return };
        next(handle, info, out);
        hooked.capture(|capturer| {
            capturer.identifier(identifier_bytes(&*out), capturer.shader(code(info)))
        });
    }
}

pub unsafe extern "system" fn name<const COMMAND: usize>(
    handle: vk::Device,
    info: &vk::DebugUtilsObjectNameInfoEXT,
) -> vk::Result {
    // SAFETY: the type is the command's, and the name is null or a string.
    unsafe {
        let found = device_and_next::<vk::PFN_vkSetDebugUtilsObjectNameEXT>(handle, COMMAND);
        let Some((hooked, next)) = found else { return vk::Result::SUCCESS };
        if matches!(info.object_type, vk::ObjectType::PIPELINE | vk::ObjectType::SHADER_EXT)
            && let Some(name) = text(info.p_object_name).filter(|name| !name.is_empty())
        {
            let name = &name[..name.floor_char_boundary(MAX_NAME_BYTES)];
            hooked.capture(|capturer| capturer.device.queue.name(info.object_handle, name.into()));
        }
        if let Some(quick) = hooked.device().and_then(Device::quick)
            && info.object_type == vk::ObjectType::PIPELINE
        {
            let name = info.object_name_as_c_str().unwrap_or_default();
            catch_panic(|| quick.name(info.object_handle, name, next));
        }
        next(handle, info)
    }
}
