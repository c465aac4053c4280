//! Batches of results that wait to be compressed and written. Compressing needs no access to the
//! file, so other threads can do it.

use std::{
    collections::{HashSet, VecDeque},
    ops::Range,
    sync::Arc,
    thread::JoinHandle,
};

use vkwarm_recipe::Hash;

use super::key_value_store::KeyValueStore;
use crate::{
    Result,
    file::Key,
    values::{blob, compressed::Compressor, dictionary::Encoder, outcome::COMPILED},
};

/// The size at which a batch is full: enough work to be worth starting a thread.
const BATCH_SIZE: usize = 1 << 20;

/// Some results of one stamp. It keeps its buffers from one use to the next.
#[derive(Default)]
pub struct Batch {
    pub stamp: Hash,
    pub encoder: Option<Arc<Encoder>>,
    blobs: Vec<NewBlob>,
    results: Vec<NewResult>,
    /// The drivers' keys and data.
    input: Vec<u8>,
    /// The encoded values of the blob and outcome records, one after another.
    values: Vec<u8>,
    compressor: Compressor,
}

struct NewBlob {
    key: Key,
    /// Whether the cache has a record of this key that cannot be inflated, which this blob
    /// replaces.
    is_listed: bool,
    driver_key: Range<usize>,
    data: Range<usize>,
    codec: u8,
    value: Range<usize>,
}

struct NewResult {
    key: Key,
    value: Range<usize>,
    /// The positions in the batch's list of the blobs that this result is the first to need.
    blobs: Range<usize>,
}

fn extend(buffer: &mut Vec<u8>, bytes: &[u8]) -> Range<usize> {
    buffer.extend_from_slice(bytes);
    buffer.len() - bytes.len()..buffer.len()
}

impl Batch {
    pub fn is_full(&self) -> bool {
        self.input.len() + self.values.len() >= BATCH_SIZE
    }

    /// Whether one result has made the batch so large that several like it must not be held in
    /// memory.
    pub fn is_oversized(&self) -> bool {
        self.input.len() >= 8 * BATCH_SIZE
    }

    pub fn has_blobs(&self) -> bool {
        !self.blobs.is_empty()
    }

    /// Adds a blob of the next result.
    pub fn add_blob(&mut self, key: Key, is_listed: bool, driver_key: &[u8], data: &[u8]) {
        let [driver_key, data] = [driver_key, data].map(|it| extend(&mut self.input, it));
        self.blobs.push(NewBlob { key, is_listed, driver_key, data, codec: 0, value: 0..0 });
    }

    pub fn add_result(&mut self, key: Key, value: &[u8]) {
        let blobs = self.results.last().map_or(0, |it| it.blobs.end)..self.blobs.len();
        self.results.push(NewResult { key, value: extend(&mut self.values, value), blobs });
    }

    pub fn compress(&mut self) {
        for new in &mut self.blobs {
            let compressed =
                self.compressor.compress(&self.input[new.data.clone()], self.encoder.as_deref());
            let start = self.values.len();
            blob::encode(
                self.stamp,
                &self.input[new.driver_key.clone()],
                compressed,
                &mut self.values,
            );
            (new.codec, new.value) = (compressed[0], start..self.values.len());
        }
    }

    /// Writes the compressed batch, empties it, and returns how many results changed the cache. A
    /// result follows its new blobs, so that one read can fetch them together.
    pub fn write(&mut self, store: &mut KeyValueStore) -> Result<u64> {
        let mut changed = 0;
        for result in self.results.drain(..) {
            for new in &self.blobs[result.blobs.clone()] {
                let value = &self.values[new.value.clone()];
                match new.is_listed {
                    true => store.set(new.key, new.codec, value).map(drop)?,
                    false => store.write(None, new.key, new.codec, value)?,
                }
            }
            let is_new = store.set(result.key, COMPILED, &self.values[result.value])?;
            changed += u64::from(is_new || !result.blobs.is_empty());
        }
        if self.is_oversized() {
            self.compressor = Compressor::default();
        }
        self.blobs.clear();
        for buffer in [&mut self.input, &mut self.values] {
            buffer.clear();
            buffer.shrink_to(2 * BATCH_SIZE);
        }
        Ok(changed)
    }
}

/// The results that wait to be written. While there are any, no other outcome may be changed.
#[derive(Default)]
pub struct ResultQueue {
    pub filling: Batch,
    /// The full batches that other threads are compressing, oldest first.
    pub compressing: VecDeque<JoinHandle<Batch>>,
    /// The blobs that are queued, or were found intact.
    pub seen: HashSet<Hash>,
    pub changed: u64,
}
