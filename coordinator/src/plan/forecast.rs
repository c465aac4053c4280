//! What a run would do, worked out without doing it.

use std::collections::BTreeSet;

use serde::Serialize;
use vkwarm_cache_format::{Result, Snapshot, Variant};
use vkwarm_recipe::Hash;

use super::{
    lanes::Plan,
    outcomes::LaneOutcomes,
    references,
    triage::{Retry, triage},
};
use crate::totals::tally::ItemStatus;

/// What a run would do with a pipeline, ordered from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ForecastStatus {
    /// It has its results.
    Done,
    /// It is known to be unsupported, is quarantined, or was evicted.
    Skipped,
    /// A worker would compile it.
    ToCompile,
    /// It waits for shader code.
    Waiting,
}

/// What a run would do with each pipeline of a plan.
pub struct Forecast {
    /// For each of the plan's pipelines, the worst status among its variants.
    pub statuses: Vec<ForecastStatus>,
    /// The shaders that some pipeline waits for.
    pub missing_shaders: BTreeSet<Hash>,
}

impl Forecast {
    /// The forecast for `plan`. `variants` has the variant of each of the plan's lanes.
    pub fn make(snapshot: &Snapshot, plan: &Plan, variants: &[Variant]) -> Result<Self> {
        let statuses = vec![ForecastStatus::Done; plan.pipelines.len()];
        let mut this = Self { statuses, missing_shaders: BTreeSet::new() };
        for (lane, variant) in plan.lanes.iter().zip(variants) {
            let outcomes = LaneOutcomes::read(snapshot, &lane.profile, variant.clone())?;
            for index in lane.items.iter().map(|&index| index as usize) {
                let identity = plan.pipelines[index];
                let (outcome, _) = outcomes.for_compiling(identity)?;
                let prospect = match triage(outcome, Retry::Harmless, outcomes.checked) {
                    Some(ItemStatus::FromStore) => ForecastStatus::Done,
                    Some(_) => ForecastStatus::Skipped,
                    None if this.lacks_code(snapshot, identity)? => ForecastStatus::Waiting,
                    None => ForecastStatus::ToCompile,
                };
                this.statuses[index] = this.statuses[index].max(prospect);
            }
        }
        Ok(this)
    }

    /// Whether the cache lacks a shader of the pipeline or of its libraries. Adds each such shader
    /// to `missing_shaders`.
    fn lacks_code(&mut self, snapshot: &Snapshot, identity: Hash) -> Result<bool> {
        let mut lacks = false;
        for pipeline in references::libraries_of(snapshot, identity)?.into_iter().chain([identity])
        {
            for shader in references::shaders_of(snapshot, pipeline)? {
                if !snapshot.has_object(shader)? {
                    self.missing_shaders.insert(shader);
                    lacks = true;
                }
            }
        }
        Ok(lacks)
    }
}
