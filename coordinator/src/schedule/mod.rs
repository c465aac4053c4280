//! Scheduling, as a synchronous state machine: events and the time go in, decisions come out.
//!
//! Work is queued in *lanes*, one for each profile, because a worker has one device. The
//! scheduler starts few workers with many threads, sees that at most `jobs` items are worked on
//! at once, keeps them under the [`memory`] limit, and finds out which item is to [`blame`] when a
//! worker dies.

mod blame;
mod events;
mod memory;
mod memory_pressure;
#[cfg(test)]
mod tests;
mod worker_state;

use std::{
    collections::{BTreeMap, VecDeque},
    time::Duration,
};

pub use events::{Decision, Event, Exit, Lane, WorkerId};
use memory_pressure::Pressure;
use vkwarm_cache_format::Problem;
use vkwarm_protocol::worker::{Done, Finding};
use vkwarm_recipe::Hash;
use worker_state::{Phase, WorkerState};

/// More threads than this in one process would make each crash cost too many lone retries.
pub const MAX_THREADS: usize = 16;
/// Workers beyond a lane's own: one for lone retries, and the next lane's, starting early.
const SPARE_WORKERS: usize = 2;
/// How long a worker gets to save its driver's cache when the run is cut short.
const GRACE: Duration = Duration::from_millis(800);
/// Where only a clean exit saves work, a worker ends after this long, so that little is at stake.
const CHECKPOINT: Duration = Duration::from_secs(60);
/// A worker ends after this many items, since its driver's private cache grows with each.
const MAX_ITEMS: usize = 20_000;

/// What the scheduler works within.
#[derive(Clone, Copy, Debug)]
pub struct Rules {
    /// How many items may be worked on at once, in all.
    pub jobs: usize,
    /// The most of those in one worker.
    pub max_threads: usize,
    /// How long one item, or a worker's start or end, may take.
    pub stall_timeout: Duration,
    /// Whether an item is done only once its worker has exited cleanly.
    pub needs_clean_exit: bool,
    /// The most bytes of memory that all workers together may hold.
    pub memory_limit: u64,
}

#[derive(Debug, Default)]
struct Queue {
    waiting: VecDeque<Hash>,
    /// Items that were in flight when a worker died, to be tried one at a time.
    suspects: VecDeque<Hash>,
    /// Whether the caller can list this lane's items only once it has seen a worker's device.
    unlisted: bool,
}

/// How many threads each worker has when `jobs` items are worked on at once.
pub fn threads(jobs: usize, max_threads: usize) -> usize {
    jobs.div_ceil(jobs.div_ceil(max_threads))
}

/// The state machine. Times are durations since any fixed moment.
#[derive(Debug)]
pub struct Scheduler {
    rules: Rules,
    lanes: Vec<Queue>,
    seats: BTreeMap<WorkerId, WorkerState>,
    next_worker: WorkerId,
    strikes: u32,
    pressure: Pressure,
    /// When the workers that are left are killed, once the run is being cut short.
    stop_at: Option<Duration>,
    decisions: Vec<Decision>,
}

impl Scheduler {
    /// A scheduler with this many lanes, each waiting to be [listed](Self::list).
    pub fn new(rules: Rules, lanes: usize) -> Self {
        Self {
            rules,
            lanes: (0..lanes).map(|_| Queue { unlisted: true, ..Queue::default() }).collect(),
            seats: BTreeMap::new(),
            next_worker: 0,
            strikes: 0,
            pressure: Pressure::default(),
            stop_at: None,
            decisions: Vec::new(),
        }
    }

    /// Adds items to the end of a lane. An unlisted lane gets a worker even with no items.
    pub fn list(&mut self, lane: Lane, items: impl IntoIterator<Item = Hash>) {
        self.lanes[lane].unlisted = false;
        self.lanes[lane].waiting.extend(items);
    }

