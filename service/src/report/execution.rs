//! What `verify --execute` found, as JSON and in words.

use serde::Serialize;
use vkwarm_protocol::worker::{Execution, Skip};
use vkwarm_recipe::Hash;

use super::{
    say::{count, word},
    summary::by_reason,
};
use crate::engine::Executions;

/// Counts of the distinct pipelines that have a result.
#[derive(Debug, Default, Serialize)]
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
enum Outcome {
    Mismatched,
    Varying,
    Skipped,
}

#[derive(Debug, Serialize)]
pub struct Unmatched {
    identity: Hash,
    outcome: Outcome,
    #[serde(skip_serializing_if = "Option::is_none")]
    cause: Option<Skip>,
    reason: String,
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

    /// A line of counts, every mismatch, and the commonest reasons of the others.
    pub fn lines(&self, stores_nothing: bool) -> Vec<String> {
        let Self { matched, mismatched, varying, skipped, .. } = self;
        let all = count(matched + mismatched + varying + skipped, "compute pipeline");
        let mut lines = vec![format!(
            "  execution of {all}: {matched} matched, {mismatched} mismatched, {varying} varying, \
             {skipped} skipped"
        )];
        let (wrong, others): (Vec<_>, Vec<_>) =
            self.pipelines.iter().partition(|it| it.outcome == Outcome::Mismatched);
        lines.extend(
            (!wrong.is_empty()).then(|| format!("  {mismatched} mismatched, and withdrawn:")),
        );
        lines.extend(wrong.iter().map(|it| format!("    {}: {}", it.identity, it.reason)));
        let others = others.iter().map(|it| (it.identity, (it.outcome, it.cause), &*it.reason));
        lines.extend(by_reason(others, |(outcome, cause)| match cause {
            Some(cause) => format!("{} ({})", word(outcome), word(cause)),
            None => word(outcome),
        }));
        if self.not_compute > 0 {
            let others = count(self.not_compute, "other pipeline");
            lines.push(format!("  {others} not run: only compute pipelines can be"));
        }
        if matched + mismatched == 0 {
            lines.push("  no output could be compared, so execution proved nothing".into());
        } else if stores_nothing {
            lines.push("  nothing is stored, so each was compared with a second compile".into());
        }
        lines
    }
}
