//! Finds where a module ends among other data.
//!
//! SPIR-V has no length and no end mark. A module ends with a function, and only line
//! information, non-semantic instructions or another function may follow one. So the end is the
//! last such instruction before something that cannot continue the module.

use std::sync::LazyLock;

use spirv::Op;

use super::{
    instruction::{HEADER_WORDS, Instruction, Word, head},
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
    let mut walk = Walk { bound, ..Walk::default() };
    let (mut at, mut end) = (HEADER_WORDS, None);
    let open = loop {
        if matches!(walk.place, Place::Preamble | Place::Function) {
            at = skip_plain_instructions(words, at);
        }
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
            end = Some((at * 4, walk.named.len()));
        }
    };
    let length = end.filter(|&(_, named)| walk.is_whole(named)).map(|(length, _)| length);
    Extent { length, examined: at * 4, open }
}

/// The place of the first instruction from `at` on that is malformed, is cut off, or means
/// something to a [`Walk`]. Nearly all of a scan's time on SPIR-V is spent here.
fn skip_plain_instructions(words: &[Word], mut at: usize) -> usize {
    static IS_PLAIN: LazyLock<[bool; FIRST_VENDOR_OPCODE as usize]> = LazyLock::new(|| {
        std::array::from_fn(|opcode| {
            Op::from_u32(opcode as u32).is_some_and(|op| !NOTED.contains(&op))
        })
    });
    let is_plain = &*IS_PLAIN;
    while let Some(&first) = words.get(at) {
        let (opcode, length) = head(first);
        if length == 0
            || length > words.len() - at
            || is_plain.get(usize::from(opcode)) == Some(&false)
        {
            break;
        }
        at += length;
    }
    at
}

/// The operations that [`Walk::accept`] looks at in a preamble or a function.
const NOTED: [Op; 7] = [
    Op::Capability,
    Op::MemoryModel,
    Op::Extension,
    Op::EntryPoint,
    Op::Function,
    Op::FunctionEnd,
    Op::FunctionCall,
];

/// Opcodes from here on are handed out to vendors, so one may be newer than this reader.
const FIRST_VENDOR_OPCODE: u16 = 4096;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Place {
    #[default]
    Start,
    /// In the capabilities, extensions and imports, up to the memory model.
    Head,
    Preamble,
    Function,
    Between,
}

#[derive(Default)]
struct Walk {
    bound: u32,
    place: Place,
    /// The first few imported instruction sets.
    imports: Vec<u32>,
    /// The functions that entry points and calls have named.
    named: Vec<u32>,
    /// The functions that have ended, and the one that is open.
    defined: Vec<u32>,
    has_entry_point: bool,
    has_malformed_string: bool,
}

impl Walk {
    /// Whether the functions that have ended make a whole module, in which the first `named` names
    /// of functions stand.
    fn is_whole(&mut self, named: usize) -> bool {
        self.defined.truncate(self.defined.len() - usize::from(self.place == Place::Function));
        self.defined.sort_unstable();
        self.has_entry_point
            && !self.has_malformed_string
            && self.named[..named].iter().all(|id| self.defined.binary_search(id).is_ok())
    }

    /// Steps over `instruction`, if it can continue the module.
    fn accept(&mut self, instruction: Instruction<'_>) -> bool {
        let is_id = |index| (1..self.bound).contains(&instruction.at(index));
        let count = instruction.operands.len();
        self.place = match (self.place, instruction.op()) {
            (Place::Start | Place::Head, Op::Capability) if count == 1 => Place::Head,
            (place @ (Place::Head | Place::Preamble), Op::Extension) => {
                self.has_malformed_string |= instruction.string(0).is_none();
                place
            }
            (Place::Preamble, Op::EntryPoint) => {
                self.has_entry_point = true;
                self.has_malformed_string |= instruction.string(2).is_none();
                self.named.push(instruction.at(1));
                Place::Preamble
            }
            (Place::Function, Op::FunctionCall) => {
                self.named.push(instruction.at(2));
                Place::Function
            }
            (Place::Head, Op::MemoryModel) => Place::Preamble,
            (Place::Head, Op::ExtInstImport) if self.imports.len() < 16 => {
                self.imports.push(instruction.at(0));
                Place::Head
            }
            (Place::Preamble | Place::Between, Op::Function)
                if count == 4 && is_id(0) && is_id(1) && is_id(3) =>
            {
                self.defined.push(instruction.at(1));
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
