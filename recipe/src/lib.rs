//! Driver-independent descriptions of Vulkan pipelines.

mod canonical_bytes;
pub mod capture;
mod facts;
pub mod features;
pub mod foz;
mod hash;
mod known;

pub mod needs;
mod object;
pub mod options;
mod profile;
pub mod readable;
pub mod schema;
pub mod spirv;
pub mod tree;
pub mod vk;

pub use canonical_bytes::{DecodeError, MAX_OBJECT_BYTES};
pub use facts::Facts;
pub use hash::Hash;
pub use known::Known;
pub use object::{Kind, Object, Reference};
pub use profile::{Application, Origin, Profile};
pub use tree::materialise::{Binding, MaterialiseError, Materialised, materialise};
