//! The version, extensions, features and properties that a GPU supports.
#![allow(unsafe_code)]

use std::collections::BTreeSet;

use ash::{prelude::VkResult, vk};

use vkwarm_recipe::{features, needs};

use super::{Properties, enabled};

/// Everything that a device could be created with, on one GPU of one instance.
#[derive(Clone, Debug, Default)]
pub struct Offer {
    /// The lower of the GPU's and the instance's Vulkan versions, with no patch number.
    pub version: u32,
    /// The extensions that the instance was made with.
    pub instance_extensions: BTreeSet<String>,
    /// The GPU's device extensions.
    pub extensions: BTreeSet<String>,
    /// The GPU's features, by canonical name.
    pub features: BTreeSet<String>,
    /// The GPU's properties and limits.
    pub properties: Properties,
}

impl Offer {
    /// Queries the GPU for its version, extensions, features and properties.
    ///
    /// # Safety
    /// `physical` belongs to `instance`, which was made with `instance_version` as its `apiVersion`.
    pub unsafe fn query(
        instance: &ash::Instance,
        physical: vk::PhysicalDevice,
        instance_version: u32,
        instance_extensions: &[&str],
    ) -> VkResult<Self> {
        // SAFETY: the caller vouches for the handle.
        let (core, listed) = unsafe {
            let listed = instance.enumerate_device_extension_properties(physical)?;
            (instance.get_physical_device_properties(physical), listed)
        };
        let lower = core.api_version.min(instance_version).max(vk::API_VERSION_1_0);
        let version =
            vk::make_api_version(0, vk::api_version_major(lower), vk::api_version_minor(lower), 0);
        let names = listed.iter().filter_map(|it| it.extension_name_as_c_str().ok()?.to_str().ok());
        let extensions = names.map(str::to_owned).collect();
        let meets = |need: &str| needs::is_met(need, |it| enabled::has(version, &extensions, it));
        // SAFETY: the caller vouches for the handle, and `meets` is true only of what the GPU and
        // the instance both have.
        let (features, properties) = unsafe {
            (
                features::of_physical_device(instance, physical, &meets),
                Properties::query(instance, physical, core, &meets),
            )
        };
        let instance_extensions = instance_extensions.iter().map(|&it| it.to_owned()).collect();
        Ok(Self { version, instance_extensions, extensions, features, properties })
    }

    /// Whether the GPU has the version, device extension or feature with this name.
    pub fn has(&self, name: &str) -> bool {
        enabled::has(self.version, &self.extensions, name) || self.features.contains(name)
    }
}
