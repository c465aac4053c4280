//! What is known of each driver, by its `VkDriverId`. `docs/drivers.md` has the evidence.
//!
//! A vendor's number says nothing here: NVK has NVIDIA's, and a driconf option can change it.

use ash::vk::DriverId;
use vkwarm_cache_format::{Backend, Stamp};

/// How one driver departs from the plainest handling. The default suits an unknown driver.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Quirks {
    /// Its internal cache gives whole results by create-info, which is quicker than capturing.
    pub internal_cache_is_whole: bool,
    /// Its binaries of ray-tracing pipelines leave out shaders, or what links need of a library.
    pub ray_tracing_binaries_are_partial: bool,
    /// It gives no binaries for an optimised link, although that compiles.
    pub links_have_no_binaries: bool,
    /// A library that was loaded from binaries can still be optimised at link time.
    pub binaries_keep_link_time_info: bool,
    /// An immutable sampler's custom border colour puts a slot number of the process in the code.
    pub compiles_in_border_colour_slots: bool,
    /// A load also writes its disk cache, and takes far longer than a hit there.
    pub loads_are_slow: bool,
    /// Loaded binaries use up a 32-bit program's address space.
    pub binaries_exhaust_32_bits: bool,
    /// It lets one thread of a process at a time through a part of each creation.
    pub serialises_creation: bool,
    /// It compiles no faster when told not to optimise.
    pub always_optimises: bool,
    /// It does not read Mesa's driconf, whose executable name is read once for each load.
    pub ignores_driconf: bool,
}

impl Quirks {
    /// The quirks of the driver with this `VkDriverId`.
    pub fn of(driver_id: i32) -> Self {
        const HONEYKRISP: DriverId = DriverId::from_raw(26);
        let plain = Self::default();
        match DriverId::from_raw(driver_id) {
            DriverId::MESA_RADV => Self {
                internal_cache_is_whole: true,
                ray_tracing_binaries_are_partial: true,
                compiles_in_border_colour_slots: true,
                ..plain
            },
            // These four have their pipelines and binaries from Mesa's common runtime.
            DriverId::MESA_NVK
            | DriverId::INTEL_OPEN_SOURCE_MESA
            | DriverId::MESA_PANVK
            | HONEYKRISP => {
                Self { links_have_no_binaries: true, binaries_keep_link_time_info: true, ..plain }
            }
            DriverId::NVIDIA_PROPRIETARY => Self {
                loads_are_slow: true,
                binaries_exhaust_32_bits: true,
                serialises_creation: true,
                always_optimises: true,
                ignores_driconf: true,
                ..plain
            },
            _ => plain,
        }
    }

    /// Whether no result of `stamp` may be served, because they would use up the address space.
    pub fn exhausts_address_space(self, stamp: &Stamp) -> bool {
        self.binaries_exhaust_32_bits
            && (stamp.pointer_width, stamp.backend) == (32, Backend::Binary)
    }
}
