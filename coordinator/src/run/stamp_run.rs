//! The steps of a run for one stamp: plan, supervise the workers, and record the results.

use std::time::Instant;

use vkwarm_cache_format::{Backend, Record, Snapshot};
use vkwarm_platform::priority;
use vkwarm_protocol::worker::Task;
use vkwarm_store::{
    Cache, Context, health, import,
    ledger::{self, Ledger},
};

use super::{
    first_worker::FirstWorker,
    merge_thread::MergeThread,
    scratch_folder::ScratchFolder,
    supervisor::{RunSetting, Supervisor},
    up_to_date::{UpToDateCheck, Update},
    work_items::WorkItems,
};
use crate::{
    driver::{Driver, cache_marker},
    error::{Error, Result},
    notice::Notice,
    options::Options,
    plan::{Focus, Plan, Scope, unkeyed},
    shards::{self, shard_record},
    totals::Totals,
    workers::has_32_bit_profile,
};

/// A stamp's last use is written to the cache at most once in this many seconds.
const STAMP_USE_RESOLUTION: u64 = 3600;

/// The result of a run. It has totals even if the run ended early.
#[derive(Debug)]
pub struct Finished {
    /// How many pipelines had each outcome.
    pub totals: Totals,
    /// The error that ended the run early. `None` also if a signal or the time budget ended it.
    pub error: Option<Error>,
}

/// What a run for one stamp borrows from the coordinator.
pub struct StampRun<'a> {
    pub driver: &'a mut Driver,
    pub options: &'a Options,
    /// The worker that found the driver. It is taken only if the run reaches the supervisor.
    pub first_worker: &'a mut Option<FirstWorker>,
    pub ledger: &'a Ledger,
    pub context: &'a Context,
}

