//! The coordinator: from a cache and a driver to results.
//!
//! [`plan`] lists the work, [`work`] keeps the books, [`supervisor`] carries out the scheduler's
//! decisions on real processes, and [`keeper`] writes to the cache meanwhile. All of that is
//! skipped if the work is [`settled`].

mod backlog;
mod crew;
mod executions;
pub mod forecast;
mod generations;
mod keeper;
mod keys;
pub mod libraries;
mod outcomes;
pub mod owed;
pub mod plan;
mod profiles;
pub mod scout;
mod scratch;
mod settled;
mod supervisor;
mod tally;
pub mod triage;
mod turns;
pub mod unkeyed;
mod widths;
mod work;

use std::time::Instant;

pub use executions::Executions;
use keeper::Keeper;
use plan::{Focus, Plan, Scope};
use scratch::Scratch;
use settled::Question;
use supervisor::Supervisor;
pub use tally::{Counts, Totals, Trouble};
use triage::Retry;
use vkwarm_cache_format::{Record, Snapshot};
use vkwarm_protocol::worker::{Limits, Priority, Task};
pub use widths::has_narrow;
use work::Work;

use crate::{
    control::Control,
    driver::Driver,
    error::{Error, Result},
    home::Cache,
    import,
    ledger::{self, Ledger},
    report::{progress, say, summary},
    shards::{self, Shard},
};

/// A stamp's last use is written down at most this often, in seconds.
const STAMP_USE_RESOLUTION: u64 = 3600;

/// How to go about the work.
#[derive(Clone, Debug)]
pub struct Options {
    /// How many items are worked on at once.
    pub jobs: usize,
    /// The most bytes of memory for all workers together.
    pub memory_limit: u64,
    /// How much the workers yield to other programs.
    pub priority: Priority,
    /// Whether any finding of the validator makes a pipeline invalid.
    pub strict: bool,
    /// Which earlier problems are tried again.
    pub retry: Retry,
    /// How progress is shown.
    pub progress: progress::Style,
    /// Whether only the time of the whole counts, and not which pipelines are ready first.
    pub is_order_free: bool,
    /// What a running program has said of itself.
    pub focus: Focus,
    /// Whether derived pipelines are compiled too.
    pub derived: bool,
    /// The part of the work to do, if not all.
    pub shard: Option<Shard>,
}

/// What a run came to. It has totals even if it ended early.
#[derive(Debug)]
pub struct Finished {
    /// Where the pipelines stand.
    pub totals: Totals,
    /// What ended it early, unless that was its [`Control`].
    pub error: Option<Error>,
}

/// What every run needs.
pub struct Engine<'a> {
    /// The driver to work for.
    pub driver: Driver,
    /// How to go about it.
    pub options: Options,
    /// Where history goes.
    pub ledger: &'a Ledger,
    /// What can pause or end it.
    pub control: &'a Control,
}

impl Engine<'_> {
    /// Compiles what `cache` lacks for the driver.
    pub fn compile(&mut self, cache: &Cache) -> Result<Finished> {
        self.compile_in_turns(cache)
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

    fn run_for_the_present_driver(&mut self, cache: &Cache, task: Task) -> Result<Finished> {
        let finished = self.run(cache, task)?;
        if self.driver.remembered && matches!(finished.error, Some(Error::StampChanged(_))) {
            // No worker had vouched for the remembered stamp, so it is only the memory that is wrong.
            self.driver = Driver::probe(self.driver.choice.clone(), self.control)?;
            return self.run(cache, task);
        }
        Ok(finished)
    }

    fn run(&mut self, cache: &Cache, task: Task) -> Result<Finished> {
        let stamp = self.driver.stamp().id();
        let compiles = task == Task::Compile;
        let scratch =
            compiles.then(|| Scratch::claim(cache, stamp, self.control)).transpose()?.flatten();
        let keeper = Keeper::start(&cache.path, self.control.interruption.clone())?;
        let (began, size_before) = (Instant::now(), cache.size());
        let snapshot = Snapshot::open(&cache.path)?;
        // Joining the runs of two widths takes each pipeline's stand, which no memo has.
        let (mut question, has_narrow) = (None, widths::has_narrow(&snapshot)?);
        if compiles && !has_narrow {
            self.stamp_in_use(&snapshot)?.into_iter().for_each(|record| keeper.put(record));
            question = Question::of(self, cache, &snapshot)?;
        }
        if let Some(totals) = question.as_ref().and_then(|it| it.answer(self.ledger)) {
            return Ok(Finished { totals, error: keeper.finish().err() });
        }

        let plan = self.plan(&snapshot, task, &keeper)?;
        if compiles && has_narrow && (plan.other_width == 0 || !plan.pipelines.is_empty()) {
            self.stamp_in_use(&snapshot)?.into_iter().for_each(|record| keeper.put(record));
        }
        let unkeyed = if compiles { unkeyed::count(&snapshot, stamp)? } else { 0 };
        if unkeyed > 0 && self.options.focus.only.is_empty() {
            say::note(summary::replacing_unkeyed(&cache.title(), unkeyed));
        }
        let mut work = Work::new(task, &self.driver, &plan, &snapshot, &keeper, &self.options);
        let supervised = Supervisor::run(self, cache, scratch.as_ref(), &mut work);
        if let Err(Error::Interrupted) = supervised {
            return keeper.finish().and(Err(Error::Interrupted));
        }
        let ran_through = supervised.is_ok() && !self.control.must_stop();
        let (mut totals, times) = work.finish(ran_through && self.options.focus.only.is_empty())?;
        totals.unkeyed = unkeyed;
        if totals.counts.invalid > 0 {
            import::forget_imports(&snapshot)?.into_iter().for_each(|record| keeper.put(record));
        }
        let error = supervised.and(keeper.finish()).err();

        if plan.met_damage {
            crate::repair::suspect(cache, self.ledger);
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

    fn plan(&self, snapshot: &Snapshot, task: Task, keeper: &Keeper) -> Result<Plan> {
        let _giving_way = vkwarm_priority::give_way();
        let wanted = Scope::Wanted { focus: &self.options.focus, derived: self.options.derived };
        let scope = if task == Task::Compile { wanted } else { Scope::Everything };
        let go_on = || !self.control.is_overdue();
        let stamp = self.driver.stamp();
        let mut plan = Plan::make_while(snapshot, scope, stamp.pointer_width, &go_on)?;
        if let Some(shard) = self.options.shard {
            let split = shards::restrict(&mut plan, snapshot, shard, &go_on)?;
            let begun = shards::roll::begin(snapshot, stamp.id(), split, shard.index)?;
            begun.into_iter().filter(|_| go_on()).for_each(|record| keeper.put(record));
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
    pub fn warn_of_sandbox_gaps(&self) {
        let gaps = &self.driver.found().sandbox_gaps;
        if !gaps.is_empty() {
            say::warning(format_args!("workers are not fully sandboxed: {}", gaps.join("; ")));
        }
    }
}
