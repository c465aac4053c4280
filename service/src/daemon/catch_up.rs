//! One of the daemon's own jobs, in the process that the daemon starts for it.

use vkwarm_coordinator::{
    driver::DriverRequest,
    options::{Options, ResourceLimits},
    plan::Retry,
    resources::Share,
    totals::Totals,
};
use vkwarm_protocol::worker::Priority;
use vkwarm_store::{Cache, Context, import::Sources, ledger::Ledger};

use super::due_jobs;
use crate::{
    bundles::{Subscription, Urgency},
    error::{Error, Result},
    warm::{self, BackUp, Job, WantedDriver, WarmOptions},
};

/// Warms `cache` at idle priority, and stores `state_hash` in the ledger once all is done. The job
/// does not join the daemon's queue, because the daemon itself starts and stops it.
pub fn catch_up(
    cache: &Cache,
    state_hash: &str,
    limits: ResourceLimits,
    driver: &DriverRequest,
    context: &Context,
) -> Result<Totals> {
    context.control.catch_signals();
    let usual = Options::new(limits, Share::Half, &context.config);
    let compile = Options { priority: Priority::Idle, retry: Retry::Nothing, ..usual };
    let options = WarmOptions { compile, rank: None, back_up: BackUp::Everything, is_build: false };
    let subscription = Subscription::of(cache, Urgency::Idle, context);
    let job =
        Job { subscription: Some(&subscription), ..Job::new(cache.clone(), Sources::default()) };
    let driver = WantedDriver::Chosen(driver.choice(context)?);

    let totals = warm::warm_one(job, driver, &options, context);
    if context.control.must_stop() {
        return Err(Error::Interrupted);
    }
    totals.inspect(|_| due_jobs::record_done(&Ledger::open(context), &cache.path, state_hash))
}
