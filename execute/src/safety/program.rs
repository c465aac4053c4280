//! A shader in the form that the interpreter works on: specialized, split into blocks, and matched
//! with its layout.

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
    /// The block's other instructions. The last is its branch or return.
    pub code: Vec<Instruction>,
}

#[derive(Default)]
pub struct Function {
    pub parameters: Vec<u32>,
    pub blocks: Vec<Block>,
    /// The index of each block in `blocks`, by label.
    pub places: BTreeMap<u32, usize>,
}

/// A binding that the shader uses, before its contents are chosen.
pub struct Descriptor {
    pub resource: Resource,
    /// The types that the shader declares for the binding.
    pub views: Vec<Rc<Type>>,
}

pub struct Program {
    pub types: TypeTable,
    pub functions: BTreeMap<u32, Function>,
    pub entry: u32,
    /// The state at the entry point, which holds the constants and the global variables.
    pub start: State,
    /// For each id, whether a driver may compute it in 16 bits.
    pub is_relaxed: Vec<bool>,
    /// How many components each id that holds a vector has, at least.
    pub lanes: HashMap<u32, u64>,
    /// The ids under which `GLSL.std.450` is imported.
    pub glsl: Vec<u32>,
    /// The ids of the imported `NonSemantic` instruction sets, which have no effect.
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
