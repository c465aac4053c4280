//! Predicts pipelines that were never recorded.
//!
//! Recorded pipelines are taken apart into shaders, stage settings, fixed state and layouts
//! (`parts`, `catalogue`). `shader_pairing` guesses which shaders go together, `part_ranking` ranks
//! the other parts for them by the recorded pipelines that they resemble, `compatibility` lets only
//! valid combinations through, and `build` turns those back into recipes.

mod baseline;
mod build;
mod candidates;
mod catalogue;
mod catalogue_view;
mod compatibility;
mod derived;
mod guess;
mod inputs;
mod part_ranking;
mod parts;
mod self_check;
mod shader_pairing;

use std::collections::HashSet;

use rayon::prelude::*;

use catalogue::Catalogue;
use catalogue_view::View;
pub use derived::{Derived, Rule};
use guess::keep_best;
pub use inputs::{Knowledge, Method, Options, Recorded};
pub use self_check::{SelfCheck, self_check};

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
