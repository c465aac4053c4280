//! Carrying out the scheduler's decisions on real processes, and telling it what they do.

mod hearing;

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use tokio::{sync::mpsc, time::MissedTickBehavior};
use vkwarm_cache_format::{Backend, Problem, Variant};
use vkwarm_driver::Quirks;
use vkwarm_protocol::worker::{Done, Finding, FromWorker, Ready, Task, ToWorker};

use super::{
    Engine,
    crew::{Crew, INBOX, Worker},
    scratch::Scratch,
    work::Work,
};
use crate::{
    control::TICK,
    disk::space,
    error::{Error, Result},
    home::Cache,
    schedule::{Decision, Event, Lane, MAX_THREADS, Rules, Scheduler, WorkerId},
    sys::{self, Cgroup, Signal},
    workers::Heard,
};

/// The most that the run's clock moves at once. A longer gap means that we were not running, and
/// what workers said meanwhile is still unread.
const MAX_STEP: Duration = Duration::from_millis(500);
const STARVATION_CHECK: Duration = Duration::from_millis(500);
/// How many items are moved to the scheduler's queue at a time.
const QUEUED: usize = 128;

struct Seated {
    worker: Worker,
    lane: Lane,
    greeted: bool,
}

pub struct Supervisor<'a, 'e, 'w> {
    engine: &'a mut Engine<'e>,
    cache: &'a Cache,
    scratch: Option<&'a Scratch>,
    work: &'a mut Work<'w>,
    scheduler: Scheduler,
    workers: HashMap<WorkerId, Seated>,
    /// The first worker, if it has been started already.
    scout: Option<(Worker, Ready)>,
    cgroup: Option<Cgroup>,
    events: mpsc::Sender<(WorkerId, Heard)>,
    /// The time that counts towards stalls: none passes during a pause.
    now: Duration,
    paused: bool,
    /// Whether a worker has crashed or hung. Later ones must then show that they can compile at all.
    has_lost_a_worker: bool,
    error: Option<Error>,
}

impl<'a, 'e, 'w> Supervisor<'a, 'e, 'w> {
    /// Works until all is done or must stop. No worker outlives the call.
    pub fn run(
        engine: &'a mut Engine<'e>,
        cache: &'a Cache,
        scratch: Option<&'a Scratch>,
        work: &'a mut Work<'w>,
    ) -> Result<()> {
        let rules = Rules {
            jobs: engine.options.jobs,
            max_threads: max_threads(engine.driver.quirks(), work.plan.pipelines.len()),
            stall_timeout: engine.driver.choice.stall_timeout,
            needs_clean_exit: engine.driver.stamp().backend == Backend::DriverCache,
            memory_limit: engine.options.memory_limit,
        };
        let scheduler = Scheduler::new(rules, work.plan.lanes.len());
        let scout = engine.driver.scout.take().filter(|it| it.fits(cache, work.plan, &rules));
        let (_scouts_scratch, runtime, events, heard, scout) = match scout {
            Some(it) => {
                (Some(it.scratch), it.runtime, it.events, it.heard, Some((it.worker, it.ready)))
            }
            None => {
                let (events, heard) = mpsc::channel(INBOX);
                (None, sys::runtime(), events, heard, None)
            }
        };
        let (workers, now) = (HashMap::new(), Duration::ZERO);
        let mut this = Self {
            engine,
            cache,
            scratch,
            work,
            scheduler,
            workers,
            scout,
            cgroup: None,
            events,
            now,
            paused: false,
            has_lost_a_worker: false,
            error: None,
        };
        for (lane, planned) in this.work.plan.lanes.iter().enumerate() {
            if let Some(variant) = this.engine.driver.variant_of(&planned.profile) {
                this.list(lane, variant)?;
            }
        }
        if !this.scheduler.is_over() && this.engine.control.turn.take() {
            // The kernel's limit is a little higher, so that the scheduler mostly acts first.
            this.cgroup =
                Cgroup::delegated(rules.memory_limit.saturating_add(rules.memory_limit / 20));
            runtime.block_on(this.supervise(heard));
        }
        this.error.map_or(Ok(()), Err)
    }

    async fn supervise(&mut self, mut heard: mpsc::Receiver<(WorkerId, Heard)>) {
        let mut ticks = tokio::time::interval(TICK);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let (mut last, mut last_check) = (Instant::now(), Duration::ZERO);
        let mut next_look = last;
        self.obey_control();
        loop {
            if last >= next_look {
                self.measure_memory();
                next_look =
                    last + if self.paused { TICK } else { self.scheduler.next_look().min(TICK) };
            }
            if !self.paused {
                self.act();
            }
            if self.scheduler.is_over() {
                return;
            }
            let (event, ticked) = tokio::select! {
                event = heard.recv() => (event, false),
                _ = ticks.tick() => (None, true),
                () = tokio::time::sleep_until(next_look.into()) => (None, false),
            };
            let step = std::mem::replace(&mut last, Instant::now()).elapsed().min(MAX_STEP);
            self.now += if self.paused { Duration::ZERO } else { step };
            if let Some((worker, heard)) = event {
                let result = self.hear(worker, heard);
                self.stop_on(result);
            }
            if !ticked {
                continue;
            }
            self.obey_control();
            self.work.progress.tick();
            if self.now >= last_check + STARVATION_CHECK {
                last_check = self.now;
                for (&id, Seated { worker, .. }) in &mut self.workers {
                    let starved = Event::Starved(worker.process.newly_starved());
                    self.scheduler.observe(id, starved, self.now);
                }
            }
        }
    }

