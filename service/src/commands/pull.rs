//! `vkwarm pull`.

use std::ffi::OsString;

use crate::{
    bundles::{
        self,
        outcome::{self, Outcome},
        pull::{Pulled, Request, narrow_driver, pull},
        settings::Settings,
        watch::TransferFlags,
    },
    cli::{Common, DriverFlags},
    control::Control,
    driver::Driver,
    error::{Error, Result, Status},
    home::{Cache, DEFAULT_APP},
    ledger::Ledger,
    report::say,
};

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// A folder, s3://BUCKET/PREFIX or an http(s) URL [default: the app's, from `vkwarm remote`]
    url: Option<OsString>,
    /// Trust this public key too, for this pull
    #[arg(long = "trust", value_name = "KEY")]
    trusted: Vec<OsString>,
    /// Take a bundle that is older than one pulled before
    #[arg(long)]
    allow_older: bool,
    #[command(flatten)]
    transfer: TransferFlags,
    #[command(flatten)]
    driver: DriverFlags,
}

pub fn run(arguments: &Arguments, common: &Common) -> Result<Status> {
    let cache = common.destination()?;
    if common.named()?.is_none() {
        say::note(format_args!("pulling for the app {DEFAULT_APP:?}; name another with --app"));
    }
    let request = request(arguments, bundles::app_of(&cache)?)?;
    let (mut control, ledger) = (Control::new(None), Ledger::open_default());
    control.announce([&*cache.path]);
    let pulled = Driver::find(arguments.driver.choice()?, &ledger, &control).and_then(|driver| {
        driver.remember(&ledger);
        pull_each_width(&cache, &driver, &request, &control, common)
    });
    match pulled {
        Ok(pulled) => common.print(&pulled, |pulled| pulled.lines()),
        Err(error) => return outcome::report_failure(error, common),
    }
    Ok(Status::Done)
}

/// Of two pulls, it returns the one that found a bundle, or else the first.
fn pull_each_width(
    cache: &Cache,
    driver: &Driver,
    request: &Request,
    control: &Control,
    common: &Common,
) -> Result<Pulled> {
    let pull_for = |it: &Driver| pull(cache, it.known_stamp(), request, control, common.progress);
    let wide = pull_for(driver)?;
    let Some(narrow) = narrow_driver(cache, driver, control) else { return Ok(wide) };
    let narrow = pull_for(&narrow)?;
    if wide.outcome == Outcome::Seed && narrow.outcome != Outcome::Seed {
        return Ok(narrow);
    }
    narrow.lines().iter().for_each(|line| say::note(format_args!("32-bit: {line}")));
    Ok(wide)
}

fn request(arguments: &Arguments, app: &str) -> Result<Request> {
    let settings = Settings::load()?;
    let address = match &arguments.url {
        Some(url) => bundles::address(url)?,
        None => settings.address_of(app)?.ok_or_else(|| {
            Error::Usage(format!("{app:?} has no URL: give one here, or with `vkwarm remote set`"))
        })?,
    };
    let mut trusted = settings.trusted_for(app);
    for key in &arguments.trusted {
        trusted.push(bundles::public_key(key)?);
    }
    let (patience, allow_older) = (arguments.transfer.patience(), arguments.allow_older);
    Ok(Request { address, trusted, patience, allow_older, restore: true })
}
