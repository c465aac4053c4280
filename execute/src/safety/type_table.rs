//! Reads a shader's type declarations, and finds a type by its id.

use std::rc::Rc;

use spirv::{Decoration, Op};

use super::{
    decorations::Decorations,
    image_types::image_kind,
    instruction::Instruction,
    range::Range,
    state::State,
    types::{Member, Shape, Type},
};
use crate::unproven::{Proven, Unproven};

const MAX_DEPTH: u32 = 32;

/// The types, by id.
pub struct TypeTable(Vec<Option<Rc<Type>>>);

impl TypeTable {
    pub fn new(bound: usize) -> Self {
        Self(vec![None; bound])
    }

    pub fn get(&self, id: u32) -> Proven<&Rc<Type>> {
        let found = self.0.get(id as usize).and_then(Option::as_ref);
        found.ok_or_else(|| Unproven::invalid("a type is missing"))
    }

    /// Adds a type. `constants` has the lengths of arrays.
    pub fn declare(
        &mut self,
        it: &Instruction,
        decorations: &Decorations,
        constants: &State,
    ) -> Proven {
        let declared = Type::new(self.shape(it, decorations, constants)?);
        if declared.depth > MAX_DEPTH {
            return Err(Unproven::unsupported(format!("types that nest over {MAX_DEPTH} deep")));
        }
        if let Some(place) = self.0.get_mut(it.at(0) as usize) {
            *place = Some(Rc::new(declared));
        }
        Ok(())
    }

    fn shape(
        &self,
        it: &Instruction,
        decorations: &Decorations,
        constants: &State,
    ) -> Proven<Shape> {
        let (id, first) = (it.at(0), it.at(1));
        let inner = || self.get(first).cloned();
        let array = |length| {
            let element = inner()?;
            let stride =
                decorations.of(id, Decoration::ArrayStride).map_or(element.size, u64::from);
            Ok(Shape::Array { element, length, stride })
        };
        Ok(match it.op {
            Op::TypeBool => Shape::Boolean,
            Op::TypeInt | Op::TypeFloat if ![8, 16, 32, 64].contains(&first) => {
                return Err(Unproven::unsupported(format!("numbers of {first} bits")));
            }
            Op::TypeInt => Shape::Integer { bits: first, is_signed: it.at(2) != 0 },
            Op::TypeFloat => Shape::Float { bits: first },
            Op::TypeVector => Shape::Vector { element: inner()?, length: it.at(2).into() },
            Op::TypeMatrix => Shape::Matrix { element: inner()?, length: it.at(2).into() },
            Op::TypeRuntimeArray => array(None)?,
            Op::TypeArray => {
                let length = constants.get(it.at(2)).range().and_then(Range::exact);
                let length = length.filter(|length| (1..1 << 31).contains(length));
                array(Some(length.ok_or_else(|| Unproven::unsupported("an array of no length"))?))?
            }
            Op::TypeStruct => {
                let members = (0..).zip(it.tail(1));
                let members = members.map(|(index, &of)| self.member(id, index, of, decorations));
                Shape::Struct(members.collect::<Proven<_>>()?)
            }
            Op::TypePointer => {
                let pointee = self.get(it.at(2)).ok().cloned();
                Shape::Pointer(pointee.filter(|it| !matches!(it.shape, Shape::Pointer(_))))
            }
            Op::TypeImage => Shape::Image(image_kind(it, self.get(first)?)),
            Op::TypeSampledImage => match &inner()?.shape {
                Shape::Image(kind) => Shape::Image(kind.clone()),
                _ => Shape::Other,
            },
            _ => Shape::Other,
        })
    }

    fn member(&self, id: u32, index: u32, of: u32, decorations: &Decorations) -> Proven<Member> {
        let mark = |which| decorations.of_member(id, index, which).map(u64::from);
        let of = self.get(of)?.clone();
        let size = match (&of.shape, mark(Decoration::MatrixStride), mark(Decoration::RowMajor)) {
            (Shape::Matrix { length, .. }, Some(stride), None) => stride * length,
            (Shape::Matrix { element, .. }, Some(stride), _) => {
                stride * element.length().unwrap_or(0)
            }
            _ => of.size,
        };
        Ok(Member { of, offset: mark(Decoration::Offset).unwrap_or(0), size })
    }
}
