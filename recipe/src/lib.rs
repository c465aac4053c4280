//! Driver-independent descriptions of Vulkan pipelines.

mod hash;
mod object;
pub mod options;
mod profile;
pub mod schema;
pub mod vk;

pub use hash::Hash;
pub use object::{Kind, Object, Reference};
pub use profile::{Application, Origin, Profile};
