//! The home on a small tmpfs, and the faults that happen to it.

use std::{
    collections::BTreeSet,
    env,
    fs::{self, File, Permissions},
    os::unix::fs::{FileExt, MetadataExt, PermissionsExt},
    path::{Path, PathBuf},
    process::Command,
    time::{Duration, SystemTime},
};

use fastrand::Rng;
use rustix::fs::{FallocateFlags, fallocate, statvfs};
use vkwarm_cache_format::Folder;

use crate::{
    copies::{self, CACHE_HEADER_SIZE, Copies, Piece, SLOT_OFFSETS, SLOT_SIZE},
    steps::{Fault, Target},
};

/// Names the tmpfs, in the process that runs inside the namespace.
const DISK_VARIABLE: &str = "VKWARM_MODEL_DISK";
/// With the default `keep_free`, a run would stop before any write fails.
const CONFIG: &str = "jobs = 1\n[disk]\nkeep_free = 0\n[daemon]\nsettle = 0.01";

/// Calls `body` in a second process of the test named `test`. That has a tmpfs of its own, and
/// lacks root's right to ignore a file's mode.
pub fn with_small_disk(test: &str, body: impl FnOnce(&mut Disk)) {
    match env::var_os(DISK_VARIABLE) {
        Some(root) => body(&mut Disk { root: root.into(), unreadable: Vec::new(), changes: 0 }),
        None => {
            let root = tempfile::tempdir().unwrap();
            let script = format!(
                "mount -t tmpfs -o size=3M none \"${DISK_VARIABLE}\" && \
                 exec setpriv --inh-caps=-all --bounding-set=-all \"$@\""
            );
            let mut command = Command::new("unshare");
            command.args(["--map-root-user", "--mount", "sh", "-c", &script, "sh"]);
            command.arg(env::current_exe().unwrap()).env(DISK_VARIABLE, root.path());
            command.args(["--exact", test, "--ignored", "--nocapture"]);
            assert!(command.status().unwrap().success());
        }
    }
}

/// A file that the product may not open.
struct Unreadable {
    file: File,
    /// What it holds, if it is the backup.
    backed_up: BTreeSet<Piece>,
}

pub struct Disk {
    root: PathBuf,
    unreadable: Vec<Unreadable>,
    /// How many times a file has been damaged.
    changes: u64,
}

impl Disk {
    pub fn home(&self) -> PathBuf {
        self.root.join("home")
    }

    pub fn cache(&self) -> PathBuf {
        self.home().join("apps/game/cache.vkw")
    }

    fn backup(&self) -> PathBuf {
        self.cache().with_file_name("recorded.seed")
    }

    fn filler(&self) -> PathBuf {
        self.root.join("filler")
    }

    fn parts(&self) -> Vec<PathBuf> {
        let parts = Folder::of(self.cache()).parts().unwrap();
        parts.iter().map(|part| part.path().into()).collect()
    }

    /// Leaves an empty disk, with a home that has only its configuration.
    pub fn reset(&mut self) {
        self.remove_obstacles();
        let _ = fs::remove_dir_all(self.home());
        fs::create_dir(self.home()).unwrap();
        fs::write(self.home().join("config.toml"), CONFIG).unwrap();
    }

    pub fn remove_obstacles(&mut self) {
        self.make_all_readable();
        let _ = fs::remove_file(self.filler());
    }

    pub fn is_filled(&self) -> bool {
        self.filler().exists()
    }

    pub fn has_unreadable_files(&self) -> bool {
        !self.unreadable.is_empty()
    }

    pub fn has_app(&self) -> bool {
        self.cache().exists() || self.backup().exists() || !self.parts().is_empty()
    }

    /// The files that only a running process has a use for.
    pub fn temporary_files(&self) -> Vec<PathBuf> {
        let is_temporary = |path: &PathBuf| {
            let name = path.file_name().unwrap().to_string_lossy();
            name == "staged" || name.starts_with(".tmp") || name.starts_with("launch-")
        };
        let all = walkdir::WalkDir::new(self.home().join("apps")).into_iter().flatten();
        let parts = self.parts().into_iter().filter(|it| !copies::is_newer_part(&self.read(it)));
        all.map(walkdir::DirEntry::into_path).filter(is_temporary).chain(parts).collect()
    }

    pub fn copies(&self) -> Copies {
        let backup = match self.as_unreadable(&self.backup()) {
            Some(unreadable) => unreadable.backed_up.clone(),
            None => copies::in_backup(&self.backup()),
        };
        Copies {
            cache: copies::in_cache(&self.read(&self.cache())),
            parts: self.parts().iter().flat_map(|it| copies::in_part(&self.read(it))).collect(),
            backup,
        }
    }

    fn as_unreadable(&self, path: &Path) -> Option<&Unreadable> {
        let inode = path.metadata().ok()?.ino();
        self.unreadable.iter().find(|it| it.file.metadata().unwrap().ino() == inode)
    }

