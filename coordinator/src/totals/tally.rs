//! Where each pipeline of a run stands. One with several variants stands by its worst.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use vkwarm_cache_format::Problem;
use vkwarm_recipe::Hash;
use vkwarm_store::PipelineProblem;

use super::executions::Executions;

/// What became of a pipeline under one variant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Standing {
    /// It had a result already.
    FromStore,
    /// This run compiled it, or loaded it when verifying.
    Compiled,
    /// It waits for these shaders' code.
    Waiting(Vec<Hash>),
    /// Its result was dropped for room, and the program has not asked for it since.
    Evicted,
    /// It has no result, for this reason.
    Problem(Problem, String),
}

/// Where a pipeline that has no problem stands. The later is the worse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs, reason = "each is a field of `Totals`")]
pub enum Stand {
    FromStore,
    Compiled,
    Evicted,
    Pending,
}

/// Counts of distinct pipelines. The others add up to `total`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the manual describes each field")]
pub struct Counts {
    pub total: u64,
    pub compiled: u64,
    pub from_store: u64,
    pub unsupported: u64,
    pub invalid: u64,
    pub failed: u64,
    pub crashed: u64,
    pub stalled: u64,
    pub pending: u64,
}

/// What a run came to.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Totals {
    /// How many pipelines stand where.
    #[serde(flatten)]
    pub counts: Counts,
    /// The pipelines of retired generations. They are no part of `total`.
    pub dormant: u64,
    /// The pending pipelines whose results were dropped for room.
    pub evicted: u64,
    /// The pending pipelines that only a program of another pointer width uses.
    pub other_width: u64,
    /// The shaders whose code some pending pipeline waits for.
    pub missing_shaders: u64,
    /// The pipelines with a shader that the validator finds fault with.
    pub warnings: u64,
    /// The results that were stored without their pipeline keys, and that the run set out to replace.
    #[serde(default)]
    pub unkeyed: u64,
    /// The profiles for which workers get other pipeline keys than the program's own device gave.
    #[serde(default)]
    pub unreproduced: u64,
    /// Each pipeline that counts from `unsupported` to `stalled`.
    pub problems: Vec<PipelineProblem>,
    /// Each other pipeline that one cache's run had in its plan.
    #[serde(skip)]
    pub stands: Vec<(Hash, Stand)>,
    /// What running the pipelines showed, if that was the task.
    #[serde(skip)]
    pub executions: Executions,
}

impl Totals {
    /// Counts one more pipeline, which has no trouble.
    pub fn add_stand(&mut self, identity: Hash, stand: Stand) {
        self.counts.total += 1;
        self.evicted += u64::from(stand == Stand::Evicted);
        *match stand {
            Stand::FromStore => &mut self.counts.from_store,
            Stand::Compiled => &mut self.counts.compiled,
            Stand::Evicted | Stand::Pending => &mut self.counts.pending,
        } += 1;
        self.stands.push((identity, stand));
    }

    /// Counts one more pipeline, which has this trouble.
    pub fn add_problem(&mut self, trouble: PipelineProblem) {
        let counts = &mut self.counts;
        counts.total += 1;
        *match trouble.outcome {
            Problem::Unsupported => &mut counts.unsupported,
            Problem::Invalid => &mut counts.invalid,
            Problem::Failed => &mut counts.failed,
            Problem::Crashed => &mut counts.crashed,
            Problem::Stalled => &mut counts.stalled,
        } += 1;
        self.problems.push(trouble);
    }

    /// Adds another cache's totals.
    pub fn add(&mut self, other: Self) {
        let Counts { compiled, from_store, pending, .. } = other.counts;
        self.counts.total += compiled + from_store + pending;
        self.counts.compiled += compiled;
        self.counts.from_store += from_store;
        self.counts.pending += pending;
        self.executions.join(other.executions);
        self.dormant += other.dormant;
        self.evicted += other.evicted;
        self.other_width += other.other_width;
        self.missing_shaders += other.missing_shaders;
        self.warnings += other.warnings;
        self.unkeyed += other.unkeyed;
        self.unreproduced += other.unreproduced;
        other.problems.into_iter().for_each(|trouble| self.add_problem(trouble));
    }

