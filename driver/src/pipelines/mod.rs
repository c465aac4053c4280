//! Creates, stores and loads one pipeline at a time, on any back end.
#![allow(unsafe_code)]

mod binary;
mod create_info;
mod creator;
mod fit;
mod functions;
mod key;
mod loaded;
mod pipeline_cache;
mod probe;
mod shader_objects;
mod timed;

use std::{collections::BTreeMap, ptr};

use ash::vk;
use create_info::EditedCreateInfo;
pub use create_info::{CreateInfo, compiles_code};
use creator::{Allocator, Creator};
pub use fit::Fit;
pub use key::PipelineKey;
pub use loaded::{Loaded, LoadedFrom};
use probe::Probe;
pub use shader_objects::{LoadedShaders, ShaderBinaries, ShaderObjects};
pub use timed::CreationTimes;
use vkwarm_cache_format::{Backend, Compiled, Variant};
use vkwarm_recipe::{Hash, Kind, vk::pipeline_create as flags};

use crate::{
    DriverEnvironment, DriverError, Quirks,
    device::Enabled,
    stamp::{feature_settings, stamp_in},
};

/// Creates, stores and loads the pipelines of one device. It owns no Vulkan object, and must not
/// outlive the device.
pub struct Pipelines {
    creator: Creator,
    backend: Backend,
    binaries: Option<binary::BinaryBackend>,
    /// An error if the device has no shader objects. It is returned when some are asked for.
    shader_objects: Result<functions::ShaderObjects, DriverError>,
    /// The settings of the variant that come from the device's features.
    feature_settings: BTreeMap<String, String>,
    quirks: Quirks,
    /// Whether a load of binaries also forbids compiling. See [`guard_loads`](Self::guard_loads).
    guards_loads: bool,
}

impl Pipelines {
    /// # Safety
    /// `get` must be the `vkGetDeviceProcAddr` of `device`, which was made with `enabled` for
    /// `backend` and outlives the result.
    pub unsafe fn new(
        device: vk::Device,
        get: vk::PFN_vkGetDeviceProcAddr,
        backend: Backend,
        enabled: &Enabled,
    ) -> Result<Self, DriverError> {
        // SAFETY: the caller guarantees that `get` belongs to `device`.
        let (core, ray_tracing, binaries) = unsafe {
            (
                functions::Core::load(device, get)?,
                functions::RayTracing::load(device, get),
                (backend == Backend::Binary).then(|| functions::Binaries::load(device, get)),
            )
        };
        let creator = Creator {
            device,
            core,
            ray_tracing,
            can_forbid_compiling: enabled.features.contains("pipelineCreationCacheControl"),
            has_feedback: enabled.version >= vk::API_VERSION_1_3
                || enabled.extensions.contains("VK_EXT_pipeline_creation_feedback"),
        };
        Ok(Self {
            creator,
            backend,
            binaries: binaries.transpose()?.map(binary::BinaryBackend::new),
            // SAFETY: the caller guarantees that `get` belongs to `device`.
            shader_objects: unsafe { functions::ShaderObjects::load(device, get) },
            feature_settings: feature_settings(&enabled.features),
            quirks: Quirks::default(),
            guards_loads: false,
        })
    }

    /// Applies the driver's `quirks` to every later call.
    pub fn with_quirks(self, quirks: Quirks) -> Self {
        Self { quirks, ..self }
    }

    /// Has each load of binaries fail with `VK_PIPELINE_COMPILE_REQUIRED` if a layer beneath drops
    /// the binaries, provided that the device has the flag for that. Drivers ignore the flag when
    /// binaries are given, but Vulkan forbids the pair. So this is only for devices under such a
    /// layer, and under no validation layer.
    pub fn guard_loads(&mut self) {
        self.guards_loads = self.creator.can_forbid_compiling;
    }

    /// Falls back from `pipeline-cache` to `driver-cache` if the driver's `VkPipelineCache` keeps
    /// nothing. Finding out takes the compile of an empty shader.
    ///
    /// # Safety
    /// The device must still exist.
    pub unsafe fn verify_backend(mut self) -> Result<Self, DriverError> {
        if self.backend == Backend::PipelineCache && pipeline_cache::is_stub(&self.creator)? {
            self.backend = Backend::DriverCache;
        }
        Ok(self)
    }

    /// Has [`store`](Self::store) compile in the usual way and then ask the driver's internal
    /// cache for the binaries, so that the driver can share work between pipelines.
    ///
    /// # Safety
    /// The GPU must have `pipelineBinaryInternalCache`, and the device must not have disabled it.
    pub unsafe fn use_internal_cache(&mut self) {
        self.binaries.iter_mut().for_each(binary::BinaryBackend::use_internal_cache);
    }

