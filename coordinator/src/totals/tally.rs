//! Counting a run's pipelines by outcome. A pipeline with several variants counts by its worst.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use vkwarm_cache_format::Problem;
use vkwarm_recipe::Hash;
use vkwarm_store::PipelineProblem;

use super::{descriptions::Descriptions, executions::Executions};

/// What became of a pipeline under one variant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ItemStatus {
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

/// The category in which a pipeline with no problem is counted, ordered from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs, reason = "each is a field of `Totals`")]
pub enum Category {
    FromStore,
    Compiled,
    Evicted,
    Pending,
}

/// Counts of distinct pipelines. The fields after `total` add up to `total`.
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

/// The counts and problems of a run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Totals {
    /// How many pipelines had each outcome.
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
    /// The category of each planned pipeline that has no problem. [`add`](Self::add) does not carry
    /// these over.
    #[serde(skip)]
    pub categories: Vec<(Hash, Category)>,
    /// What running the pipelines showed, if that was the task.
    #[serde(skip)]
    pub executions: Executions,
    /// What workers told of the pipelines, if that was the task.
    #[serde(skip)]
    pub descriptions: Descriptions,
}

impl Totals {
    /// Counts one more pipeline, which has no problem.
    pub fn add_pipeline(&mut self, identity: Hash, category: Category) {
        self.counts.total += 1;
        self.evicted += u64::from(category == Category::Evicted);
        *match category {
            Category::FromStore => &mut self.counts.from_store,
            Category::Compiled => &mut self.counts.compiled,
            Category::Evicted | Category::Pending => &mut self.counts.pending,
        } += 1;
        self.categories.push((identity, category));
    }

    /// Counts one more pipeline, which has this problem.
    pub fn add_problem(&mut self, problem: PipelineProblem) {
        let counts = &mut self.counts;
        counts.total += 1;
        *match problem.outcome {
            Problem::Unsupported => &mut counts.unsupported,
            Problem::Invalid => &mut counts.invalid,
            Problem::Failed => &mut counts.failed,
            Problem::Crashed => &mut counts.crashed,
            Problem::Stalled => &mut counts.stalled,
        } += 1;
        self.problems.push(problem);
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
        other.problems.into_iter().for_each(|problem| self.add_problem(problem));
    }

    /// Whether nothing was invalid, failed, crashed or stalled.
    pub fn is_sound(&self) -> bool {
        self.problems.iter().all(|problem| problem.outcome == Problem::Unsupported)
    }
}

/// What the lanes have reported of one pipeline so far.
#[derive(Clone, Copy, Debug, Default)]
struct PipelineState {
    /// How many lanes have yet to report the pipeline.
    open_lanes: u32,
    compiled: bool,
    waiting: bool,
    evicted: bool,
    warned: bool,
}

/// The status of each pipeline during a run, by its index in the plan.
#[derive(Debug)]
pub struct Tally {
    states: Vec<PipelineState>,
    problems: BTreeMap<u32, (Problem, String)>,
    missing_shaders: BTreeSet<Hash>,
}

impl Tally {
    /// A tally of this many `pipelines`, which expects one report for each occurrence of an index
    /// in `items`.
    pub fn new(pipelines: usize, items: impl IntoIterator<Item = u32>) -> Self {
        let mut states = vec![PipelineState::default(); pipelines];
        items.into_iter().for_each(|index| states[index as usize].open_lanes += 1);
        Self { states, problems: BTreeMap::new(), missing_shaders: BTreeSet::new() }
    }

    /// Records a pipeline's status in one lane, and returns whether all its lanes have now
    /// reported.
    pub fn complete(&mut self, index: u32, status: ItemStatus) -> bool {
        self.worsen(index, status);
        let open_lanes = &mut self.states[index as usize].open_lanes;
        *open_lanes -= 1;
        *open_lanes == 0
    }

    /// Records a further status for a pipeline, which counts only if it is worse than the earlier
    /// ones.
    pub fn worsen(&mut self, index: u32, status: ItemStatus) {
        let state = &mut self.states[index as usize];
        match status {
            ItemStatus::FromStore => {}
            ItemStatus::Compiled => state.compiled = true,
            ItemStatus::Evicted => (state.waiting, state.evicted) = (true, true),
            ItemStatus::Waiting(shaders) => {
                state.waiting = true;
                self.missing_shaders.extend(shaders);
            }
            ItemStatus::Problem(problem, reason) => {
                if self.problems.get(&index).is_none_or(|(known, _)| *known < problem) {
                    self.problems.insert(index, (problem, reason));
                }
            }
        }
    }

    /// Notes that the validator finds fault with a pipeline.
    pub fn warn(&mut self, index: u32) {
        self.states[index as usize].warned = true;
    }

    /// The totals, given the plan's pipelines.
    pub fn totals(mut self, pipelines: &[Hash]) -> Totals {
        let missing_shaders = self.missing_shaders.len() as u64;
        let mut totals = Totals { missing_shaders, ..Totals::default() };
        for ((index, state), &identity) in (0..).zip(&self.states).zip(pipelines) {
            let is_pending = state.open_lanes > 0 || state.waiting;
            totals.warnings += u64::from(state.warned);
            let problem = self.problems.remove(&index);
            let problem = problem.filter(|(kind, _)| !is_pending || *kind > Problem::Unsupported);
            if let Some((outcome, reason)) = problem {
                totals.add_problem(PipelineProblem { identity, outcome, reason });
                continue;
            }
            let category = match (is_pending, state.compiled) {
                _ if state.evicted => Category::Evicted,
                (true, _) => Category::Pending,
                (false, true) => Category::Compiled,
                (false, false) => Category::FromStore,
            };
            totals.add_pipeline(identity, category);
        }
        totals
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn counts(lanes: usize, statuses: &[ItemStatus]) -> Counts {
        let mut tally = Tally::new(1, vec![0; lanes]);
        statuses.iter().for_each(|status| _ = tally.complete(0, status.clone()));
        tally.totals(&[Hash::default()]).counts
    }

    #[test]
    fn a_pipeline_counts_once_by_its_worst_variant() {
        let one = Counts { total: 1, ..Counts::default() };
        let problem = |problem| ItemStatus::Problem(problem, String::new());
        let (crashed, unsupported) = (problem(Problem::Crashed), problem(Problem::Unsupported));
        let fine = [ItemStatus::Compiled, ItemStatus::FromStore];
        assert_eq!(counts(2, &fine), Counts { compiled: 1, ..one });
        assert_eq!(counts(3, &fine), Counts { pending: 1, ..one });
        assert_eq!(counts(3, &[crashed, unsupported.clone()]), Counts { crashed: 1, ..one });
        assert_eq!(
            counts(2, &[ItemStatus::Compiled, unsupported]),
            Counts { unsupported: 1, ..one }
        );
        assert_eq!(counts(1, &[ItemStatus::Waiting(vec![])]), Counts { pending: 1, ..one });
    }
}
