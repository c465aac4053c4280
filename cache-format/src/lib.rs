//! The cache, part and seed files of vkwarm.

mod entries;

pub use entries::*;
