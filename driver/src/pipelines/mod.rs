//! Creates, stores and loads one pipeline at a time, on any back end.
#![allow(unsafe_code)]

mod binary;
mod create_info;
mod functions;
mod global_key;
mod pipeline_cache;

use std::{collections::BTreeMap, ptr};

use ash::vk;
pub use create_info::CreateInfo;
use create_info::Edited;
use vkwarm_cache_format::{Backend, Compiled, Variant};
use vkwarm_recipe::{Kind, options, vk::pipeline_create as flags};

use crate::{DriverError, device::Enabled, error::check, stamp};

/// A program's allocation callbacks, or null.
type Allocator<'a> = *const vk::AllocationCallbacks<'a>;

/// A pipeline made by [`Pipelines::load`].
#[derive(Clone, Copy, Debug)]
pub struct Loaded {
    /// The pipeline, which is the caller's to destroy.
    pub pipeline: vk::Pipeline,
    /// Where its code came from.
    pub from: LoadedFrom,
}

/// Where a loaded pipeline's code came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoadedFrom {
    /// The stored result.
    Stored,
    /// The result was empty, so the pipeline was created in the usual way.
    Nothing,
    /// The driver did not show that it used the stored `VkPipelineCache` data.
    Compiler,
}

/// The pipeline functions of one device. It owns nothing, and must not outlive the device.
pub struct Pipelines {
    device: vk::Device,
    backend: Backend,
    core: functions::Core,
    ray_tracing: Result<functions::RayTracing, DriverError>,
    binaries: Option<binary::BinaryBackend>,
    /// Whether the driver can be told to fail rather than compile.
    can_forbid_compiling: bool,
    /// Whether the driver can say that it used a `VkPipelineCache`.
    has_feedback: bool,
    feature_settings: BTreeMap<String, String>,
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
        // SAFETY: the caller's promise.
        let (core, ray_tracing, binaries) = unsafe {
            (
                functions::Core::load(device, get)?,
                functions::RayTracing::load(device, get),
                (backend == Backend::Binary).then(|| functions::Binaries::load(device, get)),
            )
        };
        Ok(Self {
            device,
            backend,
            core,
            ray_tracing,
            binaries: binaries.transpose()?.map(binary::BinaryBackend::new),
            can_forbid_compiling: enabled.features.contains("pipelineCreationCacheControl"),
            has_feedback: enabled.version >= vk::API_VERSION_1_3
                || enabled.extensions.contains("VK_EXT_pipeline_creation_feedback"),
            feature_settings: stamp::feature_settings(&enabled.features),
        })
    }

    /// Falls back from `pipeline-cache` to `driver-cache` if the driver's `VkPipelineCache` keeps
    /// nothing. Finding out takes the compile of an empty shader.
    ///
    /// # Safety
    /// The device must still exist.
    pub unsafe fn settle(mut self) -> Result<Self, DriverError> {
        if self.backend == Backend::PipelineCache && pipeline_cache::is_stub(&self)? {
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

    /// The back end in use.
    pub fn backend(&self) -> Backend {
        self.backend
    }

    /// What this device's results are stored under. `engine` is the instance's engine name; driver
    /// options and the disk cache come from this process's environment.
    ///
    /// # Safety
    /// The device must still exist.
    pub unsafe fn variant(
        &self,
        properties: &vk::PhysicalDeviceProperties,
        engine: Option<&str>,
    ) -> Result<Variant, DriverError> {
        let mut settings = self.feature_settings.clone();
        settings.extend(options::from_environment());
        let engine = engine.filter(|name| !name.is_empty());
        settings.extend(engine.map(|name| ("engine".into(), name.into())));
        if self.backend == Backend::DriverCache {
            let disk_cache = stamp::disk_cache(|name| std::env::var_os(name));
            settings.insert("disk cache".into(), disk_cache.to_string());
        }
        let global_key = self.binaries.as_ref().map(|binaries| binaries.global_key(self.device));
        Ok(Variant {
            seen: stamp::stamp(properties, self.backend),
            global_key: global_key.transpose()?.unwrap_or_default(),
            settings,
        })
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
        self.call(&Edited::new(info, more_flags, 0)?, cache, allocator)
    }

    /// Compiles one pipeline, and gives it with its result. The pipeline is the caller's to
    /// destroy, and is fit to be linked. On `driver-cache` the result is empty.
    ///
    /// # Safety
    /// `info` must be valid for this device, and must not forbid compiling.
    pub unsafe fn store(&self, info: CreateInfo) -> Result<(vk::Pipeline, Compiled), DriverError> {
        match &self.binaries {
            Some(binaries) => binaries.store(self, info),
            None if self.backend == Backend::PipelineCache => pipeline_cache::store(self, info),
            None => Ok((self.plain(info, ptr::null())?, Compiled::default())),
        }
    }

    /// Creates one pipeline from its result. The structs behind `info` are not changed.
    ///
    /// # Safety
    /// The arguments must be valid for this device. Drivers trust `compiled`: it must be, intact,
    /// what `store` gave for this create-info under this device's variant.
    pub unsafe fn load(
        &self,
        info: CreateInfo,
        compiled: &Compiled,
        allocator: Allocator,
    ) -> Result<Loaded, DriverError> {
        match (&self.binaries, &compiled.binaries[..]) {
            (_, []) => {
                Ok(Loaded { pipeline: self.plain(info, allocator)?, from: LoadedFrom::Nothing })
            }
            (Some(backend), binaries) => {
                let pipeline = backend.load(self, info, binaries, allocator)?;
                Ok(Loaded { pipeline, from: LoadedFrom::Stored })
            }
            (None, [blob]) => pipeline_cache::load(self, info, &blob.data, allocator),
            (None, _) => Err(DriverError::Malformed),
        }
    }

    fn plain(&self, info: CreateInfo, allocator: Allocator) -> Result<vk::Pipeline, DriverError> {
        self.call(&Edited::new(info, 0, 0)?, vk::PipelineCache::null(), allocator)
    }

    fn call(
        &self,
        edited: &Edited,
        cache: vk::PipelineCache,
        allocator: Allocator,
    ) -> Result<vk::Pipeline, DriverError> {
        let (device, info) = (self.device, edited.info());
        let mut pipeline = vk::Pipeline::null();
        let out = &raw mut pipeline;
        // SAFETY: every public way here has the caller vouch for the create-info.
        let (name, result) = unsafe {
            match info.kind() {
                Kind::Graphics => (
                    "vkCreateGraphicsPipelines",
                    (self.core.create_graphics)(device, cache, 1, info.as_ptr(), allocator, out),
                ),
                Kind::Compute => (
                    "vkCreateComputePipelines",
                    (self.core.create_compute)(device, cache, 1, info.as_ptr(), allocator, out),
                ),
                _ => {
                    let (create, now) = (self.ray_tracing.clone()?.create, Default::default());
                    let result = create(device, now, cache, 1, info.as_ptr(), allocator, out);
                    ("vkCreateRayTracingPipelinesKHR", result)
                }
            }
        };
        check(name, result).map(|()| pipeline)
    }

    /// Pairs a pipeline with its result, or destroys it if there is none.
    fn finish(
        &self,
        pipeline: vk::Pipeline,
        compiled: Result<Compiled, DriverError>,
    ) -> Result<(vk::Pipeline, Compiled), DriverError> {
        compiled.map(|compiled| (pipeline, compiled)).inspect_err(|_| self.destroy(pipeline))
    }

    fn destroy(&self, pipeline: vk::Pipeline) {
        // SAFETY: it is only called on pipelines made here, with no allocator, that nobody has seen.
        unsafe { (self.core.destroy_pipeline)(self.device, pipeline, ptr::null()) }
    }
}

/// Whether a program's pipeline with these flags may be given a stored result.
///
/// A library loaded from binaries cannot be optimised at link time, and RADV then links its
/// unoptimised code without a word. Capture-replay handles belong to the program's own compile.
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
