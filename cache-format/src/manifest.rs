//! The record that ends a commit: where the index is, and what the cache holds in all.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use vkwarm_recipe::Hash;

use crate::{
    Result,
    file::{Entry, Log, REMOVED, Table, header::Slot},
    index::Segment,
    random::random_number,
};

/// The most segments that a manifest may list. Merging in tiers never leaves this many.
const MAX_SEGMENTS: usize = 512;

/// Counters that tell whether a cache has changed. Compare them only for equality: they start at
/// random, so that a cache that was deleted and made again does not repeat them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Revision {
    /// Changes with any object, usage, shader use, profile or generation.
    pub recordings: u64,
    /// Changes with any result or outcome.
    pub outcomes: u64,
    /// Changes when records are lost to damage, so that earlier imports may be worth repeating.
    pub repairs: u64,
}

impl Revision {
    pub(crate) fn random() -> Self {
        let [recordings, outcomes, repairs] = [(); 3].map(|()| random_number() >> 16);
        Self { recordings, outcomes, repairs }
    }

    pub(crate) fn note_change(&mut self, table: Table) {
        if table.is_recording() {
            self.recordings = self.recordings.wrapping_add(1);
        } else if table == Table::Outcome {
            self.outcomes = self.outcomes.wrapping_add(1);
        }
    }
}

/// A group of records that are counted together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct RecordGroup {
    pub table: Table,
    pub class: u8,
    /// The variant of an outcome, or the stamp of a blob or a dictionary.
    pub owner: Option<Hash>,
}

impl RecordGroup {
    fn of(entry: &Entry, value: &[u8]) -> Self {
        let table = entry.key.table;
        let owned = matches!(table, Table::Outcome | Table::Blob | Table::Dictionary);
        Self { table, class: entry.class, owner: owner(value).filter(|_| owned) }
    }
}

/// A number of records, and their size in the file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Amount {
    pub count: u64,
    pub bytes: u64,
}

/// The number and size of the current records in each group, updated as records are written.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally(pub BTreeMap<RecordGroup, Amount>);

impl Tally {
    pub fn add(&mut self, entry: &Entry, value: &[u8]) {
        if entry.class != REMOVED {
            let amount = self.0.entry(RecordGroup::of(entry, value)).or_default();
            amount.count = amount.count.saturating_add(1);
            amount.bytes = amount.bytes.saturating_add(entry.size() as u64);
        }
    }

    pub fn remove(&mut self, entry: &Entry, value: &[u8]) {
        if let Some(amount) = self.0.get_mut(&RecordGroup::of(entry, value)) {
            amount.count = amount.count.saturating_sub(1);
            amount.bytes = amount.bytes.saturating_sub(entry.size() as u64);
        }
    }

    pub fn sum(&self, wanted: impl Fn(&RecordGroup) -> bool) -> Amount {
        let amounts = self.0.iter().filter(|(group, _)| wanted(group));
        amounts.fold(Amount::default(), |sum, (_, amount)| Amount {
            count: sum.count.saturating_add(amount.count),
            bytes: sum.bytes.saturating_add(amount.bytes),
        })
    }
}

/// The last record of a commit.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Manifest {
    pub revision: Revision,
    /// The index, with each table's segments oldest first.
    pub segments: Vec<Segment>,
    pub tally: Tally,
}

impl Manifest {
    pub fn read(log: &Log, slot: &Slot) -> Result<Self> {
        let manifest = postcard::from_bytes::<Self>(log.read(&slot.manifest, &mut Vec::new())?);
        let plausible = |manifest: &Self| {
            manifest.segments.len() <= MAX_SEGMENTS
                && manifest.segments.iter().all(|segment| segment.fits_before(slot.manifest.offset))
        };
        manifest.ok().filter(plausible).ok_or_else(|| log.damaged(slot.manifest.offset))
    }
}

/// The hash that a record's value starts with: the variant of an outcome, or the stamp of a blob or
/// a dictionary.
pub fn owner(value: &[u8]) -> Option<Hash> {
    value.first_chunk().copied().map(Hash)
}
