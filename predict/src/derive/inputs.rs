//! What derivation is given: the recorded pipelines, the known shaders and the options.

use std::collections::BTreeSet;

use vkwarm_recipe::{Hash, Object};

/// A pipeline that a program really created.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Recorded {
    /// Its identity.
    pub identity: Hash,
    /// How often it was created.
    pub uses: u64,
    /// The profiles of the devices that created it.
    pub profiles: BTreeSet<Hash>,
}

/// All that derivation learns from. The order of the lists does not matter.
#[derive(Clone, Copy)]
pub struct Knowledge<'a> {
    /// The recorded pipelines. Never list derived ones, which would make guesses from guesses.
    pub recorded: &'a [Recorded],
    /// The shaders whose code is known, with or without those that recorded pipelines use.
    pub shaders: &'a [Hash],
    /// Gives any object by its hash. What is missing or damaged is not learned from.
    pub object: &'a (dyn Fn(Hash) -> Option<Object> + Sync),
}

/// How pipelines are chosen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Method {
    /// By the recorded pipelines whose shaders are most alike, leaving out what is very unlikely.
    #[default]
    Likeness,
    /// By use counts and equal interfaces alone. It is the baseline that the other is measured
    /// against.
    Plain,
}

/// How much is derived, and how.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// The most pipelines in all.
    pub limit: usize,
    /// How they are chosen.
    pub method: Method,
}

impl Default for Options {
    fn default() -> Self {
        Self { limit: 20_000, method: Method::default() }
    }
}
