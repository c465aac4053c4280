//! Creating a device with what serving needs, and destroying it.
#![allow(unsafe_code)]

use std::{collections::BTreeMap, env, ffi::CStr, path::PathBuf, sync::Arc};

use ash::vk;
use vkwarm_cache_format::{Backend, Generation};
use vkwarm_driver::{
    Pipelines, Quirks, best_backend,
    device::{Amended, Enabled, Offer},
};
use vkwarm_protocol::launch::{self, DeviceReport, REPORT_VERSION};
use vkwarm_recipe::{Hash, Origin, Profile};

use super::{
    beneath::{self, Handling},
    bind,
    commands::{Command, Next},
    hidden::HiddenCommands,
    instance::Instance,
    link::{Link, Place, dispatch_key, typed},
    registry::{self, Hooked},
};
use crate::{
    device::Device,
    driver_options, os,
    quick::{Quick, rules},
    scribe::Request,
    serve::Policy,
    sync::shield,
};

/// How a device was made.
struct Made {
    handle: vk::Device,
    physical: vk::PhysicalDevice,
    offer: Offer,
    /// What the program asked for.
    own: Enabled,
    /// What it got, and the back end that this is enough for.
    enabled: Enabled,
    backend: Backend,
    /// Whether it or its instance has allocation callbacks.
    has_allocator: bool,
    beneath: Beneath,
}

/// The worst handling of binaries among the layers beneath ours, and that layer's library.
type Beneath = (Handling, PathBuf);

pub unsafe extern "system" fn create(
    physical: vk::PhysicalDevice,
    info: &vk::DeviceCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    out: *mut vk::Device,
) -> vk::Result {
    const LINK: vk::StructureType = vk::StructureType::LOADER_DEVICE_CREATE_INFO;
    // SAFETY: the GPU is live, the loader made the chain, and the name gives the function's type.
    let found = unsafe {
        let place = Place::<vk::PFN_vkGetDeviceProcAddr>::find(info.p_next, LINK);
        place.zip(registry::instance(physical)).and_then(|(place, instance)| {
            let get = place.link.get_instance_proc_addr;
            let next = get(instance.next.handle(), c"vkCreateDevice".as_ptr());
            Some((place, instance, typed::<vk::PFN_vkCreateDevice>(next)?))
        })
    };
    let Some((place, instance, next)) = found else {
        return vk::Result::ERROR_INITIALIZATION_FAILED;
    };
    // SAFETY: these are the program's arguments, with at most extensions and features added.
    let attempt = |info: &vk::DeviceCreateInfo| unsafe { next(physical, info, allocator, out) };
    place.advance();
    // SAFETY: the GPU is this instance's, and the create-info is valid for the whole call.
    let (beneath, plan) = unsafe {
        let beneath = judge_layers(&place, |layer, name| {
            (layer.get_instance_proc_addr)(instance.next.handle(), name.as_ptr())
        });
        let plan = shield(|| plan(&instance, physical, info, beneath.0)).flatten();
        (beneath, plan)
    };
    let (offer, amended) = plan.map_or((None, None), |(offer, amended)| (Some(offer), amended));
    let amended = amended.filter(|(it, _)| attempt(&it.create_info()) == vk::Result::SUCCESS);
    if amended.is_none() {
        place.advance();
        let result = attempt(info);
        if result != vk::Result::SUCCESS {
            return result;
        }
    }
    let get = place.link.last;
    // SAFETY: the device now exists, made as `Made` says.
    unsafe {
        let next = next_functions(&instance, get, *out);
        let actual = amended.as_ref().map(|(it, _)| it.enabled());
        let hidden = HiddenCommands::of_device(&instance, info, actual, *out, get);
        let has_allocator = instance.has_allocator || !allocator.is_null();
        let start = |offer: Offer| {
            let own = Enabled::of_device(info, offer.version);
            // Some layers give their functions only for a device.
            let beneath =
                beneath.max(judge_layers(&place, |layer, name| (layer.last)(*out, name.as_ptr())));
            let (enabled, backend) = match amended {
                Some((it, backend)) if is_usable(backend, beneath.0) => {
                    (it.enabled().clone(), backend)
                }
                _ => (own.clone(), Backend::DriverCache),
            };
            let handle = *out;
            let made =
                Made { handle, physical, offer, own, enabled, backend, has_allocator, beneath };
            start(&instance, &next, made)
        };
        let device = shield(|| offer.and_then(start)).flatten();
        let hooked = Hooked::new(next, hidden, device);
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
            shield(|| device.quick().map(Quick::close));
            shield(|| device.inbox.ask(Request::Stop));
        }
        // It may be a parent's, with charges that this process never made.
        None => std::mem::forget(hooked),
    }
    if let Some(next) = next {
        // SAFETY: these are the program's arguments.
        unsafe { next(handle, allocator) };
    }
}

/// `find` asks one layer for a function.
fn judge_layers(
    place: &Place<vk::PFN_vkGetDeviceProcAddr>,
    find: impl Fn(&Link<vk::PFN_vkGetDeviceProcAddr>, &CStr) -> vk::PFN_vkVoidFunction,
) -> Beneath {
    let judge = |layer: Link<_>| {
        let library = os::library_of(layer.get_instance_proc_addr as _)?;
        let owner = |name: &CStr| os::library_of(find(&layer, name)? as _);
        Some((beneath::handling(|name| owner(name).as_ref() == Some(&library)), library))
    };
    place.layers_beneath().filter_map(judge).max().unwrap_or_default()
}

fn is_usable(backend: Backend, beneath: Handling) -> bool {
    (backend, beneath) != (Backend::Binary, Handling::Breaks)
}

