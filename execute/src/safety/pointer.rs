//! Pointers, and the bounds check of each index in an access chain.

use std::rc::Rc;

use super::{
    range::Range,
    types::{Shape, Type},
};
use crate::unproven::{Proven, Unproven};

/// The least `maxStorageBufferRange` of any device.
pub const MAX_BUFFER_BYTES: u64 = 1 << 27;

pub const BUFFER_INDEX_UNPROVEN: Unproven = Unproven::Access("an index into a buffer");

pub const ARRAY_INDEX_UNPROVEN: Unproven = Unproven::Access("an index into an array or vector");

/// The variable or descriptor that a pointer points into.
#[derive(Clone, Copy, Debug)]
pub enum Root {
    /// A variable that only this invocation sees, and whose contents are tracked.
    Private(u32),
    /// A variable that only this invocation sees, and whose contents are not tracked.
    Untracked,
    /// A variable in the workgroup's shared memory.
    Shared(u32),
    PushConstants,
    /// The descriptor with this index, or any one element of its array.
    Descriptor(usize),
    /// A whole array of descriptors, by its index and its length. An element is yet to be chosen.
    Descriptors(usize, u32),
}

impl Root {
    pub fn own(variable: u32, of: &Type) -> Self {
        if of.is_tracked { Self::Private(variable) } else { Self::Untracked }
    }
}

/// One index of an access chain: its least and greatest value, and the length of what it indexes.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub indices: (u64, u64),
    pub length: u64,
}

/// A pointer whose indices are all proven in range, except those into runtime arrays.
#[derive(Clone, Debug)]
pub struct Pointer {
    pub root: Root,
    pub of: Rc<Type>,
    pub path: Vec<Step>,
    /// The least and the greatest offset in a buffer, and how many bytes from there it covers.
    pub offsets: (u64, u64),
    size: u64,
}

impl Pointer {
    pub fn to(root: Root, of: Rc<Type>) -> Self {
        Self { root, size: of.size, of, path: Vec::new(), offsets: (0, 0) }
    }

    /// The pointer that an access chain makes of this one.
    pub fn chain(&self, indices: impl Iterator<Item = Option<Range>>) -> Proven<Self> {
        let mut pointer = self.clone();
        for index in indices {
            pointer.enter(index)?;
        }
        Ok(pointer)
    }

    pub fn enter(&mut self, index: Option<Range>) -> Proven {
        let below = |limit| index?.below(limit);
        if let Root::Descriptors(place, count) = self.root {
            below(count.into()).ok_or(Unproven::Access("an index into an array of descriptors"))?;
            self.root = Root::Descriptor(place);
            return Ok(());
        }
        let (low, high) = match (self.of.length(), self.root) {
            (Some(length), _) => below(length).ok_or(ARRAY_INDEX_UNPROVEN)?,
            (None, Root::Descriptor(_)) => below(MAX_BUFFER_BYTES).ok_or(BUFFER_INDEX_UNPROVEN)?,
            (None, _) => return Err(ARRAY_INDEX_UNPROVEN),
        };
        let part = self.of.part(low).ok_or(ARRAY_INDEX_UNPROVEN)?.clone();
        let (start, stride, size) = match &self.of.shape {
            Shape::Struct(members) => {
                let member = members
                    .get(low as usize)
                    .filter(|_| low == high)
                    .ok_or(ARRAY_INDEX_UNPROVEN)?;
                (member.offset, 0, member.size)
            }
            Shape::Array { stride, .. } => (0, *stride, part.size.max(*stride)),
            Shape::Vector { .. } if part.is_tracked => (0, part.size, part.size),
            // Floats are not tracked, so a pointer to part of a matrix or a float vector covers the
            // whole.
            _ => (0, 0, self.size),
        };
        let moved = |offset: u64, index: u64| {
            offset.saturating_add(start).saturating_add(index.saturating_mul(stride))
        };
        self.offsets = (moved(self.offsets.0, low), moved(self.offsets.1, high));
        if let (Root::Private(_), Some(length)) = (self.root, self.of.length()) {
            self.path.push(Step { indices: (low, high), length });
        }
        (self.of, self.size) = (part, size);
        Ok(())
    }

    pub fn end(&self) -> u64 {
        self.offsets.1.saturating_add(self.size)
    }
}
