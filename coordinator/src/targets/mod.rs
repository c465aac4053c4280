//! Targets: drivers and GPUs that a file names, so that one machine can build for many.

mod file;
mod lookup;
mod target;

pub use lookup::{all, all_as_written, as_written, one, warn_of_equal_stamps};
pub use target::Target;
