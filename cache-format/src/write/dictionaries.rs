//! When a stamp gets a dictionary, and keeping two copies of each, far apart.

use std::{
    collections::{BTreeMap, btree_map::Entry},
    sync::Arc,
};

use vkwarm_recipe::Hash;

use super::key_value_store::KeyValueStore;
use crate::{
    Result,
    error::intact,
    file::Table,
    manifest::{Amount, Tally, owner},
    values::{
        self,
        blob::Blob,
        compressed::LZ4,
        dictionary::{self, Encoder, MERGE_LEVEL},
        dictionary_training::Samples,
    },
};

/// A stamp's LZ4 blobs must be this many, and this large in all, to be worth a dictionary.
const MIN_FOR_TRAINING: Amount = Amount { count: 48, bytes: 128 << 10 };
/// How many bytes of a stamp's LZ4 blobs a merge waits for before it trains a dictionary. A run's
/// first blobs are much alike, and unlike the rest. A stamp with fewer is left to a compaction,
/// which sees all of its blobs.
const MIN_BYTES_FOR_TRAINING_IN_MERGE: u64 = 2 << 20;
/// The distance in bytes between a dictionary's two copies, once the file has grown enough.
const COPY_DISTANCE: u64 = 1 << 20;

/// The dictionaries that a writer has loaded or trained.
#[derive(Default)]
pub struct Dictionaries {
    /// Each loaded dictionary with its stamp, by id; `None` if both copies are lost.
    loaded: BTreeMap<Hash, Option<(Hash, Arc<Encoder>)>>,
    /// The dictionary of each stamp whose training is over; `None` if that failed.
    trained: BTreeMap<Hash, Option<Hash>>,
}

impl Dictionaries {
    /// Whether a copy of the dictionary is intact.
    pub fn has(&mut self, store: &mut KeyValueStore, id: Hash) -> Result<bool> {
        Ok(match self.loaded.entry(id) {
            Entry::Occupied(known) => known.get().is_some(),
            Entry::Vacant(unknown) => unknown.insert(load(store, id)?).is_some(),
        })
    }

    /// The dictionary for the stamp's next blob. One is trained as soon as there are samples.
    pub fn encoder(
        &mut self,
        store: &mut KeyValueStore,
        stamp: Hash,
    ) -> Result<Option<Arc<Encoder>>> {
        if !self.trained.contains_key(&stamp) {
            let id = match store.decoded::<Option<Hash>>(Table::Training.key(stamp))? {
                Some(None) => None,
                Some(Some(id)) if self.has(store, id)? => Some(id),
                _ if trainable_bytes(&store.manifest.tally, stamp)
                    >= Some(MIN_BYTES_FOR_TRAINING_IN_MERGE) =>
                {
                    self.train(store, stamp)?
                }
                _ => return Ok(None),
            };
            self.trained.insert(stamp, id);
        }
        let loaded = self.trained[&stamp].and_then(|id| self.loaded.get(&id)?.as_ref());
        Ok(loaded.map(|(_, encoder)| Arc::clone(encoder)))
    }

    fn train(&mut self, store: &mut KeyValueStore, stamp: Hash) -> Result<Option<Hash>> {
        let samples = match intact(samples(store, stamp))? {
            Some(samples) => samples,
            None => store.rebuild().and_then(|()| samples(store, stamp))?,
        };
        let encoder = samples.train().and_then(|bytes| Encoder::new(bytes, MERGE_LEVEL));
        let id = encoder.as_ref().map(|encoder| encoder.id);
        if let Some(encoder) = encoder {
            store.set(
                dictionary::keys(encoder.id)[0],
                0,
                &dictionary::value(stamp, &encoder.bytes),
            )?;
            self.loaded.insert(encoder.id, Some((stamp, Arc::new(encoder))));
        }
        store.set(Table::Training.key(stamp), 0, &values::encode(&id))?;
        Ok(id)
    }

    /// Writes any copy that is missing, and moves one away from the other when there is room.
    pub fn keep_copies(&self, store: &mut KeyValueStore) -> Result<()> {
        for (stamp, encoder) in self.loaded.values().flatten() {
            let keys = dictionary::keys(encoder.id);
            for (key, other) in [(keys[1], keys[0]), (keys[0], keys[1])] {
                let other = store.get(other, &mut Vec::new())?.map(|(entry, _)| entry);
                let mut buffer = Vec::new();
                let old = store.get(key, &mut buffer)?;
                let other_end = other.map_or(0, |other| other.end());
                let room = store.file.end().saturating_sub(other_end);
                let gap = old.map(|(old, _)| old.offset.checked_sub(other_end));
                if gap.is_none_or(|gap| {
                    gap.is_some_and(|gap| gap < COPY_DISTANCE) && room >= COPY_DISTANCE
                }) {
                    store.file.leave_gap_after(other_end)?;
                    store.write(old, key, 0, &dictionary::value(*stamp, &encoder.bytes))?;
                }
            }
        }
        Ok(())
    }
}

fn load(store: &mut KeyValueStore, id: Hash) -> Result<Option<(Hash, Arc<Encoder>)>> {
    let mut buffer = Vec::new();
    for key in dictionary::keys(id) {
        let loaded = store.get(key, &mut buffer)?.and_then(|(_, value)| {
            let encoder = Encoder::new(dictionary::parse(id, value)?, MERGE_LEVEL)?;
            Some((owner(value)?, Arc::new(encoder)))
        });
        if loaded.is_some() {
            return Ok(loaded);
        }
    }
    Ok(None)
}

/// The size of the stamp's LZ4 blobs, if they are enough for a dictionary.
pub fn trainable_bytes(tally: &Tally, stamp: Hash) -> Option<u64> {
    let blobs = tally.sum(|it| (it.table, it.class, it.owner) == (Table::Blob, LZ4, Some(stamp)));
    (blobs.count >= MIN_FOR_TRAINING.count && blobs.bytes >= MIN_FOR_TRAINING.bytes)
        .then_some(blobs.bytes)
}

/// Trains a dictionary for each of `stamps` that is worth one and has had no training. `None`
/// stands for a failure. Nothing is stored.
pub fn first_dictionaries(
    store: &mut KeyValueStore,
    stamps: impl Iterator<Item = Hash>,
) -> Result<BTreeMap<Hash, Option<Vec<u8>>>> {
    let mut trained = BTreeMap::new();
    for stamp in stamps {
        if trainable_bytes(&store.manifest.tally, stamp).is_some()
            && store.get(Table::Training.key(stamp), &mut Vec::new())?.is_none()
        {
            trained.insert(stamp, samples(store, stamp)?.train());
        }
    }
    Ok(trained)
}

/// Collects samples from the stamp's LZ4 blobs. Keys are hashes, so the first blobs in key order
/// are a random sample.
fn samples(store: &KeyValueStore, stamp: Hash) -> Result<Samples> {
    let mut samples = Samples::default();
    let (mut buffer, mut data) = (Vec::new(), Vec::new());
    for entry in store.entries(Some(Table::Blob)) {
        let entry = entry?;
        if samples.is_full() {
            break;
        }
        if entry.class == LZ4
            && let Some(blob) = Blob::parse(store.file.read(&entry, &mut buffer)?)
            && blob.stamp == stamp
            && blob.compressed.decompress(&mut data).is_some()
        {
            samples.add(&data);
        }
    }
    Ok(samples)
}
