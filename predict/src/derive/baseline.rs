//! The baseline method: derivation by use counts and equal interfaces alone, to measure the real
//! method against.

use super::{
    Rule,
    catalogue::{Parts, traits},
    catalogue_view::View,
    compatibility,
    guess::{Guess, MAX_GUESSES_PER_SOURCE, Source},
};

impl View<'_> {
    pub fn baseline_guesses(self, source: &Source<'_>) -> Vec<Guess> {
        let found: Vec<_> = match *source {
            Source::Known(program) if self.all.is_compute(program) => Vec::new(),
            Source::Known(program) => self.most_used_states(program),
            Source::New(shader) => self.in_place_of_equals(shader),
        };
        let fresh =
            found.into_iter().filter(|it| self.is_valid(it) && !self.is_recorded(&it.parts));
        let falling = (1..=MAX_GUESSES_PER_SOURCE).map(|rank| 1.0 / rank as f32);
        fresh.zip(falling).map(|(guess, likelihood)| Guess { likelihood, ..guess }).collect()
    }

    fn most_used_states(self, program: &[usize]) -> Vec<Guess> {
        let Some(own) = self.pipelines_of(program).next() else { return Vec::new() };
        let states = self.all.popular[0].iter().filter_map(|&state| {
            let model = self.visible(&self.all.states[state].users).next()?;
            let parts = Parts { state, ..self.parts(own).clone() };
            Some(Guess { parts, rule: Rule::State, likelihood: 0.0, model })
        });
        states.collect()
    }

    /// Guesses that put `shader` in the place of each recorded shader with an equal interface. A
    /// compute shader that has no such equal takes the place of any whose layout fits.
    fn in_place_of_equals(self, shader: usize) -> Vec<Guess> {
        let own = self.all.shader(shader);
        let is_compute = self.all.is_compute(&[shader]);
        let equals = traits(own).take(1).flat_map(|it| self.shaders_with_trait(shader, it, true));
        let mut models: Vec<_> = equals.flat_map(|it| self.users(it)).collect();
        models.sort_unstable();
        if is_compute && models.is_empty() {
            let users =
                self.all.popular[1].iter().map(|&it| self.visible(&self.all.layouts[it].users));
            models.extend(
                users.filter_map(|mut it| {
                    it.find(|&it| self.all.is_compute(&self.parts(it).program))
                }),
            );
        }
        let mut guesses: Vec<Guess> = Vec::new();
        for model in models {
            let mut parts = self.parts(model).clone();
            let same_stage =
                parts.program.iter_mut().filter(|it| self.all.shader(**it).stage == own.stage);
            same_stage.for_each(|it| *it = shader);
            let rule = if is_compute { Rule::Compute } else { Rule::NewShader };
            if !guesses.iter().take(MAX_GUESSES_PER_SOURCE).any(|it| it.parts == parts) {
                guesses.push(Guess { parts, rule, likelihood: 0.0, model });
            }
        }
        guesses
    }

    fn is_valid(self, guess: &Guess) -> bool {
        let Guess { parts, model, rule, .. } = guess;
        let shaders = self.all.shaders_of(&parts.program);
        let (state, layout) =
            (&self.all.states[parts.state].part, &self.all.layouts[parts.layout].part);
        let mut stages = parts.settings.iter().zip(&self.parts(*model).program).zip(&shaders);
        let has_own_settings = *rule == Rule::State;
        compatibility::links(&shaders)
            && compatibility::state(state, &shaders)
            && compatibility::layout(layout, &shaders)
            && compatibility::binding_model(layout, state)
            && compatibility::mappings(
                parts.settings.iter().map(|&it| &self.all.settings[it]),
                &shaders,
                state,
            )
            && (has_own_settings
                || stages.all(|((&settings, &old), new)| {
                    compatibility::settings(
                        &self.all.settings[settings],
                        self.all.shader(old),
                        new,
                        state.uses_heaps,
                    )
                }))
    }
}
