//! Replacing a file that others have open.
//!
//! NTFS does that in one step. FAT, exFAT, many network shares and Wine refuse, but let an open file
//! be renamed. There the old file steps aside as `NAME.replaced` first, from where
//! [`undo_unfinished_replace`] brings it back if the process dies before the second step.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    thread,
    time::{Duration, Instant},
};

use tempfile::{Builder, NamedTempFile};
use windows_sys::Win32::Foundation::{ERROR_ACCESS_DENIED, ERROR_SHARING_VIOLATION};

pub use super::file_rights::make_private;
use super::handle::has_code;
use crate::types::TEMPORARY_PREFIX;

/// How long a program that forbids renaming, such as a virus scanner, is waited for.
const SHARING_TIMEOUT: Duration = Duration::from_secs(1);
const RETRY_INTERVAL: Duration = Duration::from_millis(10);

/// Renames the file `new` to `path`. Whoever has the old file open keeps reading that. After an
/// error both files are as they were.
pub fn replace(new: &Path, path: &Path) -> io::Result<()> {
    let began = Instant::now();
    loop {
        let result = fs::rename(new, path).or_else(|error| {
            let is_replaceable =
                fs::metadata(path).is_ok_and(|it| it.is_file() && !it.permissions().readonly());
            match has_code(&error, ERROR_ACCESS_DENIED) && is_replaceable {
                true => replace_in_two_steps(new, path),
                false => Err(error),
            }
        });
        let is_busy = result.as_ref().is_err_and(|error| has_code(error, ERROR_SHARING_VIOLATION));
        if !is_busy || began.elapsed() > SHARING_TIMEOUT {
            return result;
        }
        thread::sleep(RETRY_INTERVAL);
    }
}

/// Brings back the old file at `path` if a process died while it [replaced](replace) that. No other
/// process may be replacing it now.
pub fn undo_unfinished_replace(path: &Path) {
    let aside = aside_path(path);
    match path.try_exists() {
        Ok(false) => drop(fs::rename(aside, path)),
        Ok(true) if aside.exists() => drop(remove(&aside)),
        _ => {}
    }
}

fn replace_in_two_steps(new: &Path, path: &Path) -> io::Result<()> {
    let aside = aside_path(path);
    fs::rename(path, &aside)?;
    fs::rename(new, path).inspect_err(|_| drop(fs::rename(&aside, path)))?;
    let _ = remove(&aside);
    Ok(())
}

/// Deletes a file. Its name is free at once, even if the file is open.
pub fn remove(path: &Path) -> io::Result<()> {
    // Except on NTFS, a deleted file keeps its name while it is open, so it gets a random one first.
    let folder = path.with_file_name("");
    let move_away =
        || Builder::new().prefix(TEMPORARY_PREFIX).make_in(folder, |to| fs::rename(path, to));
    match path.is_file().then(move_away) {
        Some(Ok(moved)) => moved.close(),
        _ => fs::remove_file(path),
    }
}

fn aside_path(path: &Path) -> PathBuf {
    path.with_added_extension("replaced")
}

/// Makes a temporary file that [`persist`] can take. It lacks the attribute that `tempfile` would
/// give it, with which Windows avoids writing a file to the disk.
pub fn create_temporary(builder: &Builder, folder: &Path) -> io::Result<NamedTempFile> {
    builder.make_in(folder, |path| File::create_new(path))
}

/// Has the temporary `file` [`replace`] the one at `path`.
pub fn persist(mut file: NamedTempFile, path: &Path) -> io::Result<()> {
    replace(file.path(), path).map(|()| file.disable_cleanup(true))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_was_left_aside_comes_back_unless_its_replacement_is_there() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("cache");
        for content in ["old", "older"] {
            fs::write(aside_path(&path), content).unwrap();
            undo_unfinished_replace(&path);
            assert_eq!(fs::read(&path).unwrap(), b"old");
            assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
        }
    }

    #[test]
    fn a_reader_that_forbids_renaming_leaves_both_files_as_they_were() {
        use std::os::windows::fs::OpenOptionsExt;
        let folder = tempfile::tempdir().unwrap();
        let [new, path] = ["new", "old"].map(|name| folder.path().join(name));
        fs::write(&new, "new").and_then(|()| fs::write(&path, "old")).unwrap();
        let sharing = windows_sys::Win32::Storage::FileSystem::FILE_SHARE_READ;
        let _reader = File::options().read(true).share_mode(sharing).open(&path).unwrap();
        assert!(replace(&new, &path).is_err());
        assert_eq!([new, path].map(|it| fs::read(it).unwrap()), [b"new", b"old"]);
    }
}
