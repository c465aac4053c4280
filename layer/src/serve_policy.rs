//! Which pipelines are looked up in the cache, and whether the driver's own cache is asked first.

use vkwarm_cache_format::{Backend, Stamp};
use vkwarm_driver::{Quirks, can_serve, compiles_code};
use vkwarm_recipe::{Kind, vk::pipeline_create as flag};

use crate::handle_tracker::Samplers;

/// The reason given for pipelines that pass through because a lower layer cannot handle binaries.
pub const OLD_LAYER: &str = "a layer beneath does not know pipeline binaries";

/// The reason given for what is not served while an option has turned the driver's caches off.
pub const CACHING_OFF: &str = "the driver's own caching is off";

/// What the policy needs to know of a pipeline.
#[derive(Clone, Copy)]
pub struct PipelineTraits {
    pub kind: Kind,
    pub flags: u64,
    pub has_shaders: bool,
    pub has_libraries: bool,
    pub samplers: Samplers,
}

impl PipelineTraits {
    /// Whether creating it compiles anything. A fast link and a library with no shaders do not.
    pub fn compiles(self) -> bool {
        compiles_code(self.kind, self.flags, self.has_shaders, self.has_libraries)
    }
}

/// The rules for serving on one device.
#[derive(Clone, Copy)]
pub struct ServePolicy {
    backend: Backend,
    quirks: Quirks,
    /// Why nothing is served on this device, if that is so.
    disabled_reason: Option<&'static str>,
    /// Whether the driver's own cache is asked before ours.
    pub asks_driver_first: bool,
}

impl ServePolicy {
    /// `can_ask` says whether the device can be asked for a pipeline without compiling it.
    /// `ask_first` is the user's setting, which overrides the driver's quirk.
    pub fn new(stamp: &Stamp, quirks: Quirks, can_ask: bool, ask_first: Option<bool>) -> Self {
        let disabled_reason = match stamp.backend {
            Backend::DriverCache => Some("the driver-cache back end"),
            _ => quirks.exhausts_address_space(stamp).then_some("a 32-bit program on NVIDIA"),
        };
        let asks_driver_first = can_ask && ask_first.unwrap_or(quirks.loads_are_slow);
        Self { backend: stamp.backend, quirks, disabled_reason, asks_driver_first }
    }

    /// This policy, changed to serve nothing if a lower layer `is_too_old` for pipeline binaries.
    pub fn under_old_layer(self, is_too_old: bool) -> Self {
        Self { disabled_reason: is_too_old.then_some(OLD_LAYER).or(self.disabled_reason), ..self }
    }

    /// Whether anything at all is served.
    pub fn serves(&self) -> bool {
        self.disabled_reason.is_none()
    }

    /// Whether a served shader object's binary must outlive it.
    pub fn lends_shader_binaries(&self) -> bool {
        self.quirks.shader_objects_borrow_binaries
    }

    /// Whether shader objects are served only while the driver's own caches are on.
    pub fn shader_objects_need_caching(&self) -> bool {
        self.quirks.dumps_change_shader_objects
    }

    /// Why the pipeline goes straight to the driver, if it does.
    pub fn pass_reason(&self, traits: PipelineTraits) -> Option<&'static str> {
        let has = |flags| traits.flags & flags != 0;
        let mut flags = traits.flags;
        if self.quirks.binaries_keep_link_time_info {
            flags &= !flag::RETAIN_LINK_TIME_OPTIMIZATION_INFO_EXT;
        }
        self.disabled_reason.or(if !traits.compiles() {
            Some(if traits.has_libraries { "a fast link" } else { "a library with no shaders" })
        } else if has(flag::CAPTURE_DATA_KHR
            | flag::CAPTURE_STATISTICS_KHR
            | flag::CAPTURE_INTERNAL_REPRESENTATIONS_KHR)
        {
            Some("the program captures the compiler's output")
        } else if traits.kind == Kind::ShaderObjects
            && !self.quirks.has_shader_object_keys(self.backend)
        {
            Some("shader objects on a driver with no key for them")
        } else if traits.samplers == Samplers::CustomBorder
            && self.quirks.compiles_in_border_colour_slots
        {
            Some("an immutable sampler with a custom border colour")
        } else if can_serve(self.backend, flags) {
            None
        } else if traits.kind == Kind::RayTracing {
            Some("replayable group handles")
        } else {
            Some("a library kept for link-time optimisation")
        })
    }
}

