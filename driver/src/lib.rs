//! Stores and loads one pipeline on a Vulkan driver.
//!
//! The worker and the layer share this crate, so they agree on the stamp and the variant that a
//! result belongs to. It works from the function pointers that it is given, and never loads a
//! driver. What is known of each particular driver is in [`Quirks`].

mod compat;
pub mod device;
pub mod disk_cache;
mod environment;
mod error;
mod pipelines;
mod quirks;
mod stamp;
pub mod support;

#[allow(deprecated)]
pub use compat::{is_null_device, stamp};
pub use environment::{DriverEnvironment, EXECUTABLE_OVERRIDE_VARIABLE, NULL_DEVICE_VARIABLE};
pub use error::{DriverError, check};
pub use pipelines::{
    CreateInfo, CreationTimes, Fit, Loaded, LoadedFrom, LoadedShaders, PipelineKey, Pipelines,
    ShaderBinaries, ShaderObjects, can_serve, compiles_code,
};
pub use quirks::Quirks;
pub use stamp::{best_backend, stamp_in};
