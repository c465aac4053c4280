//! Driver-independent descriptions of Vulkan pipelines.

pub mod features;
mod hash;
pub mod needs;
mod object;
pub mod options;
mod profile;
pub mod schema;
pub mod spirv;
pub mod vk;

pub use hash::Hash;
pub use object::{Kind, Object, Reference};
pub use profile::{Application, Origin, Profile};
