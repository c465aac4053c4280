//! How a program made its device.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::Hash;

/// A program's `VkApplicationInfo`. Drivers choose workarounds by it, so it is kept whole.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Application {
    /// `pApplicationName`.
    pub name: Option<String>,
    /// `applicationVersion`.
    pub version: u32,
    /// `pEngineName`.
    pub engine: Option<String>,
    /// `engineVersion`.
    pub engine_version: u32,
    /// `apiVersion`.
    pub api_version: u32,
}

/// Where a profile came from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Origin {
    /// Pieced together from a `.foz`, which keeps few features and no extensions.
    #[default]
    Inferred,
    /// Copied from the running program.
    Learned,
}

/// All that is needed to make a device that compiles as the program's does.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Profile {
    /// Where it came from.
    pub origin: Origin,
    /// What the program told Vulkan about itself.
    pub application: Application,
    /// The enabled features, by canonical name.
    pub features: BTreeSet<String>,
    /// The enabled device extensions.
    pub extensions: BTreeSet<String>,
    /// The program's pointer width in bits, or 0 where it is not known.
    pub pointer_width: u8,
    /// The executable's file name, without its folder.
    pub executable: Option<String>,
    /// The driver's environment variables that change compiled code.
    pub options: BTreeMap<String, String>,
    /// What an inferred profile's pipelines need of a device, beyond `features`.
    pub needs: BTreeSet<String>,
}

impl Profile {
    /// The profile's name. It leaves out `needs`, which grow with each import.
    pub fn id(&self) -> Hash {
        let Self {
            origin,
            application,
            features,
            extensions,
            pointer_width,
            executable,
            options,
            needs: _,
        } = self;
        Hash::of_value(&(
            origin,
            application,
            features,
            extensions,
            pointer_width,
            executable,
            options,
        ))
    }
}
