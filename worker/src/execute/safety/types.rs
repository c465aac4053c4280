//! A shader's types, once specialized, and the room that they take in a buffer.

use std::rc::Rc;

use spirv::{Decoration, Op};

use super::{
    Doubt, Shown,
    declarations::Decorations,
    images::Picture,
    program::Instruction,
    range::Range,
    state::{State, Value},
};

/// The contents of a larger type are not followed.
const MAX_FOLLOWED_NODES: u64 = 256;
const MAX_DEPTH: u32 = 32;

#[derive(Debug)]
pub enum Shape {
    Boolean,
    Integer {
        bits: u32,
        is_signed: bool,
    },
    Float {
        bits: u32,
    },
    Vector {
        element: Rc<Type>,
        length: u64,
    },
    Matrix {
        element: Rc<Type>,
        length: u64,
    },
    Array {
        element: Rc<Type>,
        length: Option<u64>,
        stride: u64,
    },
    Struct(Vec<Member>),
    Pointer(Option<Rc<Type>>),
    /// With or without a sampler. An error counts only if the image is used.
    Image(Shown<Picture>),
    Other,
}

#[derive(Debug)]
pub struct Member {
    pub of: Rc<Type>,
    pub offset: u64,
    /// A matrix's size depends on the member that it is.
    pub size: u64,
}

#[derive(Debug)]
pub struct Type {
    pub shape: Shape,
    /// Its bytes in a buffer, without any array of open length.
    pub size: u64,
    /// How many values one of it is made of, itself included.
    pub nodes: u64,
    /// Whether anything is remembered of its values.
    pub is_followed: bool,
    /// What is known of any of its values.
    pub blank: Value,
    depth: u32,
}

impl Type {
    fn new(shape: Shape) -> Self {
        let (mut size, mut nodes, mut is_followed, mut depth) = (0, 1_u64, false, 0);
        let mut holds = |part: &Type, count: u64, end: u64| {
            size = end.max(size);
            nodes = nodes.saturating_add(part.nodes.saturating_mul(count));
            is_followed |= part.is_followed;
            depth = depth.max(part.depth + 1);
        };
        match &shape {
            Shape::Vector { element, length } | Shape::Matrix { element, length } => {
                holds(element, *length, element.size.saturating_mul(*length));
            }
            Shape::Array { element, length, stride } => {
                let length = length.unwrap_or(0);
                holds(element, length, stride.saturating_mul(length));
            }
            Shape::Struct(members) => {
                members.iter().for_each(|it| holds(&it.of, 1, it.offset.saturating_add(it.size)));
            }
            Shape::Integer { bits, .. } => (size, is_followed) = (u64::from(bits / 8), true),
            Shape::Float { bits } => size = u64::from(bits / 8),
            Shape::Boolean => (size, is_followed) = (4, true),
            Shape::Pointer(_) | Shape::Image(_) => is_followed = true,
            Shape::Other => {}
        }
        is_followed &= nodes <= MAX_FOLLOWED_NODES;
        let blank = match &shape {
            Shape::Boolean => Value::Integer(Range::EITHER),
            Shape::Integer { bits, .. } => Value::Integer(Range::any(*bits)),
            Shape::Vector { element, length } if is_followed => {
                Value::Parts((0..*length).map(|_| element.blank.clone()).collect())
            }
            _ => Value::Unknown,
        };
        Self { shape, size, nodes, is_followed, blank, depth }
    }

    /// The width of a scalar, or of a vector's components. Booleans count as 32 bits.
    pub fn bits(&self) -> u32 {
        match &self.shape {
            Shape::Integer { bits, .. } | Shape::Float { bits } => *bits,
            Shape::Vector { element, .. } => element.bits(),
            _ => 32,
        }
    }

    /// How many parts it has, if that is fixed.
    pub fn length(&self) -> Option<u64> {
        match &self.shape {
            Shape::Vector { length, .. } | Shape::Matrix { length, .. } => Some(*length),
            Shape::Array { length, .. } => *length,
            Shape::Struct(members) => Some(members.len() as u64),
            _ => None,
        }
    }

    pub fn part(&self, index: u64) -> Option<&Rc<Type>> {
        match &self.shape {
            Shape::Vector { element, .. }
            | Shape::Matrix { element, .. }
            | Shape::Array { element, .. } => Some(element),
            Shape::Struct(members) => Some(&members.get(usize::try_from(index).ok()?)?.of),
            _ => None,
        }
    }

