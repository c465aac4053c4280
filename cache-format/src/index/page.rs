//! One page of the index: sorted entries of a fixed size. A leaf's entries locate records; a
//! higher page's locate pages, each under its first key. A page's class is its level.

use vkwarm_recipe::Hash;

use crate::{
    Result,
    file::{
        Entry, Key, Log, Table,
        frame::{HEAD_SIZE, field},
    },
};

/// The size of one entry in a page.
pub const ENTRY_SIZE: usize = 28;
/// The size of a full page's value. A leaf is read and checked for most lookups, so it is small.
pub const PAGE_SIZE: usize = 64 * ENTRY_SIZE;

/// A checked page, with its record's head.
pub struct Page(Vec<u8>);

pub fn locate(offset: u64, length: u32, level: u8) -> Entry {
    Entry { key: Table::Page.unnamed(), class: level, offset, length }
}

/// The page that `entry` of `parent` points to. Levels only fall, so no walk can loop.
pub fn child_of(parent: &Entry, entry: &Entry) -> Entry {
    locate(entry.offset, entry.length, parent.class - 1)
}

pub fn encode(entry: &Entry, page: &mut Vec<u8>) {
    page.push(entry.key.table as u8);
    page.extend_from_slice(&entry.key.hash.0);
    page.push(entry.class);
    page.extend_from_slice(&entry.length.to_le_bytes());
    page.extend_from_slice(&entry.offset.to_le_bytes()[..6]);
}

pub fn decode(bytes: &[u8]) -> Option<Entry> {
    Some(Entry {
        key: Table::from_byte(bytes[0])?.key(Hash(field(bytes, 1))),
        class: bytes[17],
        length: u32::from_le_bytes(field(bytes, 18)),
        offset: u64::from_le_bytes(field(bytes, 20)) >> 16,
    })
}

impl Page {
    pub fn read(log: &Log, place: &Entry) -> Result<Self> {
        if !(ENTRY_SIZE..=PAGE_SIZE).contains(&(place.length as usize)) {
            return Err(log.damaged(place.offset));
        }
        let mut record = Vec::new();
        log.read(place, &mut record)?;
        Ok(Self(record))
    }

    fn entries(&self) -> &[[u8; ENTRY_SIZE]] {
        self.0[HEAD_SIZE..].as_chunks().0
    }

    pub fn entry(&self, at: usize) -> Option<Entry> {
        decode(self.entries().get(at)?)
    }

    /// The place of the last entry that is not after `key`.
    pub fn floor(&self, key: Key) -> Option<usize> {
        let rank = |bytes: &[u8; ENTRY_SIZE]| (bytes[0], u128::from_be_bytes(field(bytes, 1)));
        self.entries().partition_point(|bytes| rank(bytes) <= key.rank()).checked_sub(1)
    }
}
