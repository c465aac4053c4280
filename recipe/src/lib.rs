//! Driver-independent descriptions of Vulkan pipelines.

mod bytes;
pub mod capture;
pub mod features;
pub mod foz;
mod hash;
mod known;
mod materialise;
pub mod needs;
mod object;
pub mod options;
mod profile;
pub mod schema;
pub mod spirv;
pub mod tree;
pub mod vk;

pub use bytes::{DecodeError, MAX_OBJECT_BYTES};
pub use hash::Hash;
pub use known::{Facts, Known};
pub use materialise::{Binding, MaterialiseError, Materialised, materialise};
pub use object::{Kind, Object, Reference};
pub use profile::{Application, Origin, Profile};
