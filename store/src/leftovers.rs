//! The files that killed processes, failed pulls and repairs leave beside a cache.
//!
//! Whoever uses such a file holds a lock, so one whose lock is free belongs to no running process.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use vkwarm_cache_format::Folder;
use vkwarm_platform::temporary::{self, entries, lock_if_free};
use vkwarm_protocol::home::CACHE_NAME;
use walkdir::WalkDir;

use crate::{cache::Cache, home::Home};

/// How long a file that was set aside, or the downloads of an unfinished pull, are kept.
const EXPIRY_DELAY: Duration = Duration::from_secs(7 * 24 * 60 * 60);
const SET_ASIDE_SUFFIX: &str = ".damaged";

/// Removes the leftovers of `cache`, except the recent ones that may still be of use. Returns the
/// bytes that remain.
pub fn sweep(cache: &Cache) -> u64 {
    Sweep::of_cache(cache, Some(EXPIRY_DELAY))
}

/// Removes all the leftovers of `cache`. Returns the bytes of those that could not be removed.
pub fn remove_all(cache: &Cache) -> u64 {
    Sweep::of_cache(cache, None)
}

/// Sweeps the folders of the home that belong to no cache.
pub fn sweep_home(home: &Home) {
    let mut sweep = Sweep { keep_for: Some(EXPIRY_DELAY), remaining: 0 };
    sweep.companion_folder(&home.fallback());
    sweep.remove_if_expired(&home.ledger().with_extension("damaged"));
    temporary::remove_abandoned(&home.config().with_file_name(""));
}

/// Where the damaged file that `name` describes is kept for a while.
pub(crate) fn set_aside_path(cache: &Cache, name: &str) -> PathBuf {
    Folder::of(&cache.path).path().join(format!("{name}{SET_ASIDE_SUFFIX}"))
}

/// Makes the time for which a set-aside file is kept start now, and not at its last change.
pub(crate) fn keep_from_now(path: &Path) {
    let touch = |file: File| file.set_modified(SystemTime::now());
    // Windows sets the time only of a file that is open for writing.
    let _ = File::open(path)
        .and_then(touch)
        .or_else(|_| touch(File::options().write(true).open(path)?));
}

struct Sweep {
    /// How long the files that may still be of use are kept.
    keep_for: Option<Duration>,
    /// The bytes of the leftovers that were kept, or could not be removed.
    remaining: u64,
}

impl Sweep {
    fn of_cache(cache: &Cache, keep_for: Option<Duration>) -> u64 {
        let mut sweep = Self { keep_for, remaining: 0 };
        if cache.is_in_home && cache.path.ends_with(CACHE_NAME) {
            sweep.unlocked(&cache.path.with_file_name(""), |name| name.starts_with(".tmp"));
        }
        sweep.companion_folder(Folder::of(&cache.path).path());
        sweep.remaining
    }

    fn companion_folder(&mut self, folder: &Path) {
        for path in entries(folder, |_| true) {
            match path.file_name().and_then(|name| name.to_str()).unwrap_or_default() {
                "staged" => self.under_lock(&folder.join("lock"), vec![path], Self::remove),
                "pull" => {
                    let (lock, packs) = (path.with_extension("lock"), entries(&path, |_| true));
                    self.under_lock(&lock, packs, Self::remove_if_expired);
                }
                "workers" => {
                    for scratch in entries(&path, |_| true) {
                        self.under_lock(&scratch, entries(&scratch, |_| true), Self::remove);
                    }
                }
                // The lock of this folder protects a new launch's folder until that has its own.
                "launches" => {
                    self.under_lock(&path, entries(&path, |_| true), Self::remove_if_unlocked);
                }
                name if name.ends_with(SET_ASIDE_SUFFIX) => self.remove_if_expired(&path),
                // Earlier releases wrote the layer's manifest to `manifest-PID` first.
                name if name.starts_with(".tmp") || name.starts_with("manifest-") => {
                    self.remove_if_unlocked(&path);
                }
                _ => {}
            }
        }
    }

    fn unlocked(&mut self, folder: &Path, wanted: impl Fn(&str) -> bool) {
        entries(folder, wanted).iter().for_each(|path| self.remove_if_unlocked(path));
    }

    /// Calls `remove` for each of `paths` if `lock` is free. With no paths the lock is not taken,
    /// so that no other process finds it busy.
    fn under_lock(&mut self, lock: &Path, paths: Vec<PathBuf>, remove: fn(&mut Self, &Path)) {
        if !paths.is_empty()
            && let Some(_lock) = lock_if_free(lock)
        {
            paths.iter().for_each(|path| remove(self, path));
        }
    }

    fn remove_if_unlocked(&mut self, path: &Path) {
        self.under_lock(path, vec![path.into()], Self::remove);
    }

    fn remove_if_expired(&mut self, path: &Path) {
        let age = fs::metadata(path).and_then(|it| it.modified()).ok().map(|it| it.elapsed());
        match (self.keep_for, age) {
            (Some(limit), Some(Ok(age))) if age < limit => self.remaining += size_of(path),
            _ => self.remove(path),
        }
    }

    fn remove(&mut self, path: &Path) {
        if temporary::remove(path).is_err() {
            self.remaining += size_of(path);
        }
    }
}

/// The bytes of a file, or of all the files under a folder.
fn size_of(path: &Path) -> u64 {
    let files = WalkDir::new(path).into_iter().flatten().filter(|it| it.file_type().is_file());
    files.filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum()
}
