//! zstd dictionaries: compressing with one, and the two records that each is stored in.

use vkwarm_recipe::Hash;
use zstd::zstd_safe::CDict;

use crate::{
    file::{Key, Table},
    limits::MAX_ENTRY,
};

/// The zstd level for blobs that are merged. It is low, because merging must keep up with the disk.
pub const MERGE_LEVEL: i32 = 1;
/// The zstd level in a compaction, which compresses only the few blobs that were stored before
/// their stamp had a dictionary.
pub const COMPACTION_LEVEL: i32 = 7;

/// The keys of a dictionary's two copies.
pub fn keys(id: Hash) -> [Key; 2] {
    [0, 1].map(|copy| Table::Dictionary.key_of_pair(id, Hash([copy; 16])))
}

/// The value that is stored in each of a dictionary's two records.
pub fn value(stamp: Hash, bytes: &[u8]) -> Vec<u8> {
    let frame = zstd::bulk::compress(bytes, COMPACTION_LEVEL).expect("any bytes compress");
    [&stamp.0[..], &frame].concat()
}

/// The stamp and the dictionary in a record's value.
pub fn decompress(value: &[u8]) -> Option<(Hash, Vec<u8>)> {
    let (stamp, frame) = super::split_hash(value)?;
    Some((stamp, zstd::bulk::decompress(frame, MAX_ENTRY).ok()?))
}

/// The dictionary in a record's value, if it is the one named `id`.
pub fn parse(id: Hash, value: &[u8]) -> Option<Vec<u8>> {
    decompress(value).map(|(_, bytes)| bytes).filter(|bytes| Hash::of(bytes) == id)
}

/// A dictionary that is ready to compress with.
pub struct Encoder {
    pub id: Hash,
    pub bytes: Vec<u8>,
    pub tables: CDict<'static>,
}

impl Encoder {
    pub fn new(bytes: Vec<u8>, level: i32) -> Option<Self> {
        Some(Self { id: Hash::of(&bytes), tables: CDict::try_create(&bytes, level)?, bytes })
    }
}
