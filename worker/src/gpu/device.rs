//! A worker's one device.
#![allow(unsafe_code)]

use std::{ffi::CStr, path::PathBuf, ptr};

use ash::vk;
use vkwarm_cache_format::{Backend, Stamp, Variant};
use vkwarm_driver::{
    DriverError, EXECUTABLE_OVERRIDE_VARIABLE, Pipelines, Quirks,
    device::{self, Enabled, Offer, Request},
    support::Support,
};
use vkwarm_platform::{environment::HiddenVariables, library};
use vkwarm_protocol::worker::{Gpu, Refusal};
use vkwarm_recipe::{
    Hash, Profile,
    options::{self, learned::is_learnable},
};

use super::{
    choice,
    instance::{self, Instance, PhysicalDevice},
};
use crate::environment::Environment;

/// A Vulkan device that is set up like the device of one profile's program, and so compiles the
/// same code.
pub struct Device {
    /// Every GPU that the loader lists.
    pub gpus: Vec<Gpu>,
    /// The index in `gpus` of the GPU in use.
    pub chosen: usize,
    /// The stamp of the driver and GPU, which is the same for every profile.
    pub stamp: Stamp,
    /// The variant under which the device's results are stored.
    pub variant: Variant,
    pub(crate) pipelines: Pipelines,
    pub(crate) support: Support,
    pub(crate) quirks: Quirks,
    /// The features that the GPU offers, and those of the profile, which a layer may have provided.
    pub(crate) features: std::collections::BTreeSet<String>,
    /// The UUID of the algorithm of the device's shader module identifiers, if it has them.
    pub(crate) identifier_algorithm: Option<Hash>,
    /// The sizes that the device's subgroups can have.
    subgroup_sizes: Vec<u32>,
    /// Whether it is RADV's null device, which can only compile.
    is_null: bool,
    gpu: PhysicalDevice,
    raw: RawDevice,
}

impl Device {
    /// Creates a device for `profile` on the `wanted` GPU, with `backend` or else the best back
    /// end.
    ///
    /// # Safety
    /// No other thread may use the environment during the call.
    pub unsafe fn create(
        environment: &Environment,
        profile: &Profile,
        wanted: Option<&str>,
        backend: Option<Backend>,
    ) -> Result<Self, Refusal> {
        // SAFETY: the caller guarantees that no other thread uses the environment.
        let (neutral, instance) = unsafe { instances(profile) }?;
        let classes = neutral.iter().map(|it| (it.gpu.clone(), it.properties.device_type));
        let chosen = choice::choose(&classes.collect::<Vec<_>>(), wanted)?;
        let gpu = same_gpu(&instance, &neutral[chosen])?;
        // SAFETY: the GPU is the instance's, which was made with this version and these extensions.
        let offer = unsafe {
            Offer::query(&instance.raw, gpu.handle, instance.version, &instance.extensions)
        }
        .map_err(|result| no_device(format!("the GPU lists no extensions: {result:?}")))?;
        let claimed = backend.unwrap_or_else(|| vkwarm_driver::best_backend(&offer));
        let enabled = device::plan(profile, &offer, claimed)
            .map_err(|error| Refusal::NotOffered(error.to_string()))?;

        let raw = RawDevice::new(instance, &gpu, &enabled)?;
        let pipelines = raw.pipelines(&gpu, claimed, &enabled).map_err(no_device)?;
        if backend.is_some_and(|backend| backend != pipelines.backend()) {
            let reason =
                "this driver's VkPipelineCache keeps nothing; use the driver-cache back end";
            return Err(Refusal::NotOffered(reason.into()));
        }
        let engine = profile.application.engine.as_deref();
        let has_identifiers = enabled.features.contains("shaderModuleIdentifier");
        Ok(Self {
            stamp: vkwarm_driver::stamp_in(
                &environment.driver,
                &neutral[chosen].properties,
                pipelines.backend(),
            ),
            gpus: neutral.into_iter().map(|found| found.gpu).collect(),
            chosen,
            // SAFETY: the device is live.
            variant: unsafe { pipelines.variant_in(&environment.driver, &gpu.properties, engine) }
                .map_err(no_device)?,
            // SAFETY: the GPU is the instance's.
            support: unsafe { Support::query(&raw.instance.raw, gpu.handle, &offer, &enabled) },
            identifier_algorithm: has_identifiers.then(|| raw.instance.identifier_algorithm(&gpu)),
            subgroup_sizes: subgroup_sizes(&offer),
            quirks: Quirks::of(gpu.driver_id),
            features: &offer.features | &profile.features,
            is_null: environment.driver.is_null_device(&gpu.properties),
            pipelines,
            gpu,
            raw,
        })
    }

    /// Stores and loads a pipeline that does nothing.
    pub(crate) fn self_test(&self) -> Result<(), Refusal> {
        // SAFETY: the device is live.
        unsafe { self.pipelines.self_test() }
            .map_err(|error| no_device(format!("it cannot compile an empty shader: {error}")))
    }

    pub(crate) fn handle(&self) -> vk::Device {
        self.raw.handle
    }

    /// The handles and properties that `vkwarm-execute` needs.
    pub(crate) fn for_execution(&self) -> vkwarm_execute::Device<'_> {
        vkwarm_execute::Device {
            instance: &self.raw.instance.raw,
            physical: self.gpu.handle,
            handle: self.raw.handle,
            is_null: self.is_null,
            subgroup_sizes: self.subgroup_sizes.clone(),
        }
    }

    /// The first of the functions in `names` that the device has.
    ///
    /// # Safety
    /// `F` must be the type of those functions.
    pub(crate) unsafe fn function<F>(&self, names: &[&CStr]) -> Option<F> {
        // SAFETY: the caller guarantees that `F` is the functions' type.
        unsafe { self.raw.function(names) }
    }

    /// The path of the driver's shared library. It is found from the address of `vkCmdDispatch`,
    /// which the loader does not wrap.
    pub(crate) fn library(&self) -> PathBuf {
        // SAFETY: the function is only looked at.
        let address = unsafe { self.function(&[c"vkCmdDispatch"]) };
        address.and_then(library::containing).unwrap_or_default()
    }
}

