//! The head of an object's canonical bytes, and the encoding of numbers in them. `docs/internals/recipes.md`
//! describes the format.

use std::collections::HashSet;

use crate::{Facts, Hash, Kind, Object, Reference};

const VERSION: u8 = 1;

/// The size of a stored reference: a kind and a hash.
const REFERENCE_SIZE: usize = 17;

/// The most canonical bytes that an object other than a shader may have.
pub const MAX_OBJECT_BYTES: usize = 1 << 20;

/// Why bytes are not an object.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    /// The bytes are in another version of the format.
    #[error("the recipe has format version {0}, which this vkwarm cannot read; update vkwarm")]
    Version(u8),
    /// The bytes hold a chained struct that this build does not know in that place.
    #[error("the recipe has an unknown struct (sType {s_type}) on {parent}; update vkwarm")]
    UnknownStruct {
        /// The chained struct's sType.
        s_type: u32,
        /// The struct that it is chained to.
        parent: &'static str,
    },
    /// There are more than [`MAX_OBJECT_BYTES`] bytes.
    #[error("the recipe has {0} bytes, and the limit is {MAX_OBJECT_BYTES}")]
    TooLarge(usize),
    /// The bytes are SPIR-V, where a create-info was asked for.
    #[error("a shader has no create-info")]
    Shader,
    /// The bytes stop before the object is complete.
    #[error("the recipe is cut short")]
    Truncated,
    /// The named member or struct holds a value that no capture writes.
    #[error("the recipe is damaged at {0}")]
    Damaged(&'static str),
}

/// The start of an object's canonical bytes, parsed, with a reader for the create-info that
/// follows.
pub(crate) struct Head<'a> {
    pub facts: Facts,
    /// One reference for each handle that is not null, in the order of the body.
    pub references: References<'a>,
    pub body: Reader<'a>,
}

impl<'a> Head<'a> {
    pub fn read(object: &'a Object) -> Result<Self, DecodeError> {
        if object.kind == Kind::Shader {
            return Err(DecodeError::Shader);
        }
        if object.bytes.len() > MAX_OBJECT_BYTES {
            return Err(DecodeError::TooLarge(object.bytes.len()));
        }
        let mut reader = Reader(&object.bytes);
        match reader.byte()? {
            VERSION => {}
            other => return Err(DecodeError::Version(other)),
        }
        if reader.byte()? != object.kind as u8 {
            return Err(DecodeError::Damaged("its kind"));
        }
        let facts = Facts([reader.number()?, reader.number()?]);
        let size = reader.number()?.saturating_mul(REFERENCE_SIZE as u64);
        let references = References(reader.take(size)?.as_chunks().0.iter());
        Ok(Self { facts, references, body: reader })
    }
}

pub(crate) fn write_head(out: &mut Vec<u8>, kind: Kind, facts: Facts, references: &[Reference]) {
    out.extend([VERSION, kind as u8]);
    for number in [facts.0[0], facts.0[1], references.len() as u64] {
        write_number(out, number);
    }
    for reference in references {
        out.push(reference.kind as u8);
        out.extend_from_slice(&reference.hash.0);
    }
}

pub(crate) struct References<'a>(std::slice::Iter<'a, [u8; REFERENCE_SIZE]>);

impl Iterator for References<'_> {
    type Item = Result<Reference, DecodeError>;

    fn next(&mut self) -> Option<Self::Item> {
        let &[kind, hash @ ..] = self.0.next()?;
        let kind = Kind::from_byte(kind).ok_or(DecodeError::Damaged("a reference's kind"));
        Some(kind.map(|kind| Reference { kind, hash: Hash(hash) }))
    }
}

/// Appends unsigned LEB128.
#[inline]
pub(crate) fn write_number(out: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

/// The bytes that are still to be read.
pub(crate) struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub fn byte(&mut self) -> Result<u8, DecodeError> {
        self.0.split_off_first().copied().ok_or(DecodeError::Truncated)
    }

    pub fn take(&mut self, length: u64) -> Result<&'a [u8], DecodeError> {
        let length = usize::try_from(length).map_err(|_| DecodeError::Truncated)?;
        self.0.split_off(..length).ok_or(DecodeError::Truncated)
    }

    /// Reads unsigned LEB128, in its shortest form only.
    pub fn number(&mut self) -> Result<u64, DecodeError> {
        let mut number = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.byte()?;
            if (byte == 0 && shift > 0) || (byte > 1 && shift == 63) {
                break;
            }
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(number);
            }
        }
        Err(DecodeError::Damaged("a number"))
    }
}

impl Object {
    /// The objects that this one names, each once, in the order of first mention.
    pub fn references(&self) -> Result<Vec<Reference>, DecodeError> {
        if self.kind == Kind::Shader {
            return Ok(Vec::new());
        }
        let mut references: Vec<_> = Head::read(self)?.references.collect::<Result<_, _>>()?;
        let mut seen = HashSet::with_capacity(references.len());
        references.retain(|&reference| seen.insert(reference));
        Ok(references)
    }

    /// A pipeline's `VkPipelineCreateFlags2`, however they were given. Other objects give zero.
    pub fn flags(&self) -> Result<u64, DecodeError> {
        if self.kind.is_vk_pipeline() { Head::read(self)?.body.number() } else { Ok(0) }
    }
}
