//! A create-info as a tree that safe code can read and edit, with members by their Vulkan names.
//!
//! A member that is asked for by a name that its struct lacks reads as null.

mod canonical;
mod decode;
pub(crate) mod materialise;
mod node;

pub use canonical::{CanonicalError, Canonicaliser};
pub use node::{Node, Value};
