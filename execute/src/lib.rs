//! Runs a stored compute pipeline and a freshly compiled one on the same input, and compares what
//! they write. This is the work behind `vkwarm verify --execute`.
//!
//! The caller owns the device and creates the pipelines; this crate knows no processes or files.
//! An [`Executor`] takes each [`Candidate`] through these modules:
//!
//! 1. `description` reads the shader and the layout from the recipe.
//! 2. [`validation`] checks the SPIR-V, since `safety` is sound only for a valid shader.
//! 3. `safety` finds input on which the shader is proven to end and to stay in bounds.
//! 4. `gpu` runs both pipelines on that input, within limits on memory and time.
//! 5. `compare` decides from repeated runs whether the outputs agree.

mod candidate;
mod compare;
mod description;
mod error;
mod executor;
mod gpu;
mod safety;
mod unproven;
pub mod validation;

pub use candidate::{Candidate, OwnedHandle};
pub use error::Error;
pub use executor::Executor;
pub use gpu::Device;
