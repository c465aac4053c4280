//! `vkwarm remote`: the URL that `run` and the daemon pull an app's bundles from.

use std::ffi::OsString;

use serde::Serialize;
use vkwarm_bundle::Address;

use crate::{
    bundles::{self, settings::Settings},
    cli::Common,
    error::{Error, Result, Status},
    report::say,
};

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Give an --app a URL to pull from before it is compiled
    Set {
        /// A folder, s3://BUCKET/PREFIX or an http(s) URL
        url: OsString,
    },
    /// Take an --app's URL away
    Unset,
    /// List the apps that have a URL
    List,
}

#[derive(Serialize)]
struct Report {
    remotes: Vec<Listed>,
}

#[derive(Serialize)]
struct Listed {
    app: String,
    /// Without its secrets.
    url: String,
}

pub fn run(command: &Command, common: &Common) -> Result<Status> {
    let app = || {
        let app = common.named()?.and_then(|cache| cache.app);
        app.ok_or(Error::Usage("say which app with --app".into()))
    };
    match command {
        Command::Set { url } => set(&app()?, &bundles::address(url)?)?,
        Command::Unset => unset(&app()?)?,
        Command::List => {}
    }
    let (settings, mut remotes) = (Settings::load()?, Vec::new());
    for app in settings.apps.keys() {
        let listed = |address: Address| Listed { app: app.clone(), url: address.to_string() };
        remotes.extend(settings.address_of(app)?.map(listed));
    }
    common.print(&Report { remotes }, |report| match &report.remotes[..] {
        [] => vec!["no app has a URL".into()],
        all => all.iter().map(|Listed { app, url }| format!("{app} pulls from {url}")).collect(),
    });
    Ok(Status::Done)
}

fn set(app: &str, address: &Address) -> Result<()> {
    let trusted = Settings::change(|settings| {
        settings.apps.entry(app.into()).or_default().url = Some(address.reveal().into());
        settings.trusted_for(app)
    })?;
    if trusted.is_empty() {
        say::warning(format_args!("no key may sign for {app:?} yet; see `vkwarm key trust`"));
    }
    Ok(())
}

fn unset(app: &str) -> Result<()> {
    let old = Settings::change(|settings| settings.apps.get_mut(app)?.url.take())?;
    old.map(drop).ok_or(Error::Usage(format!("{app:?} has no URL")))
}
