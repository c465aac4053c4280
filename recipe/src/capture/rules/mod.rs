//! What Vulkan ignores, struct by struct.
//!
//! A rule edits a copy of a struct and follows no pointer. It nulls the pointers that may be
//! garbage, and gives every other ignored member one legal value, so that the stored form is itself
//! valid Vulkan. A rule that returns `false` drops its struct. A rule that depends on the struct's
//! parent, which holds or chains it, is given the parent after cleaning.

#![deny(unsafe_code)]

pub mod descriptors;
pub mod fragment;
pub mod geometry;
pub mod objects;
pub mod passes;
pub mod specialization;

pub use fragment::blank_blend_state;

/// One of ash's enum constants, as the bindings hold it.
macro_rules! value {
    ($constant:expr) => {
        $constant.as_raw().cast_unsigned()
    };
}
pub(super) use value;

/// What a rule returns: a `bool` that says whether its struct is stored, or `()` if it always is.
pub trait RuleResult {
    /// Whether the struct is stored.
    fn keeps(self) -> bool;
}

impl RuleResult for () {
    fn keeps(self) -> bool {
        true
    }
}

impl RuleResult for bool {
    fn keeps(self) -> bool {
        self
    }
}

/// Nulls `pointer` unless it `applies`.
fn only_if<T>(applies: bool, pointer: &mut *const T) {
    if !applies {
        *pointer = std::ptr::null();
    }
}
