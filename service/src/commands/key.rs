//! `vkwarm key`: making a key to sign bundles with, and saying whose are trusted.

use std::{ffi::OsString, path::PathBuf};

use serde::Serialize;
use vkwarm_bundle::PublicKey;

use crate::{
    bundles::{self, settings::Settings, signing_key},
    cli::Common,
    error::{Error, Result, Status},
};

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

#[derive(Serialize)]
struct Report {
    trusted: Vec<Trusted>,
}

#[derive(Serialize)]
struct Trusted {
    key: PublicKey,
    /// With none, it is trusted for every app.
    app: Option<String>,
}

pub fn run(command: &Command, common: &Common) -> Result<Status> {
    let show = |key: PublicKey| {
        common.print(&serde_json::json!({ "key": key }), |_| vec![key.to_string()]);
        Ok(Status::Done)
    };
    let app = || Ok::<_, Error>(common.named()?.and_then(|cache| cache.app));
    match command {
        Command::Generate { file } => return show(signing_key::generate(file)?.public()),
        Command::Show { file } => return show(signing_key::read(file.as_deref())?.public()),
        Command::Trust { key, all_apps } => trust(bundles::public_key(key)?, app()?, *all_apps)?,
        Command::Distrust { key } => distrust(bundles::public_key(key)?, app()?)?,
        Command::List => {}
    }
    common.print(&list(Settings::load()?), lines);
    Ok(Status::Done)
}

fn trust(key: PublicKey, app: Option<String>, all_apps: bool) -> Result<()> {
    if app.is_some() == all_apps {
        return Err(Error::Usage("say what it may sign for: --app NAME, or --all-apps".into()));
    }
    Settings::change(|settings| {
        match app {
            Some(app) => settings.apps.entry(app).or_default().trusted.insert(key),
            None => settings.trusted.insert(key),
        };
    })
}

fn distrust(key: PublicKey, app: Option<String>) -> Result<()> {
    let problem = Settings::change(|settings| {
        if app.is_some() && settings.trusted.contains(&key) {
            return Some("that key is trusted for every app; leave out --app");
        }
        let mut was_trusted = settings.trusted.remove(&key);
        for (name, own) in &mut settings.apps {
            was_trusted |= app.as_ref().is_none_or(|app| app == name) && own.trusted.remove(&key);
        }
        (!was_trusted).then_some("that key was not trusted; `vkwarm key list` shows which are")
    })?;
    problem.map_or(Ok(()), |problem| Err(Error::Usage(problem.into())))
}

fn list(settings: Settings) -> Report {
    let mut trusted =
        Vec::from_iter(settings.trusted.iter().map(|&key| Trusted { key, app: None }));
    for (name, app) in settings.apps {
        trusted.extend(app.trusted.iter().map(|&key| Trusted { key, app: Some(name.clone()) }));
    }
    Report { trusted }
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
