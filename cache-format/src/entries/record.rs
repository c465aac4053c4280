//! Everything that can be put into a cache.

use serde::{Deserialize, Serialize};
use vkwarm_recipe::{Hash, Object};

use super::{
    Compiled, Generation, KnownProfile, KnownStamp, KnownVariant, Outcome, ShaderUse, Usage,
    Verdict,
};

/// One fact for a cache. Each says how it merges with what is there.
// Parts store the number of the variant, so new ones go at the end.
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
        /// Its history.
        usage: Usage,
    },
    /// A launch created this shader. Merged by [`ShaderUse::unite`].
    ShaderUse {
        /// The shader.
        shader: Hash,
        /// When, and under which generations.
        usage: ShaderUse,
    },
    /// A profile, merged by [`KnownProfile::unite`].
    Profile(KnownProfile),
    /// A generation.
    Generation(Generation),
    /// A stamp. The last one wins.
    Stamp(KnownStamp),
    /// A variant. The last one wins. Put it before its results, so that they use its stamp's
    /// dictionary.
    Variant(KnownVariant),
    /// A compiled pipeline. It replaces any result or outcome.
    Result {
        /// The [`Variant::id`](crate::Variant::id) of the device that compiled it.
        variant: Hash,
        /// The pipeline.
        identity: Hash,
        /// What the driver gave.
        compiled: Compiled,
    },
    /// Where a pipeline stands. It replaces any result or outcome; [`Outcome::Compiled`] is a
    /// result with no binaries. A layer's part may hold only [`Outcome::Withdrawn`], which then
    /// replaces only a result.
    Outcome {
        /// The [`Variant::id`](crate::Variant::id) of the device.
        variant: Hash,
        /// The pipeline.
        identity: Hash,
        /// Where it stands.
        outcome: Outcome,
    },
    /// What the validator said of a shader. The last one wins.
    Verdict {
        /// The shader.
        shader: Hash,
        /// The finding.
        verdict: Verdict,
    },
    /// A driver's module identifier for a shader. The last one wins.
    Identifier {
        /// `shaderModuleIdentifierAlgorithmUUID`.
        algorithm: Hash,
        /// The driver's identifier.
        identifier: Vec<u8>,
        /// The shader that it stands for.
        shader: Hash,
    },
    /// A small value that the service keeps under a name. The last one wins.
    Note {
        /// Its name.
        key: String,
        /// Its value, or `None` to remove it.
        value: Option<Vec<u8>>,
    },
}

impl Record {
    /// How the names of the notes that a layer's part may hold begin.
    pub const LAYER_NOTES: &str = "layer/";
}
