//! Finds and checks the archives among the files and folders that a user names.

use std::{
    collections::{HashMap, HashSet, hash_map::Entry},
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
};

use vkwarm_platform::file::{self, FileId};
use walkdir::WalkDir;

use super::{
    container::{FILE_HEADER_SIZE, FileHeader},
    role::{self, Detection, Role},
};

/// An input that cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.to_string_lossy().escape_debug())]
pub struct InputError {
    /// The file or folder.
    pub path: PathBuf,
    /// What is wrong with it.
    pub cause: Cause,
}

/// Why an input cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// It is missing, or reading it failed.
    #[error("cannot be read: {0}")]
    Unreadable(#[from] io::Error),
    /// It is a pipe, a socket or a device.
    #[error("is not a plain file; save the archive to one first")]
    NotAFile,
    /// It has no bytes.
    #[error("is empty")]
    Empty,
    /// It does not start as an archive does.
    #[error("is not a Fossilize archive")]
    Foreign,
    /// Its format is from a later Fossilize.
    #[error("is a version {0} archive, newer than this vkwarm reads (5 and 6); update vkwarm")]
    Newer(u32),
    /// Its format is from an early Fossilize.
    #[error("is a version {0} archive, older than vkwarm reads (5 and 6); record it again")]
    Older(u32),
    /// It is an archive of something else.
    #[error("holds no pipelines (driver caches, video and whitelists are also named .foz)")]
    NoPipelines,
    /// It only says more about pipelines that no input holds.
    #[error("is a sidecar; name the archive that holds its pipelines too")]
    LoneSidecar,
    /// It is a folder database, and its temporary copy could not be written.
    #[error("cannot be copied to the folder for temporary files: {0}")]
    NotPacked(io::Error),
    /// It is a folder, and all in it was skipped.
    #[error("holds no .foz archive of pipelines ({skipped} skipped)")]
    NothingUsable {
        /// How many `.foz` files and unreadable folders it has.
        skipped: usize,
    },
}

/// One archive to import.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Archive {
    /// Where it is.
    pub path: PathBuf,
    /// What it holds.
    pub role: Role,
    /// Its size when it was found. What a running game appends later is left for the next import.
    pub length: u64,
    /// Entries that start before this offset were imported before, and are read only when a newer
    /// one refers to them. It is 0 until the caller sets it to an earlier import's
    /// [`reached`](super::ArchiveReport::reached).
    pub imported_until: u64,
}

/// The archives of one import, which resolve as one union.
#[derive(Debug, Default)]
pub struct Inputs {
    /// Each archive once, in the order named, and sorted by name within a folder.
    pub archives: Vec<Archive>,
    /// What was passed over in folders, and why.
    pub skipped: Vec<InputError>,
}

impl Inputs {
    /// Checks every path, and lists the archives. A file is known by its contents, whatever its
    /// name; a folder is searched at any depth for names that end in `.foz`, in any case.
    pub fn find(paths: &[PathBuf]) -> Result<Self, InputError> {
        let mut inputs = Self::default();
        for path in paths {
            if path.is_dir() {
                inputs.add_folder(path)?;
            } else {
                let archive = examine(path, Some(Role::Recipes));
                inputs.archives.push(archive.map_err(|cause| error(path, cause))?);
            }
        }
        let mut seen = HashMap::new();
        inputs.archives.retain(|archive| first_visit(&mut seen, &archive.path));
        match inputs.archives.first() {
            Some(first) if inputs.archives.iter().all(|each| each.role != Role::Recipes) => {
                Err(error(&first.path, Cause::LoneSidecar))
            }
            _ => Ok(inputs),
        }
    }

