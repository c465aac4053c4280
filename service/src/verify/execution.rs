//! What `verify --execute` found.

use serde::Serialize;
use vkwarm_coordinator::totals::Executions;
use vkwarm_protocol::worker::{Execution, Skip};
use vkwarm_recipe::Hash;

/// Counts of the distinct pipelines that have a result.
#[derive(Clone, Debug, Default, Serialize)]
pub struct ExecutionReport {
    pub matched: u64,
    pub mismatched: u64,
    pub varying: u64,
    pub skipped: u64,
    pub not_compute: u64,
    /// Each compute pipeline that did not match.
    pub pipelines: Vec<Unmatched>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Mismatched,
    Varying,
    Skipped,
}

#[derive(Clone, Debug, Serialize)]
pub struct Unmatched {
    pub identity: Hash,
    pub outcome: Outcome,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<Skip>,
    pub reason: String,
}

impl From<Executions> for ExecutionReport {
    fn from(executions: Executions) -> Self {
        let mut it = Self { not_compute: executions.not_compute.len() as u64, ..Self::default() };
        for (identity, execution) in executions.answered {
            let (number, outcome, cause, reason) = match execution {
                Execution::Matched => {
                    it.matched += 1;
                    continue;
                }
                Execution::Mismatched(why) => (&mut it.mismatched, Outcome::Mismatched, None, why),
                Execution::Varying(why) => (&mut it.varying, Outcome::Varying, None, why),
                Execution::Skipped(cause, why) => {
                    (&mut it.skipped, Outcome::Skipped, Some(cause), why)
                }
            };
            *number += 1;
            it.pipelines.push(Unmatched { identity, outcome, cause, reason });
        }
        it
    }
}

impl ExecutionReport {
    /// Adds another cache's report.
    pub fn add(&mut self, other: Self) {
        self.matched += other.matched;
        self.mismatched += other.mismatched;
        self.varying += other.varying;
        self.skipped += other.skipped;
        self.not_compute += other.not_compute;
        self.pipelines.extend(other.pipelines);
    }
}
