//! Plain C bindings for every struct that a recipe can come from, and for VK_KHR_pipeline_binary.
//!
//! They are newer than ash's and have the same layout, so pointers cast freely between the two.
//! Enums and flags are integers and handles are `u64`. `Default` gives zeros and the right sType.

#![allow(unsafe_code)]

macro_rules! binding {
    ($keyword:tt $name:ident $(= $s_type:literal)? { $($field:ident: $ty:ty),* }) => {
        #[doc = concat!("`Vk", stringify!($name), "`.")]
        #[derive(Clone, Copy)]
        #[repr(C)]
        pub $keyword $name { $(pub $field: $ty),* }

        $(impl $crate::vk::Tagged for $name {
            const S_TYPE: u32 = $s_type;
        })?

        impl Default for $name {
            fn default() -> Self {
                // SAFETY: the members are numbers, raw pointers and structs of those.
                let zeros: Self = unsafe { std::mem::zeroed() };
                $(let zeros = Self { s_type: $s_type, ..zeros };)?
                zeros
            }
        }
    };
}

macro_rules! dynamic_states {
    ($($name:ident = $value:literal,)*) => {
        /// `VkDynamicState`. A variant's number is its place in `ALL`, and is never stored.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum DynamicState { $($name),* }

        impl DynamicState {
            /// Every state, in the order of Vulkan's values.
            pub const ALL: &[Self] = &[$(Self::$name),*];

            /// The state that Vulkan calls `value`.
            pub fn from_raw(value: u32) -> Option<Self> {
                match value {
                    $($value => Some(Self::$name),)*
                    _ => None,
                }
            }

            /// Vulkan's value.
            pub fn as_raw(self) -> u32 {
                match self { $(Self::$name => $value),* }
            }
        }
    };
}

#[rustfmt::skip]
#[allow(missing_docs, clippy::let_and_return)]
mod generated_bindings;
#[rustfmt::skip]
#[allow(missing_docs)]
mod generated_constants;
#[rustfmt::skip]
mod generated_struct_types;
mod struct_type;

pub use generated_bindings::*;
pub use generated_constants::*;
pub use struct_type::StructType;

/// A struct that starts with `sType` and `pNext`.
pub trait Tagged: Copy {
    /// Its sType.
    const S_TYPE: u32;
}

/// The start of every struct in a chain.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Header {
    /// Which struct this is.
    pub s_type: u32,
    /// The next struct, or null.
    pub p_next: *const std::ffi::c_void,
}
