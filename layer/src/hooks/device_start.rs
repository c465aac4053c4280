//! Starting to record and serve on a device that has just been created.
#![allow(unsafe_code)]

use std::sync::Arc;

use ash::vk;
use vkwarm_cache_format::{Backend, Generation};
use vkwarm_driver::{
    Pipelines, Quirks, best_backend,
    device::{Enabled, Offer},
};
use vkwarm_platform::this_process;
use vkwarm_protocol::launch::{DeviceReport, REPORT_VERSION};
use vkwarm_recipe::{Hash, Origin, Profile};

use super::{
    bind,
    commands::NextFunctions,
    instance_state::Instance,
    lower_layers::{BinaryHandling, WorstLowerLayer, is_usable},
    present,
};
use crate::{
    device::Device,
    environment,
    load_ahead::{self, DriverCacheFiller},
    quick_first::{self, rules},
    rebuild::Rebuilder,
    serve_policy::ServePolicy,
};

/// A device that has just been created, and what it was created with.
pub struct CreatedDevice {
    pub handle: vk::Device,
    pub physical: vk::PhysicalDevice,
    pub offer: Offer,
    /// The features and extensions that the program asked for.
    pub requested: Enabled,
    /// The features and extensions in use, which include those that `backend` needs.
    pub enabled: Enabled,
    pub backend: Backend,
    /// Whether the device or its instance has allocation callbacks.
    pub has_allocator: bool,
    pub lower_layers: WorstLowerLayer,
}

/// Learns the device's variant and profile, and starts its recorder thread, loading ahead and quick-first.
///
/// # Safety
/// `created` describes a live device of `instance`, and `next` is that device's.
pub unsafe fn start(
    instance: &Instance,
    next: &NextFunctions,
    created: CreatedDevice,
) -> Option<Device> {
    let (settings, application) = (&instance.mode.settings()?, instance.application.clone());
    let (properties, get) = (&created.offer.properties.core, next.get_device_proc_addr);
    // SAFETY: the caller vouches for the device.
    let Ids { device_uuid, algorithm, driver_id } = unsafe { ids(instance, &created) };
    let (quirks, (handling, library)) = (Quirks::of(driver_id), &created.lower_layers);
    // SAFETY: as above.
    let (mut pipelines, variant) = unsafe {
        let pipelines =
            Pipelines::new(created.handle, get, created.backend, &created.enabled).ok()?;
        let pipelines = pipelines.with_quirks(quirks).verify_backend().ok()?;
        let variant = pipelines
            .variant_in(&environment::of_drivers(), properties, application.engine.as_deref())
            .ok()?;
        (pipelines, variant)
    };
    if *handling == BinaryHandling::MayDrop {
        pipelines.guard_loads();
    }
    let can_ask = created.enabled.has("pipelineCreationCacheControl");
    let old_layer = (!is_usable(best_backend(&created.offer), *handling))
        .then(|| library.file_name().unwrap_or_default().to_string_lossy().into_owned());
    let policy = ServePolicy::new(&variant.seen, quirks, can_ask, settings.ask_driver_first)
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
            features: created.requested.features,
            extensions: created.requested.extensions,
            pointer_width: usize::BITS as u8,
            executable: this_process::executable_name(),
            options: environment::driver_options(),
            needs: Default::default(),
        },
        variant,
        environment: environment::driver_variables(),
        finished: false,
        counts: Default::default(),
        awaited: Vec::new(),
        driver_id,
        old_layer,
        attempt_counter: None,
        program: Some(environment::process().program),
        is_timeline_short: false,
    };
    let (profile, generation) = (report.profile.clone(), report.generation.clone());
    // SAFETY: the caller vouches for both.
    let presents = unsafe { present::reader(created.handle, next) };
    let mut device = Device::start(pipelines, policy, algorithm, report, settings, presents)?;
    let loads_ahead = environment::loads_ahead();
    if policy.serves() && loads_ahead != Some(false) {
        let fills_driver_cache = policy.asks_driver_first
            && usize::BITS == 64
            && rules::of_device(&created.enabled, true, created.has_allocator).is_ok();
        // SAFETY: the caller vouches for both.
        let functions =
            fills_driver_cache.then(|| unsafe { bind::device_functions(created.handle, next) });
        let rebuilder =
            functions.flatten().map(|it| Rebuilder::new(it, Arc::clone(&device.pipelines)));
        let filler =
            rebuilder.map(|it| DriverCacheFiller::new(it, profile, Arc::clone(&device.queue)));
        device.load_ahead = load_ahead::start(
            device.session(),
            device.variant_id,
            generation,
            filler,
            loads_ahead.is_none(),
        );
    }
    device.quick_first = (settings.quick_first && policy.serves()).then(|| {
        rules::of_device(&created.enabled, device.records, created.has_allocator)?;
        // SAFETY: the caller vouches for both.
        let functions = unsafe { bind::device_functions(created.handle, next) };
        let functions = functions.ok_or("the driver lacks a function")?;
        let (queue, pipelines) = (Arc::clone(&device.queue), Arc::clone(&device.pipelines));
        quick_first::start(device.session(), queue, pipelines, device.variant_id, functions)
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
/// `created` describes a live device of `instance`.
unsafe fn ids(instance: &Instance, created: &CreatedDevice) -> Ids {
    let mut driver = vk::PhysicalDeviceDriverProperties::default();
    let mut ids = vk::PhysicalDeviceIDProperties::default();
    let mut identifiers = vk::PhysicalDeviceShaderModuleIdentifierPropertiesEXT::default();
    if created.offer.version >= vk::API_VERSION_1_1 {
        let mut all = vk::PhysicalDeviceProperties2::default().push_next(&mut ids);
        if created.offer.has("VK_EXT_shader_module_identifier") {
            all = all.push_next(&mut identifiers);
        }
        if created.offer.has("VK_VERSION_1_2") || created.offer.has("VK_KHR_driver_properties") {
            all = all.push_next(&mut driver);
        }
        // SAFETY: the GPU is live, and has the function and these structs.
        unsafe { instance.next.get_physical_device_properties2(created.physical, &mut all) };
    }
    Ids {
        device_uuid: Hash(ids.device_uuid),
        algorithm: Hash(identifiers.shader_module_identifier_algorithm_uuid),
        driver_id: driver.driver_id.as_raw(),
    }
}
