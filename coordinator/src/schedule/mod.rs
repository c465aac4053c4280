//! Scheduling, as a synchronous state machine: events and the time go in, decisions come out.
//!
//! Work is queued in *lanes*, one for each profile, because a worker has one device. The scheduler
//! starts few workers with many threads, sees that at most `jobs` items are worked on at once, and
//! keeps the workers under the [`memory`] limit. When a worker dies, [`crash_blame`] finds the item
//! that caused it.

mod crash_blame;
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
use memory_pressure::MemoryPressure;
use vkwarm_cache_format::Problem;
use vkwarm_protocol::worker::{Done, Finding};
use vkwarm_recipe::Hash;
use worker_state::{Phase, WorkerState};

/// The most threads in one worker. With more, each crash would leave too many items to retry one at
/// a time.
pub const MAX_THREADS: usize = 16;
/// How many workers may run beyond one lane's own: an isolated one, and the next lane's first.
const MAX_SPARE_WORKERS: usize = 2;
/// How long a worker gets to save its driver's cache when the run is cut short.
const CLEAN_EXIT_TIMEOUT: Duration = Duration::from_millis(800);
/// When only a clean exit saves work, a worker is replaced after this long, so that a crash loses
/// little.
const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(60);
/// A worker ends after this many items, since its driver's private cache grows with each.
const MAX_ITEMS_PER_WORKER: usize = 20_000;