    /// Takes the items that `unwanted` picks out of a lane's queue, and returns them.
    pub fn withdraw(&mut self, lane: Lane, mut unwanted: impl FnMut(Hash) -> bool) -> Vec<Hash> {
        let mut withdrawn = Vec::new();
        let Queue { waiting, suspects, .. } = &mut self.lanes[lane];
        for queue in [suspects, waiting] {
            queue.retain(|&item| {
                let goes = unwanted(item);
                withdrawn.extend(goes.then_some(item));
                !goes
            });
        }
        withdrawn
    }

    /// Cuts the run short. What is not finished stays pending.
    pub fn stop(&mut self, now: Duration) {
        let grace = if self.rules.needs_clean_exit { GRACE } else { Duration::ZERO };
        self.stop_at.get_or_insert(now + grace);
    }

    /// Whether no worker is left, and none will be started.
    pub fn is_over(&self) -> bool {
        self.seats.is_empty() && (self.stop_at.is_some() || self.next_spawn().is_none())
    }

    /// Whether a lane has items waiting, or has yet to be listed.
    pub fn is_open(&self, lane: Lane) -> bool {
        let queue = &self.lanes[lane];
        queue.unlisted || !queue.waiting.is_empty() || !queue.suspects.is_empty()
    }

    /// How many of a lane's items wait for their first try.
    pub fn waiting(&self, lane: Lane) -> usize {
        self.lanes[lane].waiting.len()
    }

    /// Whether a worker has yet to say that it is ready.
    pub fn is_starting(&self, worker: WorkerId) -> bool {
        self.seats.get(&worker).is_some_and(|seat| seat.phase == Phase::Starting)
    }

    /// Forgets a worker that could not be spawned.
    pub fn dismiss(&mut self, worker: WorkerId) {
        self.seats.remove(&worker);
    }

    /// Takes note of an event. Call [`decide`](Self::decide) afterwards.
    pub fn observe(&mut self, worker: WorkerId, event: Event, now: Duration) {
        let Some(seat) = self.seats.get_mut(&worker) else { return };
        let complaint = match event {
            Event::Exited(exit) => return self.bury(worker, exit, now),
            Event::Starved(time) => return seat.excuse(time, now),
            Event::Misbehaved(what) => Err(what),
            Event::Resident(bytes) => return seat.resident = bytes,
            Event::OutOfMemory => return self.kill_for_memory(worker, self.seats.len() == 1),
            Event::Ready => seat.ready(now).map(|()| self.pressure.baseline = seat.resident),
            Event::Started(identity) => seat.start(identity, now),
            Event::Done(done) => {
                seat.end(done.identity, now).map(|fresh| self.judge(worker, done, fresh))
            }
        };
        if let Err(what) = complaint {
            self.kill(worker, Problem::Crashed, format!("the worker {what}"));
        }
    }

    /// What to do now.
    #[must_use]
    pub fn decide(&mut self, now: Duration) -> Vec<Decision> {
        let workers: Vec<_> = self.seats.keys().copied().collect();
        for &worker in &workers {
            self.watch(worker, now);
        }
        self.relieve();
        // Lone retries go first: until they are over, it is not known that workers can work.
        for lone in [true, false] {
            for &worker in &workers {
                if self.seats[&worker].lone == lone {
                    self.feed(worker, now);
                }
            }
        }
        while let Some((lane, lone)) = self.next_spawn().filter(|_| self.stop_at.is_none()) {
            let (worker, threads) = (self.next_worker, if lone { 1 } else { self.threads() });
            self.next_worker += 1;
            self.seats.insert(worker, WorkerState::new(lane, threads, lone, self.strikes, now));
            self.decisions.push(Decision::Spawn { worker, lane, threads });
        }
        std::mem::take(&mut self.decisions)
    }

    fn workers_per_lane(&self) -> usize {
        self.rules.jobs.div_ceil(self.rules.max_threads)
    }

    fn threads(&self) -> usize {
        threads(self.rules.jobs, self.rules.max_threads)
    }

