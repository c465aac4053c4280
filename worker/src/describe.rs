//! Describes one pipeline, for `vkwarm stats` and `vkwarm inspect`.

use vkwarm_execute::validation;
use vkwarm_protocol::{
    description::{Description, Detail},
    worker::Refusal,
};
use vkwarm_recipe::{
    Hash, Profile,
    vk::pipeline_create::{CAPTURE_INTERNAL_REPRESENTATIONS_KHR, CAPTURE_STATISTICS_KHR},
};

use crate::{
    gpu::{
        Device,
        executables::{self, ExecutableQueries},
    },
    objects::{ObjectError, Objects, Prepared},
};

/// What a worker asks its driver about each pipeline.
pub struct Describer<'a> {
    pub detail: Detail,
    /// Whether it stops in a debugger before it gives the driver anything of a pipeline.
    pub is_debugged: bool,
    /// `None` if the detail needs no executables.
    queries: Option<ExecutableQueries<'a>>,
}

/// Adds to `profile` what a device needs to give `detail`.
pub fn add_features(profile: &mut Profile, detail: Detail) {
    profile.extensions.insert("VK_EXT_pipeline_creation_feedback".into());
    profile.features.extend((capture_flags(detail) != 0).then(|| executables::FEATURE.into()));
}

/// The flags that every pipeline and library is created with, so that the driver keeps `detail`.
pub fn capture_flags(detail: Detail) -> u64 {
    match detail {
        Detail::Shaders | Detail::Times => 0,
        Detail::Statistics => CAPTURE_STATISTICS_KHR,
        Detail::Representations => CAPTURE_STATISTICS_KHR | CAPTURE_INTERNAL_REPRESENTATIONS_KHR,
    }
}

impl<'a> Describer<'a> {
    /// `device` must have been made for a profile that [`add_features`] has seen.
    pub fn new(device: &'a Device, detail: Detail, is_debugged: bool) -> Result<Self, Refusal> {
        let lacking = || {
            Refusal::NotOffered(
                "this driver gives no statistics: it lacks VK_KHR_pipeline_executable_properties"
                    .into(),
            )
        };
        let queries =
            (capture_flags(detail) != 0).then(|| ExecutableQueries::of(device).ok_or_else(lacking));
        Ok(Self { detail, is_debugged, queries: queries.transpose()? })
    }

    /// Compiles a pipeline whose objects were made with the [`capture_flags`].
    pub fn compile(&self, prepared: &Prepared) -> Result<Description, ObjectError> {
        prepared.describe(self.queries.as_ref(), self.detail == Detail::Representations)
    }
}

/// The SPIR-V of a pipeline and of its libraries as text. The driver is not called.
pub fn disassemble(objects: &Objects, identity: Hash) -> Result<Description, ObjectError> {
    let text = |code: &[u8]| {
        validation::disassemble(code).unwrap_or_else(|why| format!("; it does not parse: {why}"))
    };
    let shaders =
        objects.shaders_under(identity)?.into_iter().map(|(hash, code)| (hash, text(&code)));
    Ok(Description { shaders: shaders.collect(), ..Description::default() })
}
