//! Saying why no bundle fits this machine.

use std::fmt;

use serde::Serialize;
use vkwarm_cache_format::Stamp;

use super::{
    Offer,
    stamp_difference::{differences, fields, in_words},
};
use crate::{Remote, format::names, limits::MAX_INDEX};

/// The published bundle whose stamp is most like this machine's.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Mismatch {
    /// The GPU that it is for.
    pub device: String,
    /// The driver that it is for.
    pub driver: String,
    /// Its stamp.
    pub stamp_fields: Stamp,
    /// The names of the stamp's fields that differ, the most significant first.
    pub differs: Vec<&'static str>,
    #[serde(skip)]
    in_words: String,
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the nearest is for {}, {}: {}", self.device, self.driver, self.in_words)
    }
}

impl Offer<'_> {
    /// The published bundle whose stamp is most like this machine's, if this offer is only a seed
    /// and such a bundle can be found. The index is not signed, so it is used only to choose which
    /// manifest to read.
    pub fn mismatch(&self, remote: &Remote) -> Option<Mismatch> {
        if self.manifest.results.is_some() {
            return None;
        }
        let (ours, index) = (self.options.stamp, remote.read(names::INDEX, MAX_INDEX).ok()??);
        let nearest = nearest(ours, str::from_utf8(&index).ok()?.lines().filter_map(names::parse))?;
        let results = Offer::read(remote, Some(&nearest), self.options).ok()??.manifest.results?;
        Some(Mismatch {
            device: results.device_name,
            driver: results.driver_name,
            differs: differences(ours, &nearest).map(|(name, ..)| name).collect(),
            in_words: in_words(ours, &nearest),
            stamp_fields: nearest,
        })
    }
}

fn nearest(ours: &Stamp, published: impl Iterator<Item = Stamp>) -> Option<Stamp> {
    let own = fields(ours);
    published.filter(|theirs| theirs != ours).min_by_key(|theirs| {
        let differ: Vec<_> = own.iter().zip(&fields(theirs)).map(|(a, b)| a != b).collect();
        (differ, ours.driver_version.abs_diff(theirs.driver_version))
    })
}

#[cfg(test)]
mod tests {
    use vkwarm_cache_format::Backend;

    use super::*;

    #[test]
    fn the_same_gpu_is_nearer_than_the_same_driver() {
        let stamp = |device, driver_version| Stamp {
            vendor: 1,
            device,
            driver_version,
            cache_uuid: Default::default(),
            pointer_width: 64,
            backend: Backend::Binary,
        };
        let published = [stamp(2, 25), stamp(1, 20), stamp(1, 24)];
        assert_eq!(nearest(&stamp(1, 25), published.into_iter()), Some(stamp(1, 24)));
        assert_eq!(in_words(&stamp(1, 25), &stamp(1, 24)), "its driver_version is 0x18, not 0x19");
    }
}
