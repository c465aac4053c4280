//! A module's types, constants, decorations and global variables, once specialized.
//!
//! SPIR-V declares everything before its use, so one pass forward gives every value and size.

use std::collections::HashMap;

use spirv::{BuiltIn, Decoration, Op, StorageClass};

use super::{
    Module, Specialization,
    instruction::{Instruction, instructions},
};

/// A global variable.
#[derive(Clone, Copy)]
pub(super) struct Variable {
    pub id: u32,
    pub class: StorageClass,
    /// The type that it points at.
    pub pointee: u32,
}

/// A SPIR-V type, and its sizes. Sums saturate, and an unknown array length counts as 0.
#[derive(Clone, Copy)]
pub(super) struct Type<'a> {
    pub definition: Instruction<'a>,
    /// Its size in bytes with no padding: the least that any layout gives it.
    pub packed: u32,
    /// Its size in bytes according to its offset and stride decorations.
    pub laid_out: u32,
    /// How many interface locations it takes.
    pub locations: u32,
    /// The type with all arrays around it removed, and how many of those it holds.
    pub element: (u32, u32),
}

#[derive(Default)]
pub(super) struct Declarations<'a> {
    pub types: HashMap<u32, Type<'a>>,
    pub variables: Vec<Variable>,
    /// The constant that is decorated as the workgroup size, if any.
    pub workgroup_size: Option<u32>,
    /// The first operand of each decoration, by target, member and decoration.
    decorations: HashMap<(u32, Option<u32>, u32), u32>,
    values: HashMap<u32, u32>,
    composites: HashMap<u32, Instruction<'a>>,
}

impl<'a> Declarations<'a> {
    pub fn of(module: &Module<'a>, specialization: Specialization<'_>) -> Self {
        let mut all = Self::default();
        for it in instructions(module.preamble) {
            match it.op() {
                Op::Decorate => {
                    all.decorations.insert((it.at(0), None, it.at(1)), it.at(2));
                }
                Op::MemberDecorate => {
                    all.decorations.insert((it.at(0), Some(it.at(1)), it.at(2)), it.at(3));
                }
                Op::Variable => all.declare_variable(it),
                Op::ConstantComposite | Op::SpecConstantComposite => all.declare_composite(it),
                Op::TypeForwardPointer => {}
                op if op.is_type() => {
                    all.types.insert(it.at(0), all.measure(it));
                }
                _ => {
                    if let Some(value) = all.evaluate(it, specialization) {
                        all.values.insert(it.at(1), value);
                    }
                }
            }
        }
        all
    }

    pub fn decoration(&self, id: u32, decoration: Decoration) -> Option<u32> {
        self.decorations.get(&(id, None, decoration as u32)).copied()
    }

    pub fn member_decoration(&self, id: u32, member: u32, decoration: Decoration) -> Option<u32> {
        self.decorations.get(&(id, Some(member), decoration as u32)).copied()
    }

    /// A scalar constant's low 32 bits.
    pub fn value(&self, id: u32) -> Option<u32> {
        self.values.get(&id).copied()
    }

    /// One scalar of a composite constant.
    pub fn component(&self, id: u32, index: u32) -> Option<u32> {
        self.value(self.composites.get(&id)?.at((index as usize).checked_add(2)?))
    }

    fn declare_variable(&mut self, it: Instruction<'a>) {
        if let (Some(pointer), Some(class)) =
            (self.types.get(&it.at(0)), StorageClass::from_u32(it.at(2)))
        {
            let pointee = pointer.definition.at(2);
            self.variables.push(Variable { id: it.at(1), class, pointee });
        }
    }

    fn declare_composite(&mut self, it: Instruction<'a>) {
        self.composites.insert(it.at(1), it);
        if self.decoration(it.at(1), Decoration::BuiltIn) == Some(BuiltIn::WorkgroupSize as u32) {
            self.workgroup_size = Some(it.at(1));
        }
    }

    fn evaluate(&self, it: Instruction<'_>, specialization: Specialization<'_>) -> Option<u32> {
        let given = || self.decoration(it.at(1), Decoration::SpecId).and_then(specialization);
        match it.op() {
            Op::Constant => Some(it.at(2)),
            Op::ConstantTrue => Some(1),
            Op::ConstantFalse | Op::ConstantNull => Some(0),
            Op::SpecConstant => Some(given().unwrap_or(it.at(2))),
            Op::SpecConstantTrue => Some(given().is_none_or(|value| value != 0).into()),
            Op::SpecConstantFalse => Some(given().is_some_and(|value| value != 0).into()),
            Op::SpecConstantOp => self.fold(it),
            _ => None,
        }
    }

