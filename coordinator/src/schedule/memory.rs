//! Keeping all workers together under the memory limit.
//!
//! Near the limit, fewer items run at once, no worker starts, and the most bloated worker is let
//! finish. Over it, the largest is killed and its items are tried alone. An item fails only when a
//! fresh worker that holds nothing else is over the limit by itself.

use std::time::Duration;

use bytesize::ByteSize;

use super::{
    Scheduler,
    events::{Decision, WorkerId},
    worker_state::{Cause, WorkerState},
};

/// From this share of the limit, in percent, workers are near it.
const NEAR: u64 = 75;
/// From this share, one item runs at a time.
const VERY_NEAR: u64 = 90;
/// How many items must settle in peace for one more to run at once again.
const RECOVERY: usize = 64;
/// The bytes that one thread can touch in a millisecond.
const FASTEST_GROWTH: u64 = 4 << 20;
const SHORTEST_LOOK: Duration = Duration::from_millis(2);

impl Scheduler {
    /// How soon the workers could break the limit, and so must be measured again.
    pub fn next_look(&self) -> Duration {
        let room = self.rules.memory_limit.saturating_sub(self.resident());
        let growth = FASTEST_GROWTH * self.rules.jobs as u64;
        Duration::from_millis(room / growth).max(SHORTEST_LOOK)
    }

    /// A worker that is still starting counts for what it will soon hold.
    fn resident(&self) -> u64 {
        let expected = |seat: &WorkerState| match seat.baseline {
            None => seat.resident.max(self.pressure.baseline),
            Some(_) => seat.resident,
        };
        self.seats.values().map(expected).fold(0, u64::saturating_add)
    }

    fn share(&self, percent: u64) -> u64 {
        self.rules.memory_limit / 100 * percent
    }

    /// How many items may be worked on at once, as things stand.
    pub(super) fn jobs_allowed(&self) -> usize {
        let jobs = self.pressure.throttle.unwrap_or(self.rules.jobs);
        match self.resident() {
            resident if resident > self.share(VERY_NEAR) => 1,
            resident if resident > self.share(NEAR) => jobs.div_ceil(2),
            _ => jobs,
        }
    }

    pub(super) fn has_memory_for_a_worker(&self) -> bool {
        let most = self.pressure.throttle.map_or(usize::MAX, |jobs| jobs.div_ceil(self.threads()));
        let then = self.resident().saturating_add(self.pressure.baseline);
        self.seats.is_empty() || (self.seats.len() < most && then <= self.share(NEAR))
    }

    /// Kills or retires the workers that the limit calls for.
    pub(super) fn relieve(&mut self) {
        let limit = self.rules.memory_limit;
        let living = || self.seats.iter().filter(|(_, seat)| !seat.is_condemned());
        let total = living().map(|(_, seat)| seat.resident).fold(0, u64::saturating_add);
        if total > limit {
            let (&worker, seat) = living().max_by_key(|(_, seat)| seat.resident).expect("a total");
            self.kill_for_memory(worker, seat.resident > limit);
            return self.relieve();
        }
        // Where a new worker is near the limit already, replacing each at once would gain nothing.
        let is_bloated = |seat: &&mut WorkerState| {
            seat.has_worked() && seat.growth() > limit.saturating_sub(total) && !seat.is_condemned()
        };
        if total > self.share(NEAR)
            && let Some(seat) =
                self.seats.values_mut().filter(is_bloated).max_by_key(|s| s.growth())
        {
            seat.spent = true;
        }
    }

    /// Kills a worker, which was over the limit `by_itself` or else with others.
    pub(super) fn kill_for_memory(&mut self, worker: WorkerId, by_itself: bool) {
        let busy: usize = self.seats.values().map(WorkerState::busy_threads).sum();
        let seat = self.seats.get_mut(&worker).expect("the caller found the seat");
        if !seat.condemn(Cause::Memory { by_itself }) {
            return;
        }
        self.decisions.push(Decision::Kill(worker));
        // A lone retry that had company proves nothing, so the next gets all the memory.
        let needs_solitude = seat.lone && !by_itself;
        if needs_solitude {
            self.seats.values_mut().for_each(|seat| seat.spent = true);
        }
        let jobs = if needs_solitude { 1 } else { (busy / 2).max(1) };
        let throttle = jobs.min(self.pressure.throttle.unwrap_or(self.rules.jobs));
        (self.pressure.throttle, self.pressure.calm) = (Some(throttle), 0);
    }

    /// Counts a settled item towards running more at once again.
    pub(super) fn recover(&mut self) {
        let Some(jobs) = self.pressure.throttle else { return };
        let has_suspects = self.seats.values().any(|seat| seat.lone)
            || self.lanes.iter().any(|lane| !lane.suspects.is_empty());
        self.pressure.calm += usize::from(!has_suspects);
        if self.pressure.calm >= RECOVERY {
            self.pressure.throttle = (jobs < self.rules.jobs).then_some(jobs + 1);
            self.pressure.calm = 0;
        }
    }

    /// Why a worker that was over the limit by itself was killed.
    pub(super) fn memory_reason(&self, seat: &WorkerState) -> String {
        let limit = ByteSize(self.rules.memory_limit);
        let what = match seat.started.is_empty() {
            true => "a worker with no pipeline",
            false => "compiling it alone",
        };
        format!("{what} broke the memory limit of {limit}; --memory-limit sets it")
    }
}