    /// The bytes of a file, whatever its mode. A missing one has none.
    fn read(&self, path: &Path) -> Vec<u8> {
        let Some(Unreadable { file, .. }) = self.as_unreadable(path) else {
            return fs::read(path).unwrap_or_default();
        };
        let mut bytes = vec![0; file.metadata().unwrap().len() as usize];
        file.read_exact_at(&mut bytes, 0).unwrap();
        bytes
    }

    /// Lets `fault` happen, and says what it did. `None` if it found nothing to happen to.
    pub fn apply(&mut self, fault: Fault, random: &mut Rng) -> Option<String> {
        match fault {
            Fault::Flip(target) => self.damage(target, random, |file, bytes, random| {
                let (offset, what) = choose_offset(target, bytes, random);
                file.write_all_at(&[bytes[offset] ^ random.u8(1..)], offset as u64).ok()?;
                Some(format!("at {offset} of {}{what}", bytes.len()))
            }),
            Fault::Truncate(target) => self.damage(target, random, |file, bytes, random| {
                let (size, what) = choose_offset(target, bytes, random);
                file.set_len(size as u64).unwrap();
                Some(format!("to {size} of {}{what}", bytes.len()))
            }),
            Fault::ZeroCache => self.damage(Target::Cache, random, |file, bytes, random| {
                let size = bytes.len().min(if random.bool() { CACHE_HEADER_SIZE } else { !0 });
                file.write_all_at(&vec![0; size], 0).ok()?;
                Some(format!("{size} of {} bytes", bytes.len()))
            }),
            Fault::MakeUnreadable(target) => {
                let path = self.choose(target, random)?;
                let (file, backed_up) = (File::open(&path).ok()?, copies::in_backup(&path));
                file.set_permissions(Permissions::from_mode(0o000)).unwrap();
                assert!(File::open(&path).is_err(), "this process ignores the modes of files");
                self.unreadable.push(Unreadable { file, backed_up });
                Some(path.display().to_string())
            }
            Fault::MakeAllReadable => {
                let count = self.unreadable.len();
                self.make_all_readable();
                (count > 0).then(|| format!("{count} files"))
            }
            Fault::FillDisk => {
                let _ = fs::remove_file(self.filler());
                let space = statvfs(&self.root).unwrap();
                let pages = [0, random.u64(1..6), random.u64(6..40)][random.usize(..3)];
                let size = (space.f_bavail - pages) * space.f_frsize;
                let filler = File::create(self.filler()).unwrap();
                fallocate(filler, FallocateFlags::empty(), 0, size).unwrap();
                Some(format!("{pages} pages are free"))
            }
            Fault::EmptyDisk => fs::remove_file(self.filler()).ok().map(|()| "emptied".into()),
        }
    }

    fn make_all_readable(&mut self) {
        for Unreadable { file, .. } in self.unreadable.drain(..) {
            file.set_permissions(Permissions::from_mode(0o644)).unwrap();
        }
    }

    fn choose(&self, target: Target, random: &mut Rng) -> Option<PathBuf> {
        match target {
            Target::Cache => Some(self.cache()),
            Target::Backup => Some(self.backup()),
            Target::Part => random.choice(self.parts()),
            Target::Ledger => Some(self.home().join("ledger.sqlite")),
        }
    }

    fn damage(
        &mut self,
        target: Target,
        random: &mut Rng,
        change: impl FnOnce(&File, &[u8], &mut Rng) -> Option<String>,
    ) -> Option<String> {
        let path = self.choose(target, &mut random.fork())?;
        let bytes = fs::read(&path).ok().filter(|bytes| !bytes.is_empty())?;
        let file = File::options().write(true).open(path).unwrap();
        let what = change(&file, &bytes, &mut random.fork());
        // Steps follow each other within one tick of the file system's clock, so the write alone
        // would change the file's time in some runs and not in others.
        self.changes += 1;
        file.set_modified(SystemTime::now() - Duration::from_micros(self.changes)).unwrap();
        what
    }
}

/// An offset in a file. Most of a cache is padding, index and results, so recordings and the header
/// are chosen more often than their size alone would have them.
fn choose_offset(target: Target, bytes: &[u8], random: &mut Rng) -> (usize, String) {
    let frame = random.choice(copies::frames(bytes, 0));
    match (random.u8(..10), frame) {
        (0..5, Some(frame)) => (random.usize(frame.bytes), format!(", in {:?}", frame.piece)),
        (5, _) => {
            let slot = if target == Target::Cache { SLOT_OFFSETS[random.usize(..2)] } else { 0 };
            ((slot + random.usize(..SLOT_SIZE)) % bytes.len(), String::new())
        }
        _ => (random.usize(..bytes.len()), String::new()),
    }
}
