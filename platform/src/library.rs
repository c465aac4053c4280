//! The shared libraries and other files that this process has loaded.

pub use crate::system::library::{any_read_only_segment, containing, mapped_files};
