//! Small Vulkan layers for tests and benchmarks, all in one library.
#![allow(unsafe_code)]

pub mod bind_sink;
mod chain;
mod manifest;
pub mod timer;
