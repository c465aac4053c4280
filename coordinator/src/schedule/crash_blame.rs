//! Blaming a worker's crash, stall or breach of the memory limit on a pipeline.
//!
//! The items that a worker had started when it died become *suspects*. An *isolated* worker tries
//! the suspects one at a time, and an item is blamed only if that worker dies on it too. When
//! several workers in a row die with nothing completed and nothing to blame, the run gives up.

use std::time::Duration;

use vkwarm_cache_format::Problem;
use vkwarm_protocol::worker::{Done, Finding};

use super::{
    Scheduler,
    events::{Decision, Exit, WorkerId},
    worker_state::{Cause, Phase, WorkerState},
};

/// How many workers in a row may die with no item completed or blamed before the run gives up.
const MAX_FAILED_WORKERS: u32 = 3;

/// How a worker's death is accounted for.
struct Blame {
    /// The problem that the item gets if the worker was isolated. With `None`, the item is tried
    /// again.
    problem: Option<Problem>,
    reason: String,
    /// Whether the death counts towards [`MAX_FAILED_WORKERS`], since it suggests that no worker
    /// can work.
    is_worker_failure: bool,
}

impl Scheduler {
    /// Has a worker killed, unless that is under way. If it is isolated, its item gets `problem`.
    pub(super) fn kill(&mut self, worker: WorkerId, problem: Problem, reason: String) {
        let cause = Cause::Fault(problem, reason);
        if self.workers.get_mut(&worker).is_some_and(|state| state.mark_as_being_killed(cause)) {
            self.decisions.push(Decision::Kill(worker));
        }
    }

    /// Completes, requeues or blames the items that a worker held when its process ended.
    pub(super) fn handle_exit(&mut self, worker: WorkerId, exit: Exit, now: Duration) {
        let state = self.workers.remove(&worker).expect("the caller found the worker");
        if (&state.phase, &exit) == (&Phase::Ending, &Exit::Clean) {
            return state.unsaved.into_iter().for_each(|done| self.complete(state.lane, done));
        }
        if self.stop_at.is_some() {
            return;
        }
        let Blame { problem, reason, is_worker_failure } = self.assign_blame(&state, exit);
        let queue = &mut self.lanes[state.lane];
        let untouched = if state.is_isolated { &mut queue.suspects } else { &mut queue.waiting };
        state.sent.iter().rev().for_each(|&item| untouched.push_front(item));
        queue.waiting.extend(state.unsaved.iter().map(|done| done.identity));
        match (problem, &state.started[..]) {
            (Some(problem), [item]) if state.is_isolated => {
                let finding = Finding::Problem(problem, reason);
                let done = Done { identity: item.identity, finding, micros: 0, warning: None };
                return self.complete(state.lane, done);
            }
            (None, [item]) if state.is_isolated => queue.suspects.push_front(item.identity),
            (_, items) => queue.suspects.extend(items.iter().map(|item| item.identity)),
        }
        // Workers that ran at the same time count as one failure, since they were not "in a row".
        if is_worker_failure && !state.has_completed_item && self.is_open(state.lane) {
            self.failed_workers = self.failed_workers.max(state.failed_workers_before + 1);
        }
        if self.failed_workers >= MAX_FAILED_WORKERS {
            self.stop(now);
            self.decisions.push(Decision::GiveUp(reason));
        }
    }

    fn assign_blame(&self, state: &WorkerState, exit: Exit) -> Blame {
        let (problem, reason) = match (&state.phase, exit) {
            (&Phase::BeingKilled(Cause::Memory { by_itself }), _) => {
                // Memory that earlier items leaked is not blamed on this item.
                let is_to_blame = by_itself && !state.has_worked();
                return Blame {
                    problem: is_to_blame.then_some(Problem::Failed),
                    reason: self.memory_reason(state),
                    is_worker_failure: by_itself && state.started.is_empty(),
                };
            }
            (Phase::BeingKilled(Cause::Fault(problem, reason)), _) => {
                (Some(*problem), reason.clone())
            }
            (_, Exit::Killed) => (None, "the worker was killed from outside".into()),
            (_, Exit::Clean) => (Some(Problem::Crashed), "the worker exited with code 0".into()),
            (_, Exit::Died(how)) => (Some(Problem::Crashed), how),
        };
        Blame { problem, reason, is_worker_failure: true }
    }
}
