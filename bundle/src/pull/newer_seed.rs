//! The recordings of a seed that was pushed after the bundle which a pull takes.

use serde::Serialize;

use crate::format::manifest::{Manifest, Section};

/// A seed that was pushed after a bundle, and has other recordings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct NewerSeed {
    /// Its serial, which is about the Unix time of its push.
    pub serial: u64,
    /// How many pipelines it has.
    pub pipelines: u64,
}

impl NewerSeed {
    /// Describes `seed`, if it is newer than `bundle`. Equal serials count as newer, because every
    /// push writes the seed before its bundle.
    pub(super) fn of(seed: &Manifest, bundle: &Manifest) -> Option<Self> {
        let is_newer =
            seed.serial >= bundle.serial && seed.recordings.summary != bundle.recordings.summary;
        is_newer.then_some(Self { serial: seed.serial, pipelines: seed.recordings.count })
    }
}

/// Adds the entries of `seed` to `recordings`. An entry of a pack that both name stays dropped only
/// if both have dropped it. The count becomes the fewest pipelines that the two can have together.
pub fn add_entries(recordings: &mut Section, seed: Section) {
    recordings.count = recordings.count.max(seed.count);
    for pack in seed.packs {
        match recordings.packs.iter_mut().find(|own| own.content == pack.content) {
            Some(own) => {
                own.dropped = own.dropped.iter().zip(&pack.dropped).map(|(a, b)| a & b).collect();
            }
            None => recordings.packs.push(pack),
        }
    }
}
