//! Storing results as shared, compressed blobs, and withdrawing those that have lost one.

use vkwarm_recipe::Hash;

use super::Writer;
use crate::{
    KnownVariant, Outcome, Result,
    error::intact,
    file::{Key, Table},
    limits,
    values::{
        self,
        outcome::{self, COMPILED, Stored},
        packed::Packed,
    },
};

impl Writer {
    /// Stores a result, given each binary's key and data.
    pub(super) fn put_result(
        &mut self,
        variant: Hash,
        identity: Hash,
        binaries: &[(&[u8], &[u8])],
    ) -> Result<bool> {
        limits::result_within(binaries.iter().map(|(key, data)| (key.len(), data.len())))?;
        let stamp = self.stamp_of(variant)?;
        let mut value = [variant.0, identity.0].concat();
        let mut changed = false;
        for (driver_key, data) in binaries {
            let blob = values::blob_key(stamp, data);
            changed |= self.put_blob(stamp, blob, data)?;
            outcome::push_binary(&mut value, blob, driver_key);
        }
        Ok(self.store.set(outcome::key(variant, identity), COMPILED, &value)? || changed)
    }

    /// The blobs of a variant that is not known yet go under a stamp of all zeros.
    fn stamp_of(&mut self, variant: Hash) -> Result<Hash> {
        if let Some(stamp) = self.stamps.get(&variant) {
            return Ok(*stamp);
        }
        let known = self.store.decoded::<KnownVariant>(Table::Variant.key(variant))?;
        Ok(*self.stamps.entry(variant).or_insert(known.map(|it| it.stamp).unwrap_or_default()))
    }

    fn put_blob(&mut self, stamp: Hash, key: Key, data: &[u8]) -> Result<bool> {
        if self.has_blob(key)? {
            return Ok(false);
        }
        let dictionary = self.dictionaries.encoder(&mut self.store, stamp)?;
        let packed = self.packer.pack(data, dictionary);
        self.store.set(key, packed[0], &[&stamp.0, packed].concat())
    }

    /// Whether the blob and its dictionary are intact.
    pub(super) fn has_blob(&mut self, key: Key) -> Result<bool> {
        let mut buffer = Vec::new();
        match self.store.get(key, &mut buffer)?.and_then(|(_, it)| Packed::parse_owned(it)) {
            Some(Packed { dictionary: Some(id), .. }) => self.dictionaries.has(&mut self.store, id),
            packed => Ok(packed.is_some()),
        }
    }

    /// Withdraws a result. Any other outcome, such as a quarantine, stays.
    pub(super) fn withdraw(&mut self, variant: Hash, identity: Hash) -> Result<bool> {
        match self.store.get(outcome::key(variant, identity), &mut Vec::new())? {
            Some((entry, _)) if entry.class == COMPILED => {
                self.put_outcome(variant, identity, &Outcome::Withdrawn)
            }
            _ => Ok(false),
        }
    }

    /// Withdraws the results that lack a blob, and says how many those were.
    pub(super) fn withdraw_broken_results(&mut self) -> Result<u64> {
        self.dictionaries.keep_copies(&mut self.store)?;
        self.dictionaries = Default::default();
        let (mut buffer, mut withdrawn) = (Vec::new(), 0);
        for entry in self.store.entries(Some(Table::Outcome)) {
            let entry = entry?;
            let value = intact(self.store.file.read(&entry, &mut buffer))?;
            let Some(stored) = value.and_then(|it| Stored::parse(entry.class, it)) else {
                continue;
            };
            for binary in stored.binaries() {
                if !binary.map_or(Ok(false), |(blob, _)| self.has_blob(blob))? {
                    withdrawn += u64::from(self.withdraw(stored.variant, stored.identity)?);
                    break;
                }
            }
        }
        self.dictionaries.keep_copies(&mut self.store).map(|()| withdrawn)
    }
}
