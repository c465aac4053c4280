//! An entry point's interface: what the rest of a pipeline must fit.

use std::{
    collections::{BTreeSet, HashMap},
    ops::Range,
};

use ash::vk::ShaderStageFlags;
use spirv::{Decoration, Op, StorageClass};

use super::{
    Binding, EntryPoint, Module, Specialization,
    declarations::{Declarations, Variable},
    instruction::{Instruction, instructions},
};

/// The most inputs or outputs that are listed. Devices have about 32 locations of 4 components.
const MAX_SLOTS: usize = 1024;

/// How the bits of an input or output are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Numeric {
    /// As floating point.
    Float,
    /// As signed integers.
    Signed,
    /// As unsigned integers.
    Unsigned,
    /// As a struct of several kinds.
    Mixed,
}

/// One input or output that is no built-in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot {
    /// Its first location.
    pub location: u32,
    /// Its first component within a location.
    pub component: u32,
    /// How many locations it takes.
    pub locations: u32,
    /// How many components each of its vectors has.
    pub components: u32,
    /// What kind its components are.
    pub numeric: Numeric,
    /// How many bits each component has.
    pub bits: u32,
    /// A fragment output's blend input: 1 for the second of dual-source blending.
    pub index: u32,
}

impl Slot {
    /// The locations that it takes.
    pub fn span(&self) -> Range<u32> {
        self.location..self.location.saturating_add(self.locations)
    }
}

/// What an entry point takes and gives. Lists are sorted, so equal interfaces compare equal.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Interface {
    /// Its inputs.
    pub inputs: Vec<Slot>,
    /// Its outputs.
    pub outputs: Vec<Slot>,
    /// The descriptors that its code uses.
    pub bindings: Vec<Binding>,
    /// The descriptors that the module declares, and this code does not use.
    pub idle_bindings: Vec<Binding>,
    /// The first byte and the end of the push constants, if its code uses them.
    pub push_constants: Option<(u32, u32)>,
    /// The ids and sizes in bytes of the module's specialization constants.
    pub constants: Vec<(u32, u32)>,
    /// The members of its block of built-in inputs, by number, if it has one.
    pub input_block: Vec<u32>,
    /// The members of its block of built-in outputs.
    pub output_block: Vec<u32>,
    /// The built-ins that its code writes, by number.
    pub built_ins_written: BTreeSet<u32>,
}

impl Module<'_> {
    /// The interface of `entry`.
    pub fn interface(&self, entry: &EntryPoint<'_>, values: Specialization<'_>) -> Interface {
        let all = Declarations::of(self, values);
        let used = self.pointers_used(entry);
        let listed: BTreeSet<_> =
            entry.interface.iter().map(|id| u32::from_le_bytes(*id)).collect();
        let mut found = Interface::default();
        for variable in &all.variables {
            let is_listed = listed.contains(&variable.id);
            match variable.class {
                StorageClass::Input if is_listed => all.slots(entry, variable, &mut found.inputs),
                StorageClass::Output if is_listed => all.slots(entry, variable, &mut found.outputs),
                _ if !used.contains(&variable.id) => {
                    found.idle_bindings.extend(all.binding(variable))
                }
                StorageClass::PushConstant if found.push_constants.is_none() => {
                    found.push_constants = all.block_range(variable.pointee);
                }
                _ => found.bindings.extend(all.binding(variable)),
            }
        }
        let block = |class| {
            let mut own =
                all.variables.iter().filter(|it| it.class == class && listed.contains(&it.id));
            own.find_map(|it| all.built_in_block(it)).unwrap_or_default()
        };
        (found.input_block, found.output_block) =
            (block(StorageClass::Input), block(StorageClass::Output));
        found.constants = self.constants(&all);
        found.built_ins_written = self.built_ins_written(entry, &all);
        found.inputs.sort();
        found.outputs.sort();
        found.bindings.sort();
        found.bindings.dedup();
        found.idle_bindings.sort();
        found
    }

    fn constants(&self, all: &Declarations<'_>) -> Vec<(u32, u32)> {
        let scalars = instructions(self.preamble).filter(|it| {
            matches!(it.op(), Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse)
        });
        let sized = scalars.filter_map(|it| {
            Some((all.decoration(it.at(1), Decoration::SpecId)?, all.types.get(&it.at(0))?.packed))
        });
        sized.collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// The built-in outputs that `entry` writes. An output counts as written wherever the code
    /// takes a pointer into it.
    fn built_ins_written(&self, entry: &EntryPoint<'_>, all: &Declarations<'_>) -> BTreeSet<u32> {
        let outputs: HashMap<_, _> = (all.variables.iter())
            .filter(|it| it.class == StorageClass::Output)
            .map(|it| (it.id, it.pointee))
            .collect();
        let built_in = |it: Instruction<'_>| {
            let id = match it.op() {
                Op::Store => it.at(0),
                Op::AccessChain | Op::InBoundsAccessChain => it.at(2),
                _ => return None,
            };
            let block = *outputs.get(&id)?;
            (all.decoration(id, Decoration::BuiltIn))
                .or_else(|| all.member_decoration(block, all.value(it.at(3))?, Decoration::BuiltIn))
        };
        self.code(entry).filter_map(built_in).collect()
    }
}

