//! The count of what was damaged in the parts that a cache has merged. It is saved in the commit
//! that merges a part, so it outlasts both the part and the process that merged it.

use serde::{Deserialize, Serialize};

use crate::{Record, Result, Snapshot, values};

/// The key of the note that holds the count.
pub(crate) const NOTE: &str = "damaged-parts";

/// What could not be read in parts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PartDamage {
    /// The least number of records that were lost: one for each damaged stretch of a part.
    pub records: u64,
    /// The size of those stretches.
    pub bytes: u64,
}

impl PartDamage {
    /// Counts a damaged stretch, unless it is empty.
    pub(crate) fn add_stretch(&mut self, bytes: u64) {
        self.records += u64::from(bytes > 0);
        self.bytes = self.bytes.saturating_add(bytes);
    }

    /// The record that adds this damage to the count in the cache's present `note`.
    pub(crate) fn added_to(self, note: Option<Vec<u8>>) -> Record {
        let known = Self::of_note(note);
        let sum = Self {
            records: known.records.saturating_add(self.records),
            bytes: known.bytes.saturating_add(self.bytes),
        };
        Record::Note { key: NOTE.into(), value: Some(values::encode(&sum)) }
    }

    fn of_note(note: Option<Vec<u8>>) -> Self {
        note.and_then(|bytes| values::decode(&bytes)).unwrap_or_default()
    }
}

impl Snapshot {
    /// The damage in all the parts that were ever merged into the cache.
    pub fn part_damage(&self) -> Result<PartDamage> {
        Ok(PartDamage::of_note(self.note(NOTE)?))
    }
}
