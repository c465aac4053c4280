//! Compiling only while the daemon, if there is one, gives this command the turn.
//!
//! A run that loses the turn ends as a cancelled one does, and another begins when the turn comes
//! back. So a waiting command has no workers, and no lock that the holder of the turn could need.

use vkwarm_coordinator::{Coordinator, Finished, options::Options};
use vkwarm_protocol::daemon::{Budget, Rank};
use vkwarm_store::{Cache, Context, control::Turn as _};

use crate::{
    daemon_client::{self, QueueTurn},
    error::Result,
};

/// Compiles `cache`. With a `rank` and a daemon, workers run only while this command has the turn.
pub fn compile(
    coordinator: &mut Coordinator,
    cache: &Cache,
    rank: Option<Rank>,
    context: &Context,
) -> Result<Finished> {
    let Some((connection, budget)) =
        rank.and_then(|rank| daemon_client::join_queue(rank, cache, context))
    else {
        return Ok(coordinator.compile(cache)?);
    };
    coordinator.end_first_worker();
    keep_within(&mut coordinator.options, budget);
    QueueTurn::during(&connection, &context.control, |turn| {
        until_done(coordinator, cache, turn, context)
    })
}

fn keep_within(options: &mut Options, budget: Budget) {
    options.jobs = budget.jobs.map_or(options.jobs, |jobs| options.jobs.min(jobs.get().into()));
    options.memory_limit = options.memory_limit.min(budget.memory.unwrap_or(u64::MAX));
}

fn until_done(
    coordinator: &mut Coordinator,
    cache: &Cache,
    turn: &QueueTurn,
    context: &Context,
) -> Result<Finished> {
    let mut compiled = 0;
    loop {
        let mut finished = coordinator.compile(cache)?;
        // This run counts what earlier runs compiled as `from_store`, so that is moved back to
        // `compiled`.
        let counts = &mut finished.totals.counts;
        let earlier = counts.from_store.min(compiled);
        compiled = counts.compiled + earlier;
        (counts.compiled, counts.from_store) = (compiled, counts.from_store - earlier);
        let is_complete = counts.compiled + counts.from_store == counts.total;
        let is_cut_short = turn.is_lost() && !is_complete && finished.error.is_none();
        if !is_cut_short || !turn.wait(context) {
            return Ok(finished);
        }
    }
}
