//! The entry to a run: a task is run for the driver, and then for its 32-bit build if the cache
//! needs that.

use vkwarm_cache_format::{Backend, Snapshot};
use vkwarm_protocol::{
    description::Detail,
    worker::{Limits, Task},
};
use vkwarm_store::{Cache, Context, ledger::Ledger};

use super::{
    first_worker::{self, FirstWorker},
    stamp_run::{Finished, StampRun},
};
use crate::{
    driver::{Choice, Driver},
    error::{Error, Result},
    notice::Notice,
    options::Options,
    totals::both_widths,
    workers::{Width, has_32_bit_profile},
};

/// Runs workers for one driver, on one cache at a time.
pub struct Coordinator<'a> {
    /// The driver to work for.
    pub driver: Driver,
    /// The options of each run.
    pub options: Options,
    /// The worker that found the driver, if it waits to be given work.
    first_worker: Option<FirstWorker>,
    ledger: &'a Ledger,
    context: &'a Context,
}

impl<'a> Coordinator<'a> {
    /// A coordinator for a driver that has been found. Warns of what the workers' sandbox lacks.
    pub fn new(driver: Driver, options: Options, ledger: &'a Ledger, context: &'a Context) -> Self {
        let this = Self { driver, options, first_worker: None, ledger, context };
        this.warn_of_sandbox_gaps();
        this
    }

    /// A coordinator for the driver that `choice` leads to. If a worker must be started to find the
    /// driver, that worker is kept to compile `cache`.
    pub fn for_compiling(
        choice: Choice,
        cache: &Cache,
        options: Options,
        ledger: &'a Ledger,
        context: &'a Context,
    ) -> Result<Self> {
        let (driver, first_worker) =
            first_worker::find_driver(choice, cache, &options, ledger, &context.control)?;
        Ok(Self { first_worker, ..Self::new(driver, options, ledger, context) })
    }

    /// Kills the worker that found the driver. Call this before a long wait, or a change of the
    /// cache or the options.
    pub fn end_first_worker(&mut self) {
        self.first_worker = None;
    }

    /// Compiles what `cache` lacks for the driver.
    pub fn compile(&mut self, cache: &Cache) -> Result<Finished> {
        self.run_for_each_width(cache, Task::Compile)
    }

    /// Takes note that `cache` has been compacted since it was compiled, so that its next update
    /// still needs no full plan.
    pub fn follow_compaction(&self, cache: &Cache) {
        super::up_to_date::follow_compaction(cache, self.driver.stamp().id(), self.ledger);
    }

    /// Has workers load each of the driver's results, and withdraws those that do not load.
    pub fn load_all(&mut self, cache: &Cache) -> Result<Finished> {
        self.run_for_each_width(cache, Task::Verify)
    }

    /// Has workers run each of the driver's compute results beside a fresh compile, and withdraws
    /// those that differ. They run one at a time, so that `limits` hold and a hang has one cause.
    pub fn execute_all(&mut self, cache: &Cache, limits: Limits) -> Result<Finished> {
        let jobs = std::mem::replace(&mut self.options.jobs, 1);
        let finished = self.run_for_each_width(cache, Task::Execute(limits));
        self.options.jobs = jobs;
        finished
    }

    /// Has workers describe each pipeline once, whether or not it has a result. Nothing is stored.
    pub fn describe(&mut self, cache: &Cache, detail: Detail) -> Result<Finished> {
        self.run_for_each_width(cache, Task::Describe(detail))
    }

    /// Runs `task` for the driver, and then with 32-bit workers if the cache has a 32-bit program's
    /// profile.
    fn run_for_each_width(&mut self, cache: &Cache, task: Task) -> Result<Finished> {
        let own_run = self.run_for_the_present_driver(cache, task)?;
        // A running program has said which width it has, and its warm-up chose that driver.
        let is_chosen = !self.options.focus.profiles.is_empty();
        // A target and a shard are each for one stamp.
        let is_for_one = self.driver.choice.target.is_some() || self.options.shard.is_some();
        let is_last = is_chosen || is_for_one || self.driver.choice.width == Width::Bits32;
        if is_last || own_run.error.is_some() || self.context.control.must_stop() {
            return Ok(own_run);
        }
        if !has_32_bit_profile(&Snapshot::open(&cache.path)?)? {
            return Ok(own_run);
        }
        let driver = match self.driver.bits32(self.ledger, &self.context.control) {
            Ok(it) if task.needs_results() && it.stamp().backend == Backend::DriverCache => {
                return Ok(own_run);
            }
            Ok(driver) => driver,
            Err(Error::Interrupted) => return Ok(own_run),
            Err(error) => {
                self.context.notify(Notice::No32BitDriver(cache.clone(), error));
                return Ok(own_run);
            }
        };
        let own = std::mem::replace(&mut self.driver, driver);
        if self.driver.found().sandbox_gaps != own.found().sandbox_gaps {
            self.warn_of_sandbox_gaps();
        }
        let bits32 = self.run_for_the_present_driver(cache, task);
        self.driver = own;
        let (Finished { totals: bits32, error }, mut totals) = (bits32?, own_run.totals);
        match task {
            Task::Compile | Task::Describe(_) => totals = both_widths::join(totals, bits32),
            _ => totals.add(bits32),
        }
        Ok(Finished { totals, error })
    }

    /// Runs `task` for the driver. If a stamp from the ledger proves stale, probes and runs once
    /// more.
    fn run_for_the_present_driver(&mut self, cache: &Cache, task: Task) -> Result<Finished> {
        let finished = self.run(cache, task)?;
        if self.driver.remembered && matches!(finished.error, Some(Error::StampChanged(_))) {
            // No worker had confirmed the remembered stamp, so the driver did not change during the
            // run.
            self.driver = Driver::probe(self.driver.choice.clone(), &self.context.control)?;
            return self.run(cache, task);
        }
        Ok(finished)
    }

    fn run(&mut self, cache: &Cache, task: Task) -> Result<Finished> {
        let Self { driver, options, first_worker, ledger, context } = self;
        StampRun { driver, options, first_worker, ledger, context }.run(cache, task)
    }

    /// Warns of the parts of the workers' sandbox that this kernel lacks.
    fn warn_of_sandbox_gaps(&self) {
        let gaps = &self.driver.found().sandbox_gaps;
        if !gaps.is_empty() {
            self.context.notify(Notice::SandboxGaps(gaps.clone()));
        }
    }
}