    /// Evaluates an `OpSpecConstantOp` of the kinds that sizes are commonly made of. `None` for
    /// others.
    fn fold(&self, it: Instruction<'_>) -> Option<u32> {
        let op = Op::from_u32(it.at(2))?;
        if op == Op::CompositeExtract {
            return self.component(it.at(3), it.at(4));
        }
        let (a, b) = (self.value(it.at(3))?, self.value(it.at(4)));
        match op {
            Op::IAdd => Some(a.wrapping_add(b?)),
            Op::ISub => Some(a.wrapping_sub(b?)),
            Op::IMul => Some(a.wrapping_mul(b?)),
            Op::UDiv => a.checked_div(b?),
            Op::SDiv => a.cast_signed().checked_div(b?.cast_signed()).map(i32::cast_unsigned),
            Op::UMod => a.checked_rem(b?),
            Op::ShiftLeftLogical => a.checked_shl(b?),
            Op::ShiftRightLogical => a.checked_shr(b?),
            Op::BitwiseAnd | Op::LogicalAnd => Some(a & b?),
            Op::BitwiseOr | Op::LogicalOr => Some(a | b?),
            Op::LogicalNot => Some((a == 0).into()),
            Op::IEqual => Some((a == b?).into()),
            Op::INotEqual => Some((a != b?).into()),
            Op::ULessThan => Some((a < b?).into()),
            Op::UGreaterThan => Some((a > b?).into()),
            Op::Select if a != 0 => b,
            Op::Select => self.value(it.at(5)),
            _ => None,
        }
    }

    fn measure(&self, it: Instruction<'a>) -> Type<'a> {
        let id = it.at(0);
        let plain = |bytes| Type {
            definition: it,
            packed: bytes,
            laid_out: bytes,
            locations: 1,
            element: (id, 1),
        };
        let inner = self.types.get(&it.at(1)).copied().unwrap_or(plain(0));
        match it.op() {
            Op::TypeBool => plain(4),
            Op::TypeInt | Op::TypeFloat => plain(it.at(1) / 8),
            Op::TypePointer => plain(8),
            Op::TypeVector => {
                let bytes = inner.packed.saturating_mul(it.at(2));
                Type { locations: bytes.div_ceil(16), ..plain(bytes) }
            }
            Op::TypeMatrix => Type {
                locations: inner.locations.saturating_mul(it.at(2)),
                ..plain(inner.packed.saturating_mul(it.at(2)))
            },
            Op::TypeArray | Op::TypeRuntimeArray => {
                let length = self.value(it.at(2)).unwrap_or(0);
                let stride = self.decoration(id, Decoration::ArrayStride).unwrap_or(inner.laid_out);
                Type {
                    definition: it,
                    packed: inner.packed.saturating_mul(length),
                    laid_out: stride.saturating_mul(length),
                    locations: inner.locations.saturating_mul(length),
                    element: (inner.element.0, inner.element.1.saturating_mul(length)),
                }
            }
            Op::TypeStruct => self.measure_struct(Type { locations: 0, ..plain(0) }),
            _ => plain(0),
        }
    }

    fn measure_struct(&self, mut whole: Type<'a>) -> Type<'a> {
        let id = whole.definition.at(0);
        for (index, member) in (0..).zip(whole.definition.tail(1)) {
            let Some(member) = self.types.get(&member) else { continue };
            let decoration = |which| self.member_decoration(id, index, which);
            let bytes = match (member.definition.op(), decoration(Decoration::MatrixStride)) {
                (Op::TypeMatrix, Some(stride)) if decoration(Decoration::RowMajor).is_none() => {
                    stride.saturating_mul(member.definition.at(2))
                }
                _ => member.laid_out,
            };
            let offset = decoration(Decoration::Offset).unwrap_or(whole.laid_out);
            whole.laid_out = whole.laid_out.max(offset.saturating_add(bytes));
            whole.packed = whole.packed.saturating_add(member.packed);
            whole.locations = whole.locations.saturating_add(member.locations);
        }
        whole
    }
}
