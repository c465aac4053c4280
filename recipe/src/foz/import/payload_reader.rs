//! Reads entries from any of the archives, on any thread, with few files open.

use std::{
    collections::VecDeque,
    fs::File,
    io,
    sync::{Arc, Mutex, PoisonError},
};

use vkwarm_platform::file::read_exact_at;

use super::index::Entry;
use crate::foz::{
    Archive, InputError,
    container::{EntryHeader, Inflater},
    envelope::Damage,
    inputs,
};

const MAX_OPEN_FILES: usize = 32;

pub struct PayloadReader<'a> {
    archives: &'a [Archive],
    open: Mutex<VecDeque<(u32, Arc<File>)>>,
}

/// One thread's buffers.
#[derive(Default)]
pub struct Buffers {
    stored: Vec<u8>,
    inflater: Inflater,
}

impl<'a> PayloadReader<'a> {
    pub fn new(archives: &'a [Archive]) -> Self {
        Self { archives, open: Mutex::default() }
    }

    /// The checked, inflated payload of `entry`.
    pub fn payload<'b>(
        &self,
        entry: &Entry,
        buffers: &'b mut Buffers,
    ) -> Result<Result<&'b [u8], Damage>, InputError> {
        let archive = &self.archives[entry.archive as usize];
        if entry.offset + EntryHeader::SIZE as u64 + u64::from(entry.stored) > archive.length {
            return Ok(Err(Damage::Overlong));
        }
        if let Err(refusal) = Inflater::check_sizes(entry.stored, entry.size) {
            return Ok(Err(refusal.into()));
        }
        let header = self
            .read(entry, &mut buffers.stored)
            .map_err(|cause| inputs::error(&archive.path, cause.into()))?;
        let stored = &buffers.stored[EntryHeader::SIZE..];
        Ok(buffers.inflater.check_and_inflate(&header, stored).map_err(Damage::from))
    }

    fn read(&self, entry: &Entry, bytes: &mut Vec<u8>) -> io::Result<EntryHeader> {
        bytes.resize(EntryHeader::SIZE + entry.stored as usize, 0);
        read_exact_at(&*self.file(entry.archive)?, bytes, entry.offset)?;
        EntryHeader::parse(bytes)
            .filter(|header| header.name() == Some(entry.name()) && header.stored == entry.stored)
            .ok_or_else(|| io::Error::other("it was rewritten during the import; try again"))
    }

    fn file(&self, archive: u32) -> io::Result<Arc<File>> {
        let mut open = self.open.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, file)) = open.iter().find(|it| it.0 == archive) {
            return Ok(file.clone());
        }
        let file = Arc::new(File::open(&self.archives[archive as usize].path)?);
        open.truncate(MAX_OPEN_FILES - 1);
        open.push_front((archive, file.clone()));
        Ok(file)
    }
}
