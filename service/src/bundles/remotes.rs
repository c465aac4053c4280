//! The URL that a launch and the daemon pull an app's bundles from.

use serde::Serialize;
use vkwarm_bundle::Address;
use vkwarm_store::{Context, Home};

use super::{arguments, bundles_toml::Settings};
use crate::{
    error::{Error, Result},
    notice::Notice,
};

#[derive(Serialize)]
pub struct Report {
    pub remotes: Vec<Listed>,
    /// The URL of every other app, without any password or token in it.
    pub default_url: Option<String>,
}

#[derive(Serialize)]
pub struct Listed {
    pub app: String,
    /// The URL, without any password or token in it.
    pub url: String,
}

/// Lists the apps that have a URL.
pub fn list(home: &Home) -> Result<Report> {
    let (settings, mut remotes) = (Settings::load(home)?, Vec::new());
    for app in settings.apps.keys().filter(|app| settings.own_url(app).is_some()) {
        let listed = |address: Address| Listed { app: app.clone(), url: address.to_string() };
        remotes.extend(settings.address_of(app)?.map(listed));
    }
    let default = settings.url.as_deref().map(arguments::parse::<Address>).transpose()?;
    Ok(Report { remotes, default_url: default.map(|address| address.to_string()) })
}

/// Makes `address` the URL of `app`, and warns if no key is trusted for that app.
pub fn set(app: &str, address: &Address, context: &Context) -> Result<()> {
    let trusted = Settings::change(context.home()?, |settings| {
        settings.apps.entry(app.into()).or_default().url = Some(address.reveal().into());
        settings.trusted_for(app)
    })?;
    if trusted.is_empty() {
        context.notify(Notice::NoTrustedKey(app.into()));
    }
    Ok(())
}

/// Removes the URL of `app`. It is an error if the app has none.
pub fn unset(app: &str, home: &Home) -> Result<()> {
    let old = Settings::change(home, |settings| settings.apps.get_mut(app)?.url.take())?;
    old.map(drop).ok_or(Error::Usage(format!("{app:?} has no URL")))
}

/// Makes `address` the URL of every app that has none of its own, and warns if no key is trusted for all.
pub fn set_default(address: &Address, context: &Context) -> Result<()> {
    let has_key = Settings::change(context.home()?, |settings| {
        settings.url = Some(address.reveal().into());
        !settings.trusted.is_empty()
    })?;
    if !has_key {
        context.notify(Notice::NoKeyForAllApps);
    }
    Ok(())
}

/// Removes the URL for all apps. It is an error if there is none.
pub fn unset_default(home: &Home) -> Result<()> {
    let old = Settings::change(home, |settings| settings.url.take())?;
    old.map(drop).ok_or(Error::Usage("there is no URL for all apps".into()))
}
