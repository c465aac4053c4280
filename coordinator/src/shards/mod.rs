//! Sharing a cache's work among machines that never talk to each other.

mod shard;
pub mod shard_record;
mod split;

pub use shard::Shard;
pub use split::restrict;
