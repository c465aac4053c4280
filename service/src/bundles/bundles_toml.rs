//! `bundles.toml`: the keys that the user trusts, and each app's address.
//!
//! Neither belongs in a cache, which is copied about and which workers read. An address can hold a
//! password, so only its owner may read the file, and no error quotes it.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    io::{self, Write},
    path::Path,
};

use serde::{Deserialize, Serialize};
use vkwarm_bundle::{Address, PublicKey};
use vkwarm_platform::temporary;
use vkwarm_store::{
    Home,
    user_file::{self, ConfigError},
};

use super::arguments;
use crate::error::{Error, Result};

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The URL of every app that has none of its own.
    pub url: Option<String>,
    /// The keys that may sign for any app.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub trusted: BTreeSet<PublicKey>,
    pub apps: BTreeMap<String, App>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct App {
    pub url: Option<String>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub trusted: BTreeSet<PublicKey>,
}

impl Settings {
    /// Reads the user's settings, which are empty if there is no file.
    pub fn load(home: &Home) -> Result<Self> {
        let path = home.bundles();
        let mut read = user_file::parse_toml(&user_file::read_or_empty(&path)?, &path);
        if let Err(ConfigError::Mistake { message, .. }) = &mut read {
            *message =
                "expected `trusted`, a list of public keys with no typing mistake, or a `url`"
                    .into();
        }
        Ok(read?)
    }

    /// Applies `change` to the user's file atomically, under a lock that keeps out other processes.
    pub fn change<T>(home: &Home, change: impl FnOnce(&mut Self) -> T) -> Result<T> {
        let path = home.bundles();
        let folder = path.parent().expect("it is in the folder of the configuration");
        let lock = fs::create_dir_all(folder).and_then(|()| vkwarm_platform::lock::open(folder));
        let lock = lock.map_err(Error::file("lock", folder))?;
        vkwarm_store::lock::briefly_held(&lock, folder)?;
        let mut settings = Self::load(home)?;
        let result = change(&mut settings);
        settings.apps.retain(|_, app| app.url.is_some() || !app.trusted.is_empty());
        settings
            .save(folder, &path)
            .map_err(|source| vkwarm_store::Error::Output { path, source })?;
        Ok(result)
    }

    fn save(&self, folder: &Path, path: &Path) -> io::Result<()> {
        let mut file = temporary::private_file_in(folder)?;
        file.write_all(toml::to_string(self).map_err(io::Error::other)?.as_bytes())?;
        file.as_file().sync_all()?;
        temporary::persist(file, path)
    }

    /// The keys that may sign for `app`.
    pub fn trusted_for(&self, app: &str) -> Vec<PublicKey> {
        let own = self.apps.get(app).into_iter().flat_map(|app| &app.trusted);
        own.chain(&self.trusted).copied().collect()
    }

    /// The address that the bundles of `app` are pulled from, if the user has set one.
    pub fn address_of(&self, app: &str) -> Result<Option<Address>> {
        self.own_url(app).or(self.url.as_deref()).map(arguments::parse).transpose()
    }

    /// The URL that the user has given to `app` itself.
    pub fn own_url(&self, app: &str) -> Option<&str> {
        self.apps.get(app)?.url.as_deref()
    }
}