/// What the GPU offers, and the create-info for its best back end if that can be had.
///
/// # Safety
/// `physical` is a GPU of `instance`, and `info` is valid while the result lives.
unsafe fn plan<'a>(
    instance: &Instance,
    physical: vk::PhysicalDevice,
    info: &vk::DeviceCreateInfo<'a>,
    beneath: Handling,
) -> Option<(Offer, Option<(Amended<'a>, Backend)>)> {
    instance.settings.as_ref()?;
    let extensions: Vec<_> = instance.extensions.iter().map(String::as_str).collect();
    // SAFETY: the caller vouches for all of it.
    unsafe {
        let offer = Offer::query(&instance.next, physical, instance.version, &extensions).ok()?;
        let backend = best_backend(&offer);
        let amended =
            Amended::new(info, &offer, backend).ok().filter(|_| is_usable(backend, beneath));
        Some((offer, amended.map(|amended| (amended, backend))))
    }
}

/// # Safety
/// `made` is true, and `next` is that device's.
unsafe fn start(instance: &Instance, next: &Next, made: Made) -> Option<Device> {
    let (settings, application) = (instance.settings.as_ref()?, instance.application.clone());
    let (properties, get) = (&made.offer.properties.core, next.get_device_proc_addr);
    // SAFETY: the caller vouches for the device.
    let Ids { device_uuid, algorithm, driver_id } = unsafe { ids(instance, &made) };
    let (quirks, (handling, library)) = (Quirks::of(driver_id), &made.beneath);
    // SAFETY: as above.
    let (mut pipelines, variant) = unsafe {
        let pipelines = Pipelines::new(made.handle, get, made.backend, &made.enabled).ok()?;
        let pipelines = pipelines.with_quirks(quirks).settle().ok()?;
        let variant = pipelines.variant(properties, application.engine.as_deref()).ok()?;
        (pipelines, variant)
    };
    if *handling == Handling::MayDrop {
        pipelines.guard_loads();
    }
    let can_ask = made.enabled.has("pipelineCreationCacheControl");
    let old_layer = (!is_usable(best_backend(&made.offer), *handling))
        .then(|| library.file_name().unwrap_or_default().to_string_lossy().into_owned());
    let policy = Policy::new(&variant.seen, quirks, can_ask, settings.ask_driver_first)
        .under_old_layer(old_layer.is_some());
    let name = properties.device_name_as_c_str().unwrap_or_default();
    let report = DeviceReport {
        version: REPORT_VERSION,
        device_uuid,
        device_name: name.to_string_lossy().into_owned(),
        generation: Generation {
            engine_version: application.engine_version,
            application_version: application.version,
            tag: None,
        },
        profile: Profile {
            origin: Origin::Learned,
            application,
            features: made.own.features,
            extensions: made.own.extensions,
            pointer_width: usize::BITS as u8,
            executable: os::executable_name(),
            options: driver_options::of_this_process(),
            needs: Default::default(),
        },
        variant,
        environment: driver_variables(),
        finished: false,
        counts: Default::default(),
        awaited: Vec::new(),
        driver_id,
        old_layer,
    };
    let mut device = Device::start(pipelines, policy, algorithm, report, settings)?;
    device.quick_first = (settings.quick_first && policy.serves()).then(|| {
        rules::of_device(&made.enabled, device.records, made.has_allocator)?;
        // SAFETY: the caller vouches for both.
        let below = unsafe { bind::below(made.handle, next) };
        Quick::start(&device, below.ok_or("the driver lacks a function")?)
    });
    Some(device)
}

/// What names a GPU and its driver.
struct Ids {
    device_uuid: Hash,
    /// The UUID of the driver's algorithm for module identifiers.
    algorithm: Hash,
    driver_id: i32,
}

/// # Safety
/// `made` is true.
unsafe fn ids(instance: &Instance, made: &Made) -> Ids {
    let mut driver = vk::PhysicalDeviceDriverProperties::default();
    let mut ids = vk::PhysicalDeviceIDProperties::default();
    let mut identifiers = vk::PhysicalDeviceShaderModuleIdentifierPropertiesEXT::default();
    if made.offer.version >= vk::API_VERSION_1_1 {
        let mut all = vk::PhysicalDeviceProperties2::default().push_next(&mut ids);
        if made.offer.has("VK_EXT_shader_module_identifier") {
            all = all.push_next(&mut identifiers);
        }
        if made.offer.has("VK_VERSION_1_2") || made.offer.has("VK_KHR_driver_properties") {
            all = all.push_next(&mut driver);
        }
        // SAFETY: the GPU is live, and has the function and these structs.
        unsafe { instance.next.get_physical_device_properties2(made.physical, &mut all) };
    }
    Ids {
        device_uuid: Hash(ids.device_uuid),
        algorithm: Hash(identifiers.shader_module_identifier_algorithm_uuid),
        driver_id: driver.driver_id.as_raw(),
    }
}

fn driver_variables() -> BTreeMap<String, String> {
    let text = env::vars_os().filter_map(|(k, v)| k.into_string().ok().zip(v.into_string().ok()));
    text.filter(|(name, _)| launch::is_driver_variable(name)).collect()
}

/// # Safety
/// `handle` is a live device of `instance`, and `get` is the next layer's.
unsafe fn next_functions(
    instance: &Instance,
    get: vk::PFN_vkGetDeviceProcAddr,
    handle: vk::Device,
) -> Next {
    // SAFETY: the caller vouches for the handles.
    Next::load(get, |command| unsafe {
        let name = command.name().as_ptr();
        // It belongs to an instance extension, and older layers give it only for the instance.
        let of_instance = || (instance.get_proc_addr)(instance.next.handle(), name);
        get(handle, name)
            .or_else(|| (command == Command::SetDebugUtilsObjectNameEXT).then(of_instance)?)
    })
}