    /// Whether nothing was invalid, failed, crashed or stalled.
    pub fn is_sound(&self) -> bool {
        self.problems.iter().all(|trouble| trouble.outcome == Problem::Unsupported)
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Mark {
    /// How many lanes have yet to say.
    open: u32,
    compiled: bool,
    waiting: bool,
    evicted: bool,
    warned: bool,
}

/// The standings so far, by each pipeline's place in the plan.
#[derive(Debug)]
pub struct Tally {
    marks: Vec<Mark>,
    problems: BTreeMap<u32, (Problem, String)>,
    missing_shaders: BTreeSet<Hash>,
}

impl Tally {
    /// A tally of `pipelines`, which expects one standing for each time a place is in `items`.
    pub fn new(pipelines: usize, items: impl IntoIterator<Item = u32>) -> Self {
        let mut marks = vec![Mark::default(); pipelines];
        items.into_iter().for_each(|place| marks[place as usize].open += 1);
        Self { marks, problems: BTreeMap::new(), missing_shaders: BTreeSet::new() }
    }

    /// Takes one lane's word on a pipeline, and says whether that was the last to come.
    pub fn settle(&mut self, place: u32, standing: Standing) -> bool {
        self.worsen(place, standing);
        let open = &mut self.marks[place as usize].open;
        *open -= 1;
        *open == 0
    }

    /// Takes another word on a pipeline, which counts if it is worse.
    pub fn worsen(&mut self, place: u32, standing: Standing) {
        let mark = &mut self.marks[place as usize];
        match standing {
            Standing::FromStore => {}
            Standing::Compiled => mark.compiled = true,
            Standing::Evicted => (mark.waiting, mark.evicted) = (true, true),
            Standing::Waiting(shaders) => {
                mark.waiting = true;
                self.missing_shaders.extend(shaders);
            }
            Standing::Problem(problem, reason) => {
                if self.problems.get(&place).is_none_or(|(known, _)| *known < problem) {
                    self.problems.insert(place, (problem, reason));
                }
            }
        }
    }

    /// Notes that the validator finds fault with a pipeline.
    pub fn warn(&mut self, place: u32) {
        self.marks[place as usize].warned = true;
    }

    /// The totals, given the plan's pipelines.
    pub fn totals(mut self, pipelines: &[Hash]) -> Totals {
        let missing_shaders = self.missing_shaders.len() as u64;
        let mut totals = Totals { missing_shaders, ..Totals::default() };
        for ((place, mark), &identity) in (0..).zip(&self.marks).zip(pipelines) {
            let is_pending = mark.open > 0 || mark.waiting;
            totals.warnings += u64::from(mark.warned);
            let problem = self.problems.remove(&place);
            let problem = problem.filter(|(kind, _)| !is_pending || *kind > Problem::Unsupported);
            if let Some((outcome, reason)) = problem {
                totals.add_problem(PipelineProblem { identity, outcome, reason });
                continue;
            }
            let stand = match (is_pending, mark.compiled) {
                _ if mark.evicted => Stand::Evicted,
                (true, _) => Stand::Pending,
                (false, true) => Stand::Compiled,
                (false, false) => Stand::FromStore,
            };
            totals.add_stand(identity, stand);
        }
        totals
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn counts(lanes: usize, standings: &[Standing]) -> Counts {
        let mut tally = Tally::new(1, vec![0; lanes]);
        standings.iter().for_each(|standing| _ = tally.settle(0, standing.clone()));
        tally.totals(&[Hash::default()]).counts
    }

    #[test]
    fn a_pipeline_counts_once_by_its_worst_variant() {
        let one = Counts { total: 1, ..Counts::default() };
        let problem = |problem| Standing::Problem(problem, String::new());
        let (crashed, unsupported) = (problem(Problem::Crashed), problem(Problem::Unsupported));
        let fine = [Standing::Compiled, Standing::FromStore];
        assert_eq!(counts(2, &fine), Counts { compiled: 1, ..one });
        assert_eq!(counts(3, &fine), Counts { pending: 1, ..one });
        assert_eq!(counts(3, &[crashed, unsupported.clone()]), Counts { crashed: 1, ..one });
        assert_eq!(counts(2, &[Standing::Compiled, unsupported]), Counts { unsupported: 1, ..one });
        assert_eq!(counts(1, &[Standing::Waiting(vec![])]), Counts { pending: 1, ..one });
    }
}
