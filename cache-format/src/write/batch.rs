//! Results on their way into the file. Compressing them needs no store, so any thread can.

use std::{ops::Range, sync::Arc};

use vkwarm_recipe::Hash;

use super::store::Store;
use crate::{
    Result,
    file::Key,
    values::{blob, dictionary::Encoder, outcome::COMPILED, packed::Packer},
};

/// Enough work to be worth a thread.
const FULL: usize = 1 << 20;

/// Some results of one stamp. It keeps its buffers from one use to the next.
#[derive(Default)]
pub struct Batch {
    pub stamp: Hash,
    pub encoder: Option<Arc<Encoder>>,
    blobs: Vec<NewBlob>,
    results: Vec<NewResult>,
    /// The drivers' keys and data.
    input: Vec<u8>,
    /// The values of the records.
    values: Vec<u8>,
    packer: Packer,
}

struct NewBlob {
    key: Key,
    /// Whether it replaces a record that cannot be inflated.
    is_listed: bool,
    driver_key: Range<usize>,
    data: Range<usize>,
    codec: u8,
    value: Range<usize>,
}

struct NewResult {
    key: Key,
    value: Range<usize>,
    /// The blobs that it is the first to need.
    blobs: Range<usize>,
}

fn extend(buffer: &mut Vec<u8>, bytes: &[u8]) -> Range<usize> {
    buffer.extend_from_slice(bytes);
    buffer.len() - bytes.len()..buffer.len()
}

impl Batch {
    pub fn is_full(&self) -> bool {
        self.input.len() + self.values.len() >= FULL
    }

    /// Whether one result has made it so large that there is no memory for several like it.
    pub fn is_outsize(&self) -> bool {
        self.input.len() >= 8 * FULL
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

    pub fn pack(&mut self) {
        for new in &mut self.blobs {
            let packed = self.packer.pack(&self.input[new.data.clone()], self.encoder.as_deref());
            let start = self.values.len();
            blob::encode(self.stamp, &self.input[new.driver_key.clone()], packed, &mut self.values);
            (new.codec, new.value) = (packed[0], start..self.values.len());
        }
    }

    /// Writes what is packed, empties the batch, and says how many results changed the cache.
    /// A result follows its new blobs, so that one read can fetch them together.
    pub fn write(&mut self, store: &mut Store) -> Result<u64> {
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
        if self.is_outsize() {
            self.packer = Packer::default();
        }
        self.blobs.clear();
        for buffer in [&mut self.input, &mut self.values] {
            buffer.clear();
            buffer.shrink_to(2 * FULL);
        }
        Ok(changed)
    }
}
