//! What a record is filed under.

use serde::{Deserialize, Serialize};
use vkwarm_recipe::Hash;

/// The class of a record that says that its key no longer has a value.
pub const REMOVED: u8 = 255;

/// What a record holds. The numbers are stored, and follow the order of declaration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[repr(u8)]
pub enum Table {
    Object,
    Usage,
    ShaderUse,
    Profile,
    Generation,
    Stamp,
    Variant,
    Outcome,
    Blob,
    Dictionary,
    /// The dictionary that a stamp's new blobs use.
    Training,
    Verdict,
    Identifier,
    Note,
    /// How much of a part has been merged.
    Progress,
    Page,
    Manifest,
    Padding,
    /// A record of a part.
    PartRecord,
}

impl Table {
    const ALL: [Self; 19] = [
        Self::Object,
        Self::Usage,
        Self::ShaderUse,
        Self::Profile,
        Self::Generation,
        Self::Stamp,
        Self::Variant,
        Self::Outcome,
        Self::Blob,
        Self::Dictionary,
        Self::Training,
        Self::Verdict,
        Self::Identifier,
        Self::Note,
        Self::Progress,
        Self::Page,
        Self::Manifest,
        Self::Padding,
        Self::PartRecord,
    ];

    pub fn from_byte(byte: u8) -> Option<Self> {
        Self::ALL.get(usize::from(byte)).copied()
    }

    /// Whether its records are content, which the index lists, and not the file's own structure.
    pub fn is_indexed(self) -> bool {
        self < Self::Page
    }

    pub fn is_recording(self) -> bool {
        self <= Self::Generation
    }

    /// Whether a new record of this table includes the previous record of its key, so that the
    /// previous one is a useful substitute when the new one is damaged.
    pub fn accumulates(self) -> bool {
        matches!(self, Self::Usage | Self::ShaderUse | Self::Profile | Self::Stamp)
    }

    pub fn key(self, hash: Hash) -> Key {
        Key { table: self, hash }
    }

    /// The key of something that is named by two hashes.
    pub fn key_of_pair(self, first: Hash, second: Hash) -> Key {
        self.key(Hash::of([first.0, second.0].as_flattened()))
    }

    /// The key of the file's own records, which are found by position.
    pub fn unnamed(self) -> Key {
        self.key(Hash::default())
    }
}

/// A record's name. Keys sort as their stored bytes do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key {
    pub table: Table,
    pub hash: Hash,
}

impl Key {
    /// The key as numbers, which compare faster than bytes.
    pub fn rank(self) -> (u8, u128) {
        (self.table as u8, u128::from_be_bytes(self.hash.0))
    }
}
