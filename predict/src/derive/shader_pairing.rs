//! Guesses which shaders a new shader runs with.
//!
//! The new shader takes the place of a similar one in a recorded pipeline. The other shaders of
//! that pipeline stay if they are known to be shared among programs; otherwise one of them is more
//! likely to be new as well.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    catalogue::Trait,
    catalogue_view::View,
    compatibility,
    guess::{MAX_GUESSES_PER_SOURCE, ranked, slack_penalty},
};

impl View<'_> {
    /// Programs that hold `shader` and link, each with its chance.
    pub fn programs_for(self, shader: usize) -> Vec<(Vec<usize>, f32)> {
        let own = self.all.shader(shader);
        let mut replaced = BTreeMap::<_, f32>::new();
        for model in self.models(shader) {
            let mut program = self.parts(model).program.clone();
            let Some(at) = program.iter().position(|&it| self.all.shader(it).stage == own.stage)
            else {
                continue;
            };
            let old = std::mem::replace(&mut program[at], shader);
            let siblings = self.users(old).take(MAX_GUESSES_PER_SOURCE).count() as f32;
            *replaced.entry((program, at)).or_default() +=
                own.likeness(self.all.shader(old)) * self.weight(model) / siblings;
        }
        let mut votes = BTreeMap::<_, f32>::new();
        for ((program, at), weight) in ranked(replaced, 4 * MAX_GUESSES_PER_SOURCE) {
            let others = (0..program.len()).filter(|&it| it != at);
            let keep_chances: Vec<_> = others.map(|it| (it, self.sharing(program[it]))).collect();
            for &(other, stays) in &keep_chances {
                for (changed, chance) in self.with_new_partner(&program, other, at) {
                    *votes.entry(changed).or_default() += weight * (1.0 - stays) * chance;
                }
            }
            let all_stay: f32 = keep_chances.iter().map(|it| it.1).product();
            *votes.entry(program.clone()).or_default() +=
                weight * all_stay * self.linkage(&program);
        }
        ranked(votes, MAX_GUESSES_PER_SOURCE)
    }

    /// The chance that a recorded shader also runs with shaders that it was not seen with.
    fn sharing(self, shader: usize) -> f32 {
        let programs: BTreeSet<_> =
            self.users(shader).take(32).map(|it| &self.parts(it).program).collect();
        1.0 - 0.85 / programs.len().max(1) as f32
    }

    /// 0 if the shaders do not link, and 1 if they link exactly.
    fn linkage(self, program: &[usize]) -> f32 {
        let shaders = self.all.shaders_of(program);
        if compatibility::links(&shaders) {
            slack_penalty(compatibility::link_slack(&shaders))
        } else {
            0.0
        }
    }

    /// Variants of `program` with each new shader that could stand at `place` beside the shader at
    /// `fixed`, each with its chance.
    fn with_new_partner(
        self,
        program: &[usize],
        place: usize,
        fixed: usize,
    ) -> Vec<(Vec<usize>, f32)> {
        let (old, interface) = (program[place], &self.all.shader(program[fixed]).interface);
        let matching_interface = match place < fixed {
            true => Trait::Outputs(interface.inputs.clone()),
            false => Trait::Inputs(interface.outputs.clone()),
        };
        let hidden = self.hidden.iter().flat_map(|&it| &self.parts(it).program).copied();
        let hidden = hidden.filter(|&it| {
            self.is_new(it) && self.all.shader(it).stage == self.all.shader(old).stage
        });
        let partners = self
            .shaders_with_trait(old, matching_interface, false)
            .chain(self.shaders_with_trait(old, Trait::Any, false))
            .chain(hidden);
        let votes = partners.map(|partner| {
            let mut changed = program.to_vec();
            changed[place] = partner;
            let alike = self.all.shader(partner).likeness(self.all.shader(old));
            let vote = self.linkage(&changed) * alike.sqrt();
            (changed, vote)
        });
        let mut best = ranked(votes.collect(), MAX_GUESSES_PER_SOURCE);
        best.iter_mut().for_each(|it| it.1 *= self.linkage(&it.0));
        best
    }
}
