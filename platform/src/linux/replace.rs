//! Replacing a file that others have open, which Linux does in one step.

use std::{fs, io, path::Path};

use tempfile::{Builder, NamedTempFile};

/// Renames the file `new` to `path`. Whoever has the old file open keeps reading that. After an
/// error both files are as they were.
pub fn replace(new: &Path, path: &Path) -> io::Result<()> {
    fs::rename(new, path)
}

/// Does nothing: [`replace`] cannot be cut short.
pub fn undo_unfinished_replace(_path: &Path) {}

/// Makes a temporary file that [`persist`] can take.
pub fn create_temporary(builder: &Builder, folder: &Path) -> io::Result<NamedTempFile> {
    builder.tempfile_in(folder)
}

/// Leaves the file at `path` to this user. A temporary file is that already, unless its builder says
/// otherwise.
pub fn make_private(_path: &Path) -> io::Result<()> {
    Ok(())
}

/// Has the temporary `file` [`replace`] the one at `path`.
pub fn persist(file: NamedTempFile, path: &Path) -> io::Result<()> {
    Ok(file.persist(path).map(drop)?)
}

/// Deletes a file. Its name is free at once, even if the file is open.
pub fn remove(path: &Path) -> io::Result<()> {
    std::fs::remove_file(path)
}
