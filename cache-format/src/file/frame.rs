//! The frame around every record of a cache or a part.

use vkwarm_recipe::Hash;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{Key, Table};
use crate::{limits::MAX_RECORD, random::random_number};

/// The size of a record's head.
pub const HEAD_SIZE: usize = 42;
/// The offset of the key's hash within a record's head.
pub const HASH_OFFSET: usize = 9;
/// How many bytes at the start of a head its own check covers.
const CHECKED_SIZE: usize = HEAD_SIZE - 4;

/// The bytes that start every record of one file. Most are random, and a head's check covers its
/// position, so neither a payload nor a copy of the file inside another can pose as a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Marker(pub [u8; 8]);

impl Marker {
    /// What all markers start with, so that a file's can be found when its header is gone.
    pub const PREFIX: [u8; 3] = *b"\xF7vw";

    pub fn random() -> Self {
        let mut bytes = random_number().to_le_bytes();
        bytes[..3].copy_from_slice(&Self::PREFIX);
        Self(bytes)
    }
}

/// A record's key, class, and position in the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    pub key: Key,
    /// A table's own subdivision, such as an object's kind.
    pub class: u8,
    pub offset: u64,
    /// The size of the value.
    pub length: u32,
}

impl Entry {
    /// The size of the whole record.
    pub fn size(&self) -> usize {
        HEAD_SIZE + self.length as usize
    }

    pub fn end(&self) -> u64 {
        self.offset + self.size() as u64
    }
}

/// The `N` bytes at `at`, which the caller knows to be there.
pub fn field<const N: usize>(bytes: &[u8], at: usize) -> [u8; N] {
    let mut field = [0; N];
    field.copy_from_slice(&bytes[at..at + N]);
    field
}

pub fn head(marker: Marker, entry: &Entry, checksum: u64) -> [u8; HEAD_SIZE] {
    let mut head = [0; HEAD_SIZE];
    head[..8].copy_from_slice(&marker.0);
    head[8] = entry.key.table as u8;
    head[HASH_OFFSET..25].copy_from_slice(&entry.key.hash.0);
    head[25] = entry.class;
    head[26..30].copy_from_slice(&entry.length.to_le_bytes());
    head[30..CHECKED_SIZE].copy_from_slice(&checksum.to_le_bytes());
    let check = head_check(&head, entry.offset);
    head[CHECKED_SIZE..].copy_from_slice(&check);
    head
}

fn head_check(head: &[u8; HEAD_SIZE], offset: u64) -> [u8; 4] {
    (xxh3_64_with_seed(&head[..CHECKED_SIZE], offset) as u32).to_le_bytes()
}

/// Reads the head that `bytes` start with, if it is intact and belongs at `offset`.
pub fn parse_head(marker: Marker, offset: u64, bytes: &[u8]) -> Option<Entry> {
    let head = bytes.first_chunk::<HEAD_SIZE>()?;
    if head[..8] != marker.0 || head[CHECKED_SIZE..] != head_check(head, offset) {
        return None;
    }
    let key = Table::from_byte(head[8])?.key(Hash(field(head, HASH_OFFSET)));
    let length = u32::from_le_bytes(field(head, 26));
    (length as usize <= MAX_RECORD).then_some(Entry { key, class: head[25], offset, length })
}

/// The checksum that a record's head gives for its value.
pub fn stated_checksum(record: &[u8]) -> u64 {
    u64::from_le_bytes(field(record, 30))
}

pub fn value_is_intact(record: &[u8]) -> bool {
    xxh3_64(&record[HEAD_SIZE..]) == stated_checksum(record)
}
