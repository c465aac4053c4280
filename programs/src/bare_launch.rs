//! The folder of a launch that the daemon looks after, because no `vkwarm run` does.
//!
//! The layer makes it, and reports in it as in any launch folder. Each of the game's processes holds a
//! shared lock on one of its files, so the launch has ended once that lock is free, however the game
//! died and whatever container it ran in. One *attendant* claims the folder, and stores the launch.

use std::{
    fs::{self, File, TryLockError},
    io,
    path::{Path, PathBuf},
    time::SystemTime,
};

use serde::{Deserialize, Serialize};
use vkwarm_platform::{file, lock, temporary};
use vkwarm_protocol::{home::Home, launch::AttemptCounter, user_file};
use vkwarm_recipe::Hash;

use crate::app_name::Rule;

const DESCRIPTION: &str = "app.json";
const PROCESSES_LOCK: &str = "processes.lock";
const ATTENDANT_LOCK: &str = "attendant.lock";
/// Where nothing collects the folders, a launch past this many is recorded and served without one.
const MAX_FOLDERS: usize = 100;

/// Whose launch a folder is for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Description {
    /// The app's name.
    pub app: String,
    /// The rule that gave the name. `None` if `vkwarm run` has stored the launch already, and has
    /// left the folder only to have its pipelines compiled.
    pub rule: Option<Rule>,
}

/// A process's part in a launch. The launch goes on for as long as any process has one.
pub struct Membership {
    folder: PathBuf,
    _lock: File,
    _attempts: Option<AttemptCounter>,
}

impl Membership {
    /// Joins the running launch of the same app, as a game joins its launcher's, or else begins one.
    pub fn new(home: &Home, description: &Description) -> io::Result<Self> {
        let (all, prefix) = (folders(home), Hash::of(description.app.as_bytes()).to_string());
        let is_of_app = |folder: &&PathBuf| {
            folder
                .file_name()
                .is_some_and(|it| it.as_encoded_bytes().starts_with(prefix.as_bytes()))
        };
        let running = all.iter().filter(is_of_app).filter(|_| description.rule.is_some());
        match running.into_iter().find_map(|folder| Self::join(folder)) {
            Some(joined) => Ok(joined),
            None if all.len() >= MAX_FOLDERS => Err(io::ErrorKind::QuotaExceeded.into()),
            None => Self::begin(home, &prefix, description),
        }
    }

    fn join(folder: &Path) -> Option<Self> {
        let lock = File::open(folder.join(PROCESSES_LOCK)).ok()?;
        let is_running = matches!(lock::try_exclusive(&lock), Err(TryLockError::WouldBlock));
        (is_running && lock::try_shared(&lock).is_ok() && !file::is_deleted(&lock)).then(|| Self {
            folder: folder.into(),
            _lock: lock,
            _attempts: AttemptCounter::open(folder),
        })
    }

    fn begin(home: &Home, prefix: &str, description: &Description) -> io::Result<Self> {
        let parent = home.bare_launches();
        fs::create_dir_all(&parent)?;
        let folder = tempfile::TempDir::with_prefix_in(format!("{prefix}-"), &parent)?;
        let lock = File::create(folder.path().join(PROCESSES_LOCK))?;
        lock::try_shared(&lock)?;
        let attempts = AttemptCounter::create(folder.path()).ok();
        let draft = temporary::file_in(folder.path())?;
        fs::write(&draft, serde_json::to_vec(description)?)?;
        temporary::persist(draft, &folder.path().join(DESCRIPTION))?;
        // The daemon watches only the parent, and may have looked before the description was there.
        let _ = temporary::file_in(&parent);
        Ok(Self { folder: folder.keep(), _lock: lock, _attempts: attempts })
    }

    /// The folder for the layer's reports.
    pub fn folder(&self) -> &Path {
        &self.folder
    }
}

/// The folders of the launches that have begun and are not stored yet, the oldest first.
pub fn folders(home: &Home) -> Vec<PathBuf> {
    let mut folders = temporary::entries(&home.bare_launches(), |name| !name.starts_with('.'));
    let began =
        |folder: &PathBuf| fs::metadata(folder.join(DESCRIPTION)).and_then(|it| it.modified()).ok();
    folders.retain(|folder| began(folder).is_some());
    folders.sort_by_cached_key(began);
    folders
}

/// The sole right to store a launch.
pub struct Attendance {
    /// The launch's folder.
    pub folder: PathBuf,
    /// Whose launch it is.
    pub description: Description,
    processes: File,
    _claim: File,
}

impl Attendance {
    /// Claims the launch in `folder`, unless another process has. A damaged folder is removed.
    pub fn claim(folder: &Path) -> Option<Self> {
        let claim = File::options()
            .read(true)
            .create(true)
            .append(true)
            .open(folder.join(ATTENDANT_LOCK))
            .ok()?;
        lock::try_exclusive(&claim).ok().filter(|()| !file::is_deleted(&claim))?;
        let text = user_file::read_text(&folder.join(DESCRIPTION)).unwrap_or_default();
        let description =
            serde_json::from_str::<Description>(&text).ok().filter(|it| !it.app.is_empty());
        let Some((description, processes)) =
            description.zip(File::open(folder.join(PROCESSES_LOCK)).ok())
        else {
            let _ = fs::remove_dir_all(folder);
            return None;
        };
        Some(Self { folder: folder.into(), description, processes, _claim: claim })
    }

    /// Whether all of the game's processes have ended. After that, none can join.
    pub fn has_ended(&self) -> bool {
        lock::try_exclusive(&self.processes).is_ok()
    }

    /// When the layer last wrote in the folder.
    pub fn last_activity(&self) -> Option<SystemTime> {
        let files = temporary::entries(&self.folder, |name| name != ATTENDANT_LOCK);
        files.iter().filter_map(|file| fs::metadata(file).and_then(|it| it.modified()).ok()).max()
    }

    /// Removes the folder. The description goes first, so that no launch is stored twice.
    pub fn remove(self) -> io::Result<()> {
        fs::remove_file(self.folder.join(DESCRIPTION))?;
        let folder = self.folder.clone();
        drop(self);
        fs::remove_dir_all(folder)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlapping_processes_of_one_app_are_one_launch_with_one_attendant() {
        let root = tempfile::tempdir().unwrap();
        let home = Home {
            data: root.path().into(),
            state: root.path().into(),
            config: root.path().into(),
        };
        let start = |app: &str| {
            Membership::new(&home, &Description { app: app.into(), rule: Some(Rule::Program) })
                .unwrap()
        };
        let (launcher, game, other) = (start("a"), start("a"), start("b"));
        assert_eq!(launcher.folder(), game.folder());
        assert_ne!(launcher.folder(), other.folder());

        let attendance = Attendance::claim(game.folder()).unwrap();
        assert!(Attendance::claim(game.folder()).is_none());
        drop(launcher);
        assert!(!attendance.has_ended());
        drop(game);
        assert_ne!(start("a").folder(), attendance.folder);
        assert!(attendance.has_ended());
        attendance.remove().unwrap();
        assert_eq!(folders(&home).len(), 2);
    }
}
