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
    #[arg(value_name = "MARK")]
    state_hash: String,
    #[command(flatten)]
    jobs: JobFlags,
    #[command(flatten)]
    driver: DriverFlags,
}

pub fn run(arguments: &Arguments, common: &Common, context: &Context) -> Result<Status> {
    priority::set(priority::Priority::Idle);
    let (limits, driver) = (arguments.jobs.limits(), arguments.driver.request());
    let mut status = Status::Done;
    // A cache that was removed after the daemon found it due must not be created again.
    for cache in common.caches(context).existing()? {
        status = match vkwarm::daemon::catch_up::catch_up(
            &cache,
            &arguments.state_hash,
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
