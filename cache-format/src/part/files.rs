//! Creating, listing and opening the parts of a folder.

use std::{
    fs::{self, File, OpenOptions, TryLockError},
    io::ErrorKind,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use vkwarm_recipe::Hash;

use super::{MAGIC, PartWriter, Role, START, VERSION};
use crate::{
    Error, Folder, Result,
    file::{
        Log, Marker,
        frame::{self, HEAD, field},
    },
    os,
};

/// The extension of a part that is not locked yet, and so would look finished.
const UNBORN: &str = "new";
/// An unborn part that is this old has lost its creator.
const ABANDONED_AFTER: Duration = Duration::from_secs(3600);

/// The name of a part. The part is live while its file is open anywhere, and finished after.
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
    /// Whether a later vkwarm wrote it, and should be left to merge it.
    pub newer: bool,
    /// Its size, taken after `live`: a part that is not live has no more than this.
    pub size: u64,
    /// Its records, if it has any.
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
        let file = match os::open_regular(&self.path, true) {
            Ok(Some(file)) => Arc::new(file),
            Err(cause) if cause.kind() != ErrorKind::NotFound => {
                return Err(Error::io("open", &self.path)(cause));
            }
            _ => return Ok(None),
        };
        let live = match file.try_lock_shared() {
            Ok(()) => false,
            Err(TryLockError::WouldBlock) => true,
            Err(TryLockError::Error(cause)) => return Err(Error::io("lock", &self.path)(cause)),
        };
        let log = Log::new(file.clone(), &self.path);
        let size = log.size()?;
        let mut start = [0; START as usize + HEAD];
        log.read_at(&mut start, 0)?;
        let (header, first) = start.split_at(START as usize);
        let named = header.starts_with(&MAGIC);
        let newer = named && u32::from_le_bytes(field(header, 8)) > VERSION;
        // The first record's marker makes up for a damaged header.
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
        PartWriter::start(file, &part.path)
    }

    /// Creates an empty part for verdicts, module identifiers, and the results of the variant
    /// that is [assigned](Part::assign) later. Hand the file to the worker and close it here: the
    /// part is live until every copy of the descriptor is closed.
    pub fn create_worker_part(&self) -> Result<(Part, File)> {
        self.create_part(Role::Worker(None))
    }

    fn create_part(&self, role: Role) -> Result<(Part, File)> {
        self.create()?;
        let id = Hash::of_value(&[os::random(), os::random()]);
        let path = self.parts_path().join(role.file_name(id));
        let unborn = path.with_extension(UNBORN);
        let create = || {
            let file = OpenOptions::new().read(true).write(true).create_new(true).open(&unborn)?;
            file.lock()?;
            fs::rename(&unborn, &path).map(|()| file)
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
        // A layer withdraws a result that was merged before, never one that still waits in a part.
        parts.sort_by_key(|part| (part.role != Role::Layer, part.id));
        Ok(parts)
    }

    /// Deletes the empty files of processes that died while creating a part.
    pub(crate) fn sweep(&self) {
        for entry in fs::read_dir(self.parts_path()).into_iter().flatten().flatten() {
            let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
            if entry.path().extension().is_some_and(|it| it == UNBORN)
                && age() > Some(ABANDONED_AFTER)
            {
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}
