//! What the interpreter knows of one SPIR-V value.

use std::rc::Rc;

use super::{
    pointer::{Pointer, Step},
    range::Range,
    types::{Shape, Type},
};

/// What is known of one value.
#[derive(Clone, Debug, Default)]
pub enum Value {
    /// Nothing is known of the value.
    #[default]
    Unknown,
    /// An integer or a boolean.
    Integer(Range),
    /// A vector, an array or a struct.
    Parts(Rc<[Value]>),
    Pointer(Rc<Pointer>),
    /// An image, by its index among the descriptors.
    Image(usize),
}

impl Value {
    pub fn range(&self) -> Option<Range> {
        if let Self::Integer(range) = self { Some(*range) } else { None }
    }

    pub fn part(&self, index: usize) -> &Self {
        let Self::Parts(parts) = self else { return &Self::Unknown };
        parts.get(index).unwrap_or(&Self::Unknown)
    }

    /// The narrowest value that covers both `self` and `other`.
    pub fn join(&self, other: &Self) -> Self {
        match (self, other) {
            (Self::Integer(a), Self::Integer(b)) => Self::Integer(a.join(*b)),
            (Self::Parts(a), Self::Parts(b)) if Rc::ptr_eq(a, b) => self.clone(),
            (Self::Parts(a), Self::Parts(b)) => {
                Self::Parts(a.iter().zip(b.iter()).map(|(a, b)| a.join(b)).collect())
            }
            (Self::Pointer(a), Self::Pointer(b)) if Rc::ptr_eq(a, b) => self.clone(),
            (Self::Image(a), Self::Image(b)) if a == b => self.clone(),
            _ => Self::Unknown,
        }
    }

    /// The narrowest value that covers each of the parts from `low` to `high`.
    pub fn any_part(&self, (low, high): (u64, u64)) -> Self {
        let rest = (low + 1..=high).map(|index| self.part(index as usize));
        rest.fold(self.part(low as usize).clone(), |all, part| all.join(part))
    }
}

impl From<Pointer> for Value {
    fn from(pointer: Pointer) -> Self {
        Self::Pointer(Rc::new(pointer))
    }
}

impl Type {
    /// What is known of every value of this type: the full range of each integer in a scalar or a
    /// vector, and nothing of other types.
    pub fn any_value(&self) -> Value {
        match &self.shape {
            Shape::Boolean => Value::Integer(Range::ANY_BOOLEAN),
            Shape::Integer { bits, .. } => Value::Integer(Range::any(*bits)),
            Shape::Vector { element, length } if self.is_tracked => {
                Value::Parts((0..*length).map(|_| element.any_value()).collect())
            }
            _ => Value::Unknown,
        }
    }

    /// `value`, with the full range of this type wherever nothing is known of an integer.
    pub fn complete(&self, value: Value) -> Value {
        match (&value, &self.shape) {
            _ if !self.is_tracked => Value::Unknown,
            (Value::Unknown, _) => self.any_value(),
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
            (_, Some(length)) if self.is_tracked => Value::Parts((0..length).map(part).collect()),
            _ => Value::Unknown,
        }
    }
}

/// `whole` with `new` written at the end of `path`. Where an index is not exact, each element that
/// it may name can hold either its old value or the new one.
pub fn replace(whole: &Value, path: &[Step], new: &Value, is_certain: bool) -> Value {
    let [Step { indices: (low, high), length }, rest @ ..] = path else {
        return if is_certain { new.clone() } else { whole.join(new) };
    };
    let part = |index: u64| match whole.part(index as usize) {
        old if (*low..=*high).contains(&index) => {
            replace(old, rest, new, is_certain && low == high)
        }
        old => old.clone(),
    };
    Value::Parts((0..*length).map(part).collect())
}
