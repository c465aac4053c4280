//! What the scheduler knows of one worker, and the check that its messages make sense.

use std::{collections::VecDeque, time::Duration};

use vkwarm_cache_format::Problem;
use vkwarm_protocol::worker::Done;
use vkwarm_recipe::Hash;

use super::events::Lane;

/// Where a worker is in its life.
#[derive(Debug, PartialEq, Eq)]
pub enum Phase {
    Starting,
    Working,
    /// The worker was told that no more items will come.
    Ending,
    /// The scheduler has decided to kill the worker, which has not exited yet.
    BeingKilled(Cause),
}

/// Why a worker is being killed.
#[derive(Debug, PartialEq, Eq)]
pub enum Cause {
    /// The worker stalled or broke the protocol. If it is isolated, its item gets this problem and
    /// reason.
    Fault(Problem, String),
    /// The memory limit was broken, by this worker alone or with others.
    Memory { by_itself: bool },
}

/// An item that a worker has started and not finished.
#[derive(Debug)]
pub struct StartedItem {
    pub identity: Hash,
    since: Duration,
    /// Whether the worker had finished no item when it started this one.
    fresh: bool,
}

#[derive(Debug)]
pub struct WorkerState {
    pub lane: Lane,
    pub threads: usize,
    /// Whether the worker tries the suspects of a crash, one at a time.
    pub is_isolated: bool,
    pub phase: Phase,
    pub spawned_at: Duration,
    /// Whether the worker gets no more items, and ends once it has finished those that it holds.
    pub is_draining: bool,
    /// Whether one of the worker's items has had its final finding.
    pub has_completed_item: bool,
    /// How many workers in a row had failed when this one was spawned.
    pub failed_workers_before: u32,
    /// The items that the worker was sent and has not started.
    pub sent: VecDeque<Hash>,
    pub started: Vec<StartedItem>,
    /// Finished items that are complete only if the worker exits cleanly.
    pub unsaved: Vec<Done>,
    /// The bytes of memory that the worker held when last measured.
    pub resident: u64,
    /// The bytes of memory that the worker held when it became ready.
    pub baseline: Option<u64>,
    /// How many items the worker has finished.
    pub ended: usize,
    /// When the wait for the worker's next message began. Used only while it has no started item.
    awaited_since: Duration,
}

impl WorkerState {
    pub fn new(
        lane: Lane,
        threads: usize,
        is_isolated: bool,
        failed_workers_before: u32,
        now: Duration,
    ) -> Self {
        Self {
            lane,
            threads,
            is_isolated,
            phase: Phase::Starting,
            spawned_at: now,
            is_draining: false,
            has_completed_item: false,
            failed_workers_before,
            sent: VecDeque::new(),
            started: Vec::new(),
            unsaved: Vec::new(),
            resident: 0,
            baseline: None,
            ended: 0,
            awaited_since: now,
        }
    }

    /// How many items the worker was sent and has not finished.
    pub fn held(&self) -> usize {
        self.sent.len() + self.started.len()
    }

    pub fn busy_threads(&self) -> usize {
        self.held().min(self.threads)
    }

    pub fn takes_items(&self) -> bool {
        !self.is_draining && matches!(self.phase, Phase::Starting | Phase::Working)
    }

    pub fn has_worked(&self) -> bool {
        self.ended > 0
    }

    pub fn is_being_killed(&self) -> bool {
        matches!(self.phase, Phase::BeingKilled(_))
    }

    /// The memory that it has taken since it became ready.
    pub fn growth(&self) -> u64 {
        self.baseline.map_or(0, |baseline| self.resident.saturating_sub(baseline))
    }

    pub fn ready(&mut self, now: Duration) -> Result<(), String> {
        self.baseline.get_or_insert(self.resident);
        match self.phase {
            Phase::Starting => (self.phase, self.awaited_since) = (Phase::Working, now),
            Phase::BeingKilled(..) => {}
            Phase::Working | Phase::Ending => return Err("said twice that it was ready".into()),
        }
        Ok(())
    }

    pub fn send(&mut self, identity: Hash, now: Duration) {
        if self.held() == 0 {
            self.awaited_since = now;
        }
        self.sent.push_back(identity);
    }

    pub fn start(&mut self, identity: Hash, now: Duration) -> Result<(), String> {
        let index = self.sent.iter().position(|&sent| sent == identity);
        self.sent.remove(index.ok_or("named an item that it was not given")?);
        self.started.push(StartedItem { identity, since: now, fresh: self.ended == 0 });
        Ok(())
    }

    /// Marks an item as finished, and returns whether the worker had finished none when it started
    /// it.
    pub fn end(&mut self, identity: Hash, now: Duration) -> Result<bool, String> {
        let index = self.started.iter().position(|item| item.identity == identity);
        let item = self.started.remove(index.ok_or("ended an item that it had not started")?);
        self.ended += 1;
        self.awaited_since = now;
        Ok(item.fresh)
    }

    pub fn finish(&mut self, now: Duration) {
        (self.phase, self.awaited_since) = (Phase::Ending, now);
    }

    /// Marks the worker as being killed. Returns false, and keeps the first cause, if it already
    /// was.
    pub fn mark_as_being_killed(&mut self, cause: Cause) -> bool {
        let is_first = !self.is_being_killed();
        if is_first {
            self.phase = Phase::BeingKilled(cause);
        }
        is_first
    }

    /// Moves the worker's stall deadlines later by `time`.
    pub fn extend_deadlines(&mut self, time: Duration, now: Duration) {
        let items = self.started.iter_mut().map(|item| &mut item.since);
        for since in items.chain([&mut self.awaited_since]) {
            *since = now.min(*since + time);
        }
    }

    /// What has taken longer than `timeout`, if anything has.
    pub fn overdue(&self, timeout: Duration, now: Duration) -> Option<&'static str> {
        let (what, since) = match (&self.phase, self.started.first()) {
            (Phase::Starting, _) => ("the worker's start", self.awaited_since),
            (Phase::Ending, _) => ("the worker's end", self.awaited_since),
            (Phase::Working, Some(oldest)) => ("compiling", oldest.since),
            (Phase::Working, None) if self.held() > 0 => ("taking up an item", self.awaited_since),
            (Phase::Working | Phase::BeingKilled(..), _) => return None,
        };
        (now > since + timeout).then_some(what)
    }
}
