//! Which driver, on which kind of device, a result belongs to.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use vkwarm_recipe::Hash;

/// How compiled pipelines are kept, best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Backend {
    /// `VK_KHR_pipeline_binary`.
    Binary,
    /// The data of one `VkPipelineCache` for each pipeline.
    PipelineCache,
    /// Nothing is kept: compiling warms the driver's own disk cache.
    DriverCache,
}

impl Backend {
    /// Every back end, best first.
    pub const ALL: [Self; 3] = [Self::Binary, Self::PipelineCache, Self::DriverCache];

    /// The name that users see and type.
    pub fn name(self) -> &'static str {
        match self {
            Self::Binary => "binary",
            Self::PipelineCache => "pipeline-cache",
            Self::DriverCache => "driver-cache",
        }
    }
}

/// The driver and GPU alone, as an instance with no application info sees them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    /// The PCI vendor.
    pub vendor: u32,
    /// The PCI device.
    pub device: u32,
    /// `VkPhysicalDeviceProperties::driverVersion`.
    pub driver_version: u32,
    /// `VkPhysicalDeviceProperties::pipelineCacheUUID`.
    pub cache_uuid: Hash,
    /// The width of the driver's pointers, in bits.
    pub pointer_width: u8,
    /// How results are kept.
    pub backend: Backend,
}

impl Stamp {
    /// The hash by which variants and commands refer to this stamp.
    pub fn id(&self) -> Hash {
        Hash::of_value(self)
    }
}

/// A stamp, with the names that identify it to a user and the facts from which compaction decides
/// whether it is stale.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct KnownStamp {
    /// The stamp.
    pub stamp: Stamp,
    /// The GPU's name.
    pub device_name: String,
    /// The driver's name and version, for people.
    pub driver_name: String,
    /// A hash of where the driver is installed. It outlives an update in place, and differs
    /// between drivers that live side by side.
    pub installation: Hash,
    /// When it was last used, in Unix seconds.
    pub last_use: u64,
}

/// All that decides a device's compiled code. Results are stored under its [`id`](Self::id),
/// which a worker and the layer each work out from their own device.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Variant {
    /// The stamp as this device's own instance sees it. Its cache UUID can differ from the
    /// run's, because drivers mix their per-application workarounds into it.
    pub seen: Stamp,
    /// The global key of `VK_KHR_pipeline_binary`; empty on other back ends.
    pub global_key: Vec<u8>,
    /// The parts of the profile that change compiled code, by name, so that a miss can name one.
    pub settings: BTreeMap<String, String>,
}

impl Variant {
    /// The setting that holds a hash of the driver's keys for some fixed pipelines. It changes with
    /// driver options that neither the cache UUID nor the global key shows.
    pub const PROBE_KEY: &str = "probe key";

    /// Whether its results are binaries that were stored without their pipeline keys. No device has
    /// such a variant any more, so they are never served.
    pub fn is_unkeyed(&self) -> bool {
        self.seen.backend == Backend::Binary && !self.settings.contains_key(Self::PROBE_KEY)
    }

    /// The [unkeyed](Self::is_unkeyed) variant under which the same device's results were stored.
    pub fn unkeyed(&self) -> Option<Self> {
        let mut unkeyed = self.clone();
        unkeyed.settings.remove(Self::PROBE_KEY).map(|_| unkeyed)
    }

    /// The hash under which this variant's results are stored.
    pub fn id(&self) -> Hash {
        Hash::of_value(self)
    }
}

/// A variant and its stamp. The variant's results use that stamp's dictionary, and are dropped when
/// the stamp is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct KnownVariant {
    /// The variant.
    pub variant: Variant,
    /// The [`Stamp::id`] of the run that made it.
    pub stamp: Hash,
}
