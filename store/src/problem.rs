//! A pipeline that has no result, and why.

use serde::{Deserialize, Serialize};
use vkwarm_cache_format::Problem;
use vkwarm_recipe::Hash;

/// A pipeline that was not prepared.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PipelineProblem {
    /// The pipeline.
    pub identity: Hash,
    /// The kind of problem.
    pub outcome: Problem,
    /// The cause.
    pub reason: String,
}
