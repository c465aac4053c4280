//! Builds a [`Program`] from a pipeline's SPIR-V.

use std::collections::{BTreeMap, HashMap};

use ash::vk;
use spirv::Op;
use vkwarm_recipe::spirv::{Interface, Module};

use super::{
    declarations::DeclarationReader,
    decorations::Decorations,
    instruction::{Instruction, instructions, little_endian},
    plan::DeviceProperties,
    program::{Block, Function, Program},
    state::State,
    type_table::TypeTable,
    types::Shape,
};
use crate::{
    description::Description,
    unproven::{Proven, Unproven},
    validation,
};

/// The largest id bound that is accepted. The interpreter's state has room for every id.
const MAX_BOUND: usize = 1 << 18;

impl Program {
    pub fn read(description: &Description, properties: &DeviceProperties) -> Proven<Self> {
        let (workgroup, interface) = workgroup_and_interface(description)?;
        let words = validation::words(&description.code);
        let bound = words.get(3).map_or(0, |&bound| bound as usize);
        if bound > MAX_BOUND {
            return Err(Unproven::unsupported(format!("over {MAX_BOUND} ids")));
        }
        let mut properties = properties.clone();
        description.subgroup_size.inspect(|&size| properties.subgroup_sizes = vec![size]);
        let program = Self {
            types: TypeTable::new(bound),
            functions: BTreeMap::new(),
            entry: 0,
            start: State::new(bound),
            is_relaxed: vec![false; bound],
            lanes: HashMap::new(),
            glsl: Vec::new(),
            non_semantic: Vec::new(),
            built_ins: Vec::new(),
            descriptors: Vec::new(),
            push_constants: None,
            workgroup,
            has_full_subgroups: description.has_full_subgroups,
            properties,
        };
        let mut reader = DeclarationReader {
            program,
            description,
            interface,
            decorations: Decorations::default(),
        };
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

    /// Records the number of components of an instruction's result, if that is a vector. An
    /// instruction whose first operand is a vector type for another reason can at worst lower a
    /// count, which is safe.
    fn note_lanes(&mut self, it: &Instruction) {
        if let Ok(Shape::Vector { length, .. }) = self.types.get(it.at(0)).map(|of| &of.shape) {
            let known = self.lanes.entry(it.at(1)).or_insert(*length);
            *known = (*known).min(*length);
        }
    }
}

/// The workgroup's size, and the bindings and push constants that the entry point uses.
fn workgroup_and_interface(description: &Description) -> Proven<([u32; 3], Interface)> {
    let module = Module::parse(&description.code).map_err(Unproven::invalid)?;
    let entry = module.entry_point(&description.entry, vk::ShaderStageFlags::COMPUTE);
    let entry = entry.ok_or_else(|| Unproven::invalid("it lacks its entry point"))?;
    let constant = |id| description.constants.get(&id).map(|bytes| little_endian(bytes) as u32);
    let size = module.workgroup(entry, &constant).size;
    let size = size.filter(|size| size.iter().all(|side| (1..=1 << 16).contains(side)));
    let size = size.ok_or_else(|| Unproven::unsupported("a workgroup of unknown size"))?;
    Ok((size, module.interface(entry, &constant)))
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