    /// The lane that should get another worker now, and whether that is for lone retries.
    fn next_spawn(&self) -> Option<(Lane, bool)> {
        let unproven = self.seats.values().any(|seat| !seat.proven);
        if self.seats.len() >= self.workers_per_lane() + SPARE_WORKERS
            || (self.strikes > 0 && unproven)
            || !self.has_memory_for_a_worker()
        {
            return None;
        }
        let serving = |lane: Lane, lone: bool| {
            let takes =
                |seat: &&WorkerState| seat.lane == lane && seat.lone == lone && seat.takes_items();
            self.seats.values().filter(takes).count()
        };
        let lanes = || self.lanes.iter().enumerate();
        if let Some((lane, _)) = lanes().find(|(_, queue)| !queue.suspects.is_empty())
            && serving(lane, true) == 0
        {
            return Some((lane, true));
        }
        for (lane, queue) in lanes() {
            let backlog = queue.waiting.len().max(usize::from(queue.unlisted));
            if serving(lane, false) < backlog.div_ceil(self.threads()).min(self.workers_per_lane())
            {
                return Some((lane, false));
            }
            if queue.unlisted || backlog > 2 * self.rules.jobs {
                break;
            }
        }
        None
    }

    fn watch(&mut self, worker: WorkerId, now: Duration) {
        let timeout = self.rules.stall_timeout;
        if self.stop_at.is_some_and(|at| now >= at) {
            self.kill(worker, Problem::Stalled, "the run was cut short".into());
        } else if let Some(what) = self.seats[&worker].overdue(timeout, now) {
            let seconds = timeout.as_secs_f64();
            self.kill(worker, Problem::Stalled, format!("{what} took over {seconds} s"));
        }
    }

    fn feed(&mut self, worker: WorkerId, now: Duration) {
        let jobs = self.jobs_allowed();
        let mut busy: usize = self.seats.values().map(WorkerState::busy_threads).sum();
        let seat = self.seats.get_mut(&worker).expect("the caller lists the seats");
        if seat.phase != Phase::Working {
            return;
        }
        let lane = &mut self.lanes[seat.lane];
        let queue = if seat.lone { &mut lane.suspects } else { &mut lane.waiting };
        seat.spent |= self.stop_at.is_some()
            || seat.ended >= MAX_ITEMS
            || (self.rules.needs_clean_exit && now >= seat.born + CHECKPOINT && seat.has_worked());
        // Items sent ahead keep threads from waiting on us, but would hold up a clean exit, and
        // keep every thread busy when fewer should be.
        let ahead = !seat.lone && !self.rules.needs_clean_exit && jobs == self.rules.jobs;
        while !seat.spent {
            let takes_a_thread = seat.held() < seat.threads;
            let has_room = match takes_a_thread {
                true => busy < jobs,
                false => ahead && seat.held() < 2 * seat.threads,
            };
            let Some(identity) = queue.pop_front_if(|_| has_room) else { break };
            busy += usize::from(takes_a_thread);
            seat.send(identity, now);
            self.decisions.push(Decision::Send { worker, identity });
        }
        // A worker ends only when it holds nothing, so that a crash on its way out blames nothing.
        if seat.held() == 0 && (seat.spent || queue.is_empty()) {
            seat.finish(now);
            self.decisions.push(Decision::Finish(worker));
        }
    }

    fn judge(&mut self, worker: WorkerId, mut done: Done, fresh: bool) {
        let seat = self.seats.get_mut(&worker).expect("the caller found the seat");
        match done.finding {
            Finding::Good if self.rules.needs_clean_exit => return seat.unsaved.push(done),
            Finding::Dictionary if !fresh => {
                seat.spent = true;
                return self.lanes[seat.lane].waiting.push_front(done.identity);
            }
            Finding::Dictionary => {
                seat.spent = true;
                let reason = "even a fresh worker's result needs the driver's private dictionary";
                done.finding = Finding::Problem(Problem::Failed, reason.into());
            }
            _ => {}
        }
        seat.proven = true;
        let lane = seat.lane;
        self.settle(lane, done);
    }

    fn settle(&mut self, lane: Lane, done: Done) {
        self.strikes = 0;
        self.recover();
        self.seats.values_mut().for_each(|seat| seat.strikes_before = 0);
        self.decisions.push(Decision::Settle { lane, done });
    }
}
