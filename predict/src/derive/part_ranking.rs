//! Ranks the settings, states and layouts that a program could be created with.
//!
//! Each recorded pipeline with the same stages votes for its own parts, the more strongly the more
//! its shaders resemble the program's. The most used parts get a small vote in any case.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    Rule,
    catalogue::{Parts, Used},
    catalogue_view::View,
    compatibility,
    guess::{Guess, MAX_GUESSES_PER_SOURCE, ranked, slack_penalty},
    parts::Shader,
};

/// How many of the most used states and layouts are always tried.
const MAX_POPULAR_PARTS: usize = 256;
/// How many of the most used states and layouts are tried when none of the first ones fits.
const MAX_FALLBACK_PARTS: usize = 8192;
/// The share of the votes that goes by use alone.
const POPULARITY_WEIGHT: f32 = 0.1;

impl View<'_> {
    /// Valid pipelines for `program`, whose likelihoods add up to at most 1.
    pub fn complete(self, program: &[usize], rule: Rule) -> Vec<Guess> {
        let shaders = self.all.shaders_of(program);
        if !compatibility::links(&shaders) {
            return Vec::new();
        }
        let voters = self.voters(program, &shaders);
        let (states, layouts) = (self.states(&voters, &shaders), self.layouts(&voters, &shaders));
        let mut guesses = Vec::new();
        for (settings, a) in self.settings(&voters, &shaders) {
            for &(state, b) in &states {
                let Some(model) = self.pipeline_with_state(&voters, state) else { continue };
                let of_stages = settings.iter().map(|&it| &self.all.settings[it]);
                if !compatibility::mappings(of_stages, &shaders, &self.all.states[state].part) {
                    continue;
                }
                for &(layout, c) in &layouts {
                    if compatibility::binding_model(
                        &self.all.layouts[layout].part,
                        &self.all.states[state].part,
                    ) {
                        let parts = Parts {
                            program: program.to_vec(),
                            settings: settings.clone(),
                            state,
                            layout,
                        };
                        guesses.push(Guess { parts, rule, likelihood: a * b * c, model });
                    }
                }
            }
        }
        guesses
    }

    /// The recorded pipelines that vote on the parts for `program`, the strongest first, each with
    /// its share of the votes.
    fn voters(self, program: &[usize], shaders: &[&Shader]) -> Vec<(usize, f32)> {
        let own = self.pipelines_of(program).take(MAX_GUESSES_PER_SOURCE);
        let near: BTreeSet<_> = program.iter().flat_map(|&it| self.models(it)).chain(own).collect();
        let votes = near.into_iter().filter_map(|pipeline| {
            let theirs = self.all.shaders_of(&self.parts(pipeline).program);
            let has_same_stages =
                theirs.iter().map(|it| it.stage).eq(shaders.iter().map(|it| it.stage));
            let likeness = theirs.iter().zip(shaders).map(|(a, b)| a.likeness(b));
            // The floor keeps a product of several small factors from reaching 0.
            has_same_stages
                .then(|| (pipeline, likeness.product::<f32>().max(1e-20) * self.weight(pipeline)))
        });
        ranked(votes.collect(), usize::MAX)
    }

    fn pipeline_with_state(self, voters: &[(usize, f32)], state: usize) -> Option<usize> {
        let nearest = voters.iter().map(|it| it.0).find(|&it| self.parts(it).state == state);
        nearest.or_else(|| self.visible(&self.all.states[state].users).next())
    }

    fn settings(self, voters: &[(usize, f32)], shaders: &[&Shader]) -> Vec<(Vec<usize>, f32)> {
        let mut votes = BTreeMap::<_, f32>::new();
        for &(voter, share) in voters {
            let parts = self.parts(voter);
            let uses_heaps = self.all.states[parts.state].part.uses_heaps;
            let mut stages = parts.settings.iter().zip(&parts.program).zip(shaders);
            let mut has_same_constants = true;
            let fits = stages.all(|((&settings, &model), shader)| {
                let (settings, model) = (&self.all.settings[settings], self.all.shader(model));
                has_same_constants &= model.interface.constants == shader.interface.constants;
                compatibility::settings(settings, model, shader, uses_heaps)
            });
            if fits {
                *votes.entry(parts.settings.clone()).or_default() +=
                    share * if has_same_constants { 1.0 } else { 0.02 };
            }
        }
        ranked(votes, MAX_GUESSES_PER_SOURCE / 2)
    }

    fn states(self, voters: &[(usize, f32)], shaders: &[&Shader]) -> Vec<(usize, f32)> {
        // Only states of the nearest voter's kind are considered: a library's state says which
        // parts it has, and descriptor heaps need stage settings to match.
        let Some(nearest) = voters.first().map(|it| &self.all.states[self.parts(it.0).state].part)
        else {
            return Vec::new();
        };
        let fitness = |place: usize| {
            let state = &self.all.states[place].part;
            let is_same_kind =
                (state.is_library, state.uses_heaps) == (nearest.is_library, nearest.uses_heaps);
            (is_same_kind && compatibility::state(state, shaders))
                .then(|| slack_penalty(compatibility::state_slack(state, shaders)))
        };
        let votes = voters.iter().map(|&(it, share)| (self.parts(it).state, share));
        self.rank_parts(
            votes,
            &self.all.states,
            &self.all.popular[0],
            fitness,
            2 * MAX_GUESSES_PER_SOURCE,
        )
    }

    fn layouts(self, voters: &[(usize, f32)], shaders: &[&Shader]) -> Vec<(usize, f32)> {
        let fitness = |place: usize| {
            let layout = &self.all.layouts[place].part;
            compatibility::layout(layout, shaders).then(|| slack_penalty(layout.slack(shaders)))
        };
        // A layout is not penalised for slack that it also had with the voter's own shaders, since
        // that engine evidently uses such layouts.
        let votes = voters.iter().map(|&(it, share)| {
            let Parts { program, layout, .. } = self.parts(it);
            let (part, theirs) = (&self.all.layouts[*layout].part, self.all.shaders_of(program));
            (*layout, share / slack_penalty(part.slack(&theirs).min(part.slack(shaders))))
        });
        self.rank_parts(
            votes,
            &self.all.layouts,
            &self.all.popular[1],
            fitness,
            MAX_GUESSES_PER_SOURCE / 2,
        )
    }

    /// Adds a small vote for each popular part to `votes`, and ranks the parts that have a
    /// `fitness`.
    fn rank_parts<T>(
        self,
        votes: impl Iterator<Item = (usize, f32)>,
        parts: &[Used<T>],
        popular: &[usize],
        fitness: impl Fn(usize) -> Option<f32>,
        count: usize,
    ) -> Vec<(usize, f32)> {
        let by_use = |&place: &usize| {
            let users = &parts[place].users;
            let is_hidden = self.hidden.is_some_and(|it| users.binary_search(&it).is_ok());
            let share =
                (users.len() - usize::from(is_hidden)) as f32 / self.all.pipelines.len() as f32;
            (place, POPULARITY_WEIGHT * share)
        };
        let tally = |votes: &mut dyn Iterator<Item = (usize, f32)>| {
            let mut tally = BTreeMap::<_, f32>::new();
            votes.for_each(|(place, vote)| *tally.entry(place).or_default() += vote);
            tally.iter_mut().for_each(|(&place, votes)| *votes *= fitness(place).unwrap_or(0.0));
            ranked(tally, count)
        };
        let found = tally(&mut votes.chain(popular.iter().take(MAX_POPULAR_PARTS).map(by_use)));
        if found.is_empty() {
            tally(&mut popular.iter().take(MAX_FALLBACK_PARTS).skip(MAX_POPULAR_PARTS).map(by_use))
        } else {
            found
        }
    }
}
