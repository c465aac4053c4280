//! Changing a cache, under its lock.

mod commit;
mod dictionaries;
mod key_value_store;
mod last_use;
mod merge_caches;
mod merge_parts;
mod merge_rules;
mod merged_part;
mod migration;
mod open;
mod recovery;
mod result_batch;
mod results;
mod writer;

pub use dictionaries::{first_dictionaries, trainable_bytes};
pub use key_value_store::{KeyValueStore, MAX_PENDING};
pub use merge_caches::Joined;
pub use merge_parts::Merged;
pub use writer::Writer;
