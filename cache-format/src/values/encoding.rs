//! The encodings that records share: postcard for plain data, and hashes as raw bytes.

use serde::{Serialize, de::DeserializeOwned};
use vkwarm_recipe::Hash;

use crate::limits::MAX_ENTRY;

/// Splits off the hash that `bytes` start with.
pub fn split_hash(bytes: &[u8]) -> Option<(Hash, &[u8])> {
    bytes.split_first_chunk().map(|(hash, rest)| (Hash(*hash), rest))
}

pub fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("plain data always encodes")
}

pub fn decode<T: DeserializeOwned>(value: &[u8]) -> Option<T> {
    (value.len() <= MAX_ENTRY).then(|| postcard::from_bytes(value).ok())?
}
