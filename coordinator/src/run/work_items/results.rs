//! Storing what workers found for each item, and adding it up when the run ends.

use vkwarm_cache_format::{Backend, Outcome, Problem, Record};
use vkwarm_platform::memory;
use vkwarm_protocol::worker::{Done, Execution, Finding, Task};
use vkwarm_recipe::Hash;
use vkwarm_store::notes;

use super::{ReportedCompile, WorkItems};
use crate::{
    error::Result,
    plan::{references, triage::checked_note, unkeyed},
    schedule::Lane,
    totals::{Totals, tally::ItemStatus},
    workers::WorkerExit,
};

/// A worker's reason for a problem is cut to this many bytes.
const MAX_REASON_BYTES: usize = 4096;

impl WorkItems<'_> {
    /// Counts the final finding for an item of a listed lane, and queues its outcome for the cache.
    pub fn complete(&mut self, lane: Lane, done: Done) {
        let Done { identity, finding, micros, warning } = done;
        let outcomes = self.outcomes[lane].as_ref().expect("only a listed lane has items");
        // A result that fails verification is withdrawn from the variant that holds it.
        let holder = self.task.needs_results().then(|| outcomes.result_holder(identity).ok()?);
        let variant = holder.flatten().unwrap_or(outcomes.variant);
        let index = self.plan.index_of(identity);
        let store = |outcome| self.merge_thread.put(Record::Outcome { variant, identity, outcome });
        let status = match (self.task, finding) {
            (Task::Verify, Finding::Good) => ItemStatus::Compiled,
            (Task::Execute(_), Finding::Executed(mut execution)) => {
                if let Execution::Skipped(_, why)
                | Execution::Varying(why)
                | Execution::Mismatched(why) = &mut execution
                {
                    why.truncate(why.floor_char_boundary(MAX_REASON_BYTES));
                }
                if matches!(execution, Execution::Mismatched(_)) {
                    store(Outcome::Withdrawn);
                }
                self.executions.add(identity, execution);
                ItemStatus::Compiled
            }
            (Task::Compile, Finding::Current) => ItemStatus::FromStore,
            (Task::Describe(_), Finding::Good) if self.descriptions.get(identity).is_some() => {
                ItemStatus::Compiled
            }
            (Task::Execute(_) | Task::Describe(_), Finding::Good)
            | (_, Finding::Executed(_) | Finding::Current) => {
                ItemStatus::Problem(Problem::Failed, "its worker answered for another task".into())
            }
            (_, Finding::Good) => {
                match self.stamp.backend {
                    Backend::DriverCache => store(Outcome::Compiled),
                    Backend::Binary | Backend::PipelineCache => self.merge_thread.merge_soon(),
                }
                let micros = u32::try_from(micros).unwrap_or(u32::MAX);
                self.reported_compiles.push(ReportedCompile { lane: lane as u32, index, micros });
                ItemStatus::Compiled
            }
            (_, Finding::MissingShaders(shaders)) => ItemStatus::Waiting(shaders),
            (task, Finding::Problem(problem, mut reason)) => {
                if task == Task::Compile && problem >= Problem::Failed {
                    // A worker that died has left its verdicts in its part.
                    let stored = || {
                        self.merge_thread.flush();
                        self.snapshot.refresh().ok()?;
                        references::first_warning(self.snapshot, identity)
                    };
                    let is_dead = problem >= Problem::Crashed;
                    if let Some(finding) = warning.clone().or_else(|| is_dead.then(stored)?) {
                        reason = WorkerExit::with_finding(&reason, &finding);
                    }
                }
                reason.truncate(reason.floor_char_boundary(MAX_REASON_BYTES));
                if task.needs_results() {
                    store(Outcome::Withdrawn);
                } else if task == Task::Compile && !(self.strict && problem == Problem::Invalid) {
                    // What only `--strict` finds is not held against a pipeline in other runs.
                    store(Outcome::Problem { problem, reason: reason.clone() });
                }
                ItemStatus::Problem(problem, reason)
            }
            (_, Finding::Dictionary) => unreachable!("the scheduler retries or fails these"),
        };
        if warning.is_some() {
            self.tally.warn(index);
        }
        let last = self.count(variant, index, status);
        self.progress.advance(last.into());
    }

    /// Fails every item of a lane for which the driver makes no device.
    pub fn fail_lane(&mut self, lane: Lane, left: &[Hash], reason: &str) {
        let left = left.iter().copied().chain(std::mem::take(&mut self.backlogs[lane]).into_rest());
        let indices = match self.variant(lane) {
            Some(_) => left.map(|identity| self.plan.index_of(identity)).collect(),
            None => self.plan.lanes[lane].items.clone(),
        };
        let failed =
            |index| self.tally.complete(index, ItemStatus::Problem(Problem::Failed, reason.into()));
        let completed = indices.into_iter().map(failed).filter(|&last| last).count();
        self.progress.skip(completed as u64);
    }

    /// The run's totals, and each compile's time in microseconds. An item counts as compiled only
    /// if its result is in the cache. `ran_through` says whether the run reached the end of a full
    /// plan.
    pub fn finish(mut self, ran_through: bool) -> Result<(Totals, Vec<(Hash, u32)>)> {
        let variants: Vec<_> = (0..self.plan.lanes.len()).map(|lane| self.variant(lane)).collect();
        for (lane, variant) in self.plan.lanes.iter().zip(&variants) {
            let key = variant.map(|variant| checked_note(variant, &lane.profile));
            if let Some(key) = key.filter(|_| ran_through && self.task == Task::Compile)
                && self.snapshot.note(&key)?.is_none()
            {
                self.merge_thread.put(notes::record(key, &true));
            }
        }
        self.fail_finished_links_of_quarantined_libraries();
        let saved = self.merge_thread.flush();
        self.snapshot.refresh()?;
        let is_whole = ran_through && saved && self.task == Task::Compile;
        let unreproduced = if is_whole { self.finish_key_reviews()? } else { 0 };
        self.backlogs.clear();
        memory::release_freed();
        // In order of identity, which is also the quickest for the ledger to take them in.
        self.reported_compiles.sort_unstable_by_key(|compile| compile.index);
        let mut times = Vec::with_capacity(self.reported_compiles.len());
        for ReportedCompile { lane, index, micros } in self.reported_compiles {
            let identity = self.plan.pipelines[index as usize];
            let variant = variants[lane as usize].expect("only a listed lane has items");
            match self.snapshot.outcome(variant, identity)? {
                Some(Outcome::Compiled | Outcome::Evicted | Outcome::Withdrawn) => {
                    times.push((identity, micros))
                }
                _ if saved => {
                    let reason = "its worker's part file did not hold the result".into();
                    self.tally.worsen(index, ItemStatus::Problem(Problem::Failed, reason));
                }
                _ => self.tally.worsen(index, ItemStatus::Waiting(Vec::new())),
            }
        }
        let mut totals = self.tally.totals(&self.plan.pipelines);
        totals.executions = self.executions;
        totals.descriptions = self.descriptions;
        totals.unreproduced = unreproduced;
        totals.dormant = self.plan.dormant;
        totals.other_width = self.plan.other_width;
        totals.counts.total += self.plan.other_width;
        totals.counts.pending += self.plan.other_width;
        Ok((totals, times))
    }

    /// A fast link is only checked, so it can be finished before one of its libraries proves to
    /// crash. It is then failed like the links that were still queued.
    fn fail_finished_links_of_quarantined_libraries(&mut self) {
        if self.task != Task::Compile || !self.has_quarantined_library() {
            return;
        }
        // Merging a link's result later would replace the problem.
        self.merge_thread.flush();
        for compile in std::mem::take(&mut self.reported_compiles) {
            let (lane, identity) =
                (compile.lane as Lane, self.plan.pipelines[compile.index as usize]);
            match self.variant(lane).zip(self.quarantined_library_reason(lane, identity)) {
                Some((variant, reason)) => {
                    let outcome =
                        Outcome::Problem { problem: Problem::Failed, reason: reason.clone() };
                    self.merge_thread.put(Record::Outcome { variant, identity, outcome });
                    self.tally.worsen(compile.index, ItemStatus::Problem(Problem::Failed, reason));
                }
                None => self.reported_compiles.push(compile),
            }
        }
    }

    /// After a complete run, marks the key reviews as done and withdraws the unkeyed results.
    /// Returns the number of lanes for which workers could not get the program's pipeline keys.
    fn finish_key_reviews(&self) -> Result<u64> {
        let (mut unreproduced, mut current) = (0, Vec::new());
        for (lane, outcomes) in self.outcomes.iter().enumerate() {
            let Some(outcomes) = outcomes else { continue };
            let review = self.key_review(lane, outcomes);
            review.done()?.into_iter().for_each(|record| self.merge_thread.put(record));
            unreproduced += u64::from(!review.is_reproduced()?);
            current.push(outcomes.variant);
        }
        unkeyed::withdraw(self.snapshot, self.stamp.id(), &current, |it| {
            self.merge_thread.put(it)
        })?;
        Ok(unreproduced)
    }
}
