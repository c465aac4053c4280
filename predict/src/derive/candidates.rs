//! The guesses for one recorded program or one new shader, with their likelihoods.

use super::{
    Method, Rule,
    catalogue_view::View,
    guess::{Guess, MAX_GUESSES_PER_SOURCE, Source, keep_best},
};

/// The least likelihood at which recorded shaders get a guess with another state. A guess falls
/// below it only when hundreds of recorded programs have just one pipeline each.
const MIN_STATE_LIKELIHOOD: f32 = 0.002;

/// The least likelihood at which any other guess is kept. A new shader's best guess is kept in any
/// case.
const MIN_LIKELIHOOD: f32 = 0.04;

impl View<'_> {
    /// The guesses for one source, the most likely first.
    pub fn guess(self, source: &Source<'_>, method: Method) -> Vec<Guess> {
        let mut guesses = match (method, source) {
            (Method::Plain, _) => self.baseline_guesses(source),
            (_, Source::Known(program)) => self.for_known(program),
            (_, &Source::New(shader)) => self.for_new(shader),
        };
        keep_best(&mut guesses, MAX_GUESSES_PER_SOURCE);
        guesses
    }

    fn for_known(self, program: &[usize]) -> Vec<Guess> {
        let is_compute = self.all.is_compute(program);
        let mut guesses =
            self.complete(program, if is_compute { Rule::Compute } else { Rule::State });
        guesses.retain(|it| !self.is_recorded(&it.parts));
        keep_best(&mut guesses, MAX_GUESSES_PER_SOURCE);
        let total: f32 = guesses.iter().map(|it| it.likelihood).sum();
        for guess in &mut guesses {
            guess.likelihood *= self.all.new_pipeline_chance[usize::from(is_compute)] / total;
        }
        let least = if is_compute { MIN_LIKELIHOOD } else { MIN_STATE_LIKELIHOOD };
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
        guesses.retain(|it| it.likelihood >= MIN_LIKELIHOOD.min(best));
        guesses
    }
}
