//! A Vulkan program that creates pipelines in every way, and knows nothing of vkwarm.
//!
//! It never allocates memory or submits work, so it runs on RADV's null device. It panics when
//! Vulkan breaks a promise.
//!
//! Nearly every line is a Vulkan call, and all are sound for one reason: the create-infos are
//! valid and borrow what they point at, and every handle is a live one of the same [`Gpu`].
#![allow(unsafe_code, clippy::undocumented_unsafe_blocks)]

pub mod binaries;
pub mod cases;
mod gpu;
pub mod scenarios;
pub mod shaders;

pub use gpu::{Gpu, Setup};