    /// `value`, with the full range of this type wherever nothing is known of an integer.
    pub fn complete(&self, value: Value) -> Value {
        match (&value, &self.shape) {
            _ if !self.is_followed => Value::Unknown,
            (Value::Unknown, _) => self.blank.clone(),
            (Value::Parts(parts), Shape::Vector { element, .. })
                if parts.iter().any(|part| part.range().is_none()) =>
            {
                Value::Parts(parts.iter().map(|part| element.complete(part.clone())).collect())
            }
            _ => value,
        }
    }

    /// The value that is all zeros.
    pub fn zero(&self) -> Value {
        let part = |index| self.part(index).map_or(Value::Unknown, |part| part.zero());
        match (&self.shape, self.length()) {
            (Shape::Boolean | Shape::Integer { .. }, _) => {
                Value::Integer(Range::exactly(0, self.bits()))
            }
            (_, Some(length)) if self.is_followed => Value::Parts((0..length).map(part).collect()),
            _ => Value::Unknown,
        }
    }
}

/// The types, by id.
pub struct Types(Vec<Option<Rc<Type>>>);

impl Types {
    pub fn new(bound: usize) -> Self {
        Self(vec![None; bound])
    }

    pub fn get(&self, id: u32) -> Shown<&Rc<Type>> {
        let found = self.0.get(id as usize).and_then(Option::as_ref);
        found.ok_or_else(|| Doubt::invalid("a type is missing"))
    }

    /// Adds a type. `constants` has the lengths of arrays.
    pub fn declare(&mut self, it: &Instruction, marks: &Decorations, constants: &State) -> Shown {
        let declared = Type::new(self.shape(it, marks, constants)?);
        if declared.depth > MAX_DEPTH {
            return Err(Doubt::unsupported(format!("types that nest over {MAX_DEPTH} deep")));
        }
        if let Some(place) = self.0.get_mut(it.at(0) as usize) {
            *place = Some(Rc::new(declared));
        }
        Ok(())
    }

    fn shape(&self, it: &Instruction, marks: &Decorations, constants: &State) -> Shown<Shape> {
        let (id, first) = (it.at(0), it.at(1));
        let inner = || self.get(first).cloned();
        let array = |length| {
            let element = inner()?;
            let stride = marks.of(id, Decoration::ArrayStride).map_or(element.size, u64::from);
            Ok(Shape::Array { element, length, stride })
        };
        Ok(match it.op {
            Op::TypeBool => Shape::Boolean,
            Op::TypeInt | Op::TypeFloat if ![8, 16, 32, 64].contains(&first) => {
                return Err(Doubt::unsupported(format!("numbers of {first} bits")));
            }
            Op::TypeInt => Shape::Integer { bits: first, is_signed: it.at(2) != 0 },
            Op::TypeFloat => Shape::Float { bits: first },
            Op::TypeVector => Shape::Vector { element: inner()?, length: it.at(2).into() },
            Op::TypeMatrix => Shape::Matrix { element: inner()?, length: it.at(2).into() },
            Op::TypeRuntimeArray => array(None)?,
            Op::TypeArray => {
                let length = constants.get(it.at(2)).range().and_then(Range::exact);
                let length = length.filter(|length| (1..1 << 31).contains(length));
                array(Some(length.ok_or_else(|| Doubt::unsupported("an array of no length"))?))?
            }
            Op::TypeStruct => {
                let members = (0..).zip(it.tail(1));
                let members = members.map(|(index, &of)| self.member(id, index, of, marks));
                Shape::Struct(members.collect::<Shown<_>>()?)
            }
            Op::TypePointer => {
                let pointee = self.get(it.at(2)).ok().cloned();
                Shape::Pointer(pointee.filter(|it| !matches!(it.shape, Shape::Pointer(_))))
            }
            Op::TypeImage => Shape::Image(Picture::declared(it, self.get(first)?)),
            Op::TypeSampledImage => match &inner()?.shape {
                Shape::Image(picture) => Shape::Image(picture.clone()),
                _ => Shape::Other,
            },
            _ => Shape::Other,
        })
    }

    fn member(&self, id: u32, index: u32, of: u32, marks: &Decorations) -> Shown<Member> {
        let mark = |which| marks.of_member(id, index, which).map(u64::from);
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
