//! Hands a checked object to the driver.
//!
//! The checks that come first cannot prove a stranger's create-info valid. They make it well formed
//! and supported; against whatever else a driver does with it, there is the sandbox.
#![allow(unsafe_code)]

use std::{collections::BTreeMap, ffi::c_void, ptr, sync::Arc};

use ash::vk;
use bumpalo::Bump;
use vkwarm_cache_format::Compiled;
use vkwarm_driver::{CreateInfo, LoadedFrom, Pipelines, support::Facts};
use vkwarm_recipe::{Hash, Kind, Object, Reference, materialise, vk::pipeline_create::LIBRARY_KHR};

use super::{Handle, LEAST_WEIGHT, Made, Objects, Trouble};

/// Keeps the number of live samplers under the 4,000 that some drivers allow.
const SAMPLER_WEIGHT: usize = 128 << 10;
/// What a library takes beside its shaders.
const LIBRARY_WEIGHT: usize = 32 << 10;

/// An object that the device supports, with everything that it refers to made.
pub struct Prepared<'o, 'a> {
    pub(super) objects: &'o Objects<'a>,
    pub(super) hash: Hash,
    pub(super) object: Object,
    pub(super) uses: BTreeMap<Reference, Arc<Made<'a>>>,
    pub(super) facts: Facts,
    pub(super) warning: Option<Arc<str>>,
}

impl<'a> Prepared<'_, 'a> {
    /// The validator's first complaint about its shaders.
    pub fn warning(&self) -> Option<&str> {
        self.warning.as_deref()
    }

    /// Compiles the pipeline as a program would, and stores nothing.
    pub fn compile(&self) -> Result<(), Trouble> {
        self.keep_if_library(self.compiled()?);
        Ok(())
    }

    /// Compiles the pipeline, and gives its result.
    pub fn store(&self) -> Result<Compiled, Trouble> {
        // SAFETY: see the module's comment. Recipes never hold the flag that forbids compiling.
        let (handle, compiled) = self.pipeline(|on, info| unsafe { on.store(info) })?;
        self.keep_if_library(handle);
        Ok(compiled)
    }

    /// Creates the pipeline from what [`store`](Self::store) gave for it under this variant.
    pub fn load(&self, compiled: &Compiled) -> Result<LoadedFrom, Trouble> {
        let (_, from) = self.pipeline(|on, info| {
            // SAFETY: see the module's comment.
            unsafe { on.load(info, compiled, ptr::null()) }.map(|it| (it.pipeline, it.from))
        })?;
        Ok(from)
    }

    pub(super) fn create(&self) -> Result<Made<'a>, Trouble> {
        let (device, kind) = (self.objects.device, self.object.kind);
        let handle = match kind {
            // SAFETY: see the module's comment.
            Kind::Shader => unsafe { Handle::shader(device, &self.object.bytes) }?,
            kind if kind.is_pipeline() => self.compiled()?,
            // SAFETY: see the module's comment.
            _ => unsafe { Handle::create(device, kind, self.create_info(&Bump::new())?) }?,
        };
        Ok(self.made(handle))
    }

    fn compiled(&self) -> Result<Handle<'a>, Trouble> {
        let (handle, ()) = self.pipeline(|on, info| {
            // SAFETY: see the module's comment.
            unsafe { on.create(info, vk::PipelineCache::null(), 0, ptr::null()) }.map(|it| (it, ()))
        })?;
        Ok(handle)
    }

    fn pipeline<T>(
        &self,
        call: impl FnOnce(
            &Pipelines,
            CreateInfo,
        ) -> Result<(vk::Pipeline, T), vkwarm_driver::DriverError>,
    ) -> Result<(Handle<'a>, T), Trouble> {
        let (device, arena) = (self.objects.device, Bump::new());
        // SAFETY: the create-info lives in the arena, which outlives the call.
        let info = unsafe { CreateInfo::new(self.create_info(&arena)?) };
        let info = info.ok_or_else(|| Trouble::invalid("it is not a pipeline"))?;
        let (pipeline, more) = call(&device.pipelines, info)?;
        // SAFETY: each of the calls above gives up its new pipeline.
        Ok((unsafe { Handle::pipeline(device, info.kind(), pipeline) }, more))
    }

    fn create_info(&self, arena: &Bump) -> Result<*const c_void, Trouble> {
        let handle_of = |reference| Some(self.uses.get(&reference)?.handle.raw());
        Ok(materialise(&self.object, arena, handle_of).map_err(Trouble::invalid)?.as_ptr())
    }

    /// A library's links usually follow it, and need not compile it again.
    fn keep_if_library(&self, handle: Handle<'a>) {
        if self.object.flags().is_ok_and(|flags| flags & LIBRARY_KHR != 0) {
            self.objects.keep(self.hash, Ok(Arc::new(self.made(handle))));
        }
    }

    fn made(&self, handle: Handle<'a>) -> Made<'a> {
        let kind = self.object.kind;
        let (shaders, others): (Vec<_>, Vec<_>) =
            self.uses.values().cloned().partition(|used| used.kind == Kind::Shader);
        let weight = match kind {
            Kind::Sampler => SAMPLER_WEIGHT,
            kind if kind.is_pipeline() => {
                shaders.iter().fold(LIBRARY_WEIGHT, |sum, it| sum.saturating_add(it.weight))
            }
            _ => LEAST_WEIGHT + 2 * self.object.bytes.len(),
        };
        let (facts, warning) = (self.facts.clone(), self.warning.clone());
        Made { handle, kind, facts, warning, weight, _uses: others }
    }
}
