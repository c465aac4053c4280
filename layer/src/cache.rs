//! The cache file, which others may create, grow, compact, cut short or delete at any time.

use std::{
    path::{Path, PathBuf},
    sync::{Arc, Mutex, RwLock},
};

use vkwarm_cache_format::Snapshot;
use vkwarm_platform::file::{self, FileId};

use crate::panics::ignore_poison;

/// Which file a path names now, and that file's length.
#[derive(Clone, Copy)]
struct FileState {
    id: FileId,
    size: u64,
}

impl FileState {
    fn of(path: &Path) -> Option<Self> {
        let (id, metadata) = file::id_and_metadata(path).ok()?;
        Some(Self { id, size: metadata.len() })
    }
}

pub struct Cache {
    path: PathBuf,
    /// The file's state at the last refresh. Only the thread that holds this lock may refresh.
    state: Mutex<Option<FileState>>,
    current: RwLock<Option<Arc<Snapshot>>>,
}

impl Cache {
    pub fn open(path: PathBuf) -> Self {
        let cache = Self { path, state: Mutex::default(), current: RwLock::default() };
        cache.refresh();
        cache
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The cache's contents as of the last refresh, or `None` if the file could not be read.
    pub fn snapshot(&self) -> Option<Arc<Snapshot>> {
        ignore_poison(self.current.read()).clone()
    }

    /// Brings the snapshot up to date with the file.
    pub fn refresh(&self) {
        let mut state = ignore_poison(self.state.lock());
        self.reload(&mut state);
    }

    /// Brings the snapshot up to date, unless another thread is doing so. It never waits for that
    /// one.
    pub fn try_refresh(&self) {
        if let Ok(mut state) = self.state.try_lock() {
            self.reload(&mut state);
        }
    }

    fn reload(&self, state: &mut Option<FileState>) {
        let now = FileState::of(&self.path);
        let before = std::mem::replace(state, now);
        let has_grown = before.zip(now).is_some_and(|(a, b)| a.id == b.id && a.size <= b.size);
        match self.snapshot() {
            Some(snapshot) if has_grown => drop(snapshot.refresh()),
            _ if now.is_none() && before.is_none() => {}
            // The file is new, shorter or gone. The old snapshot stays readable for those who hold
            // it, because it may have shaders that the new one lacks.
            _ => {
                let opened = Snapshot::open_without_salvage(&self.path).ok().map(Arc::new);
                let _closed_outside_the_lock =
                    std::mem::replace(&mut *ignore_poison(self.current.write()), opened);
            }
        }
    }
}
