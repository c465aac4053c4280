//! Creating a device with what serving needs, and destroying it.
#![allow(unsafe_code)]

use std::sync::Arc;

use ash::vk;
use vkwarm_cache_format::Backend;
use vkwarm_driver::{
    best_backend,
    device::{Amended, Enabled, Offer},
};

use super::{
    commands::{Command, NextFunctions},
    device_start::{self, CreatedDevice},
    ffi::{dispatch_key, typed},
    hidden_commands::HiddenCommands,
    instance_state::Instance,
    loader_chain::ChainPosition,
    lower_layers::{BinaryHandling, inspect_layers, is_usable},
    registry::{self, HookedDevice},
};
use crate::{
    load_ahead::LoadAhead, panics::catch_panic, quick_first::QuickFirst, recorder::Request,
};

pub unsafe extern "system" fn create(
    physical: vk::PhysicalDevice,
    info: &vk::DeviceCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    out: *mut vk::Device,
) -> vk::Result {
    const LINK: vk::StructureType = vk::StructureType::LOADER_DEVICE_CREATE_INFO;
    // SAFETY: the GPU is live, the loader made the chain, and the name gives the function's type.
    let found = unsafe {
        let position = ChainPosition::<vk::PFN_vkGetDeviceProcAddr>::find(info.p_next, LINK);
        position.zip(registry::instance(physical)).and_then(|(position, instance)| {
            let get = position.link.get_instance_proc_addr;
            let next = get(instance.next.handle(), c"vkCreateDevice".as_ptr());
            Some((position, instance, typed::<vk::PFN_vkCreateDevice>(next)?))
        })
    };
    let Some((position, instance, next)) = found else {
        return vk::Result::ERROR_INITIALIZATION_FAILED;
    };
    // SAFETY: these are the program's arguments, with at most extensions and features added.
    let attempt = |info: &vk::DeviceCreateInfo| unsafe { next(physical, info, allocator, out) };
    position.advance();
    // SAFETY: the GPU is this instance's, and the create-info is valid for the whole call.
    let (lower_layers, plan) = unsafe {
        let lower_layers = inspect_layers(&position, |layer, name| {
            (layer.get_instance_proc_addr)(instance.next.handle(), name.as_ptr())
        });
        let plan = catch_panic(|| plan(&instance, physical, info, lower_layers.0)).flatten();
        (lower_layers, plan)
    };
    let (offer, amended) = plan.map_or((None, None), |(offer, amended)| (Some(offer), amended));
    let amended = amended.filter(|(it, _)| attempt(&it.create_info()) == vk::Result::SUCCESS);
    if amended.is_none() {
        position.advance();
        let result = attempt(info);
        if result != vk::Result::SUCCESS {
            return result;
        }
    }
    let get = position.link.last;
    // SAFETY: the device now exists, and was created as `CreatedDevice` says.
    unsafe {
        let next = next_functions(&instance, get, *out);
        let actual = amended.as_ref().map(|(it, _)| it.enabled());
        let hidden = HiddenCommands::of_device(&instance, info, actual, *out, get);
        let has_allocator = instance.has_allocator || !allocator.is_null();
        let start = |offer: Offer| {
            let requested = Enabled::of_device(info, offer.version);
            // Some layers give their functions only for a device.
            let lower_layers = lower_layers
                .max(inspect_layers(&position, |layer, name| (layer.last)(*out, name.as_ptr())));
            let (enabled, backend) = match amended {
                Some((it, backend)) if is_usable(backend, lower_layers.0) => {
                    (it.enabled().clone(), backend)
                }
                _ => (requested.clone(), Backend::DriverCache),
            };
            let handle = *out;
            let created = CreatedDevice {
                handle,
                physical,
                offer,
                requested,
                enabled,
                backend,
                has_allocator,
                lower_layers,
            };
            device_start::start(&instance, &next, created)
        };
        let device = catch_panic(|| offer.and_then(start)).flatten();
        let hooked = HookedDevice::new(next, hidden, device);
        registry::edit(|all| all.devices.insert(dispatch_key(*out), Arc::new(hooked)));
    }
    vk::Result::SUCCESS
}

pub unsafe extern "system" fn destroy<const COMMAND: usize>(
    handle: vk::Device,
    allocator: *const vk::AllocationCallbacks,
) {
    // SAFETY: the device is live, as the loader passes no null one down.
    let key = unsafe { dispatch_key(handle) };
    let Some(hooked) = registry::edit(|all| all.devices.remove(&key)) else { return };
    // SAFETY: the number is that of `vkDestroyDevice`.
    let next = unsafe { hooked.next.get::<vk::PFN_vkDestroyDevice>(COMMAND) };
    match hooked.device() {
        Some(device) => {
            catch_panic(|| device.quick().map(QuickFirst::close));
            catch_panic(|| device.load_ahead.as_deref().map(LoadAhead::close));
            catch_panic(|| device.queue.ask(Request::Stop));
        }
        // After a fork the device may be the parent's. Dropping it would give back queue
        // reservations that this process never made.
        None => std::mem::forget(hooked),
    }
    if let Some(next) = next {
        // SAFETY: these are the program's arguments.
        unsafe { next(handle, allocator) };
    }
}

/// What the GPU offers, and the create-info amended for its best back end, if that is usable.
/// `None` if the layer is off or the GPU cannot be queried.
///
/// # Safety
/// `physical` is a GPU of `instance`, and `info` is valid while the result lives.
unsafe fn plan<'a>(
    instance: &Instance,
    physical: vk::PhysicalDevice,
    info: &vk::DeviceCreateInfo<'a>,
    lower_layers: BinaryHandling,
) -> Option<(Offer, Option<(Amended<'a>, Backend)>)> {
    if instance.mode.is_off() {
        return None;
    }
    let extensions: Vec<_> = instance.extensions.iter().map(String::as_str).collect();
    // SAFETY: the caller vouches for all of it.
    unsafe {
        let offer = Offer::query(&instance.next, physical, instance.version, &extensions).ok()?;
        let backend = best_backend(&offer);
        let amended =
            Amended::new(info, &offer, backend).ok().filter(|_| is_usable(backend, lower_layers));
        Some((offer, amended.map(|amended| (amended, backend))))
    }
}

/// # Safety
/// `handle` is a live device of `instance`, and `get` is the next layer's.
unsafe fn next_functions(
    instance: &Instance,
    get: vk::PFN_vkGetDeviceProcAddr,
    handle: vk::Device,
) -> NextFunctions {
    // SAFETY: the caller vouches for the handles.
    NextFunctions::load(get, |command| unsafe {
        let name = command.name().as_ptr();
        // `vkSetDebugUtilsObjectNameEXT` belongs to an instance extension, and older layers give it
        // only for the instance.
        let of_instance = || (instance.get_proc_addr)(instance.next.handle(), name);
        get(handle, name)
            .or_else(|| (command == Command::SetDebugUtilsObjectNameEXT).then(of_instance)?)
    })
}
