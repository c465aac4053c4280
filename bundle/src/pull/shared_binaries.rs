//! The binaries that several results share, kept on disk while a pull needs them.

use std::{
    collections::{BTreeSet, HashMap},
    fs::File,
    io::{self, Read, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
};

use vkwarm_cache_format::{Binary, Compiled, Snapshot};
use vkwarm_recipe::Hash;

use crate::{
    Error, Remote, Result,
    format::pack::{BinaryId, binary_id},
};

#[derive(Clone, Copy)]
struct Place {
    offset: u64,
    key: u8,
    data: u32,
}

pub struct SharedBinaries {
    folder: PathBuf,
    file: File,
    size: u64,
    places: HashMap<BinaryId, Option<Place>>,
    lacking: usize,
}

impl SharedBinaries {
    /// An empty collection, kept in a temporary file in `folder`.
    pub fn new(folder: &Path) -> Result<Self> {
        let file = tempfile::tempfile_in(folder).map_err(Error::file(folder))?;
        Ok(Self { folder: folder.into(), file, size: 0, places: HashMap::new(), lacking: 0 })
    }

    pub fn want(&mut self, id: BinaryId) {
        self.places.entry(id).or_insert_with(|| {
            self.lacking += 1;
            None
        });
    }

    /// Whether every wanted binary has been found.
    pub fn has_all_wanted(&self) -> bool {
        self.lacking == 0
    }

    /// Stores the binary if it is wanted. All binaries must be offered before any is
    /// [taken](Self::take).
    pub fn offer(&mut self, key: &[u8], data: &[u8]) -> Result<()> {
        if !self.has_all_wanted()
            && let Some(place @ None) = self.places.get_mut(&binary_id(key, data))
        {
            let written = self.file.write_all(&[key, data].concat());
            written.map_err(Error::file(&self.folder))?;
            *place =
                Some(Place { offset: self.size, key: key.len() as u8, data: data.len() as u32 });
            self.size += (key.len() + data.len()) as u64;
            self.lacking -= 1;
        }
        Ok(())
    }

    /// Looks for the binaries that are still lacking among the cache's results for these
    /// `variants`.
    pub fn search(
        &mut self,
        cache: &Snapshot,
        variants: &BTreeSet<Hash>,
        remote: &Remote,
    ) -> Result<()> {
        let (mut outcomes, mut compiled) = (cache.outcomes(), Compiled::default());
        while !self.has_all_wanted()
            && let Some(outcome) = outcomes.next()
        {
            let (variant, identity, _) = outcome?;
            // A damaged result is skipped, and its binaries are fetched instead.
            if variants.contains(&variant)
                && cache.result(variant, identity, &mut compiled).unwrap_or(false)
            {
                compiled.binaries.iter().try_for_each(|it| self.offer(&it.key, &it.data))?;
            }
            remote.poll_watcher()?;
        }
        Ok(())
    }

    pub fn take(&self, id: &BinaryId) -> Result<Option<Binary>> {
        let read = |place: Place| -> io::Result<Binary> {
            let (mut key, mut data) = (vec![0; place.key.into()], vec![0; place.data as usize]);
            let mut file = &self.file;
            file.seek(SeekFrom::Start(place.offset))?;
            file.read_exact(&mut key)?;
            file.read_exact(&mut data)?;
            Ok(Binary { key, data })
        };
        let found = self.places.get(id).copied().flatten().map(read).transpose();
        found.map_err(|cause| Error::File { path: self.folder.clone(), cause })
    }
}
