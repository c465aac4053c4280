//! A blob's record: the stamp, the driver's key for one binary, and then the binary's compressed
//! data.

use vkwarm_recipe::Hash;

use super::{compressed::Compressed, split_hash};
use crate::{
    file::{Key, Table},
    limits::MAX_BINARY_KEY,
};

/// A blob's key. It includes the stamp, so that blobs are shared within a stamp only and dropping
/// one stamp never touches another.
pub fn key(stamp: Hash, driver_key: &[u8], data: &[u8]) -> Key {
    Table::Blob.key(Hash::of([stamp.0, Hash::of(driver_key).0, Hash::of(data).0].as_flattened()))
}

/// Adds a blob's value to `out`.
pub fn encode(stamp: Hash, driver_key: &[u8], compressed: &[u8], out: &mut Vec<u8>) {
    for piece in [&stamp.0[..], &[driver_key.len() as u8], driver_key, compressed] {
        out.extend_from_slice(piece);
    }
}

pub struct Blob<'a> {
    pub stamp: Hash,
    pub driver_key: &'a [u8],
    pub compressed: Compressed<'a>,
}

impl<'a> Blob<'a> {
    pub fn parse(value: &'a [u8]) -> Option<Self> {
        let (stamp, rest) = split_hash(value)?;
        let (&size, rest) = rest.split_first()?;
        let (driver_key, rest) = rest.split_at_checked(usize::from(size))?;
        let compressed = Compressed::parse(rest)?;
        (driver_key.len() <= MAX_BINARY_KEY).then_some(Self { stamp, driver_key, compressed })
    }
}
