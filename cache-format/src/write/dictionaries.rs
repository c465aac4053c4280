//! When a stamp gets a dictionary, and keeping two copies of each, far apart.

use std::collections::{BTreeMap, btree_map::Entry};

use vkwarm_recipe::Hash;

use super::store::Store;
use crate::{
    Result,
    error::intact,
    file::Table,
    values::{
        self,
        dictionary::{self, Encoder, Samples},
        packed::{LZ4, Packed},
    },
};

/// A stamp's LZ4 blobs must be this many, and this large in all, to be worth a dictionary.
const ENOUGH_BLOBS: u64 = 48;
const ENOUGH_BYTES: u64 = 128 << 10;
/// The gap that a dictionary's copies get once the file has grown enough.
const FAR: u64 = 1 << 20;

/// The dictionaries that a writer has met.
#[derive(Default)]
pub struct Dictionaries {
    /// Each with its stamp, by id; `None` if both copies are lost.
    loaded: BTreeMap<Hash, Option<(Hash, Encoder)>>,
    /// The dictionary of each stamp whose training is over; `None` if that failed.
    trained: BTreeMap<Hash, Option<Hash>>,
}

impl Dictionaries {
    /// Whether a copy of the dictionary is intact.
    pub fn has(&mut self, store: &mut Store, id: Hash) -> Result<bool> {
        Ok(match self.loaded.entry(id) {
            Entry::Occupied(known) => known.get().is_some(),
            Entry::Vacant(unknown) => unknown.insert(load(store, id)?).is_some(),
        })
    }

    /// The dictionary for the stamp's next blob. One is trained as soon as there are samples.
    pub fn encoder(&mut self, store: &mut Store, stamp: Hash) -> Result<Option<&Encoder>> {
        if !self.trained.contains_key(&stamp) {
            let id = match store.decoded::<Option<Hash>>(Table::Training.key(stamp))? {
                Some(None) => None,
                Some(Some(id)) if self.has(store, id)? => Some(id),
                _ if has_enough_samples(store, stamp) => self.train(store, stamp)?,
                _ => return Ok(None),
            };
            self.trained.insert(stamp, id);
        }
        let loaded = self.trained[&stamp].and_then(|id| self.loaded.get(&id)?.as_ref());
        Ok(loaded.map(|(_, encoder)| encoder))
    }

    fn train(&mut self, store: &mut Store, stamp: Hash) -> Result<Option<Hash>> {
        let samples = match intact(samples(store, stamp))? {
            Some(samples) => samples,
            None => store.rebuild().and_then(|()| samples(store, stamp))?,
        };
        let encoder = samples.train();
        let id = encoder.as_ref().map(|encoder| encoder.id);
        if let Some(encoder) = encoder {
            store.set(
                dictionary::keys(encoder.id)[0],
                0,
                &dictionary::value(stamp, &encoder.bytes),
            )?;
            self.loaded.insert(encoder.id, Some((stamp, encoder)));
        }
        store.set(Table::Training.key(stamp), 0, &values::encode(&id))?;
        Ok(id)
    }

    /// Writes any copy that is missing, and moves one away from the other when there is room.
    pub fn keep_copies(&self, store: &mut Store) -> Result<()> {
        for (stamp, encoder) in self.loaded.values().flatten() {
            let keys = dictionary::keys(encoder.id);
            for (key, other) in [(keys[1], keys[0]), (keys[0], keys[1])] {
                let other = store.get(other, &mut Vec::new())?.map(|(entry, _)| entry);
                let mut buffer = Vec::new();
                let old = store.get(key, &mut buffer)?;
                let other_end = other.map_or(0, |other| other.end());
                let room = store.file.end().saturating_sub(other_end);
                let gap = old.map(|(old, _)| old.offset.checked_sub(other_end));
                if gap.is_none_or(|gap| gap.is_some_and(|gap| gap < FAR) && room >= FAR) {
                    store.file.leave_gap_after(other_end)?;
                    store.write(old, key, 0, &dictionary::value(*stamp, &encoder.bytes))?;
                }
            }
        }
        Ok(())
    }
}

fn load(store: &mut Store, id: Hash) -> Result<Option<(Hash, Encoder)>> {
    let mut buffer = Vec::new();
    for key in dictionary::keys(id) {
        let loaded = store.get(key, &mut buffer)?.and_then(|(_, value)| {
            Some((values::owner(value)?, Encoder::new(dictionary::parse(id, value)?)?))
        });
        if loaded.is_some() {
            return Ok(loaded);
        }
    }
    Ok(None)
}

fn has_enough_samples(store: &Store, stamp: Hash) -> bool {
    let tally = &store.manifest.tally;
    let blobs = tally.sum(|it| (it.table, it.class, it.owner) == (Table::Blob, LZ4, Some(stamp)));
    blobs.count >= ENOUGH_BLOBS && blobs.bytes >= ENOUGH_BYTES
}

fn samples(store: &Store, stamp: Hash) -> Result<Samples> {
    let mut samples = Samples::default();
    let (mut buffer, mut data) = (Vec::new(), Vec::new());
    for entry in store.entries(Some(Table::Blob)) {
        let entry = entry?;
        if samples.is_full() {
            break;
        }
        if entry.class == LZ4
            && let value = store.file.read(&entry, &mut buffer)?
            && values::owner(value) == Some(stamp)
            && Packed::parse_owned(value).and_then(|packed| packed.unpack(&mut data)).is_some()
        {
            samples.add(&data);
        }
    }
    Ok(samples)
}
