//! Random numbers for markers, revisions and the names of parts.

use std::{
    hash::{BuildHasher, RandomState},
    process,
    time::SystemTime,
};

/// A random number that a forked child does not repeat, as it would a seeded generator's.
pub fn random_number() -> u64 {
    RandomState::new().hash_one((process::id(), SystemTime::now()))
}
