//! What a compaction is asked to drop, and the counts of what it dropped.

use std::collections::BTreeSet;

use serde::Serialize;
use vkwarm_recipe::Hash;

/// What to drop, beyond superseded, damaged and unreferenced records. The default is nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Policy {
    /// The stamps to drop, with their variants, results and outcomes. Every other stamp is kept, so
    /// one that another process has just added is safe.
    pub drop_stamps: BTreeSet<Hash>,
    /// The variant and identity of each result to turn into [`Evicted`](crate::Outcome::Evicted).
    pub evict: BTreeSet<(Hash, Hash)>,
    /// The pipelines whose usages and outcomes to drop, with the objects that only they need.
    /// Shaders stay.
    pub forget: BTreeSet<Hash>,
    /// The shaders to drop, unless a remaining pipeline uses them.
    pub forget_shaders: BTreeSet<Hash>,
    /// Whether to drop the shaders that no remaining pipeline uses.
    pub drop_unused_shaders: bool,
}

/// What a compaction did, or would do.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Compaction {
    /// The file's size before.
    pub size_before: u64,
    /// The file's size after. A dry run does not count what recompressing saves.
    pub size_after: u64,
    /// How many stamps were dropped.
    pub dropped_stamps: u64,
    /// How many results and outcomes were dropped along with a stamp or a forgotten pipeline.
    pub dropped_outcomes: u64,
    /// How many blobs no remaining result needed.
    pub dropped_blobs: u64,
    /// How many objects were dropped.
    pub dropped_objects: u64,
    /// How many results were evicted.
    pub evicted: u64,
    /// How many usages were forgotten.
    pub forgotten: u64,
}
