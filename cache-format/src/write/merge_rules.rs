//! How each kind of record merges with what is stored.

use serde::{Serialize, de::DeserializeOwned};
use vkwarm_recipe::{Hash, Kind};

use super::Writer;
use crate::{
    Error, KnownProfile, Record, Result, ShaderUse, Usage,
    file::{Key, REMOVED, Table},
    limits::{MAX_ENTRY, MAX_INFLATED, within},
    values::{self, compressed::Compressed},
};

/// How the use count of a new usage is combined with the stored count.
#[derive(Clone, Copy)]
pub enum UseCountMerge {
    /// The new count is a total that may have been merged before, so the larger count is kept.
    Larger,
    /// The new count is of further uses, so it is added.
    Added,
}

impl Writer {
    /// Merges `record` with what is stored, and says whether that changed anything. After an error
    /// that is no [refusal](crate::Error::is_refusal), the writer can commit no more.
    pub fn put(&mut self, record: &Record) -> Result<bool> {
        self.abandon_on_error(|writer| writer.apply(record, UseCountMerge::Larger))
    }

    /// As [`put`](Self::put), where a record that is refused just changes nothing.
    pub fn put_unless_refused(&mut self, record: &Record) -> Result<bool> {
        self.put(record).or_else(|error| if error.is_refusal() { Ok(false) } else { Err(error) })
    }

    /// Merges `record` with the stored record of its key, and returns whether that changed the
    /// cache.
    pub(super) fn apply(&mut self, record: &Record, uses: UseCountMerge) -> Result<bool> {
        match record {
            Record::Object(object) => self.put_object(object.kind, object.hash(), &object.bytes),
            Record::Usage { identity, usage } => self.put_usage(*identity, usage, uses),
            Record::ShaderUse { shader, usage } => {
                self.unite(Table::ShaderUse.key(*shader), usage, ShaderUse::unite)
            }
            Record::Profile(known) => {
                self.unite(Table::Profile.key(known.profile.id()), known, KnownProfile::unite)
            }
            Record::Generation(it) => self.overwrite(Table::Generation.key(it.id()), it),
            Record::Stamp(known) => self.overwrite(Table::Stamp.key(known.stamp.id()), known),
            Record::Variant(known) => {
                self.stamps.clear();
                self.overwrite(Table::Variant.key(known.variant.id()), known)
            }
            Record::Result { variant, identity, compiled } => {
                let binaries = compiled.binaries.iter().map(|it| (&it.key[..], &it.data[..]));
                self.queue_result(*variant, *identity, &binaries.collect::<Vec<_>>())?;
                Ok(self.write_queued()? > 0)
            }
            Record::Outcome { variant, identity, outcome } => {
                self.put_outcome(*variant, *identity, outcome)
            }
            Record::Verdict { shader, verdict } => {
                self.overwrite(Table::Verdict.key(*shader), verdict)
            }
            Record::Identifier { algorithm, identifier, shader } => {
                self.overwrite(values::identifier_key(*algorithm, identifier), shader)
            }
            Record::Note { key, value: Some(value) } => {
                within("a note's size", value.len(), MAX_ENTRY)?;
                self.overwrite(values::note_key(key), &(key, value))
            }
            Record::Note { key, value: None } => {
                self.store.set(values::note_key(key), REMOVED, &[])
            }
        }
    }

    pub(super) fn put_object(&mut self, kind: Kind, hash: Hash, bytes: &[u8]) -> Result<bool> {
        within("an object's size", bytes.len(), MAX_INFLATED)?;
        let key = Table::Object.key(hash);
        let (mut buffer, mut known) = (Vec::new(), Vec::new());
        let old = self.store.get(key, &mut buffer)?;
        if let Some((entry, value)) = old
            && Compressed::parse(value)
                .and_then(|compressed| compressed.decompress(&mut known))
                .is_some()
        {
            if entry.class == kind as u8 && known == bytes {
                return Ok(false);
            }
            if Hash::of(&known) == hash {
                return Err(Error::Collision { hash });
            }
        }
        self.store.replace(old, key, kind as u8, self.compressor.compress(bytes, None))
    }

    fn put_usage(&mut self, identity: Hash, usage: &Usage, uses: UseCountMerge) -> Result<bool> {
        self.unite(Table::Usage.key(identity), usage, |stored, new| {
            if let UseCountMerge::Added = uses {
                stored.uses = stored.uses.saturating_add(new.uses);
            }
            stored.unite(new);
        })
    }

    pub(super) fn overwrite(&mut self, key: Key, value: &impl Serialize) -> Result<bool> {
        self.store.set(key, 0, &encode_entry(value)?)
    }

    /// As [`unite`](Self::unite), where a `value` that does not decode changes nothing.
    pub(super) fn unite_encoded<T: Serialize + DeserializeOwned>(
        &mut self,
        key: Key,
        value: &[u8],
        unite: impl FnOnce(&mut T, &T),
    ) -> Result<bool> {
        values::decode(value).map_or(Ok(false), |new| self.unite(key, &new, unite))
    }

    fn unite<T: Serialize + DeserializeOwned>(
        &mut self,
        key: Key,
        new: &T,
        unite: impl FnOnce(&mut T, &T),
    ) -> Result<bool> {
        let mut buffer = Vec::new();
        let old = self.store.get(key, &mut buffer)?;
        let mut stored = old.and_then(|(_, value)| values::decode::<T>(value));
        if let Some(stored) = &mut stored {
            unite(stored, new);
        }
        self.store.replace(old, key, 0, &encode_entry(stored.as_ref().unwrap_or(new))?)
    }
}

fn encode_entry(value: &impl Serialize) -> Result<Vec<u8>> {
    let bytes = values::encode(value);
    within("an entry's size", bytes.len(), MAX_ENTRY).map(|()| bytes)
}