    fn add_folder(&mut self, folder: &Path) -> Result<(), InputError> {
        let (archives_before, skipped_before) = (self.archives.len(), self.skipped.len());
        let mut seen = HashMap::new();
        let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
        for entry in walk.filter_entry(|entry| {
            !entry.file_type().is_dir() || first_visit(&mut seen, entry.path())
        }) {
            match entry {
                Ok(entry) if entry.file_type().is_dir() || !is_named_foz(entry.path()) => {}
                Ok(entry) => self.add_found(entry.path())?,
                Err(failure) => self.add_failure(folder, failure)?,
            }
        }
        if self.archives.len() == archives_before {
            let skipped = self.skipped.len() - skipped_before;
            return Err(error(folder, Cause::NothingUsable { skipped }));
        }
        Ok(())
    }

    fn add_found(&mut self, path: &Path) -> Result<(), InputError> {
        match examine(path, None) {
            Ok(archive) => self.archives.push(archive),
            // An archive of a newer version may well hold pipelines, which only an update can read.
            // So it fails the import, and is not skipped.
            Err(cause @ Cause::Newer(_)) => return Err(error(path, cause)),
            Err(cause) => self.skipped.push(error(path, cause)),
        }
        Ok(())
    }

    fn add_failure(&mut self, folder: &Path, failure: walkdir::Error) -> Result<(), InputError> {
        let path = failure.path().unwrap_or(folder).to_owned();
        // A symbolic link to a parent folder gives no I/O error, and is ignored because it hides no
        // file.
        match failure.into_io_error() {
            Some(cause) if path == folder => return Err(error(folder, cause.into())),
            Some(cause) if path.is_dir() || is_named_foz(&path) => {
                self.skipped.push(error(&path, cause.into()));
            }
            _ => {}
        }
        Ok(())
    }
}

/// Checks the file at `path`, and finds its role. `without_entries` is the role to give an archive
/// that has no whole entry; with `None`, such an archive is refused.
fn examine(path: &Path, without_entries: Option<Role>) -> Result<Archive, Cause> {
    // Opening a pipe would wait for a writer.
    if !fs::metadata(path)?.is_file() {
        return Err(Cause::NotAFile);
    }
    let file = File::open(path)?;
    let length = file.metadata()?.len();
    let mut start = Vec::new();
    (&file).take(FILE_HEADER_SIZE).read_to_end(&mut start)?;
    let role = match FileHeader::parse(&start) {
        FileHeader::Foreign if start.is_empty() => Err(Cause::Empty),
        FileHeader::Foreign => Err(Cause::Foreign),
        FileHeader::Version(version @ ..FileHeader::OLDEST) => Err(Cause::Older(version)),
        FileHeader::Version(version) => Err(Cause::Newer(version)),
        FileHeader::Supported => match role::detect(file, length, path)? {
            Detection::Useful(role) => Ok(role),
            Detection::NoEntries => without_entries.ok_or(Cause::NoPipelines),
            Detection::SomethingElse => Err(Cause::NoPipelines),
        },
    }?;
    Ok(Archive { path: path.to_owned(), role, length, imported_until: 0 })
}

fn is_named_foz(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("foz"))
}

/// Whether no earlier path has led to the same file or folder. Some file systems give several files
/// one number, so paths are resolved and compared where the numbers are equal.
fn first_visit(seen: &mut HashMap<FileId, Seen>, path: &Path) -> bool {
    let Ok((id, _)) = file::id_and_metadata(path) else { return true };
    let real = |path: &Path| fs::canonicalize(path).unwrap_or_else(|_| path.into());
    match seen.entry(id) {
        Entry::Vacant(place) => {
            place.insert(Seen { first: path.into(), resolved: HashSet::new() });
            true
        }
        Entry::Occupied(mut place) => {
            let Seen { first, resolved } = place.get_mut();
            resolved.insert(real(first));
            resolved.insert(real(path))
        }
    }
}

/// The paths that have led to files of one number.
struct Seen {
    first: PathBuf,
    /// The canonical paths, once there is a second.
    resolved: HashSet<PathBuf>,
}

pub(super) fn error(path: &Path, cause: Cause) -> InputError {
    InputError { path: path.to_owned(), cause }
}
