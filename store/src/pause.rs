//! How `vkwarm pause` finds running work and pauses it.
//!
//! Running work announces itself with a locked file that lists its caches. A pause is a second file
//! beside that one, so it applies to the work that runs now and never to a later run.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
};

use tempfile::NamedTempFile;
use vkwarm_platform::os_str;

use crate::{cache::Cache, context::Context, home::Home, lock};

const PAUSE_EXTENSION: &str = "paused";

/// The file by which `vkwarm pause` finds this process. Dropping it removes the file and any pause.
pub struct Announcement(Option<NamedTempFile>);

impl Announcement {
    /// Announces work on `caches`, and has the context's control obey a pause of it. Without a home
    /// that can be written, the work cannot be paused.
    pub fn new<'a>(caches: impl IntoIterator<Item = &'a Cache>, context: &Context) -> Self {
        let announce = |home: &Home| {
            fs::create_dir_all(home.running())?;
            // Reading the announcements removes those of killed processes.
            announcements(home).for_each(drop);
            let mut file = tempfile::Builder::new().prefix("work-").tempfile_in(home.running())?;
            lock::briefly_held(file.as_file(), file.path()).map_err(io::Error::other)?;
            let names = caches.into_iter().map(|cache| cache.path.as_os_str().as_encoded_bytes());
            file.write_all(&Vec::from_iter(names).join(&0)).map(|()| file)
        };
        let file = context.home.as_ref().map(announce).and_then(io::Result::ok);
        if let Some(file) = &file {
            context.control.pause_while_exists(file.path().with_extension(PAUSE_EXTENSION));
        }
        Self(file)
    }

    /// The file that exists while the work is paused, for the processes that do the work.
    pub fn pause_file(&self) -> Option<PathBuf> {
        self.0.as_ref().map(|file| file.path().with_extension(PAUSE_EXTENSION))
    }

    /// Ends a `vkwarm pause`, because the work that it was meant for is over.
    pub fn end_pause(&self) {
        let _ = self.pause_file().map(fs::remove_file);
    }
}

impl Drop for Announcement {
    fn drop(&mut self) {
        // The announcement goes first, so that no new pause can be left behind without it.
        let _ = self.0.as_ref().map(fs::remove_file);
        self.end_pause();
    }
}

/// Pauses or resumes the running work on `cache`, or on every cache if it is `None`. Returns the
/// number of announcements that matched.
pub fn set_paused(home: &Home, cache: Option<&Path>, paused: bool) -> io::Result<u64> {
    let mut count = 0;
    for (path, caches) in announcements(home) {
        let marker = path.with_extension(PAUSE_EXTENSION);
        if cache.is_none_or(|wanted| caches.iter().any(|cache| is_same_file(cache, wanted))) {
            count += 1;
            match paused {
                true => drop(File::create(marker)?),
                false => drop(fs::remove_file(marker)),
            }
        }
    }
    Ok(count)
}

/// The announcement of each running process, with the caches that it names.
fn announcements(home: &Home) -> impl Iterator<Item = (PathBuf, Vec<PathBuf>)> {
    let entries = fs::read_dir(home.running()).into_iter().flatten().flatten();
    let paths = entries.map(|entry| entry.path()).filter(|path| path.extension().is_none());
    paths.filter_map(|path| announced(&path).map(|caches| (path, caches)))
}

/// The caches that the announcement at `path` names. If its process has died, the announcement is
/// removed and the result is `None`.
fn announced(path: &Path) -> Option<Vec<PathBuf>> {
    let names = fs::read(path).ok().filter(|names| !names.is_empty())?;
    if vkwarm_platform::lock::try_shared(&File::open(path).ok()?).is_ok() {
        let _ = [path, &path.with_extension(PAUSE_EXTENSION)].map(fs::remove_file);
        return None;
    }
    Some(names.split(|&byte| byte == 0).map(|name| os_str::from_vec(name.into()).into()).collect())
}

fn is_same_file(one: &Path, other: &Path) -> bool {
    one == other || one.canonicalize().is_ok_and(|one| other.canonicalize().is_ok_and(|o| o == one))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pause_reaches_only_the_named_caches_work_and_ends_with_it() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::under(folder.path());
        let (game, other) = (home.cache_of("game"), home.cache_of("other"));
        let context = Context::silent(Some(home.clone()));
        // The second round shows that a control obeys its latest announcement.
        for _ in 0..2 {
            let announcement = Announcement::new([&game], &context);
            assert_eq!(set_paused(&home, Some(&other.path), true).unwrap(), 0);
            assert!(!context.control.is_paused());
            for (cache, paused) in [(Some(&*game.path), true), (None, false), (None, true)] {
                assert_eq!(set_paused(&home, cache, paused).unwrap(), 1);
                assert_eq!(context.control.is_paused(), paused);
            }
            drop(announcement);
            assert!(!context.control.is_paused());
            assert_eq!(fs::read_dir(home.running()).unwrap().count(), 0);
        }
    }

    #[test]
    fn the_announcement_of_a_dead_process_is_removed_and_not_counted() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::under(folder.path());
        fs::create_dir_all(home.running()).unwrap();
        fs::write(home.running().join("work-unlocked"), "/cache").unwrap();
        assert_eq!(set_paused(&home, None, true).unwrap(), 0);
        assert_eq!(fs::read_dir(home.running()).unwrap().count(), 0);
    }
}