impl Declarations<'_> {
    fn built_in_block(&self, variable: &Variable) -> Option<Vec<u32>> {
        let (block, _) = self.types.get(&variable.pointee)?.element;
        let members = (0..).map_while(|it| self.member_decoration(block, it, Decoration::BuiltIn));
        Some(members.collect::<Vec<_>>()).filter(|it| !it.is_empty())
    }

    fn block_range(&self, block: u32) -> Option<(u32, u32)> {
        let whole = self.types.get(&block)?;
        let offsets = ((0..).zip(whole.definition.tail(1)))
            .filter_map(|(index, _)| self.member_decoration(block, index, Decoration::Offset));
        Some((offsets.min().unwrap_or(0), whole.laid_out))
    }

    /// Adds the slots of an input or output: one, or one for each member of a struct.
    fn slots(&self, entry: &EntryPoint<'_>, variable: &Variable, slots: &mut Vec<Slot>) {
        let decoration = |which| self.decoration(variable.id, which);
        let Some(mut whole) = self.types.get(&variable.pointee) else { return };
        if self.is_per_vertex(entry, variable) && whole.definition.op() == Op::TypeArray {
            whole = self.types.get(&whole.definition.at(1)).unwrap_or(whole);
        }
        let id = whole.definition.at(0);
        let mut next = decoration(Decoration::Location);
        if whole.definition.op() != Op::TypeStruct {
            let slot = next.and_then(|at| self.slot(id, at, decoration(Decoration::Component)));
            let index = decoration(Decoration::Index).unwrap_or(0);
            slots.extend(slot.map(|slot| Slot { index, ..slot }));
            return;
        }
        let room = MAX_SLOTS.saturating_sub(slots.len());
        for (index, member) in (0..).zip(whole.definition.tail(1)).take(room) {
            let decoration = |which| self.member_decoration(id, index, which);
            let Some(location) = decoration(Decoration::Location).or(next) else { return };
            let slot = self.slot(member, location, decoration(Decoration::Component));
            next = slot.map(|slot| slot.span().end);
            slots.extend(slot);
        }
    }

    /// Whether the variable is an array with one element for each vertex.
    fn is_per_vertex(&self, entry: &EntryPoint<'_>, variable: &Variable) -> bool {
        let has = |which| self.decoration(variable.id, which).is_some();
        let is_input = variable.class == StorageClass::Input;
        match entry.stage() {
            ShaderStageFlags::TESSELLATION_CONTROL => !has(Decoration::Patch),
            ShaderStageFlags::TESSELLATION_EVALUATION => is_input && !has(Decoration::Patch),
            ShaderStageFlags::GEOMETRY => is_input,
            ShaderStageFlags::MESH_EXT => !is_input,
            _ => has(Decoration::PerVertexKHR),
        }
    }

    fn slot(&self, id: u32, location: u32, component: Option<u32>) -> Option<Slot> {
        let whole = self.types.get(&id)?;
        let mut inner = self.types.get(&whole.element.0)?.definition;
        let mut components = 1;
        for wrapper in [Op::TypeMatrix, Op::TypeVector] {
            if inner.op() == wrapper {
                components = inner.at(2);
                inner = self.types.get(&inner.at(1))?.definition;
            }
        }
        let (numeric, bits) = match inner.op() {
            Op::TypeFloat => (Numeric::Float, inner.at(1)),
            Op::TypeInt if inner.at(2) != 0 => (Numeric::Signed, inner.at(1)),
            Op::TypeInt => (Numeric::Unsigned, inner.at(1)),
            _ => (Numeric::Mixed, 0),
        };
        let (component, locations) = (component.unwrap_or(0), whole.locations);
        Some(Slot { location, component, locations, components, numeric, bits, index: 0 })
    }
}
