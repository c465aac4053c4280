//! Splits a SPIR-V module into instructions, and reads their operands.

use spirv::Op;

use crate::unproven::{Proven, Unproven};

const HEADER_WORDS: usize = 5;

#[derive(Clone, Debug)]
pub struct Instruction {
    pub op: Op,
    operands: Box<[u32]>,
}

impl Instruction {
    /// An operand. A missing one reads as 0, which is no valid id.
    pub fn at(&self, index: usize) -> u32 {
        self.operands.get(index).copied().unwrap_or(0)
    }

    /// The operands from `index` on.
    pub fn tail(&self, index: usize) -> &[u32] {
        self.operands.get(index..).unwrap_or_default()
    }

    /// Whether the string at `index` starts with `text`.
    pub fn has_string(&self, index: usize, text: &str) -> bool {
        let bytes = self.tail(index).iter().flat_map(|word| word.to_le_bytes());
        bytes.take(text.len()).eq(text.bytes())
    }
}

pub fn instructions(words: &[u32]) -> Proven<Vec<Instruction>> {
    let (mut rest, mut all) = (words.get(HEADER_WORDS..).unwrap_or_default(), Vec::new());
    while let Some(&head) = rest.first() {
        let Some(([_, operands @ ..], after)) = rest.split_at_checked(head as usize >> 16) else {
            return Err(Unproven::invalid("an instruction is cut off"));
        };
        let op =
            Op::from_u32(head & 0xffff).ok_or_else(|| Unproven::unsupported("a new opcode"))?;
        all.push(Instruction { op, operands: operands.into() });
        rest = after;
    }
    Ok(all)
}

/// The number in up to eight bytes.
pub fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |value, &byte| value << 8 | u64::from(byte))
}

/// The number in one or two words.
pub fn literal(words: &[u32]) -> u64 {
    words.iter().rfold(0, |value, &word| value << 32 | u64::from(word))
}
