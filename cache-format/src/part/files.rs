//! Creating, listing and opening the parts of a folder.

use std::{
    fs::{self, File, OpenOptions, TryLockError},
    io::ErrorKind,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use vkwarm_platform::{file as platform_file, lock};
use vkwarm_recipe::Hash;

use super::{MAGIC, PartWriter, Role, START, VERSION};
use crate::{
    Error, Folder, Result,
    file::{
        Log, Marker,
        frame::{self, HEAD_SIZE, field},
    },
    random::random_number,
};

/// The extension of a part that is being created. Its creator has not locked it yet, so under its
/// final name it would look finished.
const CREATING_EXTENSION: &str = "new";
/// A part that is still being created after this long was left by a process that died.
const CREATION_TIMEOUT: Duration = Duration::from_secs(3600);

/// A part file. The part is live while its writer has the file open, and finished afterwards.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Part {
    path: PathBuf,
    id: Hash,
    role: Role,
}

/// A part that is open for merging.
pub struct OpenPart {
    pub file: Arc<File>,
    pub live: bool,
    /// The part's format version if that is newer, so that a later vkwarm must merge it.
    pub newer: Option<u32>,
    /// The file's size, read after `live` was determined: a part that is not live cannot grow past
    /// it.
    pub size: u64,
    /// The part's records. `None` if its marker cannot be found.
    pub log: Option<Log>,
}

impl Part {
    /// The part's file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Lets a worker's part hold results for `variant`. Until then it is not merged while it is
    /// live. Commit the variant's own record first.
    pub fn assign(&mut self, variant: Hash) -> Result<()> {
        let role = Role::Worker(Some(variant));
        let path = self.path.with_file_name(role.file_name(self.id));
        fs::rename(&self.path, &path).map_err(Error::io("rename", &self.path))?;
        (self.path, self.role) = (path, role);
        Ok(())
    }

    pub(crate) fn id(&self) -> Hash {
        self.id
    }

    pub(crate) fn role(&self) -> Role {
        self.role
    }

    pub(crate) fn open(&self) -> Result<Option<OpenPart>> {
        let opened = match platform_file::open_regular(&self.path, true) {
            // Writing only frees the space of merged records, so another user's part can do without.
            Err(cause) if cause.kind() != ErrorKind::NotFound => {
                platform_file::open_regular(&self.path, false)
            }
            opened => opened,
        };
        let file = match opened {
            Ok(Some(file)) => Arc::new(file),
            Err(cause) if cause.kind() != ErrorKind::NotFound => {
                return Err(Error::io("open", &self.path)(cause));
            }
            _ => return Ok(None),
        };
        let live = match lock::try_shared(&file) {
            Ok(()) => false,
            Err(TryLockError::WouldBlock) => true,
            Err(TryLockError::Error(cause)) => return Err(Error::io("lock", &self.path)(cause)),
        };
        let log = Log::new(file.clone(), &self.path);
        let size = log.size()?;
        let mut start = [0; START as usize + HEAD_SIZE];
        log.read_at(&mut start, 0)?;
        let (header, first) = start.split_at(START as usize);
        let named = header.starts_with(&MAGIC);
        // The header has no checksum. Versions fit in one byte, so a change in the others is damage.
        let version = u32::from_le_bytes(field(header, 8));
        let newer = (named && u32::from(header[8]) > VERSION).then_some(version);
        // If the header is damaged, the marker is taken from the first record.
        let marker = Some(Marker(field(first, 0)))
            .filter(|marker| frame::parse_head(*marker, START, first).is_some())
            .or(named.then(|| Marker(field(header, 12))));
        let log = marker.map(|marker| Log { marker, ..log });
        Ok(Some(OpenPart { file, live, newer, size, log }))
    }
}

impl Folder {
    /// Starts a part for recordings, module identifiers and withdrawals.
    pub fn create_layer_part(&self) -> Result<PartWriter> {
        let (part, file) = self.create_part(Role::Layer)?;
        PartWriter::start(file, &part.path).inspect_err(|_| drop(fs::remove_file(&part.path)))
    }

    /// Creates an empty part for verdicts, module identifiers, and the results of the variant
    /// that is [assigned](Part::assign) later. Hand the file to the worker and close it here: the
    /// part is live until every copy of the descriptor is closed.
    pub fn create_worker_part(&self) -> Result<(Part, File)> {
        self.create_part(Role::Worker(None))
    }

    fn create_part(&self, role: Role) -> Result<(Part, File)> {
        self.create()?;
        let id = Hash::of_value(&[random_number(), random_number()]);
        let path = self.parts_path().join(role.file_name(id));
        let creating = path.with_extension(CREATING_EXTENSION);
        let create = || {
            let file =
                OpenOptions::new().read(true).write(true).create_new(true).open(&creating)?;
            lock::exclusive(&file)?;
            fs::rename(&creating, &path).map(|()| file)
        };
        let file = create().map_err(Error::io("create", &path))?;
        Ok((Part { path, id, role }, file))
    }

    /// Every part, live or finished. With none, there is nothing to merge.
    pub fn parts(&self) -> Result<Vec<Part>> {
        let folder = self.parts_path();
        let entries = match fs::read_dir(&folder) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.map_err(Error::io("list", &folder))?,
        };
        let mut parts = Vec::new();
        for entry in entries {
            let entry = entry.map_err(Error::io("list", &folder))?;
            if let Some((id, role)) = entry.file_name().to_str().and_then(Role::parse)
                && entry.file_type().is_ok_and(|it| it.is_file())
            {
                parts.push(Part { path: entry.path(), id, role });
            }
        }
        // Layers' parts are merged first: a layer withdraws a result that was merged before, never
        // one that still waits in a worker's part.
        parts.sort_by_key(|part| (part.role != Role::Layer, part.id));
        Ok(parts)
    }

    /// Deletes the empty files of processes that died while creating a part.
    pub(crate) fn delete_abandoned_parts(&self) {
        for entry in fs::read_dir(self.parts_path()).into_iter().flatten().flatten() {
            let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
            if entry.path().extension().is_some_and(|it| it == CREATING_EXTENSION)
                && age() > Some(CREATION_TIMEOUT)
            {
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}
