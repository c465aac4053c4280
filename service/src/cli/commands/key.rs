//! `vkwarm key`.

use std::{ffi::OsString, path::PathBuf};

use vkwarm::{
    Error, Result,
    bundles::{
        arguments::{key_to_trust, public_key},
        signing_key,
        trust::{Report, Trusted, distrust, list, trust},
    },
};
use vkwarm_bundle::PublicKey;
use vkwarm_store::Context;

use crate::cli::{common::Common, exit_code::Status};

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Write a new secret key to a file, and print its public key
    Generate {
        /// The file, which must not exist
        file: PathBuf,
    },
    /// Print the public key of a secret key
    Show {
        /// The secret key's file [default: the key in VKWARM_SIGNING_KEY]
        file: Option<PathBuf>,
        /// Print the form to give to players, whose checksum catches a typing mistake
        #[arg(long)]
        checked: bool,
    },
    /// Let a public key sign the bundles of one --app
    Trust {
        /// The publisher's public key, or a file that holds it
        key: OsString,
        /// Let it sign for every app, as a distribution's key does
        #[arg(long)]
        all_apps: bool,
    },
    /// Stop trusting a public key, for one --app or else for all
    Distrust {
        /// The public key, or a file that holds it
        key: OsString,
    },
    /// List the trusted keys
    List,
}

pub fn run(command: &Command, common: &Common, context: &Context) -> Result<Status> {
    let show = |key: PublicKey, checked: bool| {
        let report = serde_json::json!({ "key": key, "checked_key": key.checked_text() });
        let text = if checked { key.checked_text() } else { key.to_string() };
        common.print(&report, |_| vec![text.clone()]);
        Ok(Status::Done)
    };
    let app = || Ok::<_, Error>(common.caches(context).named()?.and_then(|cache| cache.app));
    match command {
        Command::Generate { file } => {
            return show(signing_key::generate(file, context)?.public(), false);
        }
        Command::Show { file, checked } => {
            return show(signing_key::read(file.as_deref(), &context.startup)?.public(), *checked);
        }
        Command::Trust { key, all_apps } => {
            trust(key_to_trust(key)?, app()?, *all_apps, context.home()?)?
        }
        Command::Distrust { key } => distrust(public_key(key)?, app()?, context.home()?)?,
        Command::List => {}
    }
    common.print(&list(context)?, lines);
    Ok(Status::Done)
}

fn lines(report: &Report) -> Vec<String> {
    let line = |Trusted { key, app }: &Trusted| match app {
        Some(app) => format!("{key} may sign for {app:?}"),
        None => format!("{key} may sign for every app"),
    };
    match &report.trusted[..] {
        [] => vec!["no key is trusted".into()],
        trusted => trusted.iter().map(line).collect(),
    }
}
