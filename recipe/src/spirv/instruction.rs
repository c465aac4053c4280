//! Splits words into instructions.

use spirv::Op;

/// One little-endian word. Modules are found at any byte offset, so words are not aligned.
pub(super) type Word = [u8; 4];

/// The words before the first instruction.
pub(super) const HEADER_WORDS: usize = 5;

#[derive(Clone, Copy, Debug)]
pub(super) struct Instruction<'a> {
    opcode: u16,
    pub operands: &'a [Word],
}

impl<'a> Instruction<'a> {
    /// The first instruction of `words` and what follows it, unless it is empty or cut off.
    pub fn split(words: &'a [Word]) -> Option<(Self, &'a [Word])> {
        let (opcode, length) = head(*words.first()?);
        let (whole, rest) = words.split_at_checked(length)?;
        Some((Self { opcode, operands: whole.get(1..)? }, rest))
    }

    /// The operation. One that is newer than this reader counts as `Nop`.
    pub fn op(self) -> Op {
        Op::from_u32(self.opcode.into()).unwrap_or(Op::Nop)
    }

    /// An operand. A missing one reads as 0, which is no valid id.
    pub fn at(self, index: usize) -> u32 {
        self.operands.get(index).map_or(0, |word| u32::from_le_bytes(*word))
    }

    /// The operands from `index` on.
    pub fn tail(self, index: usize) -> impl Iterator<Item = u32> + 'a {
        self.operands.iter().skip(index).map(|word| u32::from_le_bytes(*word))
    }

    /// The string that starts at `index`, and the index of the operand after it.
    pub fn string(self, index: usize) -> Option<(&'a str, usize)> {
        let bytes = self.operands.get(index..)?.as_flattened();
        let text = std::ffi::CStr::from_bytes_until_nul(bytes).ok()?.to_str().ok()?;
        Some((text, index + text.len() / 4 + 1))
    }
}

/// The opcode and the length in words that an instruction's first word holds.
pub(super) fn head(word: Word) -> (u16, usize) {
    (u16::from_le_bytes([word[0], word[1]]), u16::from_le_bytes([word[2], word[3]]).into())
}

/// The instructions of `words`, up to the first that is not whole.
pub(super) fn instructions(mut words: &[Word]) -> impl Iterator<Item = Instruction<'_>> {
    std::iter::from_fn(move || {
        let (instruction, rest) = Instruction::split(words)?;
        words = rest;
        Some(instruction)
    })
}
