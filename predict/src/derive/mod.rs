//! Predicts pipelines that were never recorded.
//!
//! Recorded pipelines are taken apart into shaders, stage settings, fixed state and layouts
//! (`parts`, `catalogue`). `programs` guesses which shaders go together, `complete` ranks the other
//! parts for them by the recorded pipelines that they resemble, `fit` lets only valid combinations
//! through, and `build` turns those back into recipes.

mod build;
mod catalogue;
mod check;
mod complete;
mod fit;
mod parts;
mod plain;
mod programs;
mod view;

use std::collections::{BTreeSet, HashSet};

use rayon::prelude::*;
use vkwarm_recipe::{Hash, Object};

use catalogue::Catalogue;
pub use check::{SelfCheck, self_check};
use view::{Guess, View};

/// The most pipelines that are derived for one set of shaders, or for one new shader.
const PER_SOURCE: usize = 8;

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
    /// The recorded pipelines. Never list derived ones: guesses would feed on guesses.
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
    /// By use counts and equal interfaces alone. It is the yardstick for the other.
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
    /// What it and its parts need of a device. Those of `profiles` that are inferred must take these in,
    /// as they do an imported pipeline's.
    pub needs: BTreeSet<String>,
}

/// Pipelines that are not recorded, the most likely first. The same knowledge gives the same list.
pub fn derive(knowledge: Knowledge<'_>, options: Options) -> Vec<Derived> {
    let catalogue = Catalogue::learn(knowledge);
    let view = View::whole(&catalogue);
    let mut guesses = Vec::new();
    for sources in view.sources().chunks(4096) {
        guesses.par_extend(sources.par_iter().flat_map_iter(|it| view.guess(it, options.method)));
        if guesses.len() / 2 > options.limit {
            keep_best(&mut guesses, options.limit);
        }
    }
    keep_best(&mut guesses, options.limit);
    let built: Vec<_> =
        guesses.par_iter().filter_map(|it| build::derived(&catalogue, knowledge, it)).collect();
    let mut taken: HashSet<_> = knowledge.recorded.iter().map(|it| it.identity).collect();
    built.into_iter().filter(|it| taken.insert(it.identity)).collect()
}

/// Sorts by falling likelihood, and keeps the first `limit` distinct guesses.
fn keep_best(guesses: &mut Vec<Guess>, limit: usize) {
    guesses
        .sort_by(|a, b| b.likelihood.total_cmp(&a.likelihood).then_with(|| a.parts.cmp(&b.parts)));
    let mut seen = HashSet::new();
    guesses.retain(|it| seen.len() < limit && seen.insert(it.parts.clone()));
}
