//! Carrying out the scheduler's decisions on real processes, and telling it what they do.

mod messages;

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use tokio::{sync::mpsc, time::MissedTickBehavior};
use vkwarm_cache_format::{Backend, Problem, Variant};
use vkwarm_platform::{event_loop, memory::LimitGroup, signal::Signal};
use vkwarm_protocol::worker::{Done, Finding, FromWorker, Ready, Task, ToWorker};
use vkwarm_store::{Cache, Context, control::POLL_INTERVAL, free_space};

use super::{
    first_worker::FirstWorker,
    scratch_folder::ScratchFolder,
    work_items::WorkItems,
    worker_spawner::{MAX_UNREAD_MESSAGES, Worker, WorkerSpawner},
};
use crate::{
    driver::Driver,
    error::{Error, Result},
    options::Options,
    schedule::{Decision, Event, Lane, MAX_THREADS, Rules, Scheduler, WorkerId},
    workers::WorkerOutput,
};

/// The most that the run's clock advances in one step. A longer gap means that this process was not
/// running, and the messages that workers sent meanwhile are still unread.
const MAX_CLOCK_STEP: Duration = Duration::from_millis(500);
/// How often the time that workers have waited for a CPU is added to their deadlines.
const STARVATION_CHECK_INTERVAL: Duration = Duration::from_millis(500);
/// How many items are moved to the scheduler's queue at a time.
const QUEUE_BATCH_SIZE: usize = 128;

struct RunningWorker {
    worker: Worker,
    lane: Lane,
    /// Whether the worker's first message has arrived.
    has_sent_hello: bool,
}

/// What stays the same throughout a run.
pub struct RunSetting<'a> {
    pub options: &'a Options,
    pub context: &'a Context,
    pub cache: &'a Cache,
    pub scratch: Option<&'a ScratchFolder>,
}

/// The event loop between the scheduler and the worker processes of one run.
pub struct Supervisor<'a, 'w> {
    setting: RunSetting<'a>,
    driver: &'a mut Driver,
    work: &'a mut WorkItems<'w>,
    scheduler: Scheduler,
    workers: HashMap<WorkerId, RunningWorker>,
    /// The worker that found the driver, with its report, until the scheduler asks for a worker.
    first_worker: Option<(Worker, Ready)>,
    cgroup: Option<LimitGroup>,
    events: mpsc::Sender<(WorkerId, WorkerOutput)>,
    /// The time that counts towards stalls: none passes during a pause.
    now: Duration,
    paused: bool,
    /// Whether a worker has crashed or hung. Later workers must then pass a self-test before they
    /// get items.
    has_lost_a_worker: bool,
    error: Option<Error>,
}

impl<'a, 'w> Supervisor<'a, 'w> {
    /// Supervises workers until every item is complete or the run must stop. No worker outlives the
    /// call.
    pub fn run(
        setting: RunSetting<'a>,
        driver: &'a mut Driver,
        first_worker: Option<FirstWorker>,
        work: &'a mut WorkItems<'w>,
    ) -> Result<()> {
        let rules = Rules {
            jobs: setting.options.jobs,
            max_threads: driver
                .quirks()
                .max_threads_per_worker(work.plan.pipelines.len())
                .unwrap_or(MAX_THREADS),
            stall_timeout: driver.choice.stall_timeout,
            needs_clean_exit: driver.stamp().backend == Backend::DriverCache
                && !work.task.describes(),
            memory_limit: setting.options.memory_limit,
        };
        let scheduler = Scheduler::new(rules, work.plan.lanes.len());
        let first_worker = first_worker.filter(|it| it.fits(setting.cache, work.plan, &rules));
        let (_first_workers_scratch, runtime, events, outputs, first_worker) = match first_worker {
            Some(it) => {
                (Some(it.scratch), it.runtime, it.events, it.outputs, Some((it.worker, it.ready)))
            }
            None => {
                let (events, outputs) = mpsc::channel(MAX_UNREAD_MESSAGES);
                (None, event_loop::runtime(), events, outputs, None)
            }
        };
        let (workers, now) = (HashMap::new(), Duration::ZERO);
        let mut this = Self {
            setting,
            driver,
            work,
            scheduler,
            workers,
            first_worker,
            cgroup: None,
            events,
            now,
            paused: false,
            has_lost_a_worker: false,
            error: None,
        };
        for (lane, planned) in this.work.plan.lanes.iter().enumerate() {
            if let Some(variant) = this.driver.variant_of(&planned.profile) {
                this.list(lane, variant)?;
            }
        }
        if !this.scheduler.is_over() && this.setting.context.control.take_turn() {
            // The kernel's limit is a little higher, so that the scheduler mostly acts first.
            this.cgroup = LimitGroup::new(
                "vkwarm-workers-",
                rules.memory_limit.saturating_add(rules.memory_limit / 20),
            );
            runtime.block_on(this.supervise(outputs));
        }
        this.error.map_or(Ok(()), Err)
    }

