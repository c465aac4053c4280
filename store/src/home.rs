//! Where vkwarm keeps its files, and which cache belongs to which program.

use std::{fs, io, path::PathBuf};

use vkwarm_protocol::home::{self, CACHE_NAME};

use crate::cache::Cache;

/// The app that inputs go to when none is named.
pub const DEFAULT_APP: &str = "default";

/// The folders of one user.
#[derive(Clone, Debug)]
pub struct Home(home::Home);

impl Home {
    /// The home that has these `folders`.
    pub fn new(folders: home::Home) -> Self {
        Self(folders)
    }

    /// The home whose folders are all `root`.
    #[cfg(test)]
    pub(crate) fn under(root: &std::path::Path) -> Self {
        Self(home::Home { data: root.into(), state: root.into(), config: root.into() })
    }

    /// The folders, as the layer knows them too.
    pub fn folders(&self) -> &home::Home {
        &self.0
    }

    /// The file of the user's defaults.
    pub fn config(&self) -> PathBuf {
        self.0.config.join("config.toml")
    }

    /// The file of trusted keys and of the apps' URLs.
    pub fn bundles(&self) -> PathBuf {
        self.0.bundles()
    }

    /// The ledger's file.
    pub fn ledger(&self) -> PathBuf {
        self.0.state.join("ledger.sqlite")
    }

    /// The folder in which running warm-ups announce themselves.
    pub fn running(&self) -> PathBuf {
        self.0.state.join("running")
    }

    /// The folder of the daemon's socket.
    pub fn daemon(&self) -> PathBuf {
        self.0.state.join("daemon")
    }

    /// The folder for files that belong beside a cache, when that place cannot be written.
    pub fn fallback(&self) -> PathBuf {
        self.0.state.join("spare")
    }

    /// The folder that holds a folder for each app.
    pub fn apps(&self) -> PathBuf {
        self.0.apps()
    }

    /// The cache of `app`.
    pub fn cache_of(&self, app: &str) -> Cache {
        Cache { app: Some(app.into()), path: self.0.cache(app), is_in_home: true }
    }

    /// Every app's cache that has a file or recorded parts, sorted by the app's name.
    pub fn caches(&self) -> io::Result<Vec<Cache>> {
        let folders = match fs::read_dir(self.apps()) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            other => other?,
        };
        let mut caches = Vec::new();
        for folder in folders {
            let folder = folder?;
            let app = home::app_name(&folder.file_name());
            let path = folder.path().join(CACHE_NAME);
            caches.push(Cache { app: Some(app), path, is_in_home: true });
        }
        caches.retain(Cache::has_anything);
        caches.sort_by(|a, b| a.app.cmp(&b.app));
        Ok(caches)
    }
}
