//! `vkwarm catch-up`: the hidden command that does one of the daemon's chores.
//!
//! It is `pull` and `precompile` at idle priority. It joins no queue, as the daemon starts and ends it.

use vkwarm_protocol::worker::Priority;

use crate::{
    bundles::{Subscription, Urgency},
    cli::{Common, DriverFlags, JobFlags},
    control::Control,
    daemon::survey,
    disk,
    driver::Driver,
    engine::{Engine, Options, triage::Retry},
    error::{Error, Result, Status},
    home::Cache,
    ledger::Ledger,
    report::{progress, say, summary},
    resources::Share,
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

pub fn run(arguments: &Arguments, common: &Common) -> Result<Status> {
    vkwarm_priority::set(Priority::Idle);
    let mut status = Status::Done;
    // A cache that was removed since the survey is not to be made again.
    for cache in common.existing()? {
        status = match catch_up(&cache, arguments, common) {
            Ok(()) => Status::Done,
            Err(Error::Interrupted) => Status::Interrupted,
            Err(error) => {
                say::warning(format_args!("cannot warm {}: {error}", cache.title()));
                error.status()
            }
        };
    }
    Ok(status)
}

fn catch_up(cache: &Cache, arguments: &Arguments, common: &Common) -> Result<()> {
    let (control, ledger) = (Control::new(None), Ledger::open_default());
    let options = Options {
        priority: Priority::Idle,
        retry: Retry::Nothing,
        progress: progress::Style::None,
        ..arguments.jobs.options(common, Share::Half)
    };
    let driver = Driver::find(arguments.driver.choice()?, &ledger, &control)?;
    Subscription::of(cache, Urgency::Idle).pull(cache, &driver, &control, options.progress);
    let mut engine = Engine { driver, options, ledger: &ledger, control: &control };
    engine.warn_of_sandbox_gaps();
    let finished = engine.compile(cache)?;
    if let Some(error) = control.must_stop().then_some(Error::Interrupted).or(finished.error) {
        return Err(error);
    }
    disk::upkeep(cache, &control);
    survey::mark_done(&ledger, &cache.path, &arguments.mark);
    summary::totals(&cache.title(), &finished.totals).iter().for_each(say::note);
    Ok(())
}
