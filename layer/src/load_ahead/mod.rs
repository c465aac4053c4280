//! Getting results ready before the program asks for them, in the order of their first use.
//!
//! A thread reads, checks and decodes them into memory. Where the driver's own cache is asked first,
//! it loads them into that cache instead. Either way the program's call is still checked against
//! its own create-info.

mod driver_cache;
mod order;
mod state;
mod thread;

pub use driver_cache::DriverCacheFiller;
pub use state::{Decoded, LoadAhead};
pub use thread::start;
