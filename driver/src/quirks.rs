//! What is known of each driver: one table, by `VkDriverId`. `docs/internals/drivers.md` has the evidence.
//!
//! For a new quirk, add a field to [`Quirks`], set it in the driver's row of [`DRIVERS`], and have
//! the code that it affects test that field. Never test a vendor ID: NVK has NVIDIA's, and the
//! driconf option `force_vk_vendor` changes it.
//!
//! A workaround that does no harm elsewhere is applied to every driver, and so has no field:
//!
//! | Driver | Fault | Workaround |
//! |---|---|---|
//! | NVIDIA | `vkGetPipelineKeyKHR` changes callee-saved registers. | `pipelines/key.rs` restores them. |
//! | NVIDIA | The key of a ray-tracing pipeline is all zeros. | Such a key counts as none. |
//! | NVIDIA | Binaries can depend on a dictionary of one process. | [`is_dictionary_key`] finds them. |
//! | NVIDIA | A library does not load while another thread compiles it. | The worker holds a lock. |
//! | RADV 25 | It crashes when asked for the key of a fast link. | No driver is asked for that key. |
//! | lavapipe | Its `VkPipelineCache` keeps nothing. | `Pipelines::verify_backend` tries the cache. |

use ash::vk::{DriverId, PhysicalDeviceProperties};
use vkwarm_cache_format::{Backend, Stamp};

/// Each driver's ID, its `driverName` and its quirks. A driver with no row has [`NONE`].
const DRIVERS: &[(DriverId, &str, Quirks)] = &[
    (
        DriverId::MESA_RADV,
        "radv",
        Quirks {
            internal_cache_is_whole: true,
            keys_decide_binaries: true,
            ray_tracing_binaries_are_partial: true,
            compiles_in_border_colour_slots: true,
            probe_keys_cover_shader_objects: true,
            shader_objects_borrow_binaries: true,
            dumps_change_shader_objects: true,
            ..NONE
        },
    ),
    (
        DriverId::NVIDIA_PROPRIETARY,
        "NVIDIA",
        Quirks {
            loads_are_slow: true,
            ray_tracing_results_are_unusable: true,
            binaries_exhaust_32_bits: true,
            serialises_creation: true,
            always_optimises: true,
            ignores_driconf: true,
            probe_keys_cover_shader_objects: true,
            ..NONE
        },
    ),
    (
        DriverId::MESA_NVK,
        "NVK",
        Quirks {
            keys_decide_binaries: true,
            probe_keys_cover_shader_objects: true,
            ..MESA_COMMON_RUNTIME
        },
    ),
    (DriverId::INTEL_OPEN_SOURCE_MESA, "Intel open-source Mesa driver", MESA_COMMON_RUNTIME),
    (DriverId::MESA_PANVK, "panvk", MESA_COMMON_RUNTIME),
    (MESA_HONEYKRISP, "Honeykrisp", MESA_COMMON_RUNTIME),
    (DriverId::MESA_LLVMPIPE, "llvmpipe", NONE),
];

/// The quirks of the drivers whose pipelines and binaries come from Mesa's common Vulkan runtime.
const MESA_COMMON_RUNTIME: Quirks =
    Quirks { links_have_no_binaries: true, binaries_keep_link_time_info: true, ..NONE };

/// No quirk at all, which is the safe way to treat an unknown driver.
const NONE: Quirks = Quirks {
    internal_cache_is_whole: false,
    keys_decide_binaries: false,
    probe_keys_cover_shader_objects: false,
    shader_objects_borrow_binaries: false,
    dumps_change_shader_objects: false,
    ray_tracing_binaries_are_partial: false,
    links_have_no_binaries: false,
    binaries_keep_link_time_info: false,
    compiles_in_border_colour_slots: false,
    ray_tracing_results_are_unusable: false,
    loads_are_slow: false,
    binaries_exhaust_32_bits: false,
    serialises_creation: false,
    always_optimises: false,
    ignores_driconf: false,
};

/// `VK_DRIVER_ID_MESA_HONEYKRISP`, which is newer than ash.
const MESA_HONEYKRISP: DriverId = DriverId::from_raw(26);

