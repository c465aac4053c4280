//! A candidate pipeline with its likelihood, and the ranking of candidates.

use std::collections::{BTreeMap, HashSet};

use super::{Rule, catalogue::Parts};

/// The most pipelines that are derived for one set of shaders, or for one new shader.
pub const MAX_GUESSES_PER_SOURCE: usize = 8;

/// A pipeline that may be derived.
#[derive(Clone, Debug)]
pub struct Guess {
    pub parts: Parts,
    pub rule: Rule,
    pub likelihood: f32,
    /// The recorded pipeline that gave its state.
    pub model: usize,
}

/// What guesses start from.
pub enum Source<'a> {
    /// Shaders that were recorded together.
    Known(&'a [usize]),
    /// A shader that no recorded pipeline uses.
    New(usize),
}

/// Sorts by falling likelihood, and keeps the first `limit` distinct guesses.
pub fn keep_best(guesses: &mut Vec<Guess>, limit: usize) {
    guesses
        .sort_by(|a, b| b.likelihood.total_cmp(&a.likelihood).then_with(|| a.parts.cmp(&b.parts)));
    let mut seen = HashSet::new();
    guesses.retain(|it| seen.len() < limit && seen.insert(it.parts.clone()));
}

/// The `count` keys with the most votes, best first, each with its share of all the votes.
pub fn ranked<K: Ord>(votes: BTreeMap<K, f32>, count: usize) -> Vec<(K, f32)> {
    let total: f32 = votes.values().sum();
    let cast = votes.into_iter().filter(|it| it.1 > 0.0);
    let mut shares: Vec<_> = cast.map(|(key, votes)| (key, votes / total)).collect();
    shares.sort_by(|a, b| b.1.total_cmp(&a.1));
    shares.truncate(count);
    shares
}

/// The factor on the likelihood of a part that is valid, but differs in `slack` places from what
/// the shaders suggest.
pub fn slack_penalty(slack: usize) -> f32 {
    1.0 / (1.0 + slack.min(16) as f32).powi(3)
}
