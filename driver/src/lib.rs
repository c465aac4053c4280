//! Stores and loads one pipeline on a Vulkan driver.
//!
//! The worker and the layer share this crate, so they agree on what a result belongs to. It works
//! from the function pointers that it is given, and never loads a driver.

pub mod device;
mod error;
mod pipelines;
mod quirks;
mod stamp;
pub mod support;

pub use error::DriverError;
pub use pipelines::{CreateInfo, Fit, Loaded, LoadedFrom, PipelineKey, Pipelines, can_serve};
pub use quirks::Quirks;
pub use stamp::{best_backend, is_null_device, stamp};