    /// Whether the driver's `VkPipelineCache` keeps nothing, as when an option turns its caches off.
    /// Finding out takes the compile of an empty shader. If that fails, the answer is yes.
    ///
    /// # Safety
    /// The device must still exist.
    pub unsafe fn ignores_pipeline_caches(&self) -> bool {
        pipeline_cache::is_stub(&self.creator).unwrap_or(true)
    }

    /// The back end in use.
    pub fn backend(&self) -> Backend {
        self.backend
    }

    /// The variant under which this device's results are stored. `engine` is the instance's engine
    /// name, and `environment` gives the driver options and the disk cache.
    ///
    /// # Safety
    /// The device must still exist.
    pub unsafe fn variant_in(
        &self,
        environment: &DriverEnvironment,
        properties: &vk::PhysicalDeviceProperties,
        engine: Option<&str>,
    ) -> Result<Variant, DriverError> {
        let mut settings = self.feature_settings.clone();
        settings.extend(environment.options.clone());
        let engine = engine.filter(|name| !name.is_empty());
        settings.extend(engine.map(|name| ("engine".into(), name.into())));
        if self.backend == Backend::DriverCache {
            settings.insert("disk cache".into(), environment.disk_cache.to_string());
        }
        let mut global_key = Vec::new();
        if let Some(binaries) = &self.binaries {
            let key =
                |info| binaries.key(self.creator.device, info).map(|key| key.as_bytes().to_vec());
            let mut probe = Probe::new(&self.creator)?;
            let keys = [probe.compute(|it| key(Some(it)))?, probe.graphics(|it| key(Some(it)))?];
            settings.insert(Variant::PROBE_KEY.into(), Hash::of_value(&keys).to_string());
            global_key = key(None)?;
        }
        Ok(Variant { seen: stamp_in(environment, properties, self.backend), global_key, settings })
    }

    /// Stores and loads a pipeline that does nothing. If that kills the process, the fault lies
    /// with the driver or its setup, and no recorded pipeline is to blame.
    ///
    /// # Safety
    /// The device must still exist.
    pub unsafe fn self_test(&self) -> Result<(), DriverError> {
        // SAFETY: the probe is valid on every device, and the result is the device's own.
        Probe::new(&self.creator)?.compute(|info| unsafe {
            let (pipeline, compiled) = self.store(info)?;
            self.creator.destroy(pipeline);
            self.load(info, &compiled, ptr::null())
                .map(|loaded| self.creator.destroy(loaded.pipeline))
        })
    }

