//! How far a file has been imported, so that only what is new in it is read again.

use std::{fs::File, io, path::Path};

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
}

/// The offset up to which the file at `path` needs no importing.
pub fn imported_until(snapshot: &Snapshot, path: &Path, now: FileVersion) -> Result<u64> {
    let Some(mark) = notes::read::<Bookmark>(snapshot, &key(path))? else { return Ok(0) };
    let appended = || {
        now.inode == mark.version.inode
            && now.size > mark.version.size
            && hash_before(path, mark.offset).is_ok_and(|context| context == mark.context)
    };
    Ok(if now == mark.version || appended() { mark.offset } else { 0 })
}

/// The record that says that `version` of the file was imported up to `offset`.
pub fn place(path: &Path, version: FileVersion, offset: u64) -> Option<Record> {
    let context = hash_before(path, offset).ok()?;
    Some(notes::record(key(path), &Bookmark { version, offset, context }))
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
    let path = path.canonicalize().unwrap_or_else(|_| path.into());
    format!("{PREFIX}{}", Hash::of(path.as_os_str().as_encoded_bytes()))
}

fn hash_before(path: &Path, offset: u64) -> io::Result<Hash> {
    let start = offset.saturating_sub(HASHED_BYTES);
    let mut bytes = vec![0; (offset - start) as usize];
    file::read_exact_at(&File::open(path)?, &mut bytes, start)?;
    Ok(Hash::of(&bytes))
}
