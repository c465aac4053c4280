//! Where vkwarm keeps its files, and which cache belongs to which program.

use std::{
    env, fs, io,
    path::{Path, PathBuf},
};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use vkwarm_cache_format::{self as cache, Folder, Snapshot, Writer};
use vkwarm_recipe::Hash;

use crate::error::Error;

/// The app that inputs go to when none is named.
pub const DEFAULT_APP: &str = "default";
const CACHE_NAME: &str = "cache.vkw";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
/// Longer folder names are cut, to stay within every file system's limit.
const MAX_FOLDER_NAME: usize = 200;

/// There is nowhere to keep files.
#[derive(Debug, thiserror::Error)]
#[error("cannot tell where to keep files: set HOME or VKWARM_HOME")]
pub struct NoHome;

/// The folders of one user.
#[derive(Clone, Debug)]
pub struct Home {
    /// Holds recordings, which cannot be made again, so it is no XDG *cache* folder.
    data: PathBuf,
    state: PathBuf,
}

/// A program's cache. The file need not exist yet.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Cache {
    /// The program's name, unless the file was named directly.
    pub app: Option<String>,
    /// The file, by an absolute path.
    #[serde(rename = "cache", serialize_with = "crate::report::lossy_path")]
    pub path: PathBuf,
}

impl Cache {
    /// The cache that is the file `path`.
    pub fn at(path: &Path) -> Self {
        Self { app: None, path: std::path::absolute(path).unwrap_or_else(|_| path.into()) }
    }

    /// Itself, if it is missing or else a cache that this release can use.
    pub fn checked(self) -> crate::error::Result<Self> {
        match Snapshot::open_without_salvage(&self.path) {
            Ok(_) | Err(cache::Error::Missing { .. } | cache::Error::Damaged { .. }) => Ok(self),
            Err(error) => Err(Error::BadCache(error)),
        }
    }

    /// Whether the file exists, or a program has recorded parts for it.
    pub fn has_anything(&self) -> bool {
        self.path.exists() || Folder::of(&self.path).parts().is_ok_and(|parts| !parts.is_empty())
    }

    /// Makes the file, if so far there are only parts that a program has recorded for it.
    pub fn adopt_orphaned_parts(&self) {
        if !self.path.exists() && self.has_anything() {
            let _ = Writer::open(&self.path).and_then(|mut writer| writer.merge_all());
        }
    }

    /// The file's size.
    pub fn size(&self) -> u64 {
        fs::metadata(&self.path).map_or(0, |file| file.len())
    }

    /// What to call it in a message.
    pub fn title(&self) -> String {
        self.app.clone().unwrap_or_else(|| self.path.display().to_string())
    }
}

impl Home {
    /// The XDG folders, or `VKWARM_HOME`.
    pub fn find() -> Result<Self, NoHome> {
        if let Some(root) = env::var_os("VKWARM_HOME").filter(|root| !root.is_empty()) {
            let root = std::path::absolute(root).map_err(|_| NoHome)?;
            return Ok(Self { data: root.clone(), state: root });
        }
        let ours = |base: Option<PathBuf>| base.map(|base| base.join("vkwarm")).ok_or(NoHome);
        Ok(Self { data: ours(dirs::data_dir())?, state: ours(dirs::state_dir())? })
    }

    /// The ledger's file.
    pub fn ledger(&self) -> PathBuf {
        self.state.join("ledger.sqlite")
    }

    /// The folder in which running warm-ups announce themselves.
    pub fn running(&self) -> PathBuf {
        self.state.join("running")
    }

    /// The folder for what belongs beside a cache, where that place cannot be written.
    pub fn spare(&self) -> PathBuf {
        self.state.join("spare")
    }

    /// The folder that holds a folder for each app.
    pub fn apps(&self) -> PathBuf {
        self.data.join("apps")
    }

    /// The cache of `app`.
    pub fn cache_of(&self, app: &str) -> Cache {
        Cache { app: Some(app.into()), path: self.apps().join(folder_name(app)).join(CACHE_NAME) }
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
            let name = folder.file_name();
            let app = percent_decode_str(&name.to_string_lossy()).decode_utf8_lossy().into_owned();
            caches.push(Cache { app: Some(app), path: folder.path().join(CACHE_NAME) });
        }
        caches.retain(Cache::has_anything);
        caches.sort_by(|a, b| a.app.cmp(&b.app));
        Ok(caches)
    }
}

/// A folder name for any app name: one component, not hidden, and different for different names.
fn folder_name(app: &str) -> String {
    let mut name = utf8_percent_encode(app, ESCAPED).to_string();
    if name.starts_with('.') {
        name.replace_range(..1, "%2E");
    }
    if name.len() > MAX_FOLDER_NAME {
        name.truncate(MAX_FOLDER_NAME - 33);
        name = format!("{name}-{}", Hash::of(app.as_bytes()));
    }
    name
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_apps_name_never_leaves_its_folder() {
        assert_eq!(folder_name("Half-Life_2.exe"), "Half-Life_2.exe");
        assert_eq!(folder_name(".."), "%2E.");
        assert_eq!(folder_name("../a b\n"), "%2E.%2Fa%20b%0A");
        assert_eq!(folder_name("a%2Fb"), "a%252Fb");
    }

    #[test]
    fn long_names_are_cut_and_stay_apart() {
        let (one, other) = (folder_name(&"é".repeat(300)), folder_name(&"é".repeat(301)));
        assert_eq!(one.len(), MAX_FOLDER_NAME);
        assert_ne!(one, other);
    }
}
