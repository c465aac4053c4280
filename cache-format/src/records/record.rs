//! Everything that can be put into a cache.

use serde::{Deserialize, Serialize};
use vkwarm_recipe::{Hash, Object};

use super::{
    Compiled, Generation, KnownProfile, KnownStamp, KnownVariant, Outcome, ShaderUse, Usage,
    Verdict,
};

/// One piece of data to put into a cache. Each variant's comment says how it merges with a stored
/// record of the same key.
// Parts store the number of the enum variant, so new variants go at the end.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Record {
    /// A recipe, a shader, or something that a recipe refers to. It is set once: different bytes
    /// under a known hash are refused, and a damaged copy is replaced.
    Object(Object),
    /// A pipeline's history, merged by [`Usage::unite`]. In a layer's part, `uses` counts the
    /// uses since that layer's previous record of the pipeline, and is added.
    Usage {
        /// The pipeline.
        identity: Hash,
        /// The pipeline's history.
        usage: Usage,
    },
    /// A launch created this shader. Merged by [`ShaderUse::unite`].
    ShaderUse {
        /// The shader.
        shader: Hash,
        /// When the shader was created, and under which generations.
        usage: ShaderUse,
    },
    /// A profile, merged by [`KnownProfile::unite`].
    Profile(KnownProfile),
    /// A generation.
    Generation(Generation),
    /// A stamp. It replaces a stored record of the same stamp.
    Stamp(KnownStamp),
    /// A variant. It replaces a stored record of the same variant. Put it before its results, so
    /// that they are compressed with its stamp's dictionary.
    Variant(KnownVariant),
    /// A compiled pipeline. It replaces any result or outcome.
    Result {
        /// The [`Variant::id`](crate::Variant::id) of the device that compiled it.
        variant: Hash,
        /// The pipeline.
        identity: Hash,
        /// The binaries that the driver returned.
        compiled: Compiled,
    },
    /// A pipeline's outcome under a variant. It replaces any result or outcome;
    /// [`Outcome::Compiled`] is a result with no binaries. A layer's part may hold only
    /// [`Outcome::Withdrawn`], which then replaces only a result.
    Outcome {
        /// The [`Variant::id`](crate::Variant::id) of the device.
        variant: Hash,
        /// The pipeline.
        identity: Hash,
        /// The pipeline's outcome.
        outcome: Outcome,
    },
    /// What the SPIR-V validator found in a shader. It replaces a stored verdict on that shader.
    Verdict {
        /// The shader.
        shader: Hash,
        /// The validator's finding.
        verdict: Verdict,
    },
    /// A driver's module identifier for a shader. It replaces a stored record of that identifier.
    Identifier {
        /// `shaderModuleIdentifierAlgorithmUUID`.
        algorithm: Hash,
        /// The driver's identifier.
        identifier: Vec<u8>,
        /// The shader that it stands for.
        shader: Hash,
    },
    /// A small value that the service keeps under a name. It replaces a stored note of that name.
    Note {
        /// The note's name.
        key: String,
        /// The note's value, or `None` to remove the note.
        value: Option<Vec<u8>>,
    },
}

impl Record {
    /// The prefix of the only note names that a layer's part may hold.
    pub const LAYER_NOTES: &str = "layer/";
}
