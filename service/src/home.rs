//! Where vkwarm keeps its files, and which cache belongs to which program.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use vkwarm_cache_format::{self as cache, Folder, Snapshot, Writer};
pub use vkwarm_protocol::home::NoHome;
use vkwarm_protocol::home::{self, CACHE_NAME};

use crate::{error::Error, report::say};

/// The app that inputs go to when none is named.
pub const DEFAULT_APP: &str = "default";

/// The folders of one user.
#[derive(Clone, Debug)]
pub struct Home(home::Home);

/// A program's cache. The file need not exist yet.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Cache {
    /// The program's name, unless the file was named directly.
    pub app: Option<String>,
    /// The file, by an absolute path.
    #[serde(rename = "cache", serialize_with = "crate::report::lossy_path")]
    pub path: PathBuf,
}

/// Whether the file at `path` is a cache with something in it, which no output may replace.
pub fn is_a_cache(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|file| file.is_file() && file.len() > 0)
        && Snapshot::open_without_salvage(path).is_ok()
}

impl Cache {
    /// The cache that is the file `path`.
    pub fn at(path: &Path) -> Self {
        Self { app: None, path: std::path::absolute(path).unwrap_or_else(|_| path.into()) }
    }

    /// Itself, if it is missing or else a cache that this release can use.
    pub fn checked(self) -> crate::error::Result<Self> {
        let is_a_folders_name = self.path.as_os_str().as_encoded_bytes().ends_with(b"/");
        if is_a_folders_name || self.path.is_symlink() && !self.path.exists() {
            let path = self.path.display();
            return Err(Error::Usage(format!(
                "{path} names a folder or a broken link; name a file"
            )));
        }
        match Snapshot::open_without_salvage(&self.path) {
            Ok(_) | Err(cache::Error::Missing { .. } | cache::Error::Damaged { .. }) => Ok(self),
            Err(error) => Err(Error::BadCache(error)),
        }
    }

    /// Whether the file exists, or a program has recorded parts for it.
    pub fn has_anything(&self) -> bool {
        self.path.exists() || Folder::of(&self.path).parts().is_ok_and(|parts| !parts.is_empty())
    }

    /// Takes in what a running or killed program has recorded, unless another process is writing.
    pub fn merge_leftovers(&self) {
        if Folder::of(&self.path).parts().is_ok_and(|parts| !parts.is_empty())
            && let Ok(Some(mut writer)) = Writer::try_open(&self.path)
        {
            writer.merge_all().map_or_else(say::warning, drop);
        }
    }

    /// Whether it is in an app's own folder, and not where the user chose.
    pub fn is_an_apps(&self) -> bool {
        Home::find().is_ok_and(|home| self.path.starts_with(home.apps()))
    }

    /// The file's size.
    pub fn size(&self) -> u64 {
        fs::metadata(&self.path).map_or(0, |file| file.len())
    }

    /// What to call it in a message.
    pub fn title(&self) -> String {
        self.app
            .clone()
            .filter(|_| self.is_an_apps())
            .unwrap_or_else(|| self.path.display().to_string())
    }
}

impl Home {
    /// The XDG folders, or `VKWARM_HOME`.
    pub fn find() -> Result<Self, NoHome> {
        home::Home::find().map(Self)
    }

    /// The file of the user's defaults.
    pub fn config(&self) -> PathBuf {
        self.0.config.join("config.toml")
    }

    /// The file of trusted keys and of the apps' URLs.
    pub fn bundles(&self) -> PathBuf {
        self.0.config.join("bundles.toml")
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

    /// The folder for what belongs beside a cache, where that place cannot be written.
    pub fn spare(&self) -> PathBuf {
        self.0.state.join("spare")
    }

    /// The folder that holds a folder for each app.
    pub fn apps(&self) -> PathBuf {
        self.0.apps()
    }

    /// The cache of `app`.
    pub fn cache_of(&self, app: &str) -> Cache {
        Cache { app: Some(app.into()), path: self.0.cache(app) }
    }

    /// Every app's cache that exists, by name.
    pub fn caches(&self) -> io::Result<Vec<Cache>> {
        let folders = match fs::read_dir(self.apps()) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            other => other?,
        };
        let mut caches = Vec::new();
        for folder in folders {
            let folder = folder?;
            let app = home::app_name(&folder.file_name());
            caches.push(Cache { app: Some(app), path: folder.path().join(CACHE_NAME) });
        }
        caches.retain(Cache::has_anything);
        caches.sort_by(|a, b| a.app.cmp(&b.app));
        Ok(caches)
    }
}
