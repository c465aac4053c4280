//! The bytes inside records, and the keys that they are filed under.

pub mod blob;
pub mod dictionary;
pub mod former_name;
pub mod outcome;
pub mod packed;
pub mod rules_note;
pub mod training;

use serde::{Serialize, de::DeserializeOwned};
use vkwarm_recipe::Hash;

use crate::{
    Generation, KnownProfile, KnownStamp, KnownVariant, ShaderUse, Usage, Verdict,
    file::{Entry, Key, Table},
    limits::MAX_ENTRY,
};

/// Splits off the hash that `bytes` start with.
pub fn split_hash(bytes: &[u8]) -> Option<(Hash, &[u8])> {
    bytes.split_first_chunk().map(|(hash, rest)| (Hash(*hash), rest))
}

/// The variant that starts an outcome, or the stamp that starts a blob or a dictionary.
pub fn owner(value: &[u8]) -> Option<Hash> {
    split_hash(value).map(|(owner, _)| owner)
}

pub fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("plain data always encodes")
}

pub fn decode<T: DeserializeOwned>(value: &[u8]) -> Option<T> {
    (value.len() <= MAX_ENTRY).then(|| postcard::from_bytes(value).ok())?
}

/// Whether a value parses as its table requires. Objects and blobs are not inflated.
pub fn is_well_formed(entry: &Entry, value: &[u8]) -> bool {
    fn is<T: DeserializeOwned>(value: &[u8]) -> bool {
        decode::<T>(value).is_some()
    }
    match entry.key.table {
        Table::Usage => is::<Usage>(value),
        Table::ShaderUse => is::<ShaderUse>(value),
        Table::Profile => is::<KnownProfile>(value),
        Table::Generation => is::<Generation>(value),
        Table::Stamp => is::<KnownStamp>(value),
        Table::Variant => is::<KnownVariant>(value),
        Table::Verdict => is::<Verdict>(value),
        Table::Identifier => is::<Hash>(value),
        Table::Note => is::<(String, Vec<u8>)>(value),
        Table::Dictionary => dictionary::unpack(value).is_some(),
        Table::Outcome => outcome::Stored::parse(entry.class, value).is_some_and(|stored| {
            outcome::key(stored.variant, stored.identity) == entry.key
                && stored.outcome().is_some()
                && stored.blobs().all(|blob| blob.is_some())
        }),
        _ => true,
    }
}

pub fn identifier_key(algorithm: Hash, identifier: &[u8]) -> Key {
    Table::Identifier.key_of_pair(algorithm, Hash::of(identifier))
}

pub fn note_key(name: &str) -> Key {
    Table::Note.key(Hash::of(name.as_bytes()))
}
