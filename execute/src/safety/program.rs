//! A module as the interpreter wants it: specialized, in blocks, and matched with its layout.

use std::{
    collections::{BTreeMap, HashMap},
    rc::Rc,
};

use spirv::BuiltIn;

use super::{
    instruction::Instruction,
    plan::{DeviceProperties, Resource},
    state::State,
    type_table::TypeTable,
    types::Type,
};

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
    pub types: TypeTable,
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
    pub non_semantic: Vec<u32>,
    pub built_ins: Vec<(u32, BuiltIn)>,
    pub descriptors: Vec<Descriptor>,
    /// The block of push constants, and the bytes of it that the layout has.
    pub push_constants: Option<(Rc<Type>, std::ops::Range<u32>)>,
    pub workgroup: [u32; 3],
    pub has_full_subgroups: bool,
    pub properties: DeviceProperties,
}

impl Program {
    pub fn is_relaxed(&self, id: u32) -> bool {
        self.is_relaxed.get(id as usize) == Some(&true)
    }
}
