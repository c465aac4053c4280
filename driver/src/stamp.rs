//! Names a driver, and what else decides the code that it compiles.

use std::{
    collections::{BTreeMap, BTreeSet},
    ffi::OsString,
    path::PathBuf,
};

use ash::vk;
use vkwarm_cache_format::{Backend, Stamp};
use vkwarm_recipe::Hash;

use crate::device::Offer;

/// The features that change the code of a pipeline which does not ask for them. A global key is
/// not enough: RADV's leaves robustness out, and other back ends have none. A `.foz` keeps all of
/// these, so an inferred device agrees with the program's.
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

/// The variables, beside those that place it, that decide which disk cache a driver uses.
const DISK_CACHE_SWITCHES: [&str; 7] = [
    "MESA_DISK_CACHE_DATABASE",
    "MESA_DISK_CACHE_MULTI_FILE",
    "MESA_DISK_CACHE_SINGLE_FILE",
    "MESA_GLSL_CACHE_DISABLE",
    "MESA_SHADER_CACHE_DISABLE",
    "__GL_SHADER_DISK_CACHE",
    "__GL_SHADER_DISK_CACHE_APP_NAME",
];

/// Set in the stamp of RADV's null device. It can have a real card's device number, cache UUID and
/// global key, but it compiles for a GPU that it half makes up, and gives other binaries.
const NULL_DEVICE: u32 = 1 << 31;

/// The best back end that a GPU claims. [`Pipelines::settle`](crate::Pipelines::settle) finds out
/// whether the claim to a pipeline cache is true.
pub fn best_backend(offer: &Offer) -> Backend {
    if offer.has_backend(Backend::Binary) { Backend::Binary } else { Backend::PipelineCache }
}

/// Whether RADV only pretends to have this GPU.
pub fn is_null_device(properties: &vk::PhysicalDeviceProperties) -> bool {
    // The vendor's number is no guide, since the option `force_vk_vendor` changes it.
    let name = properties.device_name_as_c_str().unwrap_or_default().to_string_lossy();
    name.contains("RADV") && std::env::var_os("RADV_FORCE_FAMILY").is_some()
}

/// The stamp of a GPU, as the instance that gave `properties` sees it.
pub fn stamp(properties: &vk::PhysicalDeviceProperties, backend: Backend) -> Stamp {
    Stamp {
        vendor: properties.vendor_id,
        device: properties.device_id | if is_null_device(properties) { NULL_DEVICE } else { 0 },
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

/// Names the disk cache that drivers use under `environment`, without giving its path away.
pub(crate) fn disk_cache(environment: impl Fn(&str) -> Option<OsString>) -> Hash {
    let path = |name| environment(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let base = path("XDG_CACHE_HOME").or_else(|| Some(path("HOME")?.join(".cache")));
    let mesa = path("MESA_SHADER_CACHE_DIR").or(path("MESA_GLSL_CACHE_DIR")).or(base.clone());
    let nvidia = path("__GL_SHADER_DISK_CACHE_PATH").or(base);
    let folders = [mesa, nvidia]
        .map(|folder| folder.map(|folder| folder.components().collect::<PathBuf>().into()));
    let all = folders.into_iter().chain(DISK_CACHE_SWITCHES.map(&environment));
    let all: Vec<_> = all.map(|value| value.map(OsString::into_encoded_bytes)).collect();
    Hash::of_value(&all)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cache(variables: &[(&str, &str)]) -> Hash {
        disk_cache(|name| Some(variables.iter().find(|(known, _)| *known == name)?.1.into()))
    }

    #[test]
    fn a_disk_cache_is_named_by_its_folder_and_format() {
        let home = ("HOME", "/home/a");
        let usual = cache(&[home]);
        assert_eq!(usual, cache(&[("HOME", "/other"), ("XDG_CACHE_HOME", "/home/a/.cache/")]));
        assert_ne!(usual, cache(&[("HOME", "/home/b")]));
        assert_ne!(usual, cache(&[home, ("MESA_SHADER_CACHE_DIR", "/games/1")]));
        assert_ne!(usual, cache(&[home, ("MESA_DISK_CACHE_SINGLE_FILE", "1")]));
    }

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