    async fn supervise(&mut self, mut outputs: mpsc::Receiver<(WorkerId, WorkerOutput)>) {
        let mut ticks = tokio::time::interval(POLL_INTERVAL);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let (mut last, mut last_check) = (Instant::now(), Duration::ZERO);
        let mut next_measurement = last;
        self.apply_control();
        loop {
            if last >= next_measurement {
                self.measure_memory();
                next_measurement = last
                    + if self.paused {
                        POLL_INTERVAL
                    } else {
                        self.scheduler.measure_interval().min(POLL_INTERVAL)
                    };
            }
            if !self.paused {
                self.carry_out_decisions();
            }
            if self.scheduler.is_over() {
                return;
            }
            let (event, ticked) = tokio::select! {
                event = outputs.recv() => (event, false),
                _ = ticks.tick() => (None, true),
                () = tokio::time::sleep_until(next_measurement.into()) => (None, false),
            };
            let step = std::mem::replace(&mut last, Instant::now()).elapsed().min(MAX_CLOCK_STEP);
            self.now += if self.paused { Duration::ZERO } else { step };
            if let Some((worker, output)) = event {
                let result = self.handle_output(worker, output);
                self.stop_on(result);
            }
            if !ticked {
                continue;
            }
            self.apply_control();
            self.work.progress.tick();
            if self.now >= last_check + STARVATION_CHECK_INTERVAL {
                last_check = self.now;
                for (&id, RunningWorker { worker, .. }) in &mut self.workers {
                    let starved = Event::Starved(worker.process.newly_starved());
                    self.scheduler.observe(id, starved, self.now);
                }
            }
        }
    }

    fn measure_memory(&mut self) {
        for (&id, RunningWorker { worker, .. }) in &self.workers {
            self.scheduler.observe(id, Event::Resident(worker.process.memory()), self.now);
        }
    }

    /// Stops the run on a signal, a spent time budget, a full disk or a failed write, and pauses or
    /// resumes the workers as the control asks.
    fn apply_control(&mut self) {
        if self.work.task == Task::Compile
            && (0..self.work.plan.lanes.len()).any(|lane| self.scheduler.waiting(lane) > 0)
        {
            self.stop_on(
                free_space::check_reserve(&self.setting.cache.path, &self.setting.context.config)
                    .map_err(|full| Error::Store(full.into())),
            );
        }
        if self.setting.context.control.must_stop() || self.work.merge_thread.has_failed() {
            self.scheduler.stop(self.now);
        }
        let paused = self.setting.context.control.is_paused();
        if paused != std::mem::replace(&mut self.paused, paused) {
            let signal = if paused { Signal::Stop } else { Signal::Continue };
            self.workers.values().for_each(|it| it.worker.process.signal(signal));
            self.work.progress.set_paused(paused);
        }
    }

    /// If `result` is an error, stops the run. Only the first error is kept.
    fn stop_on(&mut self, result: Result<()>) {
        if let Err(error) = result {
            self.error.get_or_insert(error);
            self.scheduler.stop(self.now);
        }
    }

