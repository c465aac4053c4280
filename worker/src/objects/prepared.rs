//! Hands a checked object to the driver.
//!
//! The support checks cannot prove a stranger's create-info valid. They make sure that it is well
//! formed and supported. The sandbox guards against whatever else a driver does with it.
#![allow(unsafe_code)]

use std::{collections::BTreeMap, ffi::c_void, ptr, sync::Arc};

use ash::vk::{self, Handle as _};
use bumpalo::Bump;
use vkwarm_cache_format::{Compiled, Problem, Snapshot};
use vkwarm_driver::{CreateInfo, DriverError, Fit, LoadedFrom, Pipelines, support::Facts};
use vkwarm_execute::OwnedHandle;
use vkwarm_protocol::description::Description;
use vkwarm_recipe::{
    Hash, Kind, Object, Reference, materialise, tree::Node, vk::pipeline_create::LIBRARY_KHR,
};

use super::{
    error::ObjectError,
    handle::Handle,
    pool::{LiveObject, MIN_WEIGHT, Pool},
    shader_objects::ShaderSet,
};
use crate::gpu::executables::ExecutableQueries;

/// The bytes that are counted for a sampler. It is high, to keep the number of live samplers under
/// the 4,000 that some drivers allow.
const SAMPLER_WEIGHT: usize = 128 << 10;
/// The bytes that are counted for a pipeline, in addition to those of its shaders.
const PIPELINE_WEIGHT: usize = 32 << 10;

/// An object that the device supports, with everything that it refers to made.
pub struct Prepared<'o, 'a> {
    pub(super) pool: &'o Pool<'a>,
    pub(super) snapshot: &'a Snapshot,
    pub(super) hash: Hash,
    pub(super) object: Object,
    pub(super) uses: BTreeMap<Reference, Arc<LiveObject<'a>>>,
    pub(super) facts: Option<Facts>,
    pub(super) warning: Option<Arc<str>>,
}

