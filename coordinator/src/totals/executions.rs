//! What executing a cache's pipelines showed. A pipeline with several variants counts by its worst.

use std::collections::{BTreeMap, BTreeSet};

use vkwarm_cache_format::Snapshot;
use vkwarm_protocol::worker::Execution;
use vkwarm_recipe::{Hash, Kind};

/// What `verify --execute` found for the pipelines that have a result.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Executions {
    /// The worst execution that a worker reported for each pipeline.
    pub answered: BTreeMap<Hash, Execution>,
    /// The pipelines that were not executed because they are not compute pipelines.
    pub not_compute: BTreeSet<Hash>,
}

impl Executions {
    /// Whether a worker should execute this pipeline; if not, it is added to `not_compute`. An
    /// unreadable pipeline goes to a worker, which reports it.
    pub(crate) fn should_execute(&mut self, snapshot: &Snapshot, identity: Hash) -> bool {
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
