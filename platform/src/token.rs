//! What Windows lets this process do. Linux has no such token.

pub use crate::system::token::{forbid_child_processes, has_low_integrity};
