//! The sandboxed process that compiles pipelines.
//!
//! [`serve`] is the whole of the executable. [`Device`], [`Objects`] and [`judge`] also work without a
//! coordinator or a sandbox, for benchmarks.

mod execute;
mod gpu;
mod items;
mod objects;
mod os;
mod part;
mod sandbox;
mod session;
mod validation;

pub use gpu::Device;
pub use objects::{Objects, Prepared, Trouble};
pub use session::serve;
pub use validation::judge;