/// The ways in which one driver needs special handling. The default suits an unknown driver.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Quirks {
    /// The driver's internal cache gives all of a pipeline's binaries for its create-info. Asking
    /// that cache is quicker than compiling with `CAPTURE_DATA`.
    pub internal_cache_is_whole: bool,
    /// Pipelines that are not links, and have equal keys, kinds, flags and library parts, have equal
    /// binaries. Set it only for a driver on which the test of equal keys has passed.
    pub keys_decide_binaries: bool,
    /// Whatever changes a shader object's code also changes the variant, or the key of a probe
    /// pipeline with the shader's set layouts. Set it only for a driver on which the tests for wrong
    /// code have passed: on any other, shader objects pass through.
    pub probe_keys_cover_shader_objects: bool,
    /// A shader object that was made from a binary keeps a pointer into it, which
    /// `vkGetShaderBinaryDataEXT` follows.
    pub shader_objects_borrow_binaries: bool,
    /// An option that prints shaders changes their binaries and no key. It shows only in that the
    /// driver's caches are off.
    pub dumps_change_shader_objects: bool,
    /// The binaries of a ray-tracing pipeline leave out shaders, or what links need of a library.
    pub ray_tracing_binaries_are_partial: bool,
    /// The driver gives no binaries for an optimised link, although such a link compiles code.
    pub links_have_no_binaries: bool,
    /// A library that was loaded from binaries can still be optimised at link time.
    pub binaries_keep_link_time_info: bool,
    /// For an immutable sampler with a custom border colour, the compiled code holds a slot number
    /// that is valid only in the process that compiled it.
    pub compiles_in_border_colour_slots: bool,
    /// No result of a ray-tracing pipeline can be served. Binaries have no key to check, and
    /// `VkPipelineCache` data lacks each shader that the process had compiled before.
    pub ray_tracing_results_are_unusable: bool,
    /// Loading a result also writes the driver's disk cache, and takes far longer than a hit in
    /// that cache.
    pub loads_are_slow: bool,
    /// Loaded binaries use up a 32-bit program's address space.
    pub binaries_exhaust_32_bits: bool,
    /// A part of each pipeline's creation runs on only one thread of a process at a time.
    pub serialises_creation: bool,
    /// The driver compiles no faster with `DISABLE_OPTIMIZATION`.
    pub always_optimises: bool,
    /// The driver does not use Mesa's driconf. Drivers that do read the executable's name once,
    /// when they are loaded, and must be loaded again to see another name.
    pub ignores_driconf: bool,
}

impl Quirks {
    /// The quirks of the driver with this `VkDriverId`.
    pub fn of(driver_id: i32) -> Self {
        let row = DRIVERS.iter().find(|(id, ..)| id.as_raw() == driver_id);
        row.map_or(NONE, |&(.., quirks)| quirks)
    }

    /// The same row, for a process that loads no driver and has only a worker's description of it:
    /// its `driverName`, a space and its `driverInfo`.
    pub fn of_named(description: &str) -> Self {
        let row = DRIVERS.iter().find(|(_, name, _)| description.starts_with(name));
        row.map_or(NONE, |&(.., quirks)| quirks)
    }

    /// Whether no result of `stamp` may be served, because they would use up the address space.
    pub fn exhausts_address_space(self, stamp: &Stamp) -> bool {
        self.binaries_exhaust_32_bits
            && (stamp.pointer_width, stamp.backend) == (32, Backend::Binary)
    }

    /// Whether a key can show that a shader object's binary fits a device with this `backend`.
    pub fn has_shader_object_keys(self, backend: Backend) -> bool {
        self.probe_keys_cover_shader_objects && backend == Backend::Binary
    }

    /// The most compile threads that one worker should have in a run of this many `pipelines`.
    /// `None` if the driver sets no limit.
    ///
    /// More processes get around [`serialises_creation`](Self::serialises_creation), but only a
    /// long run repays the time to create their devices.
    pub fn max_threads_per_worker(self, pipelines: usize) -> Option<usize> {
        (self.serialises_creation && pipelines >= 2000).then_some(8)
    }
}

/// Whether RADV drives this GPU. It goes by the device's name, because a stamp is made from Vulkan
/// 1.0's properties, which have no driver ID.
pub(crate) fn is_radv(properties: &PhysicalDeviceProperties) -> bool {
    properties.device_name_as_c_str().unwrap_or_default().to_string_lossy().contains("RADV")
}

/// Whether `key` names a binary that is the compression dictionary of one process of NVIDIA's
/// driver. No other process can load a result that has such a binary.
pub(crate) fn is_dictionary_key(key: &[u8]) -> bool {
    const MARK: &[u8] = b"_NVDICT_";
    key.windows(MARK.len()).any(|window| window == MARK)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_driver_has_one_row_and_an_unknown_driver_has_no_quirks() {
        for (id, name, quirks) in DRIVERS {
            assert_eq!(Quirks::of_named(&format!("{name} 1.0")), *quirks, "{name}");
            assert_eq!(DRIVERS.iter().filter(|row| row.0 == *id).count(), 1, "{id:?}");
            assert_eq!(Quirks::of(id.as_raw()), *quirks, "{id:?}");
        }
        assert_eq!(Quirks::of(0), Quirks::default());
    }
}
