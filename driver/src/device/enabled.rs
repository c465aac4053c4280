//! The Vulkan version, extensions and features that a device was, or will be, created with.

use std::collections::BTreeSet;

use vkwarm_recipe::needs;

/// A device's version, extensions and features.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Enabled {
    /// The Vulkan version that the device may use, with no patch number.
    pub version: u32,
    /// The enabled device extensions.
    pub extensions: BTreeSet<String>,
    /// The enabled features, by canonical name.
    pub features: BTreeSet<String>,
}

impl Enabled {
    /// Whether the device has the version, extension or feature with this name.
    pub fn has(&self, name: &str) -> bool {
        has(self.version, &self.extensions, name) || self.features.contains(name)
    }

    /// Whether the device meets `need`, a condition such as `VK_VERSION_1_3 or maintenance4`.
    pub fn meets(&self, need: &str) -> bool {
        needs::is_met(need, |name| self.has(name))
    }
}

/// Whether `name` is a version up to `version`, or one of `extensions`.
pub(super) fn has(version: u32, extensions: &BTreeSet<String>, name: &str) -> bool {
    needs::version(name).map_or_else(|| extensions.contains(name), |it| it <= version)
}
