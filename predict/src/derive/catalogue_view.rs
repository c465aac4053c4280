//! Lookups in the catalogue, which for the self-check hide one recorded pipeline.

use std::collections::BTreeSet;

use super::{
    catalogue::{Catalogue, Parts, Trait, traits},
    guess::{MAX_GUESSES_PER_SOURCE, Source, ranked},
};

/// The most shaders that are looked at for each trait, so that a guess costs the same in any
/// catalogue.
const MAX_SHADERS_PER_TRAIT: usize = 48;
/// How many of the most similar recorded shaders have their pipelines used as models for a guess.
const MAX_NEIGHBOURS: usize = 32;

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

    /// A pipeline's weight in a vote. It grows slowly with use, so that a few much-used pipelines
    /// do not decide everything.
    pub fn weight(self, pipeline: usize) -> f32 {
        (self.all.pipelines[pipeline].recorded.uses.max(1) as f32).sqrt()
    }

    /// The first shaders that have the trait `shared` and the stage of the shader `like`, among the
    /// recorded or among the new.
    pub fn shaders_with_trait(
        self,
        like: usize,
        shared: Trait,
        are_recorded: bool,
    ) -> impl Iterator<Item = usize> + 'a {
        let found =
            self.all.shaders_with_trait.get(&(self.all.shader(like).stage, shared, are_recorded));
        found
            .into_iter()
            .flatten()
            .copied()
            .filter(move |&it| self.is_new(it) != are_recorded)
            .take(MAX_SHADERS_PER_TRAIT)
    }

    /// The recorded pipelines of the shaders that are most like `shader`, itself included.
    pub fn models(self, shader: usize) -> Vec<usize> {
        let own = self.all.shader(shader);
        let shaders_with_trait: BTreeSet<_> = traits(own)
            .flat_map(|it| self.shaders_with_trait(shader, it, true))
            .chain([shader])
            .collect();
        let alike =
            shaders_with_trait.into_iter().map(|it| (it, own.likeness(self.all.shader(it))));
        let nearest = ranked(alike.collect(), MAX_NEIGHBOURS);
        nearest.into_iter().flat_map(|it| self.users(it.0).take(MAX_GUESSES_PER_SOURCE)).collect()
    }
}
