//! What follows from a worker's death: retries, blame, or giving up.

use std::time::Duration;

use vkwarm_cache_format::Problem;
use vkwarm_protocol::worker::{Done, Finding};

use super::{
    Scheduler,
    events::{Decision, Exit, WorkerId},
    worker_state::{Cause, Phase, WorkerState},
};

/// How many workers in a row may finish nothing and blame nothing.
const MAX_STRIKES: u32 = 3;

/// What a death means.
struct Verdict {
    /// What the item of a lone retry gets. With none, it is tried again.
    problem: Option<Problem>,
    reason: String,
    /// Whether it suggests that no worker can work.
    is_strike: bool,
}

impl Scheduler {
    pub(super) fn kill(&mut self, worker: WorkerId, problem: Problem, reason: String) {
        let cause = Cause::Fault(problem, reason);
        if self.seats.get_mut(&worker).is_some_and(|seat| seat.condemn(cause)) {
            self.decisions.push(Decision::Kill(worker));
        }
    }

    /// Deals with what a worker held when its process ended.
    pub(super) fn bury(&mut self, worker: WorkerId, exit: Exit, now: Duration) {
        let seat = self.seats.remove(&worker).expect("the caller found the seat");
        if (&seat.phase, &exit) == (&Phase::Ending, &Exit::Clean) {
            return seat.unsaved.into_iter().for_each(|done| self.settle(seat.lane, done));
        }
        if self.stop_at.is_some() {
            return;
        }
        let Verdict { problem, reason, is_strike } = self.verdict(&seat, exit);
        let queue = &mut self.lanes[seat.lane];
        let untouched = if seat.lone { &mut queue.suspects } else { &mut queue.waiting };
        seat.sent.iter().rev().for_each(|&item| untouched.push_front(item));
        queue.waiting.extend(seat.unsaved.iter().map(|done| done.identity));
        match (problem, &seat.started[..]) {
            (Some(problem), [flight]) if seat.lone => {
                let finding = Finding::Problem(problem, reason);
                let done = Done { identity: flight.identity, finding, micros: 0, warning: None };
                return self.settle(seat.lane, done);
            }
            (None, [flight]) if seat.lone => queue.suspects.push_front(flight.identity),
            (_, flights) => queue.suspects.extend(flights.iter().map(|flight| flight.identity)),
        }
        // Workers that ran side by side are not "in a row": they count as one.
        if is_strike && !seat.proven && self.is_open(seat.lane) {
            self.strikes = self.strikes.max(seat.strikes_before + 1);
        }
        if self.strikes >= MAX_STRIKES {
            self.stop(now);
            self.decisions.push(Decision::GiveUp(reason));
        }
    }

    fn verdict(&self, seat: &WorkerState, exit: Exit) -> Verdict {
        let (problem, reason) = match (&seat.phase, exit) {
            (&Phase::Condemned(Cause::Memory { by_itself }), _) => {
                // What earlier items leaked is not held against this one.
                let is_to_blame = by_itself && !seat.has_worked();
                return Verdict {
                    problem: is_to_blame.then_some(Problem::Failed),
                    reason: self.memory_reason(seat),
                    is_strike: by_itself && seat.started.is_empty(),
                };
            }
            (Phase::Condemned(Cause::Fault(problem, reason)), _) => {
                (Some(*problem), reason.clone())
            }
            (_, Exit::Killed) => (None, "the worker was killed from outside".into()),
            (_, Exit::Clean) => (Some(Problem::Crashed), "the worker exited with code 0".into()),
            (_, Exit::Died(how)) => (Some(Problem::Crashed), how),
        };
        Verdict { problem, reason, is_strike: true }
    }
}
