//! The sandboxed process that compiles pipelines.
//!
//! [`serve`] is the whole of the executable. [`Device`] and [`Objects`] also work without a
//! coordinator or a sandbox, for benchmarks.

mod compat;
mod describe;
mod environment;
mod execution;
mod gpu;
mod items;
mod objects;
mod part;
mod sandbox;
mod session;
mod shared_results;

#[allow(deprecated)]
pub use compat::{Trouble, judge};
pub use environment::Environment;
pub use gpu::Device;
pub use objects::{ObjectError, Objects, Prepared};
pub use session::serve;
