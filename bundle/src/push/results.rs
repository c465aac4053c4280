//! One stamp's results as entries.

use std::collections::{BTreeMap, HashSet};

use vkwarm_cache_format::{self as cache, Binary, Outcome, Snapshot, Stamp, Variant};
use vkwarm_recipe::Hash;

use super::{packer::Packer, reuse::Inventory, section_source::SectionSource};
use crate::{
    Remote, Result,
    format::{
        Digest, digest, encode,
        marks::Mark,
        pack::{BinaryId, Head, Piece, binary_id},
    },
};

pub struct StampResults<'a> {
    snapshot: &'a Snapshot,
    variants: BTreeMap<Hash, Variant>,
    /// The identity and the variant of each result, in order.
    results: Vec<(Hash, Hash)>,
}

struct LoadedResult<'a> {
    variant: Hash,
    identity: Hash,
    binaries: &'a [Binary],
    ids: Vec<BinaryId>,
}

impl LoadedResult<'_> {
    fn digest(&self) -> Digest {
        digest(&encode(&(self.variant, self.identity, &self.ids)))
    }

    /// The result's entry in a pack, with the bytes of the binaries that are not yet `published`.
    fn entry(&self, published: &mut HashSet<BinaryId>) -> (Head, Vec<u8>) {
        let (mut pieces, mut bytes) = (Vec::new(), Vec::new());
        for (Binary { key, data }, &id) in self.binaries.iter().zip(&self.ids) {
            if published.insert(id) {
                pieces.push(Piece::Here { key: key.len() as u8, data: data.len() as u32 });
                bytes.extend_from_slice(key);
                bytes.extend_from_slice(data);
            } else {
                pieces.push(Piece::Earlier(id));
            }
        }
        (Head::Result { variant: self.variant, identity: self.identity, pieces }, bytes)
    }
}

impl<'a> StampResults<'a> {
    pub fn of(snapshot: &'a Snapshot, stamp: &Stamp) -> Result<Self> {
        let own = snapshot.variants()?.into_iter().filter(|(_, known)| known.stamp == stamp.id());
        let variants: BTreeMap<_, _> = own.map(|(id, known)| (id, known.variant)).collect();
        let mut results = Vec::new();
        for outcome in snapshot.outcomes() {
            let (variant, identity, outcome) = outcome?;
            if outcome == Outcome::Compiled && variants.contains_key(&variant) {
                results.push((identity, variant));
            }
        }
        results.sort_unstable();
        Ok(Self { snapshot, variants, results })
    }

    pub fn into_variants(self) -> Vec<Variant> {
        self.variants.into_values().collect()
    }

    /// Reads the results whose places are `wanted`.
    fn each(
        &self,
        wanted: impl Fn(usize) -> bool,
        mut visit: impl FnMut(LoadedResult) -> Result<()>,
    ) -> Result<()> {
        let mut compiled = cache::Compiled::default();
        for (place, &(identity, variant)) in self.results.iter().enumerate() {
            if wanted(place) && self.snapshot.result(variant, identity, &mut compiled)? {
                let binaries = &compiled.binaries[..];
                let ids = binaries.iter().map(|it| binary_id(&it.key, &it.data)).collect();
                visit(LoadedResult { variant, identity, binaries, ids })?;
            }
        }
        Ok(())
    }
}

impl SectionSource for StampResults<'_> {
    fn inventory(&self, remote: &Remote) -> Result<Inventory> {
        let mut inventory = Inventory::default();
        let add = |result: LoadedResult| {
            inventory.add(result.identity, &result.digest(), true);
            remote.poll_watcher()
        };
        self.each(|_| true, add).map(|()| inventory)
    }

    fn pack(&self, kept: &[bool], packer: &mut Packer) -> Result<()> {
        let is_kept = |place: usize| kept.get(place) == Some(&true);
        // The binaries of a result that is kept are in some published pack, and so are not sent
        // again.
        let mut published = HashSet::new();
        self.each(is_kept, |result| {
            published.extend(result.ids);
            packer.remote.poll_watcher()
        })?;
        let add = |result: LoadedResult| {
            let (head, bytes) = result.entry(&mut published);
            packer.add(Mark::new(result.identity, &result.digest()), &head, &bytes)
        };
        self.each(|place| !is_kept(place), add)
    }
}
