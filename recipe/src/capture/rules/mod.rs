//! What Vulkan ignores, struct by struct.
//!
//! A rule edits a copy and follows no pointer. It nulls what may be garbage, and gives every other
//! ignored member one legal value, so that the stored form is itself valid Vulkan. A rule that
//! returns `false` drops its struct. A rule that depends on the struct which holds or chains its
//! own gets that one as it is stored.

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

/// What a rule returns.
pub trait Verdict {
    /// Whether the struct is stored.
    fn keeps(self) -> bool;
}

impl Verdict for () {
    fn keeps(self) -> bool {
        true
    }
}

impl Verdict for bool {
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
