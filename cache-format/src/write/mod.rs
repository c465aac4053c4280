//! Changing a cache, under its lock.

mod batch;
mod dictionaries;
mod join;
mod merge;
mod migration;
mod open;
mod results;
mod rules;
mod store;
mod writer;

pub use dictionaries::{first_dictionaries, trainable_bytes};
pub use join::Joined;
pub use merge::Merged;
pub use store::{MAX_PENDING, Store};
pub use writer::Writer;
