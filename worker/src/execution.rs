//! Lends the worker's device and objects to `vkwarm-execute`, for `verify --execute`.
#![allow(unsafe_code)]

use vkwarm_cache_format::Compiled;
use vkwarm_execute::{Candidate, Executor, OwnedHandle};
use vkwarm_protocol::worker::{Limits, Refusal};
use vkwarm_recipe::{Object, Reference};

use crate::{
    gpu::Device,
    objects::{ObjectError, Objects, Prepared},
};

/// An executor on `device`. Refuses a device that runs no commands.
pub fn executor(device: &Device, limits: Limits) -> Result<Executor<'_>, Refusal> {
    // SAFETY: the executor borrows the device, and is the only user of its queue. The worker exits
    // without running destructors once the executor is unusable.
    unsafe { Executor::new(device.for_execution(), limits) }.map_err(|error| {
        let name = &device.gpus[device.chosen].name;
        Refusal::NotOffered(format!(
            "{name} cannot execute anything: {error}. Use --execute on a machine with the GPU"
        ))
    })
}

/// A pipeline that `objects` has prepared, and its stored result.
pub struct StoredPipeline<'p, 'a> {
    pub objects: &'p Objects<'a>,
    pub prepared: &'p Prepared<'p, 'a>,
    pub compiled: &'p Compiled,
}

// SAFETY: a worker has one device, and `Objects` creates each object on it from the recipe that
// `read` gives for the same hash.
unsafe impl Candidate for StoredPipeline<'_, '_> {
    type Error = ObjectError;

    fn recipe(&self) -> &Object {
        self.prepared.object()
    }

    fn read(&self, reference: Reference) -> Option<Object> {
        self.objects.read(reference.hash).ok().flatten()
    }

    fn compile_with_shader(&self, code: &[u8]) -> Result<Box<dyn OwnedHandle + '_>, ObjectError> {
        Ok(Box::new(self.prepared.compile_with_shader(code)?))
    }

    fn load_stored(&self) -> Result<Box<dyn OwnedHandle + '_>, ObjectError> {
        Ok(Box::new(self.prepared.load_without_compiling(self.compiled)?))
    }

    fn layout(&self, reference: Reference) -> Result<Box<dyn OwnedHandle + '_>, ObjectError> {
        Ok(Box::new(self.objects.get_shared(reference)?))
    }
}
