//! A shader's types, once specialized, and the room that they take in a buffer.

use std::rc::Rc;

use super::plan::ImageKind;
use crate::unproven::Proven;

/// The values of a type with more nodes than this are not tracked.
const MAX_TRACKED_NODES: u64 = 256;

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
    /// An image, with or without a sampler. An error here matters only if the image is used.
    Image(Proven<ImageKind>),
    Other,
}

#[derive(Debug)]
pub struct Member {
    pub of: Rc<Type>,
    pub offset: u64,
    /// The member's size in bytes. For a matrix it depends on the member's decorations, and not
    /// only on its type.
    pub size: u64,
}

#[derive(Debug)]
pub struct Type {
    pub shape: Shape,
    /// The type's size in a buffer, in bytes, without any runtime array.
    pub size: u64,
    /// How many nodes one value of the type has: the value itself, and its parts at every level.
    pub nodes: u64,
    /// Whether the interpreter tracks values of this type. It does not for floats and for large
    /// types.
    pub is_tracked: bool,
    /// How many levels of types are nested in this one.
    pub depth: u32,
}

impl Type {
    pub fn new(shape: Shape) -> Self {
        let (mut size, mut nodes, mut is_tracked, mut depth) = (0, 1_u64, false, 0);
        let mut holds = |part: &Type, count: u64, end: u64| {
            size = end.max(size);
            nodes = nodes.saturating_add(part.nodes.saturating_mul(count));
            is_tracked |= part.is_tracked;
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
            Shape::Integer { bits, .. } => (size, is_tracked) = (u64::from(bits / 8), true),
            Shape::Float { bits } => size = u64::from(bits / 8),
            Shape::Boolean => (size, is_tracked) = (4, true),
            Shape::Pointer(_) | Shape::Image(_) => is_tracked = true,
            Shape::Other => {}
        }
        is_tracked &= nodes <= MAX_TRACKED_NODES;
        Self { shape, size, nodes, is_tracked, depth }
    }

    /// The width of a scalar, or of a vector's components. Booleans count as 32 bits.
    pub fn bits(&self) -> u32 {
        match &self.shape {
            Shape::Integer { bits, .. } | Shape::Float { bits } => *bits,
            Shape::Vector { element, .. } => element.bits(),
            _ => 32,
        }
    }

    /// The number of the type's components, columns, elements or members, if that is fixed.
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
}