    /// Refills the scheduler's queues and carries out its decisions, until it has no more.
    fn carry_out_decisions(&mut self) {
        loop {
            let refilled =
                (0..self.work.plan.lanes.len()).try_for_each(|lane| self.refill_queue(lane));
            self.stop_on(refilled);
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
        let process =
            |id| self.workers.get(&id).map(|it: &RunningWorker| &it.worker.process).into_iter();
        match decision {
            Decision::Spawn { worker, lane, threads } => {
                let spawned = self.spawn(worker, lane, threads);
                return spawned.inspect_err(|_| self.scheduler.remove_unspawned(worker));
            }
            Decision::Send { worker, identity } => {
                process(worker).for_each(|it| it.send(ToWorker::Item(identity)));
            }
            Decision::Finish(worker) => process(worker).for_each(|it| it.send(ToWorker::Finish)),
            Decision::Kill(worker) => process(worker).for_each(|it| it.signal(Signal::Kill)),
            Decision::Complete { lane, done } => {
                let blamed =
                    matches!(done.finding, Finding::Problem(kind, _) if kind >= Problem::Crashed);
                self.work.complete(lane, done);
                if blamed {
                    self.fail_links_of_quarantined_libraries(lane);
                }
            }
            Decision::GiveUp(reason) => return Err(Error::WorkersFail(reason)),
        }
        Ok(())
    }

    fn spawn(&mut self, id: WorkerId, lane: Lane, threads: usize) -> Result<()> {
        let (driver, task) = (&self.driver, self.work.task);
        let spawner = WorkerSpawner {
            task,
            choice: &driver.choice,
            options: self.setting.options,
            cache: self.setting.cache,
            scratch: self.setting.scratch,
            shares_disk_cache: matches!(task, Task::Compile | Task::Execute(_))
                && driver.stamp().backend == Backend::DriverCache,
            self_test: self.has_lost_a_worker,
            events: &self.events,
        };
        let (worker, ready) = match self.first_worker.take() {
            Some((worker, ready)) => (worker, Some(ready)),
            None => (spawner.spawn(id, &self.work.plan.lanes[lane].profile, threads)?, None),
        };
        self.cgroup.iter().for_each(|cgroup| worker.process.join(cgroup));
        self.workers.insert(id, RunningWorker { worker, lane, has_sent_hello: ready.is_some() });
        if let Some(ready) = ready {
            let result =
                self.handle_output(id, WorkerOutput::Message(FromWorker::Ready(Box::new(ready))));
            self.stop_on(result);
        }
        Ok(())
    }

    /// Lists the items of a lane whose variant has become known, and queues the first of them.
    fn list(&mut self, lane: Lane, variant: Variant) -> Result<()> {
        if self.scheduler.is_open(lane) {
            self.work.list(lane, variant, &self.setting.context.control)?;
            self.scheduler.list(lane, []);
            self.refill_queue(lane)?;
        }
        Ok(())
    }

    /// Moves items from a lane's backlog to the scheduler, until its queue is so long that it
    /// decides as it would with the whole lane.
    fn refill_queue(&mut self, lane: Lane) -> Result<()> {
        let enough = QUEUE_BATCH_SIZE.max(8 * self.setting.options.jobs);
        while self.work.has_backlog(lane) && self.scheduler.waiting(lane) < enough {
            self.scheduler.list(lane, self.work.take(lane, QUEUE_BATCH_SIZE)?);
            self.fail_links_of_quarantined_libraries(lane);
        }
        Ok(())
    }

    /// Fails the queued pipelines that link a quarantined library. An optimised link creates the
    /// libraries again, so each would crash two more workers.
    fn fail_links_of_quarantined_libraries(&mut self, lane: Lane) {
        if !self.work.has_quarantined_library() {
            return;
        }
        let reason = |work: &WorkItems, link| work.quarantined_library_reason(lane, link);
        for identity in self.scheduler.withdraw(lane, |link| reason(self.work, link).is_some()) {
            let finding =
                Finding::Problem(Problem::Failed, reason(self.work, identity).unwrap_or_default());
            let done = Done { identity, finding, micros: 0, warning: None };
            self.work.complete(lane, done);
        }
    }
}
