//! The progress of compiling, worked out from the requests to the companion and its events.

use vkwarm_protocol::companion::{Event, Request};

use crate::{Error, Result};

/// What a session's workers are doing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u32)]
pub enum State {
    /// No compiling has been asked for.
    #[default]
    Idle = 0,
    /// The workers are compiling.
    Compiling = 1,
    /// There is work left, which waits to be resumed.
    Paused = 2,
    /// All the work that was asked for has ended.
    Done = 3,
    /// The work was given up. What was finished is kept.
    Cancelled = 4,
}

/// What a loading screen shows. It covers all of the title's pipelines, however they got there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
#[non_exhaustive]
pub struct Progress {
    /// The pipelines that need no more work, including those that were ready before.
    pub done: u64,
    /// All pipelines, or 0 until they are counted. Those that wait for shader code are not done.
    pub total: u64,
    /// Those of `done` that have no result. It is counted when the work ends.
    pub problems: u64,
    /// An estimate of the time that the rest will take.
    pub seconds_left: u32,
    /// What the workers are doing.
    pub state: State,
}

/// What became of a device's pipelines since it took its title.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
#[non_exhaustive]
pub struct Counts {
    /// The pipelines that the program got: the sum of the next three.
    pub created: u64,
    /// The pipelines that needed no compile, because a result was ready.
    pub hits: u64,
    /// The pipelines that could have been served, but had no usable result.
    pub misses: u64,
    /// The pipelines that cannot be served.
    pub passed_through: u64,
    /// The pipelines that were handed over.
    pub handed_over: u64,
    /// What could not be recorded, as on a full disk. `vkwarm status` gives the reasons later.
    pub not_recorded: u64,
}

/// The progress of one companion's work. Each request to compile starts a numbered round.
#[derive(Debug, Default)]
pub(crate) struct ProgressTracker {
    figures: Progress,
    /// The number of the latest round that was asked for.
    asked: u64,
    /// The number of the latest round that was cancelled.
    cancelled: u64,
    /// The number of the latest round that ended.
    ended: u64,
    is_paused: bool,
    error: Option<String>,
}

impl ProgressTracker {
    pub fn next_round(&self) -> u64 {
        self.asked + 1
    }

    pub fn is_busy(&self) -> bool {
        self.ended < self.asked
    }

    pub fn note_request(&mut self, request: Request) {
        match request {
            Request::Compile(round) => (self.asked, self.error) = (round.number, None),
            Request::Pause(paused) => self.is_paused = paused,
            Request::Cancel if self.is_busy() => self.cancelled = self.asked,
            Request::Cancel => {}
        }
    }

    pub fn receive(&mut self, event: Event) {
        let figures = &mut self.figures;
        match event {
            Event::Ready { .. } => {}
            Event::Progress { done, total, seconds_left } => {
                // Each round counts from 0 again, and a bar should not jump back.
                (figures.done, figures.total) = (done.max(figures.done).min(total), total);
                figures.seconds_left = seconds_left.try_into().unwrap_or(u32::MAX);
            }
            Event::Ended { round, totals, error } => {
                // A round that was given up before it had counted has nothing to add.
                if totals.total > 0 {
                    (figures.total, figures.problems) = (totals.total, totals.problems);
                    figures.done = totals.total.saturating_sub(totals.pending);
                }
                (figures.seconds_left, self.ended) = (0, round);
                // The error is dropped if a later round was asked for, because that one tries
                // again.
                self.error = error.filter(|_| round >= self.asked);
            }
        }
    }

    pub fn progress(&self) -> Result<Progress> {
        let state = match self.is_busy() {
            true if self.is_paused && self.cancelled < self.asked => State::Paused,
            true => State::Compiling,
            false if self.asked == 0 => State::Idle,
            false if self.cancelled == self.asked => State::Cancelled,
            false => State::Done,
        };
        let failed = |error| Err(Error::Compile(error));
        self.error.clone().map_or(Ok(Progress { state, ..self.figures }), failed)
    }
}

#[cfg(test)]
mod tests {
    use vkwarm_protocol::companion::{Round, Totals};

    use super::*;

    fn compile(tracker: &mut ProgressTracker) {
        let number = tracker.next_round();
        tracker.note_request(Request::Compile(Round { number, background: false, jobs: 0 }));
    }

    fn ended(round: u64, total: u64, error: Option<&str>) -> Event {
        let totals = Totals { total, ..Totals::default() };
        Event::Ended { round, totals, error: error.map(String::from) }
    }

    fn summary(tracker: &ProgressTracker) -> (State, u64, u64) {
        let Progress { state, done, total, .. } = tracker.progress().unwrap();
        (state, done, total)
    }

    #[test]
    fn work_is_done_only_with_its_last_round_and_the_bar_never_goes_back() {
        let mut tracker = ProgressTracker::default();
        compile(&mut tracker);
        compile(&mut tracker);
        tracker.receive(ended(1, 5, None));
        tracker.receive(Event::Progress { done: 0, total: 9, seconds_left: 0 });
        assert_eq!(summary(&tracker), (State::Compiling, 5, 9));
        tracker.receive(ended(2, 9, None));
        tracker.note_request(Request::Cancel);
        assert_eq!(summary(&tracker), (State::Done, 9, 9));
    }

    #[test]
    fn an_error_stands_until_the_next_try() {
        let mut tracker = ProgressTracker::default();
        compile(&mut tracker);
        tracker.receive(ended(1, 0, Some("no driver")));
        assert!(matches!(tracker.progress(), Err(Error::Compile(why)) if why == "no driver"));
        compile(&mut tracker);
        assert_eq!(summary(&tracker), (State::Compiling, 0, 0));
    }
}
