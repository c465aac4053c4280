//! What derivation returns: a predicted pipeline, and the rule that gave it.

use std::collections::BTreeSet;

use vkwarm_recipe::{Hash, Object};

/// Why a pipeline was derived.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rule {
    /// A compute shader, with a recorded layout.
    Compute,
    /// Shaders that were recorded together, with another recorded state.
    State,
    /// A shader that no recorded pipeline uses, in the place of one like it.
    NewShader,
}

/// A predicted pipeline. It refers only to objects that are already known.
#[derive(Clone, Debug, PartialEq)]
pub struct Derived {
    /// The hash of `object`.
    pub identity: Hash,
    /// Its recipe.
    pub object: Object,
    /// Why it was derived.
    pub rule: Rule,
    /// A rough chance, from 0 to 1, that the program will create it.
    pub likelihood: f32,
    /// The recorded pipeline that it was modelled on.
    pub model: Hash,
    /// That pipeline's profiles.
    pub profiles: BTreeSet<Hash>,
    /// What it and its parts need of a device. The caller must add these to each of `profiles` that
    /// is inferred, as an import does with a pipeline's needs.
    pub needs: BTreeSet<String>,
}
