//! What a cache remembers of its pulls. It is kept in notes, so it travels with the file.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use vkwarm_cache_format::{Record, Snapshot};

use crate::{
    PublicKey, Result,
    format::{
        encode,
        manifest::{Pack, Section},
        prefix,
    },
};

/// The packs of one section that the cache has imported.
#[derive(Default, PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    /// How many pipelines or results the cache got from them.
    pub count: u64,
    /// For each pack, by the first bytes of its digest, how many of its entries had been dropped.
    packs: BTreeMap<[u8; 12], u32>,
}

impl Receipt {
    /// The receipt for all of `section`, in which `duplicates` entries turned out to share an
    /// identity with another.
    pub fn of(section: &Section, duplicates: u64) -> Self {
        let line = |pack: &Pack| (prefix(&pack.content.digest), pack.dropped_count());
        Self {
            count: section.count.saturating_sub(duplicates),
            packs: section.packs.iter().map(line).collect(),
        }
    }

    /// Whether the cache has imported all live entries of `pack`. If the pack now has fewer dropped
    /// entries than it had then, some of its live entries were skipped.
    pub fn covers(&self, pack: &Pack) -> bool {
        let dropped = self.packs.get(&prefix::<12>(&pack.content.digest));
        dropped.is_some_and(|&dropped| dropped <= pack.dropped_count())
    }
}

/// The latest manifest of one name that the cache has imported.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct Latest {
    pub serial: u64,
    pub signer: PublicKey,
}

/// The name of a cache's note that holds a [`Latest`], or a [`Receipt`] followed by the cache's count of
/// repairs at that time.
pub struct Note(String);

impl Note {
    pub fn recordings() -> Self {
        Self("bundle/1/recordings".into())
    }

    pub fn results(manifest: &str) -> Self {
        Self(format!("bundle/1/results/{manifest}"))
    }

    pub fn latest(manifest: &str) -> Self {
        Self(format!("bundle/1/latest/{manifest}"))
    }

    pub fn read<T: DeserializeOwned>(&self, cache: Option<&Snapshot>) -> Result<Option<T>> {
        let bytes = cache.map(|snapshot| snapshot.note(&self.0)).transpose()?.flatten();
        Ok(bytes.and_then(|bytes| postcard::from_bytes(&bytes).ok()))
    }

    /// The receipt in this note. `None` also if the cache has lost records to damage since it was
    /// written, because those may be the pull's.
    pub fn read_unless_repaired(&self, cache: Option<&Snapshot>) -> Result<Option<Receipt>> {
        let repairs = cache.map(|snapshot| snapshot.revision().repairs);
        match self.read::<(Receipt, u64)>(cache)? {
            Some((receipt, then)) => Ok((repairs == Some(then)).then_some(receipt)),
            // vkwarm 0.1 wrote the receipt alone.
            None => self.read(cache),
        }
    }

    pub fn record(self, value: &impl Serialize) -> Record {
        Record::Note { key: self.0, value: Some(encode(value)) }
    }
}