impl StampRun<'_> {
    /// Runs `task` on `cache`. Starts no worker if the cache is up to date.
    pub fn run(&mut self, cache: &Cache, task: Task) -> Result<Finished> {
        let stamp = self.driver.stamp().id();
        let compiles = task == Task::Compile;
        let scratch = compiles
            .then(|| ScratchFolder::acquire(cache, stamp, self.context))
            .transpose()?
            .flatten();
        let merge_thread = MergeThread::start(&cache.path, self.context.clone())?;
        let (began, size_before) = (Instant::now(), cache.size());
        let snapshot = Snapshot::open(&cache.path)?;
        if scratch.is_some() && self.driver.stamp().backend == Backend::DriverCache {
            self.withdraw_if_driver_cache_was_cleared(cache, &snapshot, &merge_thread)?;
        }
        // Joining the totals of two widths needs each pipeline's category, which the up-to-date
        // check does not store. A cache with a 32-bit profile is therefore always planned.
        let (mut up_to_date, has_32_bit) = (None, has_32_bit_profile(&snapshot)?);
        if compiles && !has_32_bit {
            self.stamp_use_record(&snapshot)?
                .into_iter()
                .for_each(|record| merge_thread.put(record));
            up_to_date = UpToDateCheck::of(self.driver, self.options, cache, &snapshot)?;
        }
        if let Some(totals) = up_to_date.as_ref().and_then(|it| it.recall_totals(self.ledger)) {
            return Ok(Finished { totals, error: merge_thread.finish().err() });
        }

        let update = up_to_date.as_ref().map(|it| it.recall_update(self.ledger, &snapshot));
        let (focus, earlier) = match update.transpose()?.flatten() {
            Some(Update { added, earlier }) => {
                (&Focus { only: added, ..Focus::default() }, Some(earlier))
            }
            None => (&self.options.focus, None),
        };
        let plan = self.plan(&snapshot, task, focus, &merge_thread)?;
        if compiles && has_32_bit && (plan.other_width == 0 || !plan.pipelines.is_empty()) {
            self.stamp_use_record(&snapshot)?
                .into_iter()
                .for_each(|record| merge_thread.put(record));
        }
        let unkeyed = if compiles { unkeyed::count(&snapshot, stamp)? } else { 0 };
        if unkeyed > 0 && focus.only.is_empty() {
            self.context.notify(Notice::ReplacingUnkeyed(cache.clone(), unkeyed));
        }
        let mut work = WorkItems::new(
            task,
            self.driver,
            &plan,
            &snapshot,
            &merge_thread,
            self.options,
            self.context,
        );
        let setting = RunSetting {
            options: self.options,
            context: self.context,
            cache,
            scratch: scratch.as_ref(),
        };
        let supervised = Supervisor::run(setting, self.driver, self.first_worker.take(), &mut work);
        if let Err(Error::Interrupted) = supervised {
            return merge_thread.finish().and(Err(Error::Interrupted));
        }
        if supervised.is_err() && compiles {
            work.list_remaining_as_last_time(&self.context.control)?;
        }
        let ran_through = supervised.is_ok() && !self.context.control.must_stop();
        let (mut totals, times) = work.finish(ran_through && focus.only.is_empty())?;
        totals.unkeyed = unkeyed;
        if let Some(earlier) = earlier {
            totals.add(earlier);
            totals.problems.sort_by_key(|problem| problem.identity);
        }
        // A run that was stopped keeps the checkpoint of its unfinished import.
        if totals.counts.invalid > 0 && !task.describes() && !self.context.control.must_stop() {
            import::forget_imports(&snapshot)?
                .into_iter()
                .for_each(|record| merge_thread.put(record));
        }
        let error = supervised.and(merge_thread.finish()).err();

        if plan.met_damage {
            health::request_check(cache, self.ledger);
        } else if let Some(up_to_date) = up_to_date.filter(|_| ran_through && error.is_none()) {
            up_to_date.remember(self.ledger, &snapshot, &totals, times.len() as u64)?;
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

    fn withdraw_if_driver_cache_was_cleared(
        &self,
        cache: &Cache,
        snapshot: &Snapshot,
        merge_thread: &MergeThread,
    ) -> Result<()> {
        let (stamp, environment) = (self.driver.stamp().id(), &self.driver.choice.environment);
        let records = cache_marker::updates(snapshot, stamp, environment)?;
        if matches!(records.first(), Some(Record::Outcome { .. })) {
            self.context.notify(Notice::DriverCacheCleared(cache.clone()));
        }
        if !records.is_empty() {
            records.into_iter().for_each(|record| merge_thread.put(record));
            merge_thread.flush();
            snapshot.refresh()?;
        }
        Ok(())
    }

    /// The plan for `task`, cut down to the run's shard if it has one.
    fn plan(
        &self,
        snapshot: &Snapshot,
        task: Task,
        focus: &Focus,
        merge_thread: &MergeThread,
    ) -> Result<Plan> {
        let _yielding = priority::yield_often();
        let wanted = Scope::Wanted { focus, derived: self.options.derived };
        let scope = if task.needs_results() { Scope::Everything } else { wanted };
        let should_continue = || !self.context.control.is_past_interrupt_timeout();
        let stamp = self.driver.stamp();
        let mut plan = Plan::make_while(snapshot, scope, stamp.pointer_width, &should_continue)?;
        if task.describes() {
            plan.keep_first_lanes();
        }
        if let Some(shard) = self.options.shard {
            let split = shards::restrict(&mut plan, snapshot, shard, &should_continue)?;
            let begun = shard_record::begin(snapshot, stamp.id(), split, shard.index)?;
            begun
                .into_iter()
                .filter(|_| should_continue())
                .for_each(|record| merge_thread.put(record));
        }
        should_continue().then_some(plan).ok_or(Error::Interrupted)
    }

    /// The record that marks the driver's stamp as the one last used. `None` if the cache already
    /// has a recent one.
    fn stamp_use_record(&self, snapshot: &Snapshot) -> Result<Option<Record>> {
        let mut current = self.driver.known_stamp();
        let known = snapshot.stamps()?.into_values();
        let same_width = known.filter(|it| it.stamp.pointer_width == current.stamp.pointer_width);
        let latest = same_width.max_by_key(|known| known.last_use);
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
}
