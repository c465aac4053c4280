//! What an object asks of a device.
//!
//! A *need* is text that no driver or registry update makes stale. It lists alternatives, such as
//! `VK_VERSION_1_3 or extendedDynamicState`, whose names are Vulkan versions, extensions, canonical
//! features and a few properties. `and` binds tighter than `or`.

#[rustfmt::skip]
mod generated_extensions;
mod terms;

pub use terms::{Extension, NOTHING, alternatives, extension, is_met, version};
