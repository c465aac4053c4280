//! Deprecated aliases of released items that have since been renamed or replaced.
#![allow(unsafe_code)]

use ash::vk;
use vkwarm_cache_format::{Backend, Stamp, Variant};

use crate::{DriverEnvironment, DriverError, Pipelines, stamp_in};

/// Whether the GPU is RADV's null device, by this process's environment.
#[deprecated(note = "use `DriverEnvironment::is_null_device`")]
pub fn is_null_device(properties: &vk::PhysicalDeviceProperties) -> bool {
    DriverEnvironment::read().is_null_device(properties)
}

/// The stamp of a GPU, in this process's environment.
#[deprecated(note = "use `stamp_in`")]
pub fn stamp(properties: &vk::PhysicalDeviceProperties, backend: Backend) -> Stamp {
    stamp_in(&DriverEnvironment::read(), properties, backend)
}

impl Pipelines {
    /// The old name of [`verify_backend`](Self::verify_backend).
    ///
    /// # Safety
    /// The device must still exist.
    #[deprecated(note = "use `verify_backend`")]
    pub unsafe fn settle(self) -> Result<Self, DriverError> {
        // SAFETY: the caller guarantees that the device exists.
        unsafe { self.verify_backend() }
    }

    /// The device's variant, in this process's environment.
    ///
    /// # Safety
    /// The device must still exist.
    #[deprecated(note = "use `variant_in`")]
    pub unsafe fn variant(
        &self,
        properties: &vk::PhysicalDeviceProperties,
        engine: Option<&str>,
    ) -> Result<Variant, DriverError> {
        // SAFETY: the caller guarantees that the device exists.
        unsafe { self.variant_in(&DriverEnvironment::read(), properties, engine) }
    }
}