#[cfg(test)]
mod tests {
    use ash::vk::DriverId;

    use super::*;

    const WHOLE: PipelineTraits = PipelineTraits {
        kind: Kind::Graphics,
        flags: 0,
        has_shaders: true,
        has_libraries: false,
        samplers: Samplers::None,
    };
    const NVIDIA: DriverId = DriverId::NVIDIA_PROPRIETARY;
    const NVK: DriverId = DriverId::MESA_NVK;
    const RADV: DriverId = DriverId::MESA_RADV;

    /// Every driver here gets NVIDIA's vendor number, to show that only the driver ID decides.
    fn stamp(driver: DriverId, pointer_width: u8, backend: Backend) -> (Stamp, Quirks) {
        let (vendor, cache_uuid) = (0x10de, Default::default());
        let stamp =
            Stamp { vendor, device: 0, driver_version: 0, cache_uuid, pointer_width, backend };
        (stamp, Quirks::of(driver.as_raw()))
    }

    fn serves((stamp, quirks): &(Stamp, Quirks), traits: PipelineTraits) -> bool {
        ServePolicy::new(stamp, *quirks, true, None).pass_reason(traits).is_none()
    }

    #[test]
    fn only_nvidia_is_asked_first_and_gets_no_32_bit_binaries() {
        let [nvidia, nvk] = [NVIDIA, NVK].map(|driver| stamp(driver, 32, Backend::Binary));
        assert!(!serves(&nvidia, WHOLE) && serves(&nvk, WHOLE));
        assert!(serves(&stamp(NVIDIA, 32, Backend::PipelineCache), WHOLE));
        assert!(serves(&stamp(NVIDIA, 64, Backend::Binary), WHOLE));
        let asks = |(stamp, quirks): &(Stamp, Quirks), can, setting| {
            ServePolicy::new(stamp, *quirks, can, setting).asks_driver_first
        };
        assert!(
            asks(&nvidia, true, None) && !asks(&nvk, true, None) && asks(&nvk, true, Some(true))
        );
        assert!(!asks(&nvidia, false, Some(true)) && !asks(&nvidia, true, Some(false)));
    }

    #[test]
    fn only_radv_cannot_be_served_custom_border_colours() {
        let traits = PipelineTraits { samplers: Samplers::CustomBorder, ..WHOLE };
        assert!(!serves(&stamp(RADV, 64, Backend::Binary), traits));
        assert!(serves(&stamp(NVK, 64, Backend::Binary), traits));
    }

    #[test]
    fn shader_objects_are_served_only_where_a_key_is_known_to_cover_them() {
        let traits = PipelineTraits { kind: Kind::ShaderObjects, ..WHOLE };
        assert!(serves(&stamp(RADV, 64, Backend::Binary), traits));
        assert!(!serves(&stamp(RADV, 64, Backend::PipelineCache), traits));
        assert!(!serves(&stamp(DriverId::INTEL_OPEN_SOURCE_MESA, 64, Backend::Binary), traits));
        let with_border = PipelineTraits { samplers: Samplers::CustomBorder, ..traits };
        assert!(!serves(&stamp(RADV, 64, Backend::Binary), with_border));
    }

    #[test]
    fn link_time_optimisation_is_never_lost() {
        let binary = stamp(RADV, 64, Backend::Binary);
        let library =
            PipelineTraits { flags: flag::RETAIN_LINK_TIME_OPTIMIZATION_INFO_EXT, ..WHOLE };
        assert!(
            !serves(&binary, library) && serves(&stamp(RADV, 64, Backend::PipelineCache), library)
        );
        assert!(!serves(&stamp(NVIDIA, 64, Backend::Binary), library));
        assert!(serves(&stamp(NVK, 64, Backend::Binary), library));
        let link = PipelineTraits { has_shaders: false, has_libraries: true, ..WHOLE };
        assert!(!serves(&binary, link));
        assert!(serves(
            &binary,
            PipelineTraits { flags: flag::LINK_TIME_OPTIMIZATION_EXT, ..link }
        ));
        assert!(serves(&binary, PipelineTraits { kind: Kind::RayTracing, ..link }));
    }
}
