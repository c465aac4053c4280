//! The C functions that the loader and the program call.
//!
//! Each has the safety contract of the Vulkan command that it stands for. The layer's own work in
//! them runs under [`catch_panic`](crate::panics::catch_panic), so that the call reaches the next
//! layer even if that work panics.

mod bind;
mod commands;
mod device;
mod device_start;
mod engine;
mod entry;
mod ffi;
mod hidden_commands;
mod instance;
mod instance_state;
mod loader_chain;
mod lower_layers;
mod objects;
mod pipelines;
mod present;
mod registry;
mod shader_objects;
