//! Checking that a record's value parses, before it is kept or copied from another cache.

use serde::de::DeserializeOwned;
use vkwarm_recipe::Hash;

use super::{decode, dictionary, outcome};
use crate::{
    Generation, KnownProfile, KnownStamp, KnownVariant, ShaderUse, Usage, Verdict,
    file::{Entry, Table},
};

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
        Table::Dictionary => dictionary::decompress(value).is_some(),
        Table::Outcome => outcome::Stored::parse(entry.class, value).is_some_and(|stored| {
            outcome::key(stored.variant, stored.identity) == entry.key
                && stored.outcome().is_some()
                && stored.blobs().all(|blob| blob.is_some())
        }),
        _ => true,
    }
}
