//! Processes that are killed, disks that fill, drivers that are updated during a run, and many
//! processes on one cache. `docs/testing.md` describes the long mode.

mod concurrency;
mod disks;
mod kills;
mod updates;

use std::{collections::BTreeSet, path::Path};

use vkwarm_bench::Options;
use vkwarm_cache_format::{Error, Outcome, Snapshot};
use vkwarm_recipe::Hash;

/// Compute pipelines that take the driver as little time as any can.
fn tiny(pipelines: u64, seed: u64) -> Options {
    Options { seed, family_size: 50, shader_steps: 2, ..Options::compute(pipelines) }
}

/// What a reader finds in a cache.
#[derive(Debug, Default)]
struct Saved {
    recordings: BTreeSet<Hash>,
    /// The variant and identity of each result.
    results: BTreeSet<(Hash, Hash)>,
}

impl Saved {
    /// Reads `cache` again, which must have lost nothing, and must blame no pipeline.
    #[track_caller]
    fn update(&mut self, cache: &Path) {
        let mut now = Self::default();
        match Snapshot::open(cache) {
            Err(Error::Missing { .. }) => {}
            snapshot => {
                let snapshot = snapshot.unwrap();
                now.recordings.extend(snapshot.usages().map(|it| it.unwrap().0));
                for (variant, identity, outcome) in snapshot.outcomes().map(Result::unwrap) {
                    assert_eq!(outcome, Outcome::Compiled);
                    now.results.insert((variant, identity));
                }
            }
        }
        assert!(now.recordings.is_superset(&self.recordings), "a recording was lost");
        assert!(now.results.is_superset(&self.results), "a result was lost");
        *self = now;
    }
}
