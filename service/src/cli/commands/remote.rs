//! `vkwarm remote`.

use std::ffi::OsString;

use vkwarm::{
    Error, Result,
    bundles::{
        arguments,
        remotes::{Listed, list, set, unset},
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
    },
    /// Take an --app's URL away
    Unset,
    /// List the apps that have a URL
    List,
}

pub fn run(command: &Command, common: &Common, context: &Context) -> Result<Status> {
    let app = || {
        let app = common.caches(context).named()?.and_then(|cache| cache.app);
        app.ok_or(Error::Usage("say which app with --app".into()))
    };
    match command {
        Command::Set { url } => set(&app()?, &arguments::address(url)?, context)?,
        Command::Unset => unset(&app()?, context.home()?)?,
        Command::List => {}
    }
    common.print(&list(context.home()?)?, |report| match &report.remotes[..] {
        [] => vec!["no app has a URL".into()],
        all => all.iter().map(|Listed { app, url }| format!("{app} pulls from {url}")).collect(),
    });
    Ok(Status::Done)
}
