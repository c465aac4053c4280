//! The files of a bundle: their names and their bytes. Nothing here reads or writes one.

pub mod manifest;
pub mod marks;
pub mod names;
pub mod pack;

use serde::{Deserialize, Serialize};

use crate::Refusal;

/// The zstd level of packs and manifests. Above it, zstd gets much slower for little gain.
const ZSTD_LEVEL: i32 = 9;

/// A BLAKE3 hash.
pub type Digest = [u8; 32];

/// A file that is named by its contents.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Content {
    pub digest: Digest,
    pub size: u32,
}

impl Content {
    pub fn of(bytes: &[u8]) -> Self {
        Self { digest: digest(bytes), size: bytes.len().try_into().unwrap_or(u32::MAX) }
    }
}

pub fn digest(bytes: &[u8]) -> Digest {
    blake3::hash(bytes).into()
}

/// The first bytes of a digest.
pub fn prefix<const N: usize>(digest: &Digest) -> [u8; N] {
    std::array::from_fn(|place| digest[place])
}

pub fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("a bundle holds plain data")
}

pub fn compress(bytes: &[u8]) -> Vec<u8> {
    zstd::bulk::compress(bytes, ZSTD_LEVEL).expect("the level is valid, and the output has room")
}

/// Decompresses a zstd frame, which must state its decompressed size, and that at most `limit`.
pub fn inflate(frame: &[u8], limit: usize) -> Result<Vec<u8>, Refusal> {
    let size = zstd::zstd_safe::get_frame_content_size(frame).ok().flatten();
    let size = usize::try_from(size.ok_or(Refusal::Malformed)?).ok().filter(|&it| it <= limit);
    zstd::bulk::decompress(frame, size.ok_or(Refusal::TooLarge)?).map_err(|_| Refusal::Malformed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_frame_is_not_inflated_past_the_limit() {
        let frame = compress(&[0; 1000]);
        assert_eq!(inflate(&frame, 1000), Ok(vec![0; 1000]));
        assert_eq!(inflate(&frame, 999), Err(Refusal::TooLarge));
        assert_eq!(inflate(&[&frame[..], &frame].concat(), 5000), Err(Refusal::Malformed));
    }
}
