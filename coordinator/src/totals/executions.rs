//! What running a cache's pipelines showed. One with several variants stands by its worst.

use std::collections::{BTreeMap, BTreeSet};

use vkwarm_cache_format::Snapshot;
use vkwarm_protocol::worker::Execution;
use vkwarm_recipe::{Hash, Kind};

/// The pipelines that have a result.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Executions {
    /// Those that a worker answered for.
    pub answered: BTreeMap<Hash, Execution>,
    /// Those of other kinds than compute.
    pub not_compute: BTreeSet<Hash>,
}

impl Executions {
    /// Whether a worker should get this pipeline. One that cannot be read is the worker's to report.
    pub(crate) fn admits(&mut self, snapshot: &Snapshot, identity: Hash) -> bool {
        let is_other =
            matches!(snapshot.object(identity), Ok(Some(it)) if it.kind != Kind::Compute);
        self.not_compute.extend(is_other.then_some(identity));
        !is_other
    }

    pub(crate) fn join(&mut self, other: Self) {
        self.not_compute.extend(other.not_compute);
        other.answered.into_iter().for_each(|(identity, execution)| self.add(identity, execution));
    }

    pub(crate) fn add(&mut self, identity: Hash, execution: Execution) {
        let worst = self.answered.entry(identity).or_insert(Execution::Matched);
        if execution > *worst {
            *worst = execution;
        }
    }
}