    fn measure_memory(&mut self) {
        for (&id, Seated { worker, .. }) in &self.workers {
            self.scheduler.observe(id, Event::Resident(worker.process.memory()), self.now);
        }
    }

    fn obey_control(&mut self) {
        if self.work.task == Task::Compile
            && (0..self.work.plan.lanes.len()).any(|lane| self.scheduler.waiting(lane) > 0)
        {
            self.stop_on(space::to_go_on(&self.cache.path).map_err(Error::from));
        }
        if self.engine.control.must_stop() || self.work.keeper.has_failed() {
            self.scheduler.stop(self.now);
        }
        let paused = self.engine.control.is_paused();
        if paused != std::mem::replace(&mut self.paused, paused) {
            let signal = if paused { Signal::STOP } else { Signal::CONT };
            self.workers.values().for_each(|it| it.worker.process.signal(signal));
            self.work.progress.remark(if paused { "(paused)" } else { "" });
        }
    }

    fn stop_on(&mut self, result: Result<()>) {
        if let Err(error) = result {
            self.error.get_or_insert(error);
            self.scheduler.stop(self.now);
        }
    }

    fn act(&mut self) {
        loop {
            let topped_up = (0..self.work.plan.lanes.len()).try_for_each(|lane| self.top_up(lane));
            self.stop_on(topped_up);
            let decisions = self.scheduler.decide(self.now);
            if decisions.is_empty() {
                return;
            }
            for decision in decisions {
                let result = self.carry_out(decision);
                self.stop_on(result);
            }
        }
    }

    fn carry_out(&mut self, decision: Decision) -> Result<()> {
        let process = |id| self.workers.get(&id).map(|it: &Seated| &it.worker.process).into_iter();
        match decision {
            Decision::Spawn { worker, lane, threads } => {
                let spawned = self.spawn(worker, lane, threads);
                return spawned.inspect_err(|_| self.scheduler.dismiss(worker));
            }
            Decision::Send { worker, identity } => {
                process(worker).for_each(|it| it.send(ToWorker::Item(identity)));
            }
            Decision::Finish(worker) => process(worker).for_each(|it| it.send(ToWorker::Finish)),
            Decision::Kill(worker) => process(worker).for_each(|it| it.signal(Signal::KILL)),
            Decision::Settle { lane, done } => {
                let blamed =
                    matches!(done.finding, Finding::Problem(kind, _) if kind >= Problem::Crashed);
                self.work.settle(lane, done);
                if blamed {
                    self.fail_links_of_quarantined_libraries(lane);
                }
            }
            Decision::GiveUp(reason) => return Err(Error::WorkersFail(reason)),
        }
        Ok(())
    }

    fn spawn(&mut self, id: WorkerId, lane: Lane, threads: usize) -> Result<()> {
        let (driver, task) = (&self.engine.driver, self.work.task);
        let crew = Crew {
            task,
            choice: &driver.choice,
            options: &self.engine.options,
            cache: self.cache,
            scratch: self.scratch,
            shares_disk_cache: task != Task::Verify
                && driver.stamp().backend == Backend::DriverCache,
            self_test: self.has_lost_a_worker,
            events: &self.events,
        };
        let (worker, ready) = match self.scout.take() {
            Some((worker, ready)) => (worker, Some(ready)),
            None => (crew.spawn(id, &self.work.plan.lanes[lane].profile, threads)?, None),
        };
        self.cgroup.iter().for_each(|cgroup| worker.process.join(cgroup));
        self.workers.insert(id, Seated { worker, lane, greeted: ready.is_some() });
        if let Some(ready) = ready {
            let heard = self.hear(id, Heard::Message(FromWorker::Ready(Box::new(ready))));
            self.stop_on(heard);
        }
        Ok(())
    }

    fn list(&mut self, lane: Lane, variant: Variant) -> Result<()> {
        if self.scheduler.is_open(lane) {
            self.work.list(lane, variant, self.engine.control)?;
            self.scheduler.list(lane, []);
            self.top_up(lane)?;
        }
        Ok(())
    }

    /// Keeps a lane's queue so long that the scheduler cannot tell that more is to come.
    fn top_up(&mut self, lane: Lane) -> Result<()> {
        let enough = QUEUED.max(8 * self.engine.options.jobs);
        while self.work.has_backlog(lane) && self.scheduler.waiting(lane) < enough {
            self.scheduler.list(lane, self.work.take(lane, QUEUED)?);
            self.fail_links_of_quarantined_libraries(lane);
        }
        Ok(())
    }

    /// A link makes its libraries again, so each would cost two more dead workers.
    fn fail_links_of_quarantined_libraries(&mut self, lane: Lane) {
        if !self.work.has_quarantined_library() {
            return;
        }
        let library = |work: &Work, link| work.quarantined_library(lane, link);
        for identity in self.scheduler.withdraw(lane, |link| library(self.work, link).is_some()) {
            let library = library(self.work, identity).unwrap_or_default();
            let finding =
                Finding::Problem(Problem::Failed, format!("its library {library} is quarantined"));
            let done = Done { identity, finding, micros: 0, warning: None };
            self.work.settle(lane, done);
        }
    }
}

/// NVIDIA's driver lets only one thread of a process at a time through a part of each creation.
/// More processes get around that, and in a long run repay the making of their devices.
fn max_threads(quirks: Quirks, pipelines: usize) -> usize {
    if quirks.serialises_creation && pipelines >= 2000 { 8 } else { MAX_THREADS }
}
