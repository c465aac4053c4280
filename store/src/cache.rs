//! A program's cache file, and what it is called.

use std::{
    fs,
    path::{Path, PathBuf},
};

use vkwarm_cache_format::{self as cache, Folder, Snapshot};
use vkwarm_platform::temporary::TemporaryFolder;
use vkwarm_protocol::home::BACKUP_NAME;
use vkwarm_recipe::Hash;

use crate::error::{Error, Result};

/// A program's cache. The file need not exist yet.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Cache {
    /// The program's name, unless the file was named directly.
    pub app: Option<String>,
    /// The file, by an absolute path.
    #[serde(rename = "cache", serialize_with = "crate::text::lossy_path")]
    pub path: PathBuf,
    /// Whether it is in an app's folder of the home, and not where the user chose.
    #[serde(skip)]
    pub is_in_home: bool,
}

/// Whether the file at `path` is a cache with something in it, which no output may replace.
pub fn is_a_cache(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|file| file.is_file() && file.len() > 0)
        && Snapshot::open_without_salvage(path).is_ok()
}

/// Whether the file at `path` is the backup of a cache, which no output may replace.
pub fn is_a_backup(path: &Path) -> bool {
    let neighbours = [vkwarm_protocol::home::CACHE_NAME, "lock"];
    let is_in_place = |path: PathBuf| {
        path.ends_with(BACKUP_NAME) && neighbours.iter().any(|it| path.with_file_name(it).exists())
    };
    path.canonicalize().is_ok_and(is_in_place)
}

impl Cache {
    /// The cache that is the file `path`, and no app's.
    pub fn at(path: &Path) -> Self {
        let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
        Self { app: None, path, is_in_home: false }
    }

    /// Returns the cache if its file is missing, damaged, or readable by this release.
    pub fn checked(self) -> Result<Self> {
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

    /// The path of the backup seed. For a cache that the user placed, it is in the companion
    /// folder, because vkwarm may write nowhere else beside such a cache.
    pub fn backup_path(&self) -> PathBuf {
        match self.is_in_home && self.path.ends_with(vkwarm_protocol::home::CACHE_NAME) {
            true => self.path.with_file_name(BACKUP_NAME),
            false => Folder::of(&self.path).path().join(BACKUP_NAME),
        }
    }

    /// The ledger's key for what it remembers of this cache on `topic`.
    pub(crate) fn key(&self, topic: &str) -> String {
        format!("{topic}/{}", Hash::of(self.path.as_os_str().as_encoded_bytes()))
    }

    /// Whether the file exists, a program has recorded parts for it, or it is an app's and has a
    /// backup. A broken link and a file in a folder that cannot be read both count, so that using the
    /// cache reports them.
    pub fn has_anything(&self) -> bool {
        let may_exist = match self.path.symlink_metadata() {
            Ok(_) => true,
            Err(error) => error.kind() == std::io::ErrorKind::PermissionDenied,
        };
        may_exist
            || Folder::of(&self.path).parts().is_ok_and(|parts| !parts.is_empty())
            || self.is_in_home && self.backup_path().exists()
    }

    /// The file's size.
    pub fn size(&self) -> u64 {
        fs::metadata(&self.path).map_or(0, |file| file.len())
    }

    /// The cache's name in messages: its app's name if it is in the home, else its path.
    pub fn title(&self) -> String {
        self.app
            .clone()
            .filter(|_| self.is_in_home)
            .unwrap_or_else(|| self.path.display().to_string())
    }
}

/// A cache that lasts as long as this value, for commands that look at inputs and keep nothing.
pub struct TempCache {
    /// The cache.
    pub cache: Cache,
    folder: TemporaryFolder,
}

impl TempCache {
    /// An empty cache in the system's folder for temporary files.
    pub fn new() -> Result<Self> {
        let folder = TemporaryFolder::new_in(&std::env::temp_dir());
        let folder = folder.map_err(Error::file("write in", std::env::temp_dir()))?;
        Ok(Self { cache: Cache::at(&folder.path().join("cache")), folder })
    }

    /// The cache's folder. Other files put in it are deleted with the cache.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }
}
