//! The stamp, which names a driver and GPU, and the features that are part of a variant.

use std::collections::{BTreeMap, BTreeSet};

use ash::vk;
use vkwarm_cache_format::{Backend, Stamp};
use vkwarm_recipe::Hash;

use crate::{device::Offer, environment::DriverEnvironment};

/// The features that change a pipeline's code even if the pipeline does not ask for them. The
/// global binary key does not cover them: RADV's leaves robustness out, and other back ends have no
/// such key. A `.foz` records all of these, so an inferred device agrees with the program's.
const CODE_FEATURES: [&str; 8] = [
    "image2DViewOf3D",
    "meshShaderQueries",
    "nullDescriptor",
    "primitivesGeneratedQuery",
    "robustBufferAccess",
    "robustBufferAccess2",
    "robustImageAccess",
    "robustImageAccess2",
];

/// The bit that is set in the device ID of a stamp of RADV's null device. That device can have a
/// real card's device ID, cache UUID and global key, but RADV guesses some of its hardware, and so
/// gives other binaries.
const NULL_DEVICE_BIT: u32 = 1 << 31;

/// The best back end that a GPU claims to support.
/// [`Pipelines::verify_backend`](crate::Pipelines::verify_backend) finds out whether its
/// `VkPipelineCache` really keeps anything.
pub fn best_backend(offer: &Offer) -> Backend {
    if offer.has_backend(Backend::Binary) { Backend::Binary } else { Backend::PipelineCache }
}

/// The stamp of a GPU, as the instance that gave `properties` sees it.
pub fn stamp_in(
    environment: &DriverEnvironment,
    properties: &vk::PhysicalDeviceProperties,
    backend: Backend,
) -> Stamp {
    Stamp {
        vendor: properties.vendor_id,
        device: properties.device_id
            | if environment.is_null_device(properties) { NULL_DEVICE_BIT } else { 0 },
        driver_version: properties.driver_version,
        cache_uuid: Hash(properties.pipeline_cache_uuid),
        pointer_width: usize::BITS as u8,
        backend,
    }
}

/// The settings of a variant that come from a device's features.
pub(crate) fn feature_settings(features: &BTreeSet<String>) -> BTreeMap<String, String> {
    let enabled = CODE_FEATURES.into_iter().filter(|name| features.contains(*name));
    enabled.map(|name| (name.into(), "on".into())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_features_that_change_code_are_settings() {
        let features = ["geometryShader", "robustBufferAccess"].map(String::from).into();
        assert!(feature_settings(&features).keys().eq(["robustBufferAccess"]));
    }

    #[test]
    fn every_setting_is_the_canonical_name_of_a_feature() {
        for name in CODE_FEATURES {
            assert!(vkwarm_recipe::features::locate(name).is_some(), "{name}");
        }
    }
}
