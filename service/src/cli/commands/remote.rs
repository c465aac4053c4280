//! `vkwarm remote`.

use std::ffi::OsString;

use vkwarm::{
    Error, Result,
    bundles::{
        arguments,
        remotes::{Listed, list, set, set_default, unset, unset_default},
    },
};
use vkwarm_store::Context;

use crate::cli::{common::Common, exit_code::Status};

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Give an --app a URL to pull from before it is compiled
    Set {
        /// A folder, s3://BUCKET/PREFIX or an http(s) URL
        url: OsString,
        /// Make it the URL of every app that has none of its own, as for a catalogue of games
        #[arg(long, conflicts_with = "app")]
        all_apps: bool,
    },
    /// Take an --app's URL away
    Unset {
        /// Take the URL for all apps away
        #[arg(long, conflicts_with = "app")]
        all_apps: bool,
    },
    /// List the apps that have a URL
    List,
}

pub fn run(command: &Command, common: &Common, context: &Context) -> Result<Status> {
    let app = || {
        let app = common.caches(context).named()?.and_then(|cache| cache.app);
        app.ok_or(Error::Usage("say which app with --app, or give --all-apps".into()))
    };
    match command {
        Command::Set { url, all_apps: true } => set_default(&arguments::address(url)?, context)?,
        Command::Unset { all_apps: true } => unset_default(context.home()?)?,
        Command::Set { url, .. } => set(&app()?, &arguments::address(url)?, context)?,
        Command::Unset { .. } => unset(&app()?, context.home()?)?,
        Command::List => {}
    }
    common.print(&list(context.home()?)?, |report| {
        let own =
            report.remotes.iter().map(|Listed { app, url }| format!("{app} pulls from {url}"));
        let others = if report.remotes.is_empty() { "every app" } else { "every other app" };
        let default = report.default_url.iter().map(|url| format!("{others} pulls from {url}"));
        let lines = Vec::from_iter(own.chain(default));
        if lines.is_empty() { vec!["no app has a URL".into()] } else { lines }
    });
    Ok(Status::Done)
}
