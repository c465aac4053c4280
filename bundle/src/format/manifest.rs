//! The signed file that says what a bundle is for, and names each of its objects.

use serde::{Deserialize, Serialize};
use vkwarm_cache_format::{Stamp, Variant};

use super::{Content, Digest, compress, encode, inflate, marks::MAX_WIDTH};
use crate::{
    Error, PublicKey, Refusal, Result, SecretKey,
    limits::{MAX_ENTRIES, MAX_MANIFEST, MAX_PACK, MAX_PACKS},
};

const MAGIC: &[u8; 8] = b"vkwarm\0B";
const VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    pub app: String,
    /// The Unix time of the push, or one more than the serial of the manifest that it replaced,
    /// whichever is larger.
    pub serial: u64,
    pub recordings: Section,
    /// The results for one stamp. `None` in the manifest of a seed.
    pub results: Option<Results>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Results {
    pub stamp: Stamp,
    pub device_name: String,
    pub driver_name: String,
    pub variants: Vec<Variant>,
    pub section: Section,
}

/// A bundle's recordings, or its results.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Section {
    /// How many pipelines or results it holds.
    pub count: u64,
    /// A hash of the section's entries, which does not depend on how they are divided into packs.
    pub summary: Digest,
    /// How many bits of an entry's subject the [marks](super::marks) of this section's packs have.
    pub width: u8,
    /// The section's packs, oldest first.
    pub packs: Vec<Pack>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pack {
    pub content: Content,
    pub entries: u32,
    /// The file of its entries' [marks](super::marks).
    pub marks: Content,
    /// A bit for each entry that is no longer part of the bundle.
    pub dropped: Vec<u8>,
}

impl Pack {
    pub fn entries(&self) -> usize {
        self.entries as usize
    }

    pub fn is_dropped(&self, entry: usize) -> bool {
        self.dropped.get(entry / 8).is_some_and(|byte| byte >> (entry % 8) & 1 == 1)
    }

    pub fn drop_entry(&mut self, entry: usize) {
        self.dropped.resize(self.dropped.len().max(entry / 8 + 1), 0);
        self.dropped[entry / 8] |= 1 << (entry % 8);
    }

    pub fn dropped_count(&self) -> u32 {
        self.dropped.iter().map(|byte| byte.count_ones()).sum()
    }

    fn is_within_limits(&self) -> bool {
        self.content.size.max(self.marks.size) as usize <= MAX_PACK
            && self.entries() <= MAX_ENTRIES
            && self.dropped.len() <= self.entries().div_ceil(8)
    }
}

impl Manifest {
    pub fn stamp(&self) -> Option<&Stamp> {
        self.results.as_ref().map(|results| &results.stamp)
    }

    fn sections(&self) -> impl Iterator<Item = &Section> {
        self.results.iter().map(|results| &results.section).chain([&self.recordings])
    }

    /// The bytes of all its packs.
    pub fn size(&self) -> u64 {
        self.sections().flat_map(|it| &it.packs).map(|pack| u64::from(pack.content.size)).sum()
    }

    fn is_within_limits(&self) -> bool {
        self.sections().all(|it| {
            it.width <= MAX_WIDTH
                && it.packs.len() <= MAX_PACKS
                && it.packs.iter().all(Pack::is_within_limits)
        })
    }

    pub fn sign(&self, key: &SecretKey) -> Result<Vec<u8>> {
        let body = encode(self);
        let mut file =
            [&MAGIC[..], &VERSION.to_le_bytes(), &key.public().0, &compress(&body)].concat();
        file.extend(key.sign(&file));
        let fits = self.is_within_limits() && body.len().max(file.len()) <= MAX_MANIFEST;
        fits.then_some(file).ok_or(Error::TooLarge("many packs"))
    }

    /// The manifest in `file`, and its signer. Nothing is parsed until the signature holds and the
    /// signer is found among the `trusted`.
    pub fn open(file: &[u8], trusted: &[PublicKey]) -> Result<(Self, PublicKey), Refusal> {
        let rest = file.strip_prefix(MAGIC).ok_or(Refusal::Foreign)?;
        let (version, rest) = rest.split_first_chunk().ok_or(Refusal::Signature)?;
        if let newer @ 2.. = u32::from_le_bytes(*version) {
            return Err(Refusal::Newer(newer));
        }
        let (signer, rest) = rest.split_first_chunk().ok_or(Refusal::Signature)?;
        let (body, signature) = rest.split_last_chunk().ok_or(Refusal::Signature)?;
        let signer = PublicKey(*signer);
        if !signer.has_signed(&file[..file.len() - 64], signature) {
            return Err(Refusal::Signature);
        }
        if !trusted.contains(&signer) {
            return Err(Refusal::Untrusted(signer));
        }
        let body = inflate(body, MAX_MANIFEST)?;
        let manifest: Self = postcard::from_bytes(&body).map_err(|_| Refusal::Malformed)?;
        manifest.is_within_limits().then_some((manifest, signer)).ok_or(Refusal::TooLarge)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_a_pack_of(size: usize) -> Manifest {
        let content = Content { digest: [1; 32], size: size as u32 };
        let packs =
            vec![Pack { content, entries: 1, marks: Content::of(&[0]), dropped: Vec::new() }];
        let recordings = Section { packs, ..Section::default() };
        Manifest { app: "game".into(), serial: 1, recordings, results: None }
    }

    #[test]
    fn no_changed_or_missing_byte_goes_unnoticed() {
        let (key, manifest) = (SecretKey::generate().unwrap(), with_a_pack_of(9));
        let (file, trusted) = (manifest.sign(&key).unwrap(), [key.public()]);
        assert_eq!(Manifest::open(&file, &trusted), Ok((manifest, key.public())));
        assert_eq!(Manifest::open(&file, &[]), Err(Refusal::Untrusted(key.public())));
        for place in 0..file.len() {
            let mut changed = file.clone();
            changed[place] ^= 1;
            assert!(Manifest::open(&changed, &trusted).is_err(), "byte {place}");
            assert!(Manifest::open(&file[..place], &trusted).is_err(), "{place} bytes");
        }
    }

    #[test]
    fn a_trusted_key_cannot_name_a_pack_past_the_limit() {
        let (key, manifest) = (SecretKey::generate().unwrap(), with_a_pack_of(MAX_PACK + 1));
        assert!(manifest.sign(&key).is_err());
        let body = compress(&encode(&manifest));
        let mut file = [&MAGIC[..], &VERSION.to_le_bytes(), &key.public().0, &body].concat();
        file.extend(key.sign(&file));
        assert_eq!(Manifest::open(&file, &[key.public()]), Err(Refusal::TooLarge));
        file[8] = 2;
        assert_eq!(Manifest::open(&file, &[key.public()]), Err(Refusal::Newer(2)));
    }
}
