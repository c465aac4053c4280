//! zstd dictionaries: training one, and the two records that each is stored in.

use vkwarm_recipe::Hash;
use zstd::zstd_safe::CDict;

use super::packed::{Packed, Packer};
use crate::{
    file::{Key, Table},
    limits::MAX_ENTRY,
};

const LEVEL: i32 = 1;
const SIZE: usize = 64 << 10;
/// Training takes time in step with its input, and the first results wait for it.
const SAMPLE_BYTES: usize = 768 << 10;
const SAMPLE_SIZE: usize = 16 << 10;

/// The keys of a dictionary's two copies.
pub fn keys(id: Hash) -> [Key; 2] {
    [0, 1].map(|copy| Table::Dictionary.key_of_pair(id, Hash([copy; 16])))
}

/// The value of each copy.
pub fn value(stamp: Hash, bytes: &[u8]) -> Vec<u8> {
    [&stamp.0, Packer::default().pack(bytes, None)].concat()
}

/// The stamp and the dictionary in a record's value.
pub fn unpack(value: &[u8]) -> Option<(Hash, Vec<u8>)> {
    let mut bytes = Vec::new();
    Packed::parse_owned(value).filter(|packed| packed.size <= MAX_ENTRY)?.unpack(&mut bytes)?;
    Some((super::owner(value)?, bytes))
}

/// The dictionary in a record's value, if it is the one named `id`.
pub fn parse(id: Hash, value: &[u8]) -> Option<Vec<u8>> {
    unpack(value).map(|(_, bytes)| bytes).filter(|bytes| Hash::of(bytes) == id)
}

/// A dictionary that is ready to compress with.
pub struct Encoder {
    pub id: Hash,
    pub bytes: Vec<u8>,
    pub tables: CDict<'static>,
}

impl Encoder {
    pub fn new(bytes: Vec<u8>) -> Option<Self> {
        Some(Self { id: Hash::of(&bytes), tables: CDict::try_create(&bytes, LEVEL)?, bytes })
    }
}

/// What a dictionary is trained on.
#[derive(Default)]
pub struct Samples {
    bytes: Vec<u8>,
    sizes: Vec<usize>,
}

impl Samples {
    pub fn add(&mut self, data: &[u8]) {
        let sample = &data[..data.len().min(SAMPLE_SIZE)];
        self.bytes.extend_from_slice(sample);
        self.sizes.push(sample.len());
    }

    pub fn is_full(&self) -> bool {
        self.bytes.len() >= SAMPLE_BYTES
    }

    pub fn train(&self) -> Option<Encoder> {
        Encoder::new(zstd::dict::from_continuous(&self.bytes, &self.sizes, SIZE).ok()?)
    }
}
