//! Listing the items of a lane that need a worker, and handing them out in order.

use vkwarm_cache_format::{Backend, KnownVariant, Outcome, Problem, Record, Variant, Verdict};
use vkwarm_platform::priority;
use vkwarm_protocol::worker::Task;
use vkwarm_recipe::Hash;
use vkwarm_store::control::Control;

use super::WorkItems;
use crate::{
    error::{Error, Result},
    plan::{
        Retry,
        backlog::{self, Backlog},
        outcomes::LaneOutcomes,
        references,
        triage::{checked_note, triage},
    },
    schedule::Lane,
    totals::tally::ItemStatus,
};

impl WorkItems<'_> {
    /// Puts the items of `lane` that need a worker in its backlog, and counts the others by their
    /// stored outcomes.
    pub fn list(&mut self, lane: Lane, variant: Variant, control: &Control) -> Result<()> {
        let _yielding = priority::yield_often();
        let (plan, snapshot) = (self.plan, self.snapshot);
        let outcomes = LaneOutcomes::read(snapshot, &plan.lanes[lane].profile, variant)?;
        let (variant, reviews_keys) =
            (outcomes.variant, self.key_review(lane, &outcomes).is_due()?);
        let (mut items, mut skipped) = (Vec::new(), 0);
        for &index in &plan.lanes[lane].items {
            if control.is_past_interrupt_timeout() {
                return Err(Error::Interrupted);
            }
            let identity = plan.pipelines[index as usize];
            let taken =
                self.taken.entry(variant).or_insert_with(|| vec![false; plan.pipelines.len()]);
            let status = match std::mem::replace(&mut taken[index as usize], true) {
                true if !reviews_keys => Some(ItemStatus::FromStore),
                _ => self.stored_status(&outcomes, identity, reviews_keys)?,
            };
            if self.validates_all
                && status == Some(ItemStatus::FromStore)
                && references::first_warning(snapshot, identity).is_some()
            {
                self.tally.warn(index);
            }
            let is_left_out = status.is_none()
                && matches!(self.task, Task::Execute(_))
                && !self.executions.should_execute(snapshot, identity);
            match status.or(is_left_out.then_some(ItemStatus::FromStore)) {
                Some(status) => skipped += u64::from(self.count(variant, index, status)),
                None => items.push(index),
            }
        }
        self.outcomes[lane] = Some(outcomes);
        self.progress.skip(skipped);
        self.backlogs[lane] = Backlog::new(&plan.pipelines, items);
        let cost = |item| references::code_size(snapshot, item).unwrap_or(0);
        self.backlogs[lane].sort_tail(self.window, cost);
        Ok(())
    }

    /// Lists each lane that no worker has named a variant for, under the variant of the last
    /// complete run. A run that fails before its first worker is ready then still counts what the
    /// cache holds.
    pub fn list_remaining_as_last_time(&mut self, control: &Control) -> Result<()> {
        let mut variants = self.snapshot.variants()?;
        variants.retain(|_, known| known.stamp == self.stamp.id());
        for (lane, planned) in self.plan.lanes.iter().enumerate() {
            let has_run =
                |id| matches!(self.snapshot.note(&checked_note(id, &planned.profile)), Ok(Some(_)));
            let earlier = Vec::from_iter(variants.iter().filter(|(id, _)| has_run(**id)));
            if let ([(_, known)], None) = (&earlier[..], self.variant(lane)) {
                self.list(lane, known.variant.clone(), control)?;
            }
        }
        Ok(())
    }

    pub fn has_backlog(&self, lane: Lane) -> bool {
        !self.backlogs[lane].is_empty()
    }

    /// Removes about `count` items from a listed lane's backlog, in the order in which to compile
    /// them.
    pub fn take(&mut self, lane: Lane, count: usize) -> Result<Vec<Hash>> {
        let _yielding = priority::yield_often();
        let mut items = self.backlogs[lane].take(count.max(self.window), |item| {
            let found = references::libraries_of(self.snapshot, item)?;
            self.libraries.extend(&found);
            Ok(found)
        })?;
        if self.window > 0 {
            // A library is given no shader set, so that it stays ahead of the pipelines that link
            // it.
            backlog::interleave_shader_sets(&mut items, |it| {
                if self.libraries.contains(&it) {
                    None
                } else {
                    references::shader_set(self.snapshot, it)
                }
            });
        }
        Ok(items)
    }

    /// The status that the cache gives a pipeline, or `None` if a worker must get the pipeline.
    fn stored_status(
        &self,
        outcomes: &LaneOutcomes,
        identity: Hash,
        reviews_keys: bool,
    ) -> Result<Option<ItemStatus>> {
        if self.task.describes() {
            return Ok(None);
        }
        if self.task.needs_results() {
            return Ok(outcomes
                .result_holder(identity)?
                .is_none()
                .then_some(ItemStatus::FromStore));
        }
        let (outcome, is_inherited) = outcomes.for_compiling(identity)?;
        if let Some(outcome) = outcome.clone().filter(|_| is_inherited) {
            let (variant, stamp) = (outcomes.described().clone(), self.stamp.id());
            self.merge_thread.put(Record::Variant(KnownVariant { variant, stamp }));
            self.merge_thread.put(Record::Outcome { variant: outcomes.variant, identity, outcome });
        }
        if reviews_keys && outcome == Some(Outcome::Compiled) {
            return Ok(None);
        }
        // Only the driver knows whether its own cache still holds a pipeline.
        if self.retry == Retry::Everything && self.stamp.backend == Backend::DriverCache {
            return Ok(None);
        }
        if (self.strict || self.validates_all) && outcome == Some(Outcome::Compiled) {
            for shader in references::shaders_of(self.snapshot, identity)? {
                match self.snapshot.verdict(shader) {
                    Ok(Some(Verdict::Clean)) => {}
                    Ok(Some(Verdict::Warning(_))) if !self.strict => {}
                    Ok(Some(Verdict::Warning(why) | Verdict::Unparsable(why))) => {
                        return Ok(Some(ItemStatus::Problem(Problem::Invalid, why)));
                    }
                    Ok(None) | Err(_) => return Ok(None),
                }
            }
        }
        Ok(triage(outcome, self.retry, outcomes.checked))
    }
}
