//! Which misses may be created unoptimised.

use vkwarm_cache_format::Outcome;
use vkwarm_driver::device::Enabled;
use vkwarm_recipe::{Kind, vk::pipeline_create as flag};

use crate::report::SkipReason;

/// Allocation callbacks may only be called on the thread that called Vulkan, but a replacement is
/// created on the swap thread.
pub const ALLOCATOR: SkipReason = "the program has allocation callbacks";
pub const UNRECORDED: SkipReason = "it could not be recorded";

/// The flags that give a handle no use other than binding. Any other flag, including one that
/// Vulkan adds later, rules quick-first out.
const BIND_ONLY_FLAGS: u64 = flag::DERIVATIVE
    | flag::EARLY_RETURN_ON_FAILURE
    | flag::VIEW_INDEX_FROM_DEVICE_INDEX
    | flag::DISPATCH_BASE
    | flag::RENDERING_FRAGMENT_SHADING_RATE_ATTACHMENT_KHR
    | flag::RENDERING_FRAGMENT_DENSITY_MAP_ATTACHMENT_EXT
    | flag::COLOR_ATTACHMENT_FEEDBACK_LOOP_EXT
    | flag::DEPTH_STENCIL_ATTACHMENT_FEEDBACK_LOOP_EXT
    | flag::NO_PROTECTED_ACCESS
    | flag::PROTECTED_ACCESS_ONLY
    | flag::DESCRIPTOR_BUFFER_EXT
    | flag::ENABLE_LEGACY_DITHERING_EXT
    | flag::PER_LAYER_FRAGMENT_DENSITY_VALVE
    | flag::_64_INDEXING_EXT;

const EXCLUDED_FLAGS: [(u64, SkipReason); 5] = [
    (flag::LIBRARY_KHR, "a library"),
    (flag::ALLOW_DERIVATIVES, "a base for derivatives"),
    (flag::INDIRECT_BINDABLE_NV | flag::INDIRECT_BINDABLE_EXT, "it can be bound indirectly"),
    (flag::DISABLE_OPTIMIZATION, "the program wants it unoptimised"),
    (flag::FAIL_ON_PIPELINE_COMPILE_REQUIRED, "the program forbids compiling"),
];

/// What the rules need to know of a pipeline that is looked up.
#[derive(Clone, Copy)]
pub struct Candidate {
    pub kind: Kind,
    pub flags: u64,
    pub has_libraries: bool,
    pub has_samplers: bool,
    pub has_allocator: bool,
    /// Whether every object that it refers to has been queued for the recorder thread.
    pub references_are_queued: bool,
}

/// Whether a pipeline may be created unoptimised, or why not.
pub fn of_pipeline(it: Candidate) -> Result<(), SkipReason> {
    let flags = EXCLUDED_FLAGS.map(|(flags, skip)| (it.flags & flags != 0, skip));
    first_of(flags.into_iter().chain([
        // The program has copied the pipeline's shader group handles into its own buffers.
        (it.kind == Kind::RayTracing, "ray tracing"),
        // They are bound by another command.
        (it.kind == Kind::ShaderObjects, "shader objects"),
        (it.has_libraries, "a link of libraries"),
        (it.flags & !BIND_ONLY_FLAGS != 0, "it has an unusual flag"),
        // A replacement's layout would need samplers of its own, and a device allows only few.
        (it.has_samplers, "its layout has immutable samplers"),
        (it.has_allocator, ALLOCATOR),
        (!it.references_are_queued, UNRECORDED),
    ]))
}

/// Whether a device may have quick-first, or why not.
pub fn of_device(enabled: &Enabled, records: bool, has_allocator: bool) -> Result<(), SkipReason> {
    let generates = enabled.extensions.iter().any(|it| it.contains("device_generated_commands"));
    first_of([
        (!records, "recording is off"),
        (has_allocator, ALLOCATOR),
        // Generated commands name the pipeline that is bound, whatever its flags.
        (generates, "the device can generate commands"),
        (!enabled.has("pipelineCreationCacheControl"), "the driver's cache cannot be asked"),
    ])
}

/// Whether a result is there or can be expected, given what the cache says of a pipeline.
pub fn of_outcome(outcome: Option<&Outcome>) -> Result<(), SkipReason> {
    match outcome {
        None | Some(Outcome::Withdrawn | Outcome::Compiled) => Ok(()),
        Some(Outcome::Evicted) => Err("its result was evicted"),
        Some(Outcome::Problem { .. }) => Err("a worker could not compile it"),
    }
}

fn first_of(objections: impl IntoIterator<Item = (bool, SkipReason)>) -> Result<(), SkipReason> {
    objections.into_iter().find(|(holds, _)| *holds).map_or(Ok(()), |(_, skip)| Err(skip))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_handle_that_has_other_uses_than_binding_does_not_qualify() {
        let with = |flags| {
            of_pipeline(Candidate {
                kind: Kind::Graphics,
                flags,
                has_libraries: false,
                has_samplers: false,
                has_allocator: false,
                references_are_queued: true,
            })
        };
        assert_eq!(with(flag::DERIVATIVE | flag::DESCRIPTOR_BUFFER_EXT), Ok(()));
        assert_eq!(with(flag::INDIRECT_BINDABLE_EXT), Err("it can be bound indirectly"));
        for flags in [flag::DISABLE_OPTIMIZATION, flag::CAPTURE_STATISTICS_KHR, 1 << 63] {
            assert!(with(flags).is_err());
        }
    }

    #[test]
    fn a_device_that_generates_commands_does_not_qualify() {
        let features = ["pipelineCreationCacheControl".into()].into();
        let mut enabled = Enabled { features, ..Enabled::default() };
        assert_eq!(of_device(&enabled, true, false), Ok(()));
        enabled.extensions.insert("VK_EXT_device_generated_commands".into());
        assert_eq!(of_device(&enabled, true, false), Err("the device can generate commands"));
    }
}
