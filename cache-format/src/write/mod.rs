//! Changing a cache, under its lock.

mod dictionaries;
mod join;
mod merge;
mod open;
mod results;
mod rules;
mod store;
mod writer;

pub use join::Joined;
pub use merge::Merged;
pub use store::{MAX_PENDING, Store};
pub use writer::Writer;
