//! Notification of changes to files, through inotify.
#![allow(unsafe_code)]

use std::{
    collections::HashSet,
    ffi::{OsStr, OsString},
    io,
    mem::MaybeUninit,
    os::{fd::OwnedFd, unix::ffi::OsStrExt},
    path::{Path, PathBuf},
};

use rustix::{
    fs::inotify::{self, CreateFlags, WatchFlags},
    io::Errno,
};
use tokio::io::{Interest, unix::AsyncFd};

const ITSELF: WatchFlags = WatchFlags::MOVE_SELF.union(WatchFlags::DELETE_SELF);
const ENTRIES: WatchFlags = WatchFlags::CREATE.union(WatchFlags::DELETE).union(WatchFlags::MOVE);
const CONTENTS: WatchFlags = ENTRIES.union(WatchFlags::CLOSE_WRITE).union(WatchFlags::ATTRIB);

/// A watch on the files that some paths lead to now. After a change the paths may lead elsewhere,
/// so make a new watch.
pub struct Watch {
    inotify: AsyncFd<OwnedFd>,
    /// The entries that matter in each folder that is watched only for some.
    entries: HashSet<(i32, OsString)>,
    /// The watches in which every entry matters.
    whole: HashSet<i32>,
}

impl Watch {
    /// Watches files and folders, which need not exist yet.
    pub fn new(paths: impl IntoIterator<Item = PathBuf>) -> io::Result<Self> {
        let inotify = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK)?;
        // SAFETY: an `OwnedFd` stays open and the same until it is dropped, and is never swapped.
        let inotify = unsafe { AsyncFd::register_with_interest(inotify, Interest::READABLE) }?;
        let mut watch = Self { inotify, entries: HashSet::new(), whole: HashSet::new() };
        for path in paths {
            for path in path.canonicalize().into_iter().chain(std::path::absolute(&path)) {
                watch.add_ancestors(&path)?;
            }
            if let Some(id) = watch.add(&path, ITSELF | CONTENTS)? {
                watch.whole.insert(id);
            }
        }
        Ok(watch)
    }

    /// Watches the folders above `path`. They may be busy, so their entries are watched only where
    /// the next component cannot report its own replacement: it is a link, or it is missing.
    fn add_ancestors(&mut self, path: &Path) -> io::Result<()> {
        for step in path.ancestors() {
            let Some((folder, name)) = step.parent().zip(step.file_name()) else { continue };
            let reports_own_replacement = step.symlink_metadata().is_ok_and(|it| !it.is_symlink());
            let flags = if reports_own_replacement { ITSELF } else { ITSELF | ENTRIES };
            if let Some(id) = self.add(folder, flags)? {
                self.entries.insert((id, name.into()));
            }
        }
        Ok(())
    }

    fn add(&self, path: &Path, flags: WatchFlags) -> io::Result<Option<i32>> {
        match inotify::add_watch(&self.inotify, path, flags | WatchFlags::MASK_ADD) {
            Err(error @ (Errno::NOSPC | Errno::NOMEM)) => Err(error.into()),
            added => Ok(added.ok()),
        }
    }

    /// Waits until one of the paths may have changed.
    pub async fn changed(&self) {
        let _ = self.inotify.async_io(Interest::READABLE, |inotify| self.read(inotify)).await;
    }

    /// Reads until an event matters, or there is none left.
    fn read(&self, inotify: &OwnedFd) -> io::Result<()> {
        let mut buffer = [MaybeUninit::uninit(); 4096];
        let mut events = inotify::Reader::new(inotify, &mut buffer);
        loop {
            let event = events.next()?;
            let Some(name) = event.file_name() else { return Ok(()) };
            let entry = (event.wd(), OsStr::from_bytes(name.to_bytes()).into());
            if self.whole.contains(&event.wd()) || self.entries.contains(&entry) {
                return Ok(());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::{fs, os::unix::fs::symlink};

    use super::*;

    /// Whether `change` is heard by a watch on `watched`, where `link` leads to `one`, which
    /// holds `lib/driver`.
    fn hears(
        watched: &str,
        change: impl FnOnce(&dyn Fn(&str) -> PathBuf) -> io::Result<()>,
    ) -> bool {
        let folder = tempfile::tempdir().unwrap();
        let at = |name: &str| folder.path().join(name);
        fs::create_dir_all(at("one/lib")).unwrap();
        fs::write(at("one/lib/driver"), "1").unwrap();
        symlink("one", at("link")).unwrap();
        crate::event_loop::block_on(async {
            let watch = Watch::new([at(watched)]).unwrap();
            change(&at).unwrap();
            watch.read(watch.inotify.get_ref()).is_ok()
        })
    }

    #[test]
    fn every_way_of_updating_a_file_is_heard() {
        let driver = "link/lib/driver";
        assert!(hears(driver, |at| fs::write(at("one/lib/driver"), "2")));
        assert!(hears(driver, |at| {
            let _in_use = fs::File::open(at(driver))?;
            fs::write(at("new"), "2").and_then(|()| fs::rename(at("new"), at(driver)))
        }));
        assert!(hears(driver, |at| fs::rename(at("one"), at("old"))));
        assert!(hears(driver, |at| {
            symlink("two", at("new")).and_then(|()| fs::rename(at("new"), at("link")))
        }));
        assert!(hears("one/lib", |at| fs::write(at("one/lib/another"), "")));
        assert!(hears("one/share/icd.d", |at| fs::create_dir(at("one/share"))));
    }

    #[test]
    fn neighbours_are_not() {
        assert!(!hears("link/lib/driver", |at| fs::write(at("one/lib/another"), "")));
        assert!(!hears("one/share/icd.d", |at| fs::create_dir(at("one/other"))));
    }
}
