//! The facts of vk.xml, for desktop Vulkan, with aliases resolved.
//!
//! The registry is pinned, so anything unexpected in it is a panic that names the place.

mod amendments;
mod declaration;
mod enums;
mod file;
mod index;
mod layout;
mod need;
mod promotions;
mod registry;
mod sources;
mod types;

pub use declaration::Declaration;
pub use index::Model;
pub use layout::Abi;
pub use need::Need;
pub use promotions::Promotions;
pub use registry::{extensions, requirements};
pub use sources::{providers, sources};
pub use types::{Member, Struct, Type};
