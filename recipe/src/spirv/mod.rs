//! A small SPIR-V reader: what a module asks of a device, and what it offers a pipeline.
//!
//! It checks a module's structure and no more; validation is the worker's business. Any bytes are
//! safe to give it. It never recurses, and its time and memory grow with the module's length,
//! whatever counts and ids the module claims.

mod declarations;
mod extent;
mod instruction;
mod interface;
mod module;
mod resources;
mod static_use;
mod workgroup;

#[cfg(test)]
mod tests;

pub use extent::{Extent, extent};
pub use interface::{Interface, Numeric, Slot};
pub use module::{EntryPoint, Error, MAGIC, MAX_BOUND, Module, Version};
pub use resources::{Binding, Resource};
pub use spirv::{BuiltIn, Capability, ExecutionMode, ExecutionModel};
pub use workgroup::Workgroup;

/// A pipeline's value for the specialization constant with this id, if it gives one.
pub type Specialization<'a> = &'a dyn Fn(u32) -> Option<u32>;