/// The limits within which the scheduler works.
#[derive(Clone, Copy, Debug)]
pub struct Rules {
    /// How many items may be worked on at once, in all.
    pub jobs: usize,
    /// The most threads, and so items at once, in one worker.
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
    /// Items that a worker had started when it died, to be tried one at a time.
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
    workers: BTreeMap<WorkerId, WorkerState>,
    next_worker: WorkerId,
    /// How many workers in a row have died with no item completed or blamed.
    failed_workers: u32,
    pressure: MemoryPressure,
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
            workers: BTreeMap::new(),
            next_worker: 0,
            failed_workers: 0,
            pressure: MemoryPressure::default(),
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
                let is_withdrawn = unwanted(item);
                withdrawn.extend(is_withdrawn.then_some(item));
                !is_withdrawn
            });
        }
        withdrawn
    }

    /// Cuts the run short. What is not finished stays pending.
    pub fn stop(&mut self, now: Duration) {
        let timeout = if self.rules.needs_clean_exit { CLEAN_EXIT_TIMEOUT } else { Duration::ZERO };
        self.stop_at.get_or_insert(now + timeout);
    }

    /// Whether no worker is left, and none will be started.
    pub fn is_over(&self) -> bool {
        self.workers.is_empty() && (self.stop_at.is_some() || self.next_spawn().is_none())
    }

    /// Whether a lane has items waiting, or has yet to be listed.
    pub fn is_open(&self, lane: Lane) -> bool {
        let queue = &self.lanes[lane];
        queue.unlisted || !queue.waiting.is_empty() || !queue.suspects.is_empty()
    }

    /// How many of a lane's items are queued, not counting suspects.
    pub fn waiting(&self, lane: Lane) -> usize {
        self.lanes[lane].waiting.len()
    }

    /// Whether a worker has yet to say that it is ready.
    pub fn is_starting(&self, worker: WorkerId) -> bool {
        self.workers.get(&worker).is_some_and(|state| state.phase == Phase::Starting)
    }

    /// Forgets a worker that could not be spawned.
    pub fn remove_unspawned(&mut self, worker: WorkerId) {
        self.workers.remove(&worker);
    }

    /// Takes note of an event. Call [`decide`](Self::decide) afterwards.
    pub fn observe(&mut self, worker: WorkerId, event: Event, now: Duration) {
        let Some(state) = self.workers.get_mut(&worker) else { return };
        let protocol_check = match event {
            Event::Exited(exit) => return self.handle_exit(worker, exit, now),
            Event::Starved(time) => return state.extend_deadlines(time, now),
            Event::Misbehaved(what) => Err(what),
            Event::Resident(bytes) => return state.resident = bytes,
            Event::OutOfMemory => return self.kill_for_memory(worker, self.workers.len() == 1),
            Event::Ready => state.ready(now).map(|()| self.pressure.baseline = state.resident),
            Event::Started(identity) => state.start(identity, now),
            Event::Done(done) => {
                state.end(done.identity, now).map(|fresh| self.handle_done(worker, done, fresh))
            }
        };
        if let Err(what) = protocol_check {
            self.kill(worker, Problem::Crashed, format!("the worker {what}"));
        }
    }

    /// What to do now.
    #[must_use]
    pub fn decide(&mut self, now: Duration) -> Vec<Decision> {
        let workers: Vec<_> = self.workers.keys().copied().collect();
        for &worker in &workers {
            self.enforce_deadlines(worker, now);
        }
        self.enforce_memory_limit();
        // Isolated workers go first: until the suspects are tried, it is not known that any worker
        // can work.
        for is_isolated in [true, false] {
            for &worker in &workers {
                if self.workers[&worker].is_isolated == is_isolated {
                    self.dispatch(worker, now);
                }
            }
        }
        while let Some((lane, is_isolated)) = self.next_spawn().filter(|_| self.stop_at.is_none()) {
            let (worker, threads) =
                (self.next_worker, if is_isolated { 1 } else { self.threads() });
            self.next_worker += 1;
            self.workers.insert(
                worker,
                WorkerState::new(lane, threads, is_isolated, self.failed_workers, now),
            );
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

    /// The lane that should get another worker now, and whether that worker is an isolated one.
    fn next_spawn(&self) -> Option<(Lane, bool)> {
        let some_have_completed_nothing =
            self.workers.values().any(|state| !state.has_completed_item);
        if self.workers.len() >= self.workers_per_lane() + MAX_SPARE_WORKERS
            || (self.failed_workers > 0 && some_have_completed_nothing)
            || !self.has_memory_for_a_worker()
        {
            return None;
        }
        let serving = |lane: Lane, is_isolated: bool| {
            let takes = |state: &&WorkerState| {
                state.lane == lane && state.is_isolated == is_isolated && state.takes_items()
            };
            self.workers.values().filter(takes).count()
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

    /// Kills a worker that has stalled, or that is still running when a stopped run's time is up.
    fn enforce_deadlines(&mut self, worker: WorkerId, now: Duration) {
        let timeout = self.rules.stall_timeout;
        if self.stop_at.is_some_and(|at| now >= at) {
            self.kill(worker, Problem::Stalled, "the run was cut short".into());
        } else if let Some(what) = self.workers[&worker].overdue(timeout, now) {
            let seconds = timeout.as_secs_f64();
            self.kill(worker, Problem::Stalled, format!("{what} took over {seconds} s"));
        }
    }

    /// Sends a worker as many items as it has room for, or tells it to finish if it will get no
    /// more.
    fn dispatch(&mut self, worker: WorkerId, now: Duration) {
        let jobs = self.jobs_allowed();
        let mut busy: usize = self.workers.values().map(WorkerState::busy_threads).sum();
        let state = self.workers.get_mut(&worker).expect("the caller lists the workers");
        if state.phase != Phase::Working {
            return;
        }
        let lane = &mut self.lanes[state.lane];
        let queue = if state.is_isolated { &mut lane.suspects } else { &mut lane.waiting };
        state.is_draining |= self.stop_at.is_some()
            || state.ended >= MAX_ITEMS_PER_WORKER
            || (self.rules.needs_clean_exit
                && now >= state.spawned_at + CHECKPOINT_INTERVAL
                && state.has_worked());
        // Items sent ahead keep threads from waiting for the coordinator, but they would delay a
        // clean exit, and keep every thread busy when fewer should be.
        let ahead = !state.is_isolated && !self.rules.needs_clean_exit && jobs == self.rules.jobs;
        while !state.is_draining {
            let takes_a_thread = state.held() < state.threads;
            let has_room = match takes_a_thread {
                true => busy < jobs,
                false => ahead && state.held() < 2 * state.threads,
            };
            let Some(identity) = queue.pop_front_if(|_| has_room) else { break };
            busy += usize::from(takes_a_thread);
            state.send(identity, now);
            self.decisions.push(Decision::Send { worker, identity });
        }
        // A worker ends only when it holds nothing, so that a crash on its way out blames nothing.
        if state.held() == 0 && (state.is_draining || queue.is_empty()) {
            state.finish(now);
            self.decisions.push(Decision::Finish(worker));
        }
    }

    /// Completes an item that a worker has finished, holds it until a clean exit, or requeues it.
    /// `fresh` says whether the worker had finished no item when it started this one.
    fn handle_done(&mut self, worker: WorkerId, mut done: Done, fresh: bool) {
        let state = self.workers.get_mut(&worker).expect("the caller found the worker");
        match done.finding {
            Finding::Good if self.rules.needs_clean_exit => return state.unsaved.push(done),
            Finding::Dictionary if !fresh => {
                state.is_draining = true;
                return self.lanes[state.lane].waiting.push_front(done.identity);
            }
            Finding::Dictionary => {
                state.is_draining = true;
                let reason = "even a fresh worker's result needs the driver's private dictionary";
                done.finding = Finding::Problem(Problem::Failed, reason.into());
            }
            _ => {}
        }
        state.has_completed_item = true;
        let lane = state.lane;
        self.complete(lane, done);
    }

    /// Reports an item's final finding, which also shows that workers can work.
    fn complete(&mut self, lane: Lane, done: Done) {
        self.failed_workers = 0;
        self.relax_throttle();
        self.workers.values_mut().for_each(|state| state.failed_workers_before = 0);
        self.decisions.push(Decision::Complete { lane, done });
    }
}
