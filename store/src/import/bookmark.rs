//! How far a file has been imported, so that only what is new in it is read again.

use std::{
    collections::HashMap,
    fs::File,
    io,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use vkwarm_cache_format::{Record, Result, Snapshot};
use vkwarm_platform::file::{self, FileVersion};
use vkwarm_recipe::Hash;

use crate::notes;

/// The start of the key of each note that holds a [`Bookmark`].
const PREFIX: &str = "import/";
/// The key of the note that holds the cache's count of repairs when the bookmarks were placed.
const REPAIRS_NOTE: &str = "imported-under";
/// How many bytes before the bookmark must be unchanged for a longer file to count as appended to.
const HASHED_BYTES: u64 = 1 << 16;

/// A place in one version of a file.
#[derive(Debug, Serialize, Deserialize)]
struct Bookmark {
    version: FileVersion,
    offset: u64,
    /// The hash of the bytes just before `offset`.
    context: Hash,
    /// Whether the rest of this version is the cut-off start of an entry, which is of no use yet.
    #[serde(default)]
    is_cut_off: bool,
}

/// How much of a file needs no importing.
#[derive(Clone, Copy, Debug, Default)]
pub struct Imported {
    /// The offset at which an import would go on.
    pub until: u64,
    /// Whether an import would find nothing.
    pub is_whole: bool,
}

/// Finds the bookmarks of many files, and resolves each of their folders only once.
pub struct Bookmarks<'a> {
    snapshot: &'a Snapshot,
    real_folders: HashMap<PathBuf, Option<PathBuf>>,
}

impl<'a> Bookmarks<'a> {
    pub fn of(snapshot: &'a Snapshot) -> Self {
        Self { snapshot, real_folders: HashMap::new() }
    }

    /// How much of the file at `path`, whose version is `now`, has been imported.
    pub fn imported(&mut self, path: &Path, now: FileVersion) -> Result<Imported> {
        let key = self.real_path(path).map_or_else(|| key(path), |real| key_of_real(&real));
        let Some(mark) = notes::read::<Bookmark>(self.snapshot, &key)? else {
            return Ok(Imported::default());
        };
        let appended = || {
            now.inode == mark.version.inode
                && now.size > mark.version.size
                && hash_before(path, mark.offset).is_ok_and(|context| context == mark.context)
        };
        let is_same = now == mark.version;
        Ok(Imported {
            until: if is_same || appended() { mark.offset } else { 0 },
            is_whole: is_same && (mark.is_cut_off || mark.offset >= now.size),
        })
    }

    /// The canonical form of `path`, unless the file itself is a link.
    fn real_path(&mut self, path: &Path) -> Option<PathBuf> {
        let folder = path.parent().filter(|_| !path.is_symlink())?;
        let real =
            self.real_folders.entry(folder.into()).or_insert_with(|| folder.canonicalize().ok());
        Some(real.as_ref()?.join(path.file_name()?))
    }
}

/// The record that says that `version` of the file was imported up to `offset`. `is_cut_off` says
/// that no whole entry follows.
pub fn place(path: &Path, version: FileVersion, offset: u64, is_cut_off: bool) -> Option<Record> {
    let context = hash_before(path, offset).ok()?;
    Some(notes::record(key(path), &Bookmark { version, offset, context, is_cut_off }))
}

/// The records that have every input read whole again, because the cache has lost something.
pub fn forget_imports(snapshot: &Snapshot) -> Result<Vec<Record>> {
    notes::removals(snapshot, PREFIX)
}

/// The records that void the bookmarks if the cache has been repaired since they were placed.
pub fn void_after_repairs(snapshot: &Snapshot) -> Result<Vec<Record>> {
    let repairs = snapshot.revision().repairs;
    if notes::read(snapshot, REPAIRS_NOTE)? == Some(repairs) {
        return Ok(Vec::new());
    }
    Ok([forget_imports(snapshot)?, vec![notes::record(REPAIRS_NOTE, &repairs)]].concat())
}

/// The key of the note for the file at `path`. The path is hashed, so that a shared cache does not
/// reveal it.
pub fn key(path: &Path) -> String {
    key_of_real(&path.canonicalize().unwrap_or_else(|_| path.into()))
}

fn key_of_real(path: &Path) -> String {
    format!("{PREFIX}{}", Hash::of(path.as_os_str().as_encoded_bytes()))
}

fn hash_before(path: &Path, offset: u64) -> io::Result<Hash> {
    let start = offset.saturating_sub(HASHED_BYTES);
    let mut bytes = vec![0; (offset - start) as usize];
    file::read_exact_at(&File::open(path)?, &mut bytes, start)?;
    Ok(Hash::of(&bytes))
}
