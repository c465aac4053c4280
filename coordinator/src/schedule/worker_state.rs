//! What the scheduler knows of one worker, and the check that its messages make sense.

use std::{collections::VecDeque, time::Duration};

use vkwarm_cache_format::Problem;
use vkwarm_protocol::worker::Done;
use vkwarm_recipe::Hash;

use super::events::Lane;

#[derive(Debug, PartialEq, Eq)]
pub enum Phase {
    Starting,
    Working,
    /// It was told that no more items will come.
    Ending,
    /// It is being killed.
    Condemned(Cause),
}

/// Why a worker is being killed.
#[derive(Debug, PartialEq, Eq)]
pub enum Cause {
    /// If it is a lone retry, its item gets this problem and reason.
    Fault(Problem, String),
    /// The memory limit was broken, by this worker alone or with others.
    Memory { by_itself: bool },
}

/// An item that a worker has taken up.
#[derive(Debug)]
pub struct Flight {
    pub identity: Hash,
    since: Duration,
    /// Whether the worker had ended no item before.
    fresh: bool,
}

#[derive(Debug)]
pub struct WorkerState {
    pub lane: Lane,
    pub threads: usize,
    /// Whether it tries suspects, one at a time.
    pub lone: bool,
    pub phase: Phase,
    pub born: Duration,
    /// Whether it is to get no more items.
    pub spent: bool,
    /// Whether it has settled an item.
    pub proven: bool,
    /// How many fruitless workers in a row came before it.
    pub strikes_before: u32,
    pub sent: VecDeque<Hash>,
    pub started: Vec<Flight>,
    /// Items that count only if it exits cleanly.
    pub unsaved: Vec<Done>,
    /// The bytes of memory that it held when last measured.
    pub resident: u64,
    /// Those that it held when it became ready.
    pub baseline: Option<u64>,
    /// How many items it is through with.
    pub ended: usize,
    /// Since when it has owed its next message, if it has no item in flight.
    owes_since: Duration,
}

impl WorkerState {
    pub fn new(lane: Lane, threads: usize, lone: bool, strikes_before: u32, now: Duration) -> Self {
        Self {
            lane,
            threads,
            lone,
            phase: Phase::Starting,
            born: now,
            spent: false,
            proven: false,
            strikes_before,
            sent: VecDeque::new(),
            started: Vec::new(),
            unsaved: Vec::new(),
            resident: 0,
            baseline: None,
            ended: 0,
            owes_since: now,
        }
    }

    pub fn held(&self) -> usize {
        self.sent.len() + self.started.len()
    }

    pub fn busy_threads(&self) -> usize {
        self.held().min(self.threads)
    }

    pub fn takes_items(&self) -> bool {
        !self.spent && matches!(self.phase, Phase::Starting | Phase::Working)
    }

    pub fn has_worked(&self) -> bool {
        self.ended > 0
    }

    pub fn is_condemned(&self) -> bool {
        matches!(self.phase, Phase::Condemned(_))
    }

    /// The memory that it has taken since it became ready.
    pub fn growth(&self) -> u64 {
        self.baseline.map_or(0, |baseline| self.resident.saturating_sub(baseline))
    }

    pub fn ready(&mut self, now: Duration) -> Result<(), String> {
        self.baseline.get_or_insert(self.resident);
        match self.phase {
            Phase::Starting => (self.phase, self.owes_since) = (Phase::Working, now),
            Phase::Condemned(..) => {}
            Phase::Working | Phase::Ending => return Err("said twice that it was ready".into()),
        }
        Ok(())
    }

    pub fn send(&mut self, identity: Hash, now: Duration) {
        if self.held() == 0 {
            self.owes_since = now;
        }
        self.sent.push_back(identity);
    }

    pub fn start(&mut self, identity: Hash, now: Duration) -> Result<(), String> {
        let place = self.sent.iter().position(|&sent| sent == identity);
        self.sent.remove(place.ok_or("named an item that it was not given")?);
        self.started.push(Flight { identity, since: now, fresh: self.ended == 0 });
        Ok(())
    }

    /// Ends an item, and says whether the worker was fresh when it took that one up.
    pub fn end(&mut self, identity: Hash, now: Duration) -> Result<bool, String> {
        let place = self.started.iter().position(|flight| flight.identity == identity);
        let flight = self.started.remove(place.ok_or("ended an item that it had not started")?);
        self.ended += 1;
        self.owes_since = now;
        Ok(flight.fresh)
    }

    pub fn finish(&mut self, now: Duration) {
        (self.phase, self.owes_since) = (Phase::Ending, now);
    }

    /// Marks it as being killed, and says whether that is news.
    pub fn condemn(&mut self, cause: Cause) -> bool {
        let news = !self.is_condemned();
        if news {
            self.phase = Phase::Condemned(cause);
        }
        news
    }

    /// Puts off its deadlines by `time`.
    pub fn excuse(&mut self, time: Duration, now: Duration) {
        let flights = self.started.iter_mut().map(|flight| &mut flight.since);
        for since in flights.chain([&mut self.owes_since]) {
            *since = now.min(*since + time);
        }
    }

    /// What has taken longer than `timeout`, if anything has.
    pub fn overdue(&self, timeout: Duration, now: Duration) -> Option<&'static str> {
        let (what, since) = match (&self.phase, self.started.first()) {
            (Phase::Starting, _) => ("the worker's start", self.owes_since),
            (Phase::Ending, _) => ("the worker's end", self.owes_since),
            (Phase::Working, Some(oldest)) => ("compiling", oldest.since),
            (Phase::Working, None) if self.held() > 0 => ("taking up an item", self.owes_since),
            (Phase::Working | Phase::Condemned(..), _) => return None,
        };
        (now > since + timeout).then_some(what)
    }
}
