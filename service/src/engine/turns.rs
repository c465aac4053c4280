//! Compiling in turns, where a daemon shares the machine out.
//!
//! A run that loses the turn ends as a cancelled one does, and another begins when the turn comes
//! back. So whoever waits has no workers, and no lock that the holder of the turn could need.

use vkwarm_protocol::{daemon::Budget, worker::Task};

use super::{Engine, Finished};
use crate::{daemon::client, error::Result, home::Cache};

impl Engine<'_> {
    pub(super) fn compile_in_turns(&mut self, cache: &Cache) -> Result<Finished> {
        let control = self.control;
        let Some((line, budget)) = control.rank().and_then(|rank| client::work(rank, cache)) else {
            return self.run_for_each_width(cache, Task::Compile);
        };
        self.driver.scout = None;
        self.keep_within(budget);
        control.turn.shared(&line, || control.is_asked_to_pause(), || self.until_done(cache))
    }

    fn keep_within(&mut self, budget: Budget) {
        let options = &mut self.options;
        options.jobs = budget.jobs.map_or(options.jobs, |jobs| options.jobs.min(jobs.get().into()));
        options.memory_limit = options.memory_limit.min(budget.memory.unwrap_or(u64::MAX));
    }

    fn until_done(&mut self, cache: &Cache) -> Result<Finished> {
        let (control, mut compiled) = (self.control, 0);
        loop {
            let mut finished = self.run_for_each_width(cache, Task::Compile)?;
            // What the earlier runs compiled, this one found stored.
            let counts = &mut finished.totals.counts;
            let earlier = counts.from_store.min(compiled);
            compiled = counts.compiled + earlier;
            (counts.compiled, counts.from_store) = (compiled, counts.from_store - earlier);
            let is_complete = counts.compiled + counts.from_store == counts.total;
            let is_cut_short = control.turn.is_lost() && !is_complete && finished.error.is_none();
            if !is_cut_short || !control.turn.wait(|| control.must_stop()) {
                return Ok(finished);
            }
        }
    }
}
