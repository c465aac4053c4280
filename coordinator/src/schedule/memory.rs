//! Keeping all workers together under the memory limit.
//!
//! Near the limit, fewer items run at once, no worker starts, and the worker that has grown most
//! gets no more items. Over the limit, the largest worker is killed and its items are tried one at
//! a time. An item fails only when a fresh worker that holds nothing else is over the limit by
//! itself.

use std::time::Duration;

use bytesize::ByteSize;

use super::{
    Scheduler,
    events::{Decision, WorkerId},
    worker_state::{Cause, WorkerState},
};

/// Above this percentage of the memory limit, half as many items run at once and no worker starts.
const HIGH_MEMORY_PERCENT: u64 = 75;
/// Above this percentage of the memory limit, one item runs at a time.
const CRITICAL_MEMORY_PERCENT: u64 = 90;
/// How many items must complete, while there are no suspects, for the throttle to allow one more
/// job.
const ITEMS_PER_THROTTLE_STEP: usize = 64;
/// The bytes that one thread can touch in a millisecond.
const MAX_GROWTH_PER_MILLISECOND: u64 = 4 << 20;
/// The shortest time between two measurements of the workers' memory.
const MIN_MEASURE_INTERVAL: Duration = Duration::from_millis(2);

impl Scheduler {
    /// How soon the workers could break the limit, and so must be measured again.
    pub fn measure_interval(&self) -> Duration {
        let room = self.rules.memory_limit.saturating_sub(self.resident());
        let growth = MAX_GROWTH_PER_MILLISECOND * self.rules.jobs as u64;
        Duration::from_millis(room / growth).max(MIN_MEASURE_INTERVAL)
    }

    /// The memory of all workers together. One that is still starting counts as at least the
    /// baseline.
    fn resident(&self) -> u64 {
        let expected = |state: &WorkerState| match state.baseline {
            None => state.resident.max(self.pressure.baseline),
            Some(_) => state.resident,
        };
        self.workers.values().map(expected).fold(0, u64::saturating_add)
    }

    fn percent_of_limit(&self, percent: u64) -> u64 {
        self.rules.memory_limit / 100 * percent
    }

    /// How many items may be worked on at once, given the throttle and the workers' present memory.
    pub(super) fn jobs_allowed(&self) -> usize {
        let jobs = self.pressure.throttle.unwrap_or(self.rules.jobs);
        match self.resident() {
            resident if resident > self.percent_of_limit(CRITICAL_MEMORY_PERCENT) => 1,
            resident if resident > self.percent_of_limit(HIGH_MEMORY_PERCENT) => jobs.div_ceil(2),
            _ => jobs,
        }
    }

    pub(super) fn has_memory_for_a_worker(&self) -> bool {
        let most = self.pressure.throttle.map_or(usize::MAX, |jobs| jobs.div_ceil(self.threads()));
        let then = self.resident().saturating_add(self.pressure.baseline);
        self.workers.is_empty()
            || (self.workers.len() < most && then <= self.percent_of_limit(HIGH_MEMORY_PERCENT))
    }

    /// Kills the largest workers until the rest are within the limit. Near the limit, drains the
    /// worker that has grown most.
    pub(super) fn enforce_memory_limit(&mut self) {
        let limit = self.rules.memory_limit;
        let living = || self.workers.iter().filter(|(_, state)| !state.is_being_killed());
        let total = living().map(|(_, state)| state.resident).fold(0, u64::saturating_add);
        if total > limit {
            let (&worker, state) =
                living().max_by_key(|(_, state)| state.resident).expect("a total");
            self.kill_for_memory(worker, state.resident > limit);
            return self.enforce_memory_limit();
        }
        // Only growth counts: if a new worker is already near the limit, replacing it would gain
        // nothing.
        let has_grown_too_much = |state: &&mut WorkerState| {
            state.has_worked()
                && state.growth() > limit.saturating_sub(total)
                && !state.is_being_killed()
        };
        if total > self.percent_of_limit(HIGH_MEMORY_PERCENT)
            && let Some(state) =
                self.workers.values_mut().filter(has_grown_too_much).max_by_key(|s| s.growth())
        {
            state.is_draining = true;
        }
    }

    /// Kills a worker that was over the limit, `by_itself` or together with others, and lowers the
    /// throttle.
    pub(super) fn kill_for_memory(&mut self, worker: WorkerId, by_itself: bool) {
        let busy: usize = self.workers.values().map(WorkerState::busy_threads).sum();
        let state = self.workers.get_mut(&worker).expect("the caller found the worker");
        if !state.mark_as_being_killed(Cause::Memory { by_itself }) {
            return;
        }
        self.decisions.push(Decision::Kill(worker));
        // An isolated worker that broke the limit together with others proves nothing about its
        // item, so the other workers are drained and the next try gets all the memory.
        let needs_all_memory = state.is_isolated && !by_itself;
        if needs_all_memory {
            self.workers.values_mut().for_each(|state| state.is_draining = true);
        }
        let jobs = if needs_all_memory { 1 } else { (busy / 2).max(1) };
        let throttle = jobs.min(self.pressure.throttle.unwrap_or(self.rules.jobs));
        (self.pressure.throttle, self.pressure.completed_since_change) = (Some(throttle), 0);
    }

    /// Counts a completed item towards raising the throttle.
    pub(super) fn relax_throttle(&mut self) {
        let Some(jobs) = self.pressure.throttle else { return };
        let has_suspects = self.workers.values().any(|state| state.is_isolated)
            || self.lanes.iter().any(|lane| !lane.suspects.is_empty());
        self.pressure.completed_since_change += usize::from(!has_suspects);
        if self.pressure.completed_since_change >= ITEMS_PER_THROTTLE_STEP {
            self.pressure.throttle = (jobs < self.rules.jobs).then_some(jobs + 1);
            self.pressure.completed_since_change = 0;
        }
    }

    /// The reason to report for a worker that was killed for being over the limit by itself.
    pub(super) fn memory_reason(&self, state: &WorkerState) -> String {
        let limit = ByteSize(self.rules.memory_limit);
        let what = match state.started.is_empty() {
            true => "a worker with no pipeline",
            false => "compiling it alone",
        };
        format!("{what} broke the memory limit of {limit}; --memory-limit sets it")
    }
}
