//! Reads everything outside functions: decorations, types, constants and global variables. SPIR-V
//! declares each of these before its use, so one pass is enough.

use std::rc::Rc;

use ash::vk;
use spirv::{BuiltIn, Decoration, ExecutionModel, Op, StorageClass};
use vkwarm_recipe::spirv::{Binding, Interface, Resource as Expected};

use super::{
    arithmetic,
    decorations::Decorations,
    instruction::{Instruction, literal, little_endian},
    plan::{Contents, Resource},
    pointer::{Pointer, Root},
    program::{Descriptor, Program},
    range::Range,
    types::{Shape, Type},
    value::Value,
};
use crate::{
    description::Description,
    unproven::{Proven, Unproven},
};

/// The most descriptors in one binding's array.
const MAX_DESCRIPTORS: u32 = 64;

/// Adds a module's declarations to `program`, one instruction at a time.
pub struct DeclarationReader<'a> {
    pub program: Program,
    pub description: &'a Description,
    pub interface: Interface,
    pub decorations: Decorations,
}

impl DeclarationReader<'_> {
    pub fn declare(&mut self, it: &Instruction) -> Proven {
        let program = &mut self.program;
        match it.op {
            Op::EntryPoint if it.at(0) == ExecutionModel::GLCompute as u32 => {
                let is_named = it.has_string(2, &format!("{}\0", self.description.entry));
                program.entry = if is_named { it.at(1) } else { program.entry };
            }
            Op::ExtInstImport if it.has_string(1, "GLSL.std.450\0") => program.glsl.push(it.at(0)),
            Op::ExtInstImport if it.has_string(1, "NonSemantic.") => {
                program.non_semantic.push(it.at(0))
            }
            Op::Decorate => self.decorate(it)?,
            Op::MemberDecorate => {
                self.decorations.insert(it.at(0), Some(it.at(1)), it.at(2), it.at(3));
            }
            Op::DecorationGroup => return Err(Unproven::unsupported("groups of decorations")),
            Op::TypeForwardPointer => return Err(Unproven::Access("a device address")),
            Op::Variable => self.variable(it)?,
            op if op.is_type() => program.types.declare(it, &self.decorations, &program.start)?,
            op if op.is_constant() || op == Op::Undef => {
                let value = self.constant(it)?;
                self.program.start.set(it.at(1), value);
            }
            _ => {}
        }
        Ok(())
    }

    fn decorate(&mut self, it: &Instruction) -> Proven {
        self.decorations.insert(it.at(0), None, it.at(1), it.at(2));
        let is_relaxed = self.program.is_relaxed.get_mut(it.at(0) as usize);
        match (Decoration::from_u32(it.at(1)), is_relaxed) {
            (Some(Decoration::RelaxedPrecision), Some(is_relaxed)) => *is_relaxed = true,
            (Some(Decoration::NoSignedWrap | Decoration::NoUnsignedWrap), _) => {
                return Err(Unproven::unsupported("arithmetic that must not overflow"));
            }
            _ => {}
        }
        Ok(())
    }

    fn constant(&self, it: &Instruction) -> Proven<Value> {
        let (of, constants) = (self.program.types.get(it.at(0))?, &self.program.start);
        let id = self.decorations.of(it.at(1), Decoration::SpecId);
        let given = id.and_then(|id| self.description.constants.get(&id));
        if given.is_some_and(|bytes| bytes.len() as u32 != of.bits() / 8) {
            return Err(Unproven::invalid("a specialization constant has the wrong size"));
        }
        let given = given.map(|bytes| little_endian(bytes));
        let number = |value: u64| Value::Integer(Range::exactly(value, of.bits()));
        let truth = |default| number(given.map_or(default, |value| value != 0).into());
        let compute = |op, from| arithmetic::evaluate(op, of, it.tail(from), constants);
        Ok(of.complete(match it.op {
            Op::Constant | Op::SpecConstant => number(given.unwrap_or(literal(it.tail(2)))),
            Op::ConstantTrue | Op::SpecConstantTrue => truth(true),
            Op::ConstantFalse | Op::SpecConstantFalse => truth(false),
            Op::ConstantNull => of.zero(),
            Op::ConstantComposite | Op::SpecConstantComposite => compute(Op::CompositeConstruct, 2),
            Op::SpecConstantOp => compute(Op::from_u32(it.at(2)).unwrap_or(Op::Undef), 3),
            _ => Value::Unknown,
        }))
    }

    /// Declares a global variable. One of a kind that is not modelled gets no pointer, so any use
    /// of it leaves the shader unproven.
    fn variable(&mut self, it: &Instruction) -> Proven {
        use StorageClass as Class;
        let id = it.at(1);
        let Shape::Pointer(Some(of)) = &self.program.types.get(it.at(0))?.shape else {
            return Ok(());
        };
        let mut of = of.clone();
        let root = match Class::from_u32(it.at(2)) {
            Some(Class::Private | Class::Input) => {
                let built_in =
                    self.decorations.of(id, Decoration::BuiltIn).and_then(BuiltIn::from_u32);
                self.program.built_ins.extend(built_in.map(|which| (id, which)));
                self.program.start.set_contents(id, self.program.start.get(it.at(3)).clone());
                Root::own(id, &of)
            }
            // Blocks in shared memory all start at the same address, so they count as one variable.
            Some(Class::Workgroup) if self.decorations.of(id, Decoration::Aliased).is_some() => {
                Root::Shared(0)
            }
            Some(Class::Workgroup) => Root::Shared(id),
            Some(Class::PushConstant) if self.interface.push_constants.is_some() => {
                if self.program.push_constants.is_some() {
                    return Err(Unproven::unsupported("several blocks of push constants"));
                }
                let bytes = self.description.push_constants.as_ref().map(|it| it.bytes.clone());
                self.program.push_constants = Some((of.clone(), bytes.unwrap_or_default()));
                Root::PushConstants
            }
            Some(Class::Uniform | Class::UniformConstant | Class::StorageBuffer) => {
                let Some(binding) = self.used_binding(id)? else { return Ok(()) };
                let element = match &of.shape {
                    Shape::Array { element, .. } => Some(element.clone()),
                    _ => None,
                };
                let is_array = element.is_some();
                of = element.unwrap_or(of);
                let (place, count) = self.descriptor(binding, &of)?;
                if is_array { Root::Descriptors(place, count) } else { Root::Descriptor(place) }
            }
            _ => return Ok(()),
        };
        self.program.start.set(id, Pointer::to(root, of).into());
        Ok(())
    }

    fn used_binding(&self, id: u32) -> Proven<Option<Binding>> {
        let set = self.decorations.of(id, Decoration::DescriptorSet).unwrap_or(0);
        let number = self.decorations.of(id, Decoration::Binding);
        let is_it = |it: &&Binding| it.set == set && Some(it.binding) == number;
        let mut used = self.interface.bindings.iter().filter(is_it);
        let first = used.next().copied();
        match used.all(|other| Some(other.resource) == first.map(|it| it.resource)) {
            true => Ok(first),
            false => Err(Unproven::unsupported("one binding for several kinds of thing")),
        }
    }

    /// Adds a binding to the program's descriptors if it is new. Returns its index among them, and
    /// the length of its array.
    fn descriptor(&mut self, used: Binding, of: &Rc<Type>) -> Proven<(usize, u32)> {
        let resource = self.resource(used, of)?;
        let (all, count) = (&mut self.program.descriptors, resource.count);
        let is_it =
            |it: &Descriptor| (it.resource.set, it.resource.binding) == (used.set, used.binding);
        let place = all.iter().position(is_it).unwrap_or(all.len());
        match all.get_mut(place) {
            Some(known) if known.resource == resource => known.views.push(of.clone()),
            Some(_) => return Err(Unproven::unsupported("one binding for several kinds of image")),
            None => all.push(Descriptor { resource, views: vec![of.clone()] }),
        }
        Ok((place, count))
    }

    fn resource(&self, used: Binding, of: &Type) -> Proven<Resource> {
        let Binding { set, binding, resource: expected, .. } = used;
        let bindings = self.description.sets.get(set as usize).map_or(&[][..], |it| &it.bindings);
        let slot = bindings.iter().find(|it| it.binding == binding && it.is_visible);
        let slot =
            slot.filter(|it| expected.accepts(it.descriptor) && it.count >= used.count.max(1));
        let slot = slot.ok_or_else(|| {
            Unproven::unsupported(format!(
                "set {set}, binding {binding} in a way that its layout lacks"
            ))
        })?;
        let (descriptor, count) = (slot.descriptor, slot.count);
        let contents = match (expected, &of.shape) {
            _ if slot.has_immutable_samplers => Err(Unproven::unsupported("immutable samplers")),
            _ if descriptor == vk::DescriptorType::INLINE_UNIFORM_BLOCK => {
                Err(Unproven::unsupported("an inline uniform block"))
            }
            _ if count > MAX_DESCRIPTORS => Err(Unproven::unsupported(format!(
                "an array of over {MAX_DESCRIPTORS} descriptors"
            ))),
            (Expected::UniformBuffer, Shape::Struct(_)) => Ok(Contents::Uniform(Vec::new())),
            (Expected::StorageBuffer, Shape::Struct(_)) => Ok(Contents::Storage(0)),
            (Expected::Sampler, _) if descriptor == vk::DescriptorType::SAMPLER => {
                Ok(Contents::Sampler)
            }
            (_, Shape::Image(kind)) => kind.clone().map(|it| Contents::Image(it, [0; 3])),
            _ => Err(Unproven::unsupported(format!("a descriptor of type {descriptor:?}"))),
        }?;
        Ok(Resource { set, binding, count, descriptor, contents })
    }
}
