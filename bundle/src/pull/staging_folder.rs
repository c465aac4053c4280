//! The folder in which packs wait until all have come. What a failed pull leaves there, the next
//! one need not fetch.

use std::{
    collections::BTreeSet,
    fs::{self, File, TryLockError},
    path::{Path, PathBuf},
    thread,
    time::Duration,
};

use crate::{
    Error, Refusal, Remote, Result,
    format::{Content, inflate, manifest::Pack, names},
    limits::MAX_PACK,
};

const LOCK_POLL_INTERVAL: Duration = Duration::from_millis(20);

/// The staging folder, locked so that one pull uses it at a time.
pub struct StagingFolder {
    pub folder: PathBuf,
    _lock: File,
}

impl StagingFolder {
    /// Waits for any other pull into `folder` to end.
    pub fn claim(folder: &Path, remote: &Remote) -> Result<Self> {
        fs::create_dir_all(folder).map_err(Error::file(folder))?;
        let path = folder.with_extension("lock");
        let lock = File::create(&path).map_err(Error::file(&path))?;
        loop {
            match vkwarm_platform::lock::try_exclusive(&lock) {
                Ok(()) => return Ok(Self { folder: folder.into(), _lock: lock }),
                Err(TryLockError::WouldBlock) => remote.poll_watcher()?,
                Err(TryLockError::Error(cause)) => return Err(Error::File { path, cause }),
            }
            thread::sleep(LOCK_POLL_INTERVAL);
        }
    }

    /// Deletes all but these packs.
    pub fn keep_only<'a>(&self, packs: impl IntoIterator<Item = &'a Pack>) {
        let kept: BTreeSet<_> = packs.into_iter().map(|pack| self.path(pack)).collect();
        for file in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            if !kept.contains(&file.path()) {
                let _ = fs::remove_file(file.path()).or_else(|_| fs::remove_dir_all(file.path()));
            }
        }
    }

    /// Fetches those of `packs` that are not here yet.
    pub fn fetch<'a>(
        &self,
        remote: &Remote,
        packs: impl IntoIterator<Item = &'a Pack>,
    ) -> Result<()> {
        let mut lacking = Vec::new();
        for pack in packs {
            remote.poll_watcher()?;
            lacking.extend(self.stored(pack).is_err().then_some(pack));
        }
        remote.watcher().expect(lacking.iter().map(|pack| u64::from(pack.content.size)).sum());
        let fetches = lacking.into_iter().map(|pack| async move {
            let (bytes, path) = (remote.object(pack.content).await?, self.path(pack));
            fs::write(&path, bytes).map_err(Error::file(&path))
        });
        remote.wait_for_all(fetches).map(drop)
    }

    /// A pack's entries, inflated.
    pub fn open(&self, pack: &Pack) -> Result<Vec<u8>> {
        inflate(&self.stored(pack)?, MAX_PACK).map_err(|why| refuse(pack, why))
    }

    /// Reads a staged pack and checks it against its hash. Because of that check, the files are
    /// written with no sync and no rename.
    fn stored(&self, pack: &Pack) -> Result<Vec<u8>> {
        let path = self.path(pack);
        let bytes = fs::read(&path).map_err(Error::file(&path))?;
        if Content::of(&bytes) == pack.content {
            Ok(bytes)
        } else {
            Err(refuse(pack, Refusal::Changed))
        }
    }

    fn path(&self, pack: &Pack) -> PathBuf {
        self.folder.join(hex::encode(pack.content.digest))
    }
}

pub fn refuse(pack: &Pack, why: Refusal) -> Error {
    why.of(names::object(&pack.content.digest))
}
