//! Keeping background work from slowing the program that the user is running.
//!
//! A system that refuses a priority leaves the work correct, so failures are ignored.

pub use crate::system::priority::{YieldTimer, set, yield_often};
pub use crate::types::Priority;
