//! Finds where a module ends among other data.
//!
//! SPIR-V has no length and no end mark. A module ends with a function, and only line
//! information, non-semantic instructions or another function may follow one. So the end is the
//! last such instruction before something that cannot continue the module.

use spirv::Op;

use super::{
    Module,
    instruction::{HEADER_WORDS, Instruction, head},
    module::header,
};

/// What [`extent`] found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    /// The length in bytes of the module at the start, if there is one.
    pub length: Option<usize>,
    /// How many bytes were read to decide.
    pub examined: usize,
    /// Whether the bytes ran out first, so that more of them could change the answer.
    pub open: bool,
}

/// Measures the module at the start of `bytes`, which may go on with anything.
pub fn extent(bytes: &[u8]) -> Extent {
    let (words, _) = bytes.as_chunks::<4>();
    let Ok((_, bound)) = header(words) else {
        return Extent { length: None, examined: 0, open: words.len() < HEADER_WORDS };
    };
    let mut walk = Walk { bound, place: Place::Start, imports: Vec::new() };
    let (mut at, mut end) = (HEADER_WORDS, None);
    let open = loop {
        let Some(&first) = words.get(at) else { break true };
        let (opcode, length) = head(first);
        if length == 0 || Op::from_u32(opcode.into()).is_none() && opcode < FIRST_VENDOR_OPCODE {
            break false;
        }
        let Some((instruction, _)) = Instruction::split(&words[at..]) else { break true };
        if !walk.accept(instruction) {
            break false;
        }
        at += length;
        if walk.place == Place::Between && matches!(instruction.op(), Op::FunctionEnd | Op::ExtInst)
        {
            end = Some(at * 4);
        }
    };
    let is_whole = |&end: &usize| {
        Module::parse(&bytes[..end])
            .is_ok_and(|module| !module.entry_points.is_empty() && module.has_every_callee())
    };
    Extent { length: end.filter(is_whole), examined: at * 4, open }
}

/// Opcodes from here on are handed out to vendors, so one may be newer than this reader.
const FIRST_VENDOR_OPCODE: u16 = 4096;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Start,
    /// In the capabilities, extensions and imports, up to the memory model.
    Head,
    Preamble,
    Function,
    Between,
}

struct Walk {
    bound: u32,
    place: Place,
    /// The first few imported instruction sets.
    imports: Vec<u32>,
}

impl Walk {
    /// Steps over `instruction`, if it can continue the module.
    fn accept(&mut self, instruction: Instruction<'_>) -> bool {
        let is_id = |index| (1..self.bound).contains(&instruction.at(index));
        let count = instruction.operands.len();
        self.place = match (self.place, instruction.op()) {
            (Place::Start | Place::Head, Op::Capability) if count == 1 => Place::Head,
            (Place::Head, Op::Extension) => Place::Head,
            (Place::Head, Op::MemoryModel) => Place::Preamble,
            (Place::Head, Op::ExtInstImport) if self.imports.len() < 16 => {
                self.imports.push(instruction.at(0));
                Place::Head
            }
            (Place::Preamble | Place::Between, Op::Function)
                if count == 4 && is_id(0) && is_id(1) && is_id(3) =>
            {
                Place::Function
            }
            (Place::Function, Op::FunctionEnd) if count == 0 => Place::Between,
            (Place::Between, Op::Line) if count == 3 && is_id(0) => Place::Between,
            (Place::Between, Op::NoLine) if count == 0 => Place::Between,
            (Place::Between, Op::ExtInst)
                if is_id(0) && is_id(1) && self.imports.contains(&instruction.at(2)) =>
            {
                Place::Between
            }
            // A capability or memory model here starts the next module, after one that was cut off.
            (Place::Start | Place::Head | Place::Between, _)
            | (_, Op::Function | Op::FunctionEnd | Op::Capability | Op::MemoryModel) => {
                return false;
            }
            (place, _) => place,
        };
        true
    }
}
