//! The steps of one run: plan, supervise the workers, and write down what came of it.

use std::time::Instant;

use vkwarm_cache_format::{Backend, Record, Snapshot};
use vkwarm_platform::priority;
use vkwarm_protocol::worker::{Limits, Task};
use vkwarm_store::{
    Cache, Context, import,
    ledger::{self, Ledger},
    repair,
};

use super::{
    first_worker::{self, FirstWorker},
    merge_thread::MergeThread,
    scratch_folder::ScratchFolder,
    supervisor::{RunSetting, Supervisor},
    up_to_date::UpToDateCheck,
    work_items::WorkItems,
};
use crate::{
    driver::{Choice, Driver},
    error::{Error, Result},
    notice::Notice,
    options::Options,
    plan::{Plan, Scope, unkeyed},
    shards::{self, shard_record},
    totals::{Totals, both_widths},
    workers::{Width, has_32_bit_profile},
};

/// A stamp's last use is written down at most this often, in seconds.
const STAMP_USE_RESOLUTION: u64 = 3600;

/// What a run came to. It has totals even if it ended early.
#[derive(Debug)]
pub struct Finished {
    /// Where the pipelines stand.
    pub totals: Totals,
    /// What ended it early, unless that was its [`Control`].
    pub error: Option<Error>,
}

/// Runs workers for one driver, on one cache at a time.
pub struct Coordinator<'a> {
    /// The driver to work for.
    pub driver: Driver,
    /// How to go about it.
    pub options: Options,
    /// The worker that found the driver, if it waits to be given work.
    first_worker: Option<FirstWorker>,
    ledger: &'a Ledger,
    context: &'a Context,
}

impl<'a> Coordinator<'a> {
    /// One for a driver that has been found. It warns of what the workers' sandbox lacks.
    pub fn new(driver: Driver, options: Options, ledger: &'a Ledger, context: &'a Context) -> Self {
        let this = Self { driver, options, first_worker: None, ledger, context };
        this.warn_of_sandbox_gaps();
        this
    }

    /// One for the driver that `choice` leads to. If a worker must be asked, it stays to compile `cache`.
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

    /// Ends the worker that found the driver, before a wait or a change of the cache or the options.
    pub fn end_first_worker(&mut self) {
        self.first_worker = None;
    }

