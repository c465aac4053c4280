//! `vkwarm pull`.

use std::ffi::OsString;

use vkwarm::{
    Result,
    bundles::pull::{Pulled, Request, pull_for_driver},
};
use vkwarm_store::{Context, DEFAULT_APP};

use crate::cli::{
    common::Common,
    exit_code::Status,
    flags::DriverFlags,
    terminal::print,
    transfer::{self, TransferFlags},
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

pub fn run(arguments: &Arguments, common: &Common, context: &Context) -> Result<Status> {
    let cache = common.caches(context).destination()?;
    if common.caches(context).named()?.is_none() {
        print::note(format_args!("pulling for the app {DEFAULT_APP:?}; name another with --app"));
    }
    let Arguments { url, trusted, allow_older, transfer, driver } = arguments;
    let app = vkwarm::bundles::arguments::app_of(&cache)?;
    let request = Request::explicit(
        app,
        url.as_deref(),
        trusted,
        transfer.retry_policy(),
        *allow_older,
        context.home()?,
    )?;
    transfer::report(
        pull_for_driver(&cache, &driver.request(), &request, context),
        Pulled::lines,
        common,
    )
}
