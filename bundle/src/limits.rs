//! The sizes past which a bundle is refused, before anything is allocated for it.

use vkwarm_cache_format::limits::MAX_INFLATED;

/// The most bytes in a manifest, as stored and inflated.
pub const MAX_MANIFEST: usize = 16 << 20;
/// The most bytes in an app's index.
pub const MAX_INDEX: usize = 1 << 20;
/// The most packs of recordings, and the most of results.
pub const MAX_PACKS: usize = 1 << 15;
/// The most entries in a pack.
pub const MAX_ENTRIES: usize = 1 << 16;
/// The most bytes in an entry, less its shader code, recipe or binaries.
pub const MAX_HEAD: usize = 4 << 20;
/// The most bytes in a pack, as stored and inflated. The largest entry fits, with room to spare.
pub const MAX_PACK: usize = MAX_INFLATED + 2 * MAX_HEAD;
