//! The C functions that the loader and the program call.
//!
//! Each has the safety contract of the Vulkan command that it stands for. Our own work in them is
//! [shielded](crate::sync::shield), so that the call goes down even if that work panics.

mod beneath;
mod bind;
mod commands;
mod device;
mod engine;
mod entry;
mod hidden;
mod instance;
mod link;
mod objects;
mod pipelines;
mod registry;
