//! A disk in memory that remembers what a power cut could lose, and can fail on request.

use std::{
    io,
    path::Path,
    sync::{Arc, Mutex, MutexGuard},
};

use crate::{
    Error, Result,
    file::{CacheLocation, Storage},
};

#[derive(Clone)]
enum Change {
    Write(usize, Vec<u8>),
    Truncate(usize),
}

impl Change {
    fn apply(&self, bytes: &mut Vec<u8>) {
        match self {
            Self::Truncate(size) => bytes.resize(*size, 0),
            Self::Write(offset, new) => {
                bytes.resize(bytes.len().max(offset + new.len()), 0);
                bytes[*offset..][..new.len()].copy_from_slice(new);
            }
        }
    }

    /// The change with only some of its bytes written.
    fn torn(&self, random: &mut fastrand::Rng) -> Self {
        let Self::Write(offset, new) = self else { return self.clone() };
        let start = if random.bool() { 0 } else { random.usize(..new.len()) };
        Self::Write(offset + start, new[start..random.usize(start..new.len())].to_vec())
    }
}

#[derive(Clone, Default)]
pub struct FileState {
    current: Vec<u8>,
    synced: Vec<u8>,
    unsynced: Vec<Change>,
}

impl FileState {
    /// Some of the contents that a power cut could leave: always the two extremes.
    pub fn after_power_cut(&self, random: &mut fastrand::Rng) -> Vec<Vec<u8>> {
        let mut after_power_cut = vec![self.synced.clone()];
        if !self.unsynced.is_empty() {
            after_power_cut.push(self.current.clone());
            after_power_cut.extend((0..6).map(|_| {
                let mut bytes = self.synced.clone();
                for change in &self.unsynced {
                    match random.u8(..3) {
                        0 => change.apply(&mut bytes),
                        1 => change.torn(random).apply(&mut bytes),
                        _ => {}
                    }
                }
                bytes
            }));
        }
        after_power_cut
    }
}

#[derive(Default)]
pub struct State {
    files: Vec<FileState>,
    cache: Option<usize>,
    /// The cache as it was after each write, sync and rename.
    pub moments: Vec<FileState>,
    pub operations: usize,
    /// The operation from which on the disk is full.
    pub full_from: Option<usize>,
}

#[derive(Clone, Default)]
pub struct Disk(Arc<Mutex<State>>);

impl Disk {
    pub fn holding(bytes: Vec<u8>) -> Self {
        let file = FileState { current: bytes.clone(), synced: bytes, unsynced: Vec::new() };
        Self(Arc::new(Mutex::new(State { files: vec![file], cache: Some(0), ..State::default() })))
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }

    fn operate(&self, operation: impl FnOnce(&mut State)) -> io::Result<()> {
        let state = &mut *self.state();
        state.operations += 1;
        if state.full_from.is_some_and(|from| state.operations >= from) {
            return Err(io::ErrorKind::StorageFull.into());
        }
        operation(state);
        state.moments.extend(state.cache.map(|cache| state.files[cache].clone()));
        Ok(())
    }
}

impl CacheLocation for Disk {
    fn open(&self) -> Result<Option<Arc<dyn Storage>>> {
        Ok(self.state().cache.map(|cache| Arc::new(File(self.clone(), cache)) as _))
    }

    fn stage(&self) -> Result<Arc<dyn Storage>> {
        let files = &mut self.state().files;
        files.push(FileState::default());
        Ok(Arc::new(File(self.clone(), files.len() - 1)))
    }

    fn publish(&self) -> Result<()> {
        let renamed = self.operate(|state| state.cache = Some(state.files.len() - 1));
        renamed.map_err(Error::io("replace", Path::new("cache")))
    }

    fn discard(&self) {}
}

struct File(Disk, usize);

impl File {
    fn change(&self, change: Change) -> io::Result<()> {
        self.0.operate(|state| {
            change.apply(&mut state.files[self.1].current);
            state.files[self.1].unsynced.push(change);
        })
    }
}

impl Storage for File {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let state = self.0.state();
        io::Read::read(
            &mut state.files[self.1].current.get(offset as usize..).unwrap_or(&[]),
            buffer,
        )
    }

    fn write_at(&self, bytes: &[u8], offset: u64) -> io::Result<()> {
        self.change(Change::Write(offset as usize, bytes.to_vec()))
    }

    fn size(&self) -> io::Result<u64> {
        Ok(self.0.state().files[self.1].current.len() as u64)
    }

    fn truncate(&self, size: u64) -> io::Result<()> {
        self.change(Change::Truncate(size as usize))
    }

    fn sync(&self) -> io::Result<()> {
        self.0.operate(|state| {
            let file = &mut state.files[self.1];
            file.synced = file.current.clone();
            file.unsynced.clear();
        })
    }
}
