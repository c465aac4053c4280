//! What a seed may hold at most. Neither a reader nor a writer goes past these.

use crate::limits::{MAX_ENTRY, MAX_INFLATED};

/// The most bytes of programs, profiles and generations together.
pub const MAX_HEAD: u64 = 4 << 20;
/// The most programs, the most profiles, and the most generations.
pub const MAX_LISTED: u64 = 4096;
/// The most bytes in one block, uncompressed.
pub const MAX_BLOCK: u64 = (MAX_INFLATED + MAX_ENTRY) as u64;
/// The most bytes in all blocks, uncompressed.
pub const MAX_TOTAL: u64 = 32 << 30;
/// The most objects.
pub const MAX_OBJECTS: u64 = 1 << 24;
/// The most distinct shaders, with code or without.
pub const MAX_SHADERS: u64 = 1 << 23;
