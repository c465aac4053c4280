//! Which pipelines are looked up, and who is asked first.

use vkwarm_cache_format::{Backend, Stamp};
use vkwarm_driver::can_serve;
use vkwarm_recipe::{Kind, vk::pipeline_create as flag};

const NVIDIA: u32 = 0x10de;

/// What the policy needs to know of a pipeline.
#[derive(Clone, Copy)]
pub struct Shape {
    pub kind: Kind,
    pub flags: u64,
    pub has_shaders: bool,
    pub has_libraries: bool,
}

/// One device's rules.
#[derive(Clone, Copy)]
pub struct Policy {
    backend: Backend,
    /// Why nothing is served on this device.
    never: Option<&'static str>,
    /// Whether the driver's own cache is asked before ours.
    pub asks_driver_first: bool,
}

impl Policy {
    /// `can_ask` says whether the device may be asked for a pipeline without compiling it.
    pub fn new(stamp: &Stamp, can_ask: bool, ask_driver_first: Option<bool>) -> Self {
        let is_nvidia = stamp.vendor == NVIDIA;
        let never = match stamp.backend {
            Backend::DriverCache => Some("the driver-cache back end"),
            // Loaded binaries use up the address space there.
            Backend::Binary if is_nvidia && stamp.pointer_width == 32 => {
                Some("a 32-bit program on NVIDIA")
            }
            _ => None,
        };
        // A load on NVIDIA also writes its disk cache, and takes ten times as long as a hit there.
        let asks_driver_first = can_ask && ask_driver_first.unwrap_or(is_nvidia);
        Self { backend: stamp.backend, never, asks_driver_first }
    }

    /// Whether anything at all is served.
    pub fn serves(&self) -> bool {
        self.never.is_none()
    }

    /// Why the pipeline goes straight to the driver, if it does.
    pub fn pass_reason(&self, shape: Shape) -> Option<&'static str> {
        let has = |flags| shape.flags & flags != 0;
        let optimises = shape.has_libraries && has(flag::LINK_TIME_OPTIMIZATION_EXT);
        let compiles = shape.kind != Kind::Graphics || shape.has_shaders || optimises;
        self.never.or(if !compiles {
            Some(if shape.has_libraries { "a fast link" } else { "a library with no shaders" })
        } else if has(flag::CAPTURE_DATA_KHR
            | flag::CAPTURE_STATISTICS_KHR
            | flag::CAPTURE_INTERNAL_REPRESENTATIONS_KHR)
        {
            Some("the program captures the compiler's output")
        } else if can_serve(self.backend, shape.flags) {
            None
        } else if shape.kind == Kind::RayTracing {
            Some("replayable group handles")
        } else {
            Some("a library kept for link-time optimisation")
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const WHOLE: Shape =
        Shape { kind: Kind::Graphics, flags: 0, has_shaders: true, has_libraries: false };

    fn stamp(vendor: u32, pointer_width: u8, backend: Backend) -> Stamp {
        let cache_uuid = Default::default();
        Stamp { vendor, device: 0, driver_version: 0, cache_uuid, pointer_width, backend }
    }

    fn serves(stamp: &Stamp, shape: Shape) -> bool {
        Policy::new(stamp, true, None).pass_reason(shape).is_none()
    }

    #[test]
    fn only_nvidia_is_asked_first_and_gets_no_32_bit_binaries() {
        let [nvidia, amd] = [NVIDIA, 0x1002].map(|vendor| stamp(vendor, 32, Backend::Binary));
        assert!(!serves(&nvidia, WHOLE) && serves(&amd, WHOLE));
        assert!(serves(&stamp(NVIDIA, 32, Backend::PipelineCache), WHOLE));
        assert!(serves(&stamp(NVIDIA, 64, Backend::Binary), WHOLE));
        let asks = |stamp, can, wish| Policy::new(stamp, can, wish).asks_driver_first;
        assert!(
            asks(&nvidia, true, None) && !asks(&amd, true, None) && asks(&amd, true, Some(true))
        );
        assert!(!asks(&nvidia, false, Some(true)) && !asks(&nvidia, true, Some(false)));
    }

    #[test]
    fn link_time_optimisation_is_never_lost() {
        let binary = stamp(1, 64, Backend::Binary);
        let library = Shape { flags: flag::RETAIN_LINK_TIME_OPTIMIZATION_INFO_EXT, ..WHOLE };
        assert!(
            !serves(&binary, library) && serves(&stamp(1, 64, Backend::PipelineCache), library)
        );
        let link = Shape { has_shaders: false, has_libraries: true, ..WHOLE };
        assert!(!serves(&binary, link));
        assert!(serves(&binary, Shape { flags: flag::LINK_TIME_OPTIMIZATION_EXT, ..link }));
        assert!(serves(&binary, Shape { kind: Kind::RayTracing, ..link }));
    }
}
