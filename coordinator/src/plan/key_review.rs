//! Comparing pipeline keys again when a program's device gives other keys than workers got.
//!
//! Most driver options change the variant, and so are compiled for as any new variant is. When an
//! option changes only some keys, the layer leaves a note of the mismatches. Workers then compare
//! their keys with those of all the variant's results, and compile only where they differ.

use vkwarm_cache_format::{Compiled, Record, Result, Snapshot, Stamp, Variant};
use vkwarm_protocol::launch::notes::{DeviceNote, KeyMismatches, SeenDevice};
use vkwarm_recipe::Hash;
use vkwarm_store::notes;

/// The review of the pipeline keys of one profile's results on one driver.
pub struct KeyReview<'a> {
    pub snapshot: &'a Snapshot,
    pub profile: Hash,
    /// The variant that workers have for the profile.
    pub variant: &'a Variant,
    /// A hash of the driver's files, settings and variables as workers get them.
    pub driver: Hash,
}

impl KeyReview<'_> {
    /// Whether workers should compare keys: the layer has noted a mismatch, and the driver or the
    /// mismatches have changed since the last review.
    pub fn is_due(&self) -> Result<bool> {
        let mismatched = self.mismatched()?;
        let last = notes::read(self.snapshot, &self.note_name())?;
        Ok(!mismatched.is_empty() && last != Some(self.basis(&mismatched)))
    }

    /// The record that marks the review as done. `None` if no mismatch is left to cause another
    /// review.
    pub fn done(&self) -> Result<Option<Record>> {
        let mismatched = self.mismatched()?;
        let record = || notes::record(self.note_name(), &self.basis(&mismatched));
        Ok((!mismatched.is_empty()).then(record))
    }

    /// Whether the program's device, at its last launch, had the same variant and keys as workers
    /// have.
    pub fn is_reproduced(&self) -> Result<bool> {
        let own = &self.variant.seen;
        let seen = SeenDevice::read(self.snapshot, self.profile, own)?.map(|it| it.variant);
        let differs = seen.is_some_and(|it| it.seen.backend == own.backend && it != *self.variant);
        Ok(!differs && self.mismatched()?.is_empty())
    }

    /// The sampled pipelines whose results still lack the program's key, each with its stored key.
    fn mismatched(&self) -> Result<Vec<(Hash, Vec<u8>)>> {
        let (variant, mut stored) = (self.variant.id(), Compiled::default());
        let note = KeyMismatches::read(self.snapshot, self.profile, &self.variant.seen)?;
        let samples = note.into_iter().filter(|it| it.variant == variant).flat_map(|it| it.samples);
        let differing = samples.filter_map(|(identity, wanted)| {
            self.snapshot.result(variant, identity, &mut stored).ok().filter(|&found| found)?;
            Some((identity, stored.pipeline_key().filter(|&key| key != wanted)?.to_vec()))
        });
        Ok(differing.collect())
    }

    /// A hash of the inputs of a review. The review is repeated when it changes.
    fn basis(&self, mismatched: &[(Hash, Vec<u8>)]) -> Hash {
        Hash::of_value(&(self.driver, mismatched))
    }

    fn note_name(&self) -> String {
        format!("keys-reviewed/{}", Hash::of_value(&(self.profile, self.variant.id())))
    }
}

/// A hash of all that the layer has noted of the cache's profiles on `gpu`.
pub fn layer_notes(snapshot: &Snapshot, gpu: &Stamp) -> Result<Hash> {
    let of = |profile| {
        let seen = SeenDevice::read(snapshot, profile, gpu)?;
        Ok((seen, KeyMismatches::read(snapshot, profile, gpu)?))
    };
    let all: Vec<_> = snapshot.profiles()?.into_keys().map(of).collect::<Result<_>>()?;
    Ok(Hash::of_value(&all))
}
