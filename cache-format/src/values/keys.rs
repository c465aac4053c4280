//! The keys of module identifiers and of notes.

use vkwarm_recipe::Hash;

use crate::file::{Key, Table};

pub fn identifier_key(algorithm: Hash, identifier: &[u8]) -> Key {
    Table::Identifier.key_of_pair(algorithm, Hash::of(identifier))
}

pub fn note_key(name: &str) -> Key {
    Table::Note.key(Hash::of(name.as_bytes()))
}
