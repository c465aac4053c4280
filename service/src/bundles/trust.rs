//! Which public keys may sign an app's bundles.

use serde::Serialize;
use vkwarm_bundle::PublicKey;
use vkwarm_store::{Context, Home};

use super::bundles_toml::Settings;
use crate::{
    error::{Error, Result},
    notice::Notice,
};

#[derive(Serialize)]
pub struct Report {
    pub trusted: Vec<Trusted>,
}

#[derive(Serialize)]
pub struct Trusted {
    pub key: PublicKey,
    /// With none, it is trusted for every app.
    pub app: Option<String>,
}

/// Lets `key` sign for one `app`, or for `all_apps`.
pub fn trust(key: PublicKey, app: Option<String>, all_apps: bool, home: &Home) -> Result<()> {
    if app.is_some() == all_apps {
        return Err(Error::Usage("say what it may sign for: --app NAME, or --all-apps".into()));
    }
    Settings::change(home, |settings| {
        match app {
            Some(app) => settings.apps.entry(app).or_default().trusted.insert(key),
            None => settings.trusted.insert(key),
        };
    })
}

/// Stops trusting `key`, for one `app` or else for all.
pub fn distrust(key: PublicKey, app: Option<String>, home: &Home) -> Result<()> {
    let problem = Settings::change(home, |settings| {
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

/// Lists the trusted keys: first those for every app, then each app's own. It warns of each
/// that is mistyped.
pub fn list(context: &Context) -> Result<Report> {
    let settings = Settings::load(context.home()?)?;
    let mut trusted =
        Vec::from_iter(settings.trusted.iter().map(|&key| Trusted { key, app: None }));
    for (name, app) in settings.apps {
        trusted.extend(app.trusted.iter().map(|&key| Trusted { key, app: Some(name.clone()) }));
    }
    for mistyped in trusted.iter().filter(|it| !it.key.is_possible()) {
        context.notify(Notice::MistypedKey(mistyped.key));
    }
    Ok(Report { trusted })
}
