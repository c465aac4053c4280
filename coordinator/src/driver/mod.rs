//! What the coordinator knows of the driver, which it never loads.

pub mod as_target;
mod bits32;
pub mod cache_marker;
mod choice;
pub mod fingerprint;
mod found;
pub(crate) mod probe;

pub(crate) use choice::check_available;
pub use choice::{Choice, DriverRequest};
pub use found::Driver;
