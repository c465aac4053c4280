//! How each kind of record merges with what is stored.

use serde::{Serialize, de::DeserializeOwned};
use vkwarm_recipe::{Hash, Kind};

use super::Writer;
use crate::{
    Error, KnownProfile, Outcome, Record, Result, ShaderUse, Usage,
    file::{Key, REMOVED, Table},
    limits::{MAX_ENTRY, MAX_INFLATED, within},
    values::{self, outcome, packed::Packed},
};

/// How a usage's count joins the stored one.
#[derive(Clone, Copy)]
pub enum Uses {
    /// It is a total, which may have been seen before.
    Larger,
    /// It counts new uses.
    Added,
}

impl Writer {
    pub(super) fn apply(&mut self, record: &Record, uses: Uses) -> Result<bool> {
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
            && Packed::parse(value).and_then(|packed| packed.unpack(&mut known)).is_some()
        {
            if entry.class == kind as u8 && known == bytes {
                return Ok(false);
            }
            if Hash::of(&known) == hash {
                return Err(Error::Collision { hash });
            }
        }
        self.store.replace(old, key, kind as u8, self.packer.pack(bytes, None))
    }

    fn put_usage(&mut self, identity: Hash, usage: &Usage, uses: Uses) -> Result<bool> {
        self.unite(Table::Usage.key(identity), usage, |stored, new| {
            if let Uses::Added = uses {
                stored.uses = stored.uses.saturating_add(new.uses);
            }
            stored.unite(new);
        })
    }

    pub(super) fn put_outcome(
        &mut self,
        variant: Hash,
        identity: Hash,
        it: &Outcome,
    ) -> Result<bool> {
        let (class, detail) = outcome::encode(it);
        within("a reason's size", detail.len(), MAX_ENTRY)?;
        let value = [&variant.0, &identity.0, detail].concat();
        self.store.set(outcome::key(variant, identity), class, &value)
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
