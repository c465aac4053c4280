//! The catalogue as a guess sees it: whole, or for the self-check, without one pipeline.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    Method, PER_SOURCE, Rule,
    catalogue::{Catalogue, Parts, Trait, traits},
    keep_best,
};

/// The shaders that are looked at for each trait, so that a guess costs the same in any catalogue.
const KIN_PER_TRAIT: usize = 48;
/// The recorded shaders, most alike first, whose pipelines a guess is modelled on.
const NEIGHBOURS: usize = 32;

/// The least likelihood of another state for recorded shaders. Only hundreds of programs that never
/// got a second pipeline push a guess below it.
const LEAST_FOR_STATES: f32 = 0.002;
/// The least likelihood of any other guess, but for a new shader's best.
const LEAST: f32 = 0.04;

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

#[derive(Clone, Copy)]
pub struct View<'a> {
    pub all: &'a Catalogue,
    pub hidden: Option<usize>,
}

impl<'a> View<'a> {
    pub fn whole(all: &'a Catalogue) -> Self {
        Self { all, hidden: None }
    }

    pub fn sources(self) -> Vec<Source<'a>> {
        let new = (0..self.all.shaders.len()).filter(|&it| self.is_new(it)).map(Source::New);
        self.all.programs.keys().map(|it| Source::Known(it)).chain(new).collect()
    }

    /// The guesses for one source, the most likely first.
    pub fn guess(self, source: &Source<'_>, method: Method) -> Vec<Guess> {
        let mut guesses = match (method, source) {
            (Method::Plain, _) => self.plain(source),
            (_, Source::Known(program)) => self.for_known(program),
            (_, &Source::New(shader)) => self.for_new(shader),
        };
        keep_best(&mut guesses, PER_SOURCE);
        guesses
    }

    fn for_known(self, program: &[usize]) -> Vec<Guess> {
        let is_compute = self.all.is_compute(program);
        let mut guesses =
            self.complete(program, if is_compute { Rule::Compute } else { Rule::State });
        guesses.retain(|it| !self.is_recorded(&it.parts));
        keep_best(&mut guesses, PER_SOURCE);
        let total: f32 = guesses.iter().map(|it| it.likelihood).sum();
        for guess in &mut guesses {
            guess.likelihood *= self.all.novelty[usize::from(is_compute)] / total;
        }
        let least = if is_compute { LEAST } else { LEAST_FOR_STATES };
        guesses.retain(|it| it.likelihood >= least);
        guesses
    }

    fn for_new(self, shader: usize) -> Vec<Guess> {
        let rule = if self.all.is_compute(&[shader]) { Rule::Compute } else { Rule::NewShader };
        let mut guesses = Vec::new();
        for (program, chance) in self.programs_for(shader) {
            let completed = self.complete(&program, rule).into_iter();
            guesses.extend(completed.map(|it| Guess { likelihood: it.likelihood * chance, ..it }));
        }
        let total: f32 = guesses.iter().map(|it| it.likelihood).sum();
        guesses.iter_mut().for_each(|it| it.likelihood /= total);
        let best = guesses.iter().map(|it| it.likelihood).fold(0.0, f32::max);
        guesses.retain(|it| it.likelihood >= LEAST.min(best));
        guesses
    }

    /// Those of `pipelines` that are not hidden.
    pub fn visible(self, pipelines: &'a [usize]) -> impl Iterator<Item = usize> + Clone + 'a {
        pipelines.iter().copied().filter(move |&it| Some(it) != self.hidden)
    }

    pub fn users(self, shader: usize) -> impl Iterator<Item = usize> + Clone + 'a {
        self.visible(&self.all.shaders[shader].users)
    }

    pub fn pipelines_of(self, program: &[usize]) -> impl Iterator<Item = usize> + Clone + use<'a> {
        self.visible(self.all.programs.get(program).map_or(&[], Vec::as_slice))
    }

    pub fn is_new(self, shader: usize) -> bool {
        self.users(shader).next().is_none()
    }

    pub fn is_recorded(self, parts: &Parts) -> bool {
        self.pipelines_of(&parts.program).any(|it| self.parts(it) == parts)
    }

    pub fn parts(self, pipeline: usize) -> &'a Parts {
        &self.all.pipelines[pipeline].parts
    }

    /// A pipeline's say in a vote. It grows slowly with use, so that no few pipelines decide all.
    pub fn weight(self, pipeline: usize) -> f32 {
        (self.all.pipelines[pipeline].recorded.uses.max(1) as f32).sqrt()
    }

    /// The first shaders of the stage of `like` that have a trait, among the recorded or the new.
    pub fn kin(
        self,
        like: usize,
        shared: Trait,
        are_recorded: bool,
    ) -> impl Iterator<Item = usize> + 'a {
        let found = self.all.kin.get(&(self.all.shader(like).stage, shared, are_recorded));
        found
            .into_iter()
            .flatten()
            .copied()
            .filter(move |&it| self.is_new(it) != are_recorded)
            .take(KIN_PER_TRAIT)
    }

    /// The recorded pipelines of the shaders that are most like `shader`, itself included.
    pub fn models(self, shader: usize) -> Vec<usize> {
        let own = self.all.shader(shader);
        let kin: BTreeSet<_> =
            traits(own).flat_map(|it| self.kin(shader, it, true)).chain([shader]).collect();
        let alike = kin.into_iter().map(|it| (it, own.likeness(self.all.shader(it))));
        let nearest = ranked(alike.collect(), NEIGHBOURS);
        nearest.into_iter().flat_map(|it| self.users(it.0).take(PER_SOURCE)).collect()
    }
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

/// The factor for a part that is valid, but differs in `slack` places from what the shaders suggest.
pub fn looseness(slack: usize) -> f32 {
    1.0 / (1.0 + slack.min(16) as f32).powi(3)
}
