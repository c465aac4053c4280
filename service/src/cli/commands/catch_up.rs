//! `vkwarm catch-up`: the hidden command that does one of the daemon's jobs.

use vkwarm::{Error, Result, report::summary};
use vkwarm_platform::priority;
use vkwarm_store::Context;

use crate::cli::{
    common::Common,
    exit_code::Status,
    flags::{DriverFlags, JobFlags},
    terminal::print,
};

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// What to note in the ledger once all is done
    mark: String,
    #[command(flatten)]
    jobs: JobFlags,
    #[command(flatten)]
    driver: DriverFlags,
}

pub fn run(arguments: &Arguments, common: &Common, context: &Context) -> Result<Status> {
    priority::set(priority::Priority::Idle);
    let (limits, driver) = (arguments.jobs.limits(), arguments.driver.request());
    let mut status = Status::Done;
    // A cache that was removed since the survey is not to be made again.
    for cache in common.caches(context).existing()? {
        status = match vkwarm::daemon::catch_up::catch_up(
            &cache,
            &arguments.mark,
            limits,
            &driver,
            context,
        ) {
            Ok(totals) => {
                summary::totals(&cache.title(), &totals).iter().for_each(print::note);
                Status::Done
            }
            Err(Error::Interrupted) => Status::Interrupted,
            Err(error) => {
                print::warning(format_args!("cannot warm {}: {error}", cache.title()));
                Status::of_error(&error)
            }
        };
    }
    Ok(status)
}