impl<'a> Prepared<'_, 'a> {
    /// The validator's first warning about the pipeline's shaders.
    pub fn warning(&self) -> Option<&str> {
        self.warning.as_deref()
    }

    /// Compiles the pipeline as a program would, and stores nothing.
    pub fn compile(&self) -> Result<(), ObjectError> {
        if self.is_shader_objects() {
            return self.store().map(drop);
        }
        let handle = self.compiled(None)?;
        // A library's links usually follow it, and need not compile it again.
        if self.is_library() {
            self.keep(handle);
        }
        Ok(())
    }

    /// Compiles the pipeline, and gives its result.
    pub fn store(&self) -> Result<Compiled, ObjectError> {
        if self.is_shader_objects() {
            return self.with_shader_set(|set| set.store());
        }
        // SAFETY: see the module's comment. Recipes never hold the flag that forbids compiling.
        let (handle, compiled) = self.pipeline(None, |on, info| unsafe { on.store(info) })?;
        // Drivers share a compiled shader with other pipelines only while one that has it is alive.
        if self.is_library() || self.object.kind == Kind::Graphics {
            self.keep(handle);
        }
        Ok(compiled)
    }

    /// Compiles the pipeline, and gives its times and what `queries` find in it.
    pub(crate) fn describe(
        &self,
        queries: Option<&ExecutableQueries>,
        with_representations: bool,
    ) -> Result<Description, ObjectError> {
        if self.is_shader_objects() {
            // Vulkan has neither statistics nor feedback for shader objects.
            let wall = self.with_shader_set(|set| set.time())?;
            return Ok(Description {
                wall_nanos: wall.as_nanos() as u64,
                ..Description::default()
            });
        }
        // SAFETY: see the module's comment. Recipes never hold a request for feedback.
        let (handle, times) = self.pipeline(None, |on, info| unsafe {
            on.create_timed(info, self.pool.pipeline_flags)
        })?;
        let pipeline = vk::Pipeline::from_raw(handle.raw());
        // SAFETY: the pool's flags capture what the worker's describer asks for.
        let executables =
            queries.map(|it| unsafe { it.executables(pipeline, with_representations) });
        let executables = executables.transpose()?.unwrap_or_default();
        if self.is_library() {
            self.keep(handle);
        }
        Ok(Description {
            wall_nanos: times.wall.as_nanos() as u64,
            driver_nanos: times.driver_nanos,
            stage_nanos: times.stage_nanos,
            executables,
            ..Description::default()
        })
    }

    /// Whether `compiled` has the key that the driver now gives for the pipeline.
    pub(crate) fn fit(&self, compiled: &Compiled) -> Result<Fit, ObjectError> {
        if self.is_shader_objects() {
            return self.with_shader_set(|set| set.fit(compiled));
        }
        let arena = Bump::new();
        let info = self.pipeline_info(&arena, None)?;
        // SAFETY: the object was checked as far as it can be; see the module's comment.
        Ok(unsafe { self.pool.device.pipelines.fit(info, compiled) }?)
    }

    /// A hash that is equal for pipelines whose results are equal, where the driver can tell.
    pub fn result_key(&self) -> Result<Option<Hash>, ObjectError> {
        if self.is_shader_objects() {
            return Ok(None);
        }
        let arena = Bump::new();
        let info = self.pipeline_info(&arena, None)?;
        // SAFETY: the object was checked as far as it can be; see the module's comment.
        Ok(unsafe { self.pool.device.pipelines.result_key(info) }?)
    }

    /// Creates the pipeline from what [`store`](Self::store) gave for it under this variant.
    pub fn load(&self, compiled: &Compiled) -> Result<LoadedFrom, ObjectError> {
        Ok(self.loaded(compiled)?.1)
    }

    /// As [`load`](Self::load), but it returns the pipeline, and fails if the driver compiled it
    /// after all.
    pub(crate) fn load_without_compiling(
        &self,
        compiled: &Compiled,
    ) -> Result<Handle<'a>, ObjectError> {
        match self.loaded(compiled)? {
            (handle, LoadedFrom::Stored | LoadedFrom::Nothing) => Ok(handle),
            (_, LoadedFrom::Compiler) => Err(ObjectError::Problem(
                Problem::Failed,
                "the driver ignored the stored data".into(),
            )),
        }
    }

    pub(crate) fn object(&self) -> &Object {
        &self.object
    }

    fn loaded(&self, compiled: &Compiled) -> Result<(Handle<'a>, LoadedFrom), ObjectError> {
        if self.is_shader_objects() {
            let from = self.with_shader_set(|set| set.load(compiled))?;
            return Ok((Handle::null(self.pool.device, self.object.kind), from));
        }
        let _none_is_compiled = self.is_library().then(|| self.pool.libraries.write());
        self.pipeline(None, |on, info| {
            // SAFETY: the object was checked as far as it can be; see the module's comment.
            unsafe { on.load(info, compiled, ptr::null()) }.map(|it| (it.pipeline, it.from))
        })
    }

    pub(super) fn create(&self) -> Result<LiveObject<'a>, ObjectError> {
        let (device, kind) = (self.pool.device, self.object.kind);
        let handle = match kind {
            // SAFETY: the object was checked as far as it can be; see the module's comment.
            Kind::Shader => unsafe { Handle::shader(device, &self.object.bytes) }?,
            kind if kind.is_pipeline() => {
                let _none_is_loaded = self.pool.libraries.read();
                self.compiled(None)?
            }
            // SAFETY: the object was checked as far as it can be; see the module's comment.
            _ => unsafe { Handle::create(device, kind, self.create_info(&Bump::new(), None)?) }?,
        };
        Ok(self.made(handle))
    }

    /// The object's facts and warning, with a null handle.
    pub(super) fn without_creating(self) -> LiveObject<'a> {
        let Self { pool, object: Object { kind, .. }, facts, warning, .. } = self;
        let handle = Handle::null(pool.device, kind);
        LiveObject { handle, kind, facts, warning, weight: MIN_WEIGHT, _uses: Vec::new() }
    }

    /// Compiles a pipeline of one stage with `code`, which must do what its own shader does.
    pub(crate) fn compile_with_shader(&self, code: &[u8]) -> Result<Handle<'a>, ObjectError> {
        // SAFETY: the object was checked as far as it can be; see the module's comment.
        self.compiled(Some(&unsafe { Handle::shader(self.pool.device, code) }?))
    }

    fn compiled(&self, shader: Option<&Handle>) -> Result<Handle<'a>, ObjectError> {
        let (handle, ()) = self.pipeline(shader, |on, info| {
            // SAFETY: the object was checked as far as it can be; see the module's comment.
            unsafe {
                on.create(info, vk::PipelineCache::null(), self.pool.pipeline_flags, ptr::null())
            }
            .map(|it| (it, ()))
        })?;
        Ok(handle)
    }

    fn pipeline<T>(
        &self,
        shader: Option<&Handle>,
        call: impl FnOnce(&Pipelines, CreateInfo) -> Result<(vk::Pipeline, T), DriverError>,
    ) -> Result<(Handle<'a>, T), ObjectError> {
        let (device, arena) = (self.pool.device, Bump::new());
        let info = self.pipeline_info(&arena, shader)?;
        let (pipeline, more) = call(&device.pipelines, info)?;
        // SAFETY: each of the calls above gives up its new pipeline.
        Ok((unsafe { Handle::pipeline(device, info.kind(), pipeline) }, more))
    }

    /// The pipeline's create-info, which may be used only while `arena` lives.
    fn pipeline_info(
        &self,
        arena: &Bump,
        shader: Option<&Handle>,
    ) -> Result<CreateInfo, ObjectError> {
        // SAFETY: the create-info lives in the arena.
        let info = unsafe { CreateInfo::new(self.create_info(arena, shader)?) };
        info.ok_or_else(|| ObjectError::invalid("it is not a pipeline"))
    }

    /// Builds the object's create-info in `arena`. If `shader` is given, it replaces the object's
    /// own shader.
    fn create_info(
        &self,
        arena: &Bump,
        shader: Option<&Handle>,
    ) -> Result<*const c_void, ObjectError> {
        let handle_of = |reference: Reference| {
            let stand_in = shader.filter(|_| reference.kind == Kind::Shader);
            Some(stand_in.unwrap_or(&self.uses.get(&reference)?.handle).raw())
        };
        Ok(materialise(&self.object, arena, handle_of).map_err(ObjectError::invalid)?.as_ptr())
    }

    fn is_shader_objects(&self) -> bool {
        self.object.kind == Kind::ShaderObjects
    }

    fn with_shader_set<T>(
        &self,
        call: impl FnOnce(&ShaderSet) -> Result<T, DriverError>,
    ) -> Result<T, ObjectError> {
        let (device, arena) = (self.pool.device.pipelines.shader_objects()?, Bump::new());
        let recipe = Node::decode(&self.object).map_err(ObjectError::invalid)?;
        let root = self.create_info(&arena, None)?;
        // SAFETY: the object was checked as far as it can be, and its create-info is in the arena.
        let set = unsafe { ShaderSet::new(device, &recipe, &*root.cast(), self.snapshot, &arena) }?;
        Ok(call(&set)?)
    }

    fn is_library(&self) -> bool {
        self.object.flags().is_ok_and(|flags| flags & LIBRARY_KHR != 0)
    }

    fn keep(&self, handle: Handle<'a>) {
        self.pool.keep(self.hash, Ok(Arc::new(self.made(handle))));
    }

    fn made(&self, handle: Handle<'a>) -> LiveObject<'a> {
        let kind = self.object.kind;
        let (shaders, others): (Vec<_>, Vec<_>) =
            self.uses.values().cloned().partition(|used| used.kind == Kind::Shader);
        let weight = match kind {
            Kind::Sampler => SAMPLER_WEIGHT,
            kind if kind.is_pipeline() => {
                shaders.iter().fold(PIPELINE_WEIGHT, |sum, it| sum.saturating_add(it.weight))
            }
            _ => MIN_WEIGHT + 2 * self.object.bytes.len(),
        };
        let (facts, warning) = (self.facts.clone(), self.warning.clone());
        LiveObject { handle, kind, facts, warning, weight, _uses: others }
    }
}
