//! The environment variables that decide a stamp or a variant.

use std::{collections::BTreeMap, env};

use ash::vk;
use vkwarm_recipe::{Hash, options};

use crate::{disk_cache, quirks};

/// The variable that makes Mesa apply the driconf workarounds that it has for another executable.
pub const EXECUTABLE_OVERRIDE_VARIABLE: &str = "MESA_DRICONF_EXECUTABLE_OVERRIDE";

/// The variable that makes RADV offer a null device, which compiles for a GPU that is not there.
pub const NULL_DEVICE_VARIABLE: &str = "RADV_FORCE_FAMILY";

/// What a process's environment tells its drivers. A program reads it once and passes it down.
#[derive(Clone, Debug)]
pub struct DriverEnvironment {
    /// The driver options that change compiled code, by variable name.
    pub(crate) options: BTreeMap<String, String>,
    /// Identifies the disk cache that the drivers use.
    pub(crate) disk_cache: Hash,
    /// Whether [`NULL_DEVICE_VARIABLE`] is set.
    asks_for_null_device: bool,
}

impl DriverEnvironment {
    /// Reads this process's environment.
    pub fn read() -> Self {
        Self {
            options: options::from_environment(),
            disk_cache: disk_cache::identity(|name| env::var_os(name)),
            asks_for_null_device: env::var_os(NULL_DEVICE_VARIABLE).is_some(),
        }
    }

    /// Whether the GPU with these `properties` is RADV's null device, which can only compile.
    pub fn is_null_device(&self, properties: &vk::PhysicalDeviceProperties) -> bool {
        self.asks_for_null_device && quirks::is_radv(properties)
    }
}