    /// Compiles what `cache` lacks for the driver.
    pub fn compile(&mut self, cache: &Cache) -> Result<Finished> {
        self.run_for_each_width(cache, Task::Compile)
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

    /// Follows a run with one by 32-bit workers, where the cache has a 32-bit program's profile.
    fn run_for_each_width(&mut self, cache: &Cache, task: Task) -> Result<Finished> {
        let wide = self.run_for_the_present_driver(cache, task)?;
        // A running program has said which width it has, and its warm-up chose that driver.
        let is_chosen = !self.options.focus.profiles.is_empty();
        // A target and a shard are each for one stamp.
        let is_for_one = self.driver.choice.target.is_some() || self.options.shard.is_some();
        let is_last = is_chosen || is_for_one || self.driver.choice.width == Width::Bits32;
        if is_last || wide.error.is_some() || self.context.control.must_stop() {
            return Ok(wide);
        }
        if !has_32_bit_profile(&Snapshot::open(&cache.path)?)? {
            return Ok(wide);
        }
        let driver = match self.driver.bits32(self.ledger, &self.context.control) {
            Ok(it) if task != Task::Compile && it.stamp().backend == Backend::DriverCache => {
                return Ok(wide);
            }
            Ok(driver) => driver,
            Err(Error::Interrupted) => return Ok(wide),
            Err(error) => {
                self.context.notify(Notice::No32BitDriver(cache.clone(), error));
                return Ok(wide);
            }
        };
        let own = std::mem::replace(&mut self.driver, driver);
        if self.driver.found().sandbox_gaps != own.found().sandbox_gaps {
            self.warn_of_sandbox_gaps();
        }
        let narrow = self.run_for_the_present_driver(cache, task);
        self.driver = own;
        let (Finished { totals: narrow, error }, mut totals) = (narrow?, wide.totals);
        match task {
            Task::Compile => totals = both_widths::join(totals, narrow),
            _ => totals.add(narrow),
        }
        Ok(Finished { totals, error })
    }

    fn run_for_the_present_driver(&mut self, cache: &Cache, task: Task) -> Result<Finished> {
        let finished = self.run(cache, task)?;
        if self.driver.remembered && matches!(finished.error, Some(Error::StampChanged(_))) {
            // No worker had vouched for the remembered stamp, so it is only the memory that is wrong.
            self.driver = Driver::probe(self.driver.choice.clone(), &self.context.control)?;
            return self.run(cache, task);
        }
        Ok(finished)
    }

    fn run(&mut self, cache: &Cache, task: Task) -> Result<Finished> {
        let stamp = self.driver.stamp().id();
        let compiles = task == Task::Compile;
        let scratch = compiles
            .then(|| ScratchFolder::claim(cache, stamp, self.context))
            .transpose()?
            .flatten();
        let merge_thread = MergeThread::start(&cache.path, self.context.clone())?;
        let (began, size_before) = (Instant::now(), cache.size());
        let snapshot = Snapshot::open(&cache.path)?;
        // Joining the runs of two widths takes each pipeline's stand, which no memo has.
        let (mut question, has_narrow) = (None, has_32_bit_profile(&snapshot)?);
        if compiles && !has_narrow {
            self.stamp_in_use(&snapshot)?.into_iter().for_each(|record| merge_thread.put(record));
            question = UpToDateCheck::of(&self.driver, &self.options, cache, &snapshot)?;
        }
        if let Some(totals) = question.as_ref().and_then(|it| it.answer(self.ledger)) {
            return Ok(Finished { totals, error: merge_thread.finish().err() });
        }

        let plan = self.plan(&snapshot, task, &merge_thread)?;
        if compiles && has_narrow && (plan.other_width == 0 || !plan.pipelines.is_empty()) {
            self.stamp_in_use(&snapshot)?.into_iter().for_each(|record| merge_thread.put(record));
        }
        let unkeyed = if compiles { unkeyed::count(&snapshot, stamp)? } else { 0 };
        if unkeyed > 0 && self.options.focus.only.is_empty() {
            self.context.notify(Notice::ReplacingUnkeyed(cache.clone(), unkeyed));
        }
        let mut work = WorkItems::new(
            task,
            &self.driver,
            &plan,
            &snapshot,
            &merge_thread,
            &self.options,
            self.context,
        );
        let setting = RunSetting {
            options: &self.options,
            context: self.context,
            cache,
            scratch: scratch.as_ref(),
        };
        let supervised =
            Supervisor::run(setting, &mut self.driver, self.first_worker.take(), &mut work);
        if let Err(Error::Interrupted) = supervised {
            return merge_thread.finish().and(Err(Error::Interrupted));
        }
        let ran_through = supervised.is_ok() && !self.context.control.must_stop();
        let (mut totals, times) = work.finish(ran_through && self.options.focus.only.is_empty())?;
        totals.unkeyed = unkeyed;
        if totals.counts.invalid > 0 {
            import::forget_imports(&snapshot)?
                .into_iter()
                .for_each(|record| merge_thread.put(record));
        }
        let error = supervised.and(merge_thread.finish()).err();

        if plan.met_damage {
            repair::suspect(cache, self.ledger);
        } else if let Some(question) = question.filter(|_| ran_through && error.is_none()) {
            question.settle(self.ledger, &snapshot, &totals, times.len() as u64)?;
        }
        self.driver.remember(self.ledger);
        if compiles {
            let run = ledger::Run {
                seconds: began.elapsed().as_secs_f64(),
                compiled: totals.counts.compiled,
                driver_seconds: times.iter().map(|&(_, micros)| f64::from(micros) / 1e6).sum(),
                bytes: cache.size().saturating_sub(size_before),
            };
            self.ledger.add_run(&cache.path, stamp, run);
            self.ledger.add_compile_times(times);
        }
        Ok(Finished { totals, error })
    }

    fn plan(&self, snapshot: &Snapshot, task: Task, merge_thread: &MergeThread) -> Result<Plan> {
        let _yielding = priority::yield_often();
        let wanted = Scope::Wanted { focus: &self.options.focus, derived: self.options.derived };
        let scope = if task == Task::Compile { wanted } else { Scope::Everything };
        let go_on = || !self.context.control.is_overdue();
        let stamp = self.driver.stamp();
        let mut plan = Plan::make_while(snapshot, scope, stamp.pointer_width, &go_on)?;
        if let Some(shard) = self.options.shard {
            let split = shards::restrict(&mut plan, snapshot, shard, &go_on)?;
            let begun = shard_record::begin(snapshot, stamp.id(), split, shard.index)?;
            begun.into_iter().filter(|_| go_on()).for_each(|record| merge_thread.put(record));
        }
        go_on().then_some(plan).ok_or(Error::Interrupted)
    }

    /// The record that marks the driver's stamp as the one last used, unless the cache says so.
    fn stamp_in_use(&self, snapshot: &Snapshot) -> Result<Option<Record>> {
        let mut current = self.driver.known_stamp();
        let known = snapshot.stamps()?.into_values();
        let as_wide = known.filter(|it| it.stamp.pointer_width == current.stamp.pointer_width);
        let latest = as_wide.max_by_key(|known| known.last_use);
        if let Some(latest) = latest {
            let is_recent = latest.last_use + STAMP_USE_RESOLUTION > current.last_use;
            if is_recent
                && (&latest.stamp, latest.installation) == (&current.stamp, current.installation)
            {
                return Ok(None);
            }
            // Staleness goes by order of use, even within one second or after the clock was set back.
            current.last_use = current.last_use.max(latest.last_use + 1);
        }
        Ok(Some(Record::Stamp(current)))
    }

    /// Says what the sandbox lacks on this kernel.
    fn warn_of_sandbox_gaps(&self) {
        let gaps = &self.driver.found().sandbox_gaps;
        if !gaps.is_empty() {
            self.context.notify(Notice::SandboxGaps(gaps.clone()));
        }
    }
}
