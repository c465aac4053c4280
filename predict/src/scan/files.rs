//! Lists the files of a folder.

use std::{
    fs, io,
    path::{Path, PathBuf},
    time::SystemTime,
};

use walkdir::WalkDir;

/// A regular file, with what tells whether it has changed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File {
    /// Where it is: the listed folder, joined with the rest.
    pub path: PathBuf,
    /// Its length in bytes.
    pub size: u64,
    /// When it was last written to.
    pub modified: SystemTime,
}

/// What a folder holds.
#[derive(Debug, Default)]
pub struct Listing {
    /// Its files at any depth, by name.
    pub files: Vec<File>,
    /// What could not be listed, and why.
    pub unreadable: Vec<(PathBuf, io::Error)>,
    /// Links to folders, which are not followed: they can form loops, and a Wine prefix has one to `/`.
    pub folder_links: Vec<PathBuf>,
}

/// The folder itself cannot be read.
#[derive(Debug, thiserror::Error)]
#[error("cannot scan {}: {cause}", path.display())]
pub struct RootError {
    /// The folder.
    pub path: PathBuf,
    /// The operating system's error.
    pub cause: io::Error,
}

/// Lists `root`, which may also be one file. Links to files are followed; devices, pipes and
/// sockets are left out.
pub fn list(root: &Path) -> Result<Listing, RootError> {
    let mut listing = Listing::default();
    for entry in WalkDir::new(root).sort_by_file_name() {
        match entry {
            Ok(entry) if entry.file_type().is_dir() => {}
            Ok(entry) => {
                if let Err(cause) = listing.add(entry.path(), entry.depth()) {
                    listing.unreadable.push((entry.into_path(), cause));
                }
            }
            Err(error) => {
                let path = error.path().unwrap_or(root).to_owned();
                let cause = error.into_io_error().unwrap_or_else(|| io::ErrorKind::Other.into());
                if path == root {
                    return Err(RootError { path, cause });
                }
                listing.unreadable.push((path, cause));
            }
        }
    }
    Ok(listing)
}

impl Listing {
    fn add(&mut self, path: &Path, depth: usize) -> io::Result<()> {
        let target = fs::metadata(path)?;
        if target.is_file() {
            self.files.push(File {
                path: path.into(),
                size: target.len(),
                modified: target.modified()?,
            });
        } else if target.is_dir() && depth > 0 {
            self.folder_links.push(path.into());
        }
        Ok(())
    }
}