/// The GPUs as an instance with no profile sees them, and an instance for `profile`.
///
/// Drivers mix a program's workarounds and options into their cache UUID. The stamp must be the
/// same for every profile, so it is read from an instance that has no application name and sees
/// none of those options. No other thread may use the environment during the call.
unsafe fn instances(profile: &Profile) -> Result<(Vec<PhysicalDevice>, Instance), Refusal> {
    let entry = instance::loader()?;
    let is_option = |name: &str| options::names().any(|it| it == name) || is_learnable(name);
    // SAFETY: the caller guarantees that no other thread uses the environment.
    let hidden =
        unsafe { HiddenVariables::hide(|it| it == EXECUTABLE_OVERRIDE_VARIABLE || is_option(it)) };
    let application = &profile.application;
    if hidden.is_empty() && application.name.is_none() && application.engine.is_none() {
        let instance = Instance::new(&entry, profile)?;
        return Ok((instance.gpus()?, instance));
    }
    let neutral = Instance::new(&entry, &Profile::default())?;
    let gpus = neutral.gpus()?;
    // Keeping the neutral instance keeps the driver loaded, which saves time. But a driver reads
    // some options only when it is loaded, and all but NVIDIA's read the executable's name then
    // too. If any of those was hidden, the driver must be loaded again.
    let ignores_driconf = gpus.iter().all(|it| Quirks::of(it.driver_id).ignores_driconf);
    let can_stay = hidden.is_empty() || ignores_driconf && !hidden.has_any(is_option);
    let _keeps_driver_loaded = can_stay.then_some(neutral);
    drop(hidden);
    Ok((gpus, Instance::new(&entry, profile)?))
}

fn subgroup_sizes(offer: &Offer) -> Vec<u32> {
    let (usual, control) = (&offer.properties.subgroup, &offer.properties.subgroup_size);
    let range = control.min_subgroup_size..=control.max_subgroup_size;
    let is_possible = |size: &u32| *size == usual.subgroup_size.max(1) || range.contains(size);
    (0..u32::BITS).map(|power| 1 << power).filter(is_possible).collect()
}

/// Finds, among the GPUs of `instance`, the one that the neutral instance listed as `neutral`.
fn same_gpu(instance: &Instance, neutral: &PhysicalDevice) -> Result<PhysicalDevice, Refusal> {
    let name = |it: &PhysicalDevice| (it.gpu.uuid, it.driver_id, it.properties.driver_version);
    let same = instance.gpus()?.into_iter().find(|gpu| name(gpu) == name(neutral));
    same.ok_or_else(|| no_device("the driver does not offer this GPU to this program"))
}

fn no_device(cause: impl ToString) -> Refusal {
    Refusal::NoDevice(cause.to_string())
}

/// A live `VkDevice`.
struct RawDevice {
    handle: vk::Device,
    instance: Instance,
}

impl RawDevice {
    fn new(instance: Instance, gpu: &PhysicalDevice, enabled: &Enabled) -> Result<Self, Refusal> {
        let request = Request::new(enabled);
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[0.0])];
        let info = request.create_info().queue_create_infos(&queues);
        let mut handle = vk::Device::null();
        let create = instance.raw.fp_v1_0().create_device;
        // SAFETY: the GPU offers all that is asked for, and every GPU has a queue in family 0.
        unsafe { create(gpu.handle, &info, ptr::null(), &mut handle) }
            .result()
            .map_err(|result| no_device(format!("vkCreateDevice returned {result:?}")))?;
        Ok(Self { handle, instance })
    }

    fn pipelines(
        &self,
        gpu: &PhysicalDevice,
        backend: Backend,
        enabled: &Enabled,
    ) -> Result<Pipelines, DriverError> {
        let get = self.instance.raw.fp_v1_0().get_device_proc_addr;
        let quirks = Quirks::of(gpu.driver_id);
        // SAFETY: the device was made with `enabled`, and `Device` keeps it for as long as this.
        let mut pipelines = unsafe {
            Pipelines::new(self.handle, get, backend, enabled)?
                .with_quirks(quirks)
                .verify_backend()?
        };
        let prefers_internal_cache = backend == Backend::Binary && quirks.internal_cache_is_whole;
        if prefers_internal_cache && self.instance.has_internal_cache(gpu) {
            // SAFETY: the GPU has one, and a worker never disables it.
            unsafe { pipelines.use_internal_cache() };
        }
        Ok(pipelines)
    }

    /// `F` must be the type of the functions in `names`.
    unsafe fn function<F>(&self, names: &[&CStr]) -> Option<F> {
        // SAFETY: the device is live, and the caller knows the type.
        unsafe {
            let get =
                |name: &&CStr| self.instance.raw.get_device_proc_addr(self.handle, name.as_ptr());
            names.iter().find_map(get).map(|function| std::mem::transmute_copy(&function))
        }
    }
}

impl Drop for RawDevice {
    fn drop(&mut self) {
        // SAFETY: everything made on the device borrows it, and so is gone.
        unsafe {
            if let Some(destroy) = self.function::<vk::PFN_vkDestroyDevice>(&[c"vkDestroyDevice"]) {
                destroy(self.handle, ptr::null());
            }
        }
    }
}
