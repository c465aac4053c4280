//! A Vulkan program that creates pipelines in every way, and knows nothing of vkwarm.
//!
//! Unless it is told to execute, it allocates no memory and submits no work, so it runs on RADV's
//! null device. It panics when Vulkan breaks a promise.
//!
//! Nearly every line is a Vulkan call, and all are sound for one reason: the create-infos are
//! valid and borrow what they point at, and every handle is a live one of the same [`Gpu`].
#![allow(unsafe_code, clippy::undocumented_unsafe_blocks)]

mod allocator;
pub mod binaries;
pub mod cases;
mod execute;
pub mod fingerprints;
mod gpu;
pub mod leftovers;
pub mod play;
pub mod presents;
pub mod scenarios;
pub mod shader_objects;
pub mod shaders;
mod state;
#[cfg(all(unix, target_arch = "x86_64"))]
pub mod thread_exit;

pub use gpu::{Gpu, Setup};
