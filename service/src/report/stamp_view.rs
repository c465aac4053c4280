//! A driver and GPU, as every report names them.

use serde::Serialize;
use vkwarm_cache_format::{Backend, KnownStamp, Stamp};
use vkwarm_recipe::Hash;

/// A driver and GPU, as reports name them.
#[derive(Clone, Debug, Serialize)]
pub struct StampView {
    pub backend: Backend,
    /// The stamp's id.
    pub stamp: Hash,
    pub device: String,
    pub driver: String,
    /// The fields that the id is a hash of.
    pub stamp_fields: Stamp,
}

impl From<KnownStamp> for StampView {
    fn from(known: KnownStamp) -> Self {
        Self {
            backend: known.stamp.backend,
            stamp: known.stamp.id(),
            device: known.device_name,
            driver: known.driver_name,
            stamp_fields: known.stamp,
        }
    }
}

impl std::fmt::Display for StampView {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let width = if self.stamp_fields.pointer_width == 32 { ", 32-bit" } else { "" };
        write!(f, "{}, {}{width} ({} back end)", self.device, self.driver, self.backend.name())
    }
}
