//! One object of a seed, with its usage if it is a pipeline that has one.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use vkwarm_recipe::{Hash, Kind, Object};

use super::{head::Ids, scrub};
use crate::{
    Source, Usage,
    limits::{MAX_ENTRY, MAX_INFLATED},
    values,
};

pub struct Item {
    pub hash: Hash,
    pub object: Object,
    pub usage: Option<Usage>,
}

/// What comes before the object's bytes. The hash is left out, since it follows from them.
#[derive(Serialize, Deserialize)]
struct Stored {
    kind: Kind,
    size: u32,
    usage: Option<StoredUsage>,
}

#[derive(Serialize, Deserialize)]
struct StoredUsage {
    first_use: u64,
    foz_names: Vec<[u8; 8]>,
    uses: u64,
    derived: bool,
    /// Positions in the head's list of profiles, as `generations` has for its list of generations.
    profiles: Vec<u16>,
    generations: Vec<u16>,
    name: Option<String>,
}

impl Item {
    /// What items are sorted by. Shaders and layouts come before pipelines.
    pub fn order(&self) -> (Kind, Hash) {
        (self.object.kind, self.hash)
    }

    /// The bytes that come before the object's own. The lists in `ids` must be sorted. Profiles and
    /// generations that they lack are left out.
    pub fn encode_start(&self, ids: &Ids) -> Vec<u8> {
        let places = |wanted: &BTreeSet<Hash>, all: &[Hash]| {
            wanted.iter().filter_map(|id| u16::try_from(all.binary_search(id).ok()?).ok()).collect()
        };
        let usage = self.usage.as_ref().map(|usage| StoredUsage {
            first_use: usage.first_use,
            foz_names: usage.foz_names.iter().map(|name| name.to_le_bytes()).collect(),
            uses: usage.uses,
            derived: usage.source == Source::Derived,
            profiles: places(&usage.profiles, &ids.profiles),
            generations: places(&usage.generations, &ids.generations),
            name: usage.name.as_deref().map(scrub::name),
        });
        values::encode(&Stored {
            kind: self.object.kind,
            size: self.object.bytes.len() as u32,
            usage,
        })
    }

    /// The item that `bytes` start with, and its size.
    pub fn decode(bytes: &[u8], ids: &Ids) -> Option<(Self, usize)> {
        let window = &bytes[..bytes.len().min(MAX_ENTRY)];
        let (Stored { kind, size, usage }, rest) = postcard::take_from_bytes(window).ok()?;
        let (start, size) = (window.len() - rest.len(), size as usize);
        if size > MAX_INFLATED || usage.is_some() && !kind.is_pipeline() {
            return None;
        }
        let object = Object { kind, bytes: bytes.get(start..start + size)?.to_vec() };
        let usage = match usage {
            Some(stored) => Some(stored.resolve(kind, ids)?),
            None => None,
        };
        Some((Self { hash: object.hash(), object, usage }, start + size))
    }
}

impl StoredUsage {
    fn resolve(self, kind: Kind, ids: &Ids) -> Option<Usage> {
        let named = |places: &[u16], all: &[Hash]| -> Option<BTreeSet<Hash>> {
            places.iter().map(|place| all.get(usize::from(*place)).copied()).collect()
        };
        Some(Usage {
            kind,
            source: if self.derived { Source::Derived } else { Source::Seed },
            profiles: named(&self.profiles, &ids.profiles)?,
            generations: named(&self.generations, &ids.generations)?,
            uses: self.uses,
            first_use: self.first_use,
            last_use: 0,
            foz_names: self.foz_names.into_iter().map(u64::from_le_bytes).collect(),
            name: self.name.as_deref().map(scrub::name),
        })
    }
}