    /// The device's shader objects, if it has them.
    pub fn shader_objects(&self) -> Result<ShaderObjects<'_>, DriverError> {
        let Self { creator, binaries, quirks, .. } = self;
        let keys = binaries.as_ref().filter(|_| quirks.has_shader_object_keys(self.backend));
        Ok(ShaderObjects { creator, functions: self.shader_objects.clone()?, keys })
    }

    /// Compares a result with what this device would compile for `info`, without compiling.
    ///
    /// # Safety
    /// `info` must be valid for this device.
    pub unsafe fn fit(&self, info: CreateInfo, compiled: &Compiled) -> Result<Fit, DriverError> {
        Ok(Fit::of(self.pipeline_key(info)?, compiled))
    }

    /// A hash that is equal for two create-infos only if [`store`](Self::store) gives equal results
    /// for them. `None` where the driver's key is not known to show that, as for any link.
    ///
    /// The flags and the library parts are added to the key, because NVK's leaves out a flag that
    /// changes its binaries.
    ///
    /// # Safety
    /// `info` must be valid for this device.
    pub unsafe fn result_key(&self, info: CreateInfo) -> Result<Option<Hash>, DriverError> {
        if !self.quirks.keys_decide_binaries
            || info.kind() == Kind::RayTracing
            || info.links_libraries()
        {
            return Ok(None);
        }
        let hash = |key: PipelineKey| {
            Hash::of_value(&(key.as_bytes(), info.kind(), info.flags(), info.library_parts()))
        };
        Ok(self.pipeline_key(info)?.map(hash))
    }

    /// The driver's key for `info`, if it gives one. NVIDIA's is all zeros for ray tracing, and RADV
    /// 25 crashes if it is asked about a link that compiles nothing.
    fn pipeline_key(&self, info: CreateInfo) -> Result<Option<PipelineKey>, DriverError> {
        let binaries = self.binaries.as_ref().filter(|_| info.compiles());
        let key =
            binaries.map(|binaries| binaries.key(self.creator.device, Some(info))).transpose()?;
        Ok(key.filter(|key| !key.is_blank()))
    }

    /// Whether the driver's binaries for `info` would hold all of its code.
    fn has_whole_binaries(&self, info: CreateInfo) -> bool {
        !(self.quirks.ray_tracing_binaries_are_partial && info.kind() == Kind::RayTracing
            || self.quirks.links_have_no_binaries && info.is_optimised_link())
    }

    /// Creates one pipeline in the usual way, with `more_flags` set too.
    ///
    /// # Safety
    /// The arguments must be valid for this device's `vkCreate*Pipelines`.
    pub unsafe fn create(
        &self,
        info: CreateInfo,
        cache: vk::PipelineCache,
        more_flags: u64,
        allocator: Allocator,
    ) -> Result<vk::Pipeline, DriverError> {
        self.creator.create_edited(&EditedCreateInfo::new(info, more_flags, 0)?, cache, allocator)
    }

    /// As [`create`](Self::create) with no cache and no allocator, and it gives the times too.
    ///
    /// # Safety
    /// `info` must be valid for this device, and must not ask for creation feedback itself.
    pub unsafe fn create_timed(
        &self,
        info: CreateInfo,
        more_flags: u64,
    ) -> Result<(vk::Pipeline, CreationTimes), DriverError> {
        timed::create(&self.creator, info, more_flags)
    }

    /// Compiles one pipeline, and returns it with its result. The caller destroys the pipeline, and
    /// may link it if it is a library. On `driver-cache` the result is empty.
    ///
    /// On `binary`, a pipeline that has no key, or whose binaries would lack some of its code, is
    /// stored as `VkPipelineCache` data, which the driver checks by itself.
    ///
    /// # Safety
    /// `info` must be valid for this device, and must not forbid compiling.
    pub unsafe fn store(&self, info: CreateInfo) -> Result<(vk::Pipeline, Compiled), DriverError> {
        if self.backend == Backend::DriverCache || !info.compiles() {
            return Ok((self.creator.create_plain(info, ptr::null())?, Compiled::default()));
        }
        let key = self.pipeline_key(info)?;
        let (pipeline, mut compiled) = match &self.binaries {
            Some(it) if key.is_some() && self.has_whole_binaries(info) => {
                it.store(&self.creator, info)?
            }
            _ => pipeline_cache::store(&self.creator, info)?,
        };
        key.inspect(|key| compiled.set_pipeline_key(key.as_bytes()));
        Ok((pipeline, compiled))
    }

    /// Creates one pipeline from its result. The structs behind `info` are not changed.
    ///
    /// # Safety
    /// The arguments must be valid for this device. Drivers trust `compiled`: it must be, intact,
    /// what `store` gave for this create-info under this device's variant. A program's pipeline
    /// must also [`fit`](Self::fit).
    pub unsafe fn load(
        &self,
        info: CreateInfo,
        compiled: &Compiled,
        allocator: Allocator,
    ) -> Result<Loaded, DriverError> {
        match (&self.binaries, compiled.code()) {
            (_, []) => Ok(Loaded {
                pipeline: self.creator.create_plain(info, allocator)?,
                from: LoadedFrom::Nothing,
            }),
            (_, [blob]) if blob.key.is_empty() => {
                pipeline_cache::load(&self.creator, info, &blob.data, allocator)
            }
            (Some(backend), binaries) => {
                let pipeline =
                    backend.load(&self.creator, info, binaries, self.guards_loads, allocator)?;
                Ok(Loaded { pipeline, from: LoadedFrom::Stored })
            }

            (None, _) => Err(DriverError::Malformed),
        }
    }
}

/// Whether a program's pipeline with these flags may be given a stored result.
///
/// The answer is for a driver without [`Quirks::binaries_keep_link_time_info`]. When an optimised
/// link uses libraries that were loaded from binaries, RADV silently links unoptimised code, and
/// NVIDIA fails. Capture-replay handles are valid only for the program's own compile.
pub fn can_serve(backend: Backend, flags: u64) -> bool {
    let capture_replay = flags::RAY_TRACING_SHADER_GROUP_HANDLE_CAPTURE_REPLAY_KHR;
    match backend {
        Backend::Binary => {
            flags & (capture_replay | flags::RETAIN_LINK_TIME_OPTIMIZATION_INFO_EXT) == 0
        }
        Backend::PipelineCache => flags & capture_replay == 0,
        Backend::DriverCache => false,
    }
}
