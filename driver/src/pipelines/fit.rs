//! Comparing a result's key with a device's.

use vkwarm_cache_format::Compiled;

use super::key::PipelineKey;

/// Whether a result is the code that a device would compile for a create-info.
#[derive(Clone, Copy, Debug)]
pub enum Fit {
    /// The stored key equals the device's, or the result is `VkPipelineCache` data, in which the
    /// driver itself looks the code up by its key.
    Same,
    /// The device gives this key, which differs from the stored one.
    OtherKey(PipelineKey),
    /// The result is binaries, and either the result or the device has no key to compare.
    Unkeyed,
}

impl Fit {
    /// How `compiled` fits a device that gives the key `own`.
    pub(super) fn of(own: Option<PipelineKey>, compiled: &Compiled) -> Self {
        match (own, compiled.pipeline_key()) {
            (Some(own), Some(stored)) if own.as_bytes() == stored => Self::Same,
            (Some(own), Some(_)) => Self::OtherKey(own),
            _ if compiled.code().iter().all(|piece| piece.key.is_empty()) => Self::Same,
            _ => Self::Unkeyed,
        }
    }
}
