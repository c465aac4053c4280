//! A module as the interpreter wants it: specialized, in blocks, and matched with its layout.

use std::{
    collections::{BTreeMap, HashMap},
    rc::Rc,
};

use ash::vk;
use spirv::{BuiltIn, Op};
use vkwarm_recipe::spirv::{Interface, Module};

use super::{
    Description, Doubt, Resource, Shown, Target,
    declarations::{Decorations, Reader},
    state::State,
    types::{Shape, Type, Types},
};
use crate::validation;

const MAX_BOUND: usize = 1 << 18;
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
    pub fn says(&self, index: usize, text: &str) -> bool {
        let bytes = self.tail(index).iter().flat_map(|word| word.to_le_bytes());
        bytes.take(text.len()).eq(text.bytes())
    }
}

#[derive(Default)]
pub struct Block {
    pub label: u32,
    pub phis: Vec<Instruction>,
    /// The last one leaves the block.
    pub code: Vec<Instruction>,
}

#[derive(Default)]
pub struct Function {
    pub parameters: Vec<u32>,
    pub blocks: Vec<Block>,
    /// The place of each block, by label.
    pub places: BTreeMap<u32, usize>,
}

/// A binding that the shader uses, before its contents are chosen.
pub struct Descriptor {
    pub resource: Resource,
    /// The ways in which the shader sees it.
    pub views: Vec<Rc<Type>>,
}

pub struct Program {
    pub types: Types,
    pub functions: BTreeMap<u32, Function>,
    pub entry: u32,
    /// The constants and the global variables.
    pub start: State,
    /// For each id, whether a driver may compute it in 16 bits.
    pub is_relaxed: Vec<bool>,
    /// How many components each id that holds a vector has, at least.
    pub lanes: HashMap<u32, u64>,
    /// The imports of GLSL's functions, and of those that have no effect.
    pub glsl: Vec<u32>,
    pub remarks: Vec<u32>,
    pub built_ins: Vec<(u32, BuiltIn)>,
    pub descriptors: Vec<Descriptor>,
    /// The block of push constants, and the bytes of it that the layout has.
    pub push_constants: Option<(Rc<Type>, std::ops::Range<u32>)>,
    pub workgroup: [u32; 3],
    pub has_full_subgroups: bool,
    pub target: Target,
}

impl Program {
    pub fn read(description: &Description, target: &Target) -> Shown<Self> {
        let (workgroup, interface) = outline(description)?;
        let words = validation::words(&description.code);
        let bound = words.get(3).map_or(0, |&bound| bound as usize);
        if bound > MAX_BOUND {
            return Err(Doubt::unsupported(format!("over {MAX_BOUND} ids")));
        }
        let mut target = target.clone();
        description.subgroup_size.inspect(|&size| target.subgroup_sizes = vec![size]);
        let program = Self {
            types: Types::new(bound),
            functions: BTreeMap::new(),
            entry: 0,
            start: State::new(bound),
            is_relaxed: vec![false; bound],
            lanes: HashMap::new(),
            glsl: Vec::new(),
            remarks: Vec::new(),
            built_ins: Vec::new(),
            descriptors: Vec::new(),
            push_constants: None,
            workgroup,
            has_full_subgroups: description.has_full_subgroups,
            target,
        };
        let mut reader = Reader { program, description, interface, marks: Decorations::default() };
        let all = instructions(&words)?;
        let mut rest = all.iter();
        while let Some(it) = rest.next() {
            if it.op == Op::Function {
                let body = rest.by_ref().take_while(|it| it.op != Op::FunctionEnd);
                reader.program.functions.insert(it.at(1), function(body.cloned()));
            } else {
                reader.declare(it)?;
            }
        }
        all.iter().for_each(|it| reader.program.note_lanes(it));
        Ok(reader.program)
    }

    pub fn is_relaxed(&self, id: u32) -> bool {
        self.is_relaxed.get(id as usize) == Some(&true)
    }

    /// An instruction that only looks as if it made a vector can at worst lower a count.
    fn note_lanes(&mut self, it: &Instruction) {
        if let Ok(Shape::Vector { length, .. }) = self.types.get(it.at(0)).map(|of| &of.shape) {
            let known = self.lanes.entry(it.at(1)).or_insert(*length);
            *known = (*known).min(*length);
        }
    }
}

/// The workgroup's size, and what the entry point uses.
fn outline(description: &Description) -> Shown<([u32; 3], Interface)> {
    let module = Module::parse(&description.code).map_err(Doubt::invalid)?;
    let entry = module.entry_point(&description.entry, vk::ShaderStageFlags::COMPUTE);
    let entry = entry.ok_or_else(|| Doubt::invalid("it lacks its entry point"))?;
    let constant = |id| description.constants.get(&id).map(|bytes| little_endian(bytes) as u32);
    let size = module.workgroup(entry, &constant).size;
    let size = size.filter(|size| size.iter().all(|side| (1..=1 << 16).contains(side)));
    let size = size.ok_or_else(|| Doubt::unsupported("a workgroup of unknown size"))?;
    Ok((size, module.interface(entry, &constant)))
}

/// The number in up to eight bytes.
pub fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |value, &byte| value << 8 | u64::from(byte))
}

/// The number in one or two words.
pub fn literal(words: &[u32]) -> u64 {
    words.iter().rfold(0, |value, &word| value << 32 | u64::from(word))
}

fn instructions(words: &[u32]) -> Shown<Vec<Instruction>> {
    let (mut rest, mut all) = (words.get(HEADER_WORDS..).unwrap_or_default(), Vec::new());
    while let Some(&head) = rest.first() {
        let Some(([_, operands @ ..], after)) = rest.split_at_checked(head as usize >> 16) else {
            return Err(Doubt::invalid("an instruction is cut off"));
        };
        let op = Op::from_u32(head & 0xffff).ok_or_else(|| Doubt::unsupported("a new opcode"))?;
        all.push(Instruction { op, operands: operands.into() });
        rest = after;
    }
    Ok(all)
}

fn function(body: impl Iterator<Item = Instruction>) -> Function {
    let mut function = Function::default();
    for it in body {
        match (it.op, function.blocks.last_mut()) {
            (Op::FunctionParameter, _) => function.parameters.push(it.at(1)),
            (Op::Label, _) => {
                function.places.insert(it.at(0), function.blocks.len());
                function.blocks.push(Block { label: it.at(0), ..Block::default() });
            }
            (Op::Nop | Op::Line | Op::NoLine | Op::SelectionMerge | Op::LoopMerge, _)
            | (_, None) => {}
            (Op::Phi, Some(block)) => block.phis.push(it),
            (_, Some(block)) => block.code.push(it),
        }
    }
    function
}
